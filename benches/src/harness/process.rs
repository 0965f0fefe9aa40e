//! Times a child process, reads its peak memory, and stops it at a limit.
//!
//! Memory and processor time come from `/proc`, so they are known only on Linux.
//! Elsewhere they are 0.

use std::{
    fmt, fs, io,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use crate::Outcome;

/// The unit of the times in `/proc`.
pub(super) const TICKS_PER_SECOND: f64 = 100.0;
/// The shortest pause between two looks at a process that is being watched.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(1);
/// The pause grows with the time that has passed, and stays within this fraction of it. So
/// watching a long run costs next to nothing, and adds at most half a percent to its time.
const POLL_INTERVAL_DIVISOR: u32 = 200;
/// A process counts as idle once it has used no processor time for this long.
const IDLE_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for a process to become idle before going on regardless.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// A child process, which is killed when it is dropped so that no error leaves it behind.
pub(crate) struct Process {
    pub(super) child: Child,
}

/// What one piece of work took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measurement {
    pub(crate) seconds: f64,
    pub(crate) peak_megabytes: u64,
}

/// How much one piece of work may take before its process is killed.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) seconds: u64,
    pub(crate) megabytes: u64,
}

/// Why a piece of work has no measurement.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    OverTime {
        seconds: u64,
    },
    OverMemory {
        megabytes: u64,
    },
    /// The process ended with an error code, or by a signal.
    Exited(ExitStatus),
}

impl Limits {
    pub(crate) const NONE: Self = Self {
        seconds: u64::MAX,
        megabytes: u64::MAX,
    };
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverTime { seconds } => write!(formatter, "over {seconds} s"),
            Self::OverMemory { megabytes } => write!(formatter, "over {megabytes} MB"),
            Self::Exited(status) => match status.code() {
                Some(code) => write!(formatter, "failed with exit code {code}"),
                None => write!(formatter, "crashed ({status})"),
            },
        }
    }
}

impl Process {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        let child = command.spawn()?;
        Ok(Self { child })
    }

    /// Runs a command to its end and only times it, which disturbs it least.
    pub(crate) fn time(mut command: Command) -> io::Result<Result<Measurement, Stop>> {
        let started = Instant::now();
        let status = command.status()?;
        if !status.success() {
            return Ok(Err(Stop::Exited(status)));
        }
        Ok(Ok(Measurement {
            seconds: started.elapsed().as_secs_f64(),
            peak_megabytes: 0,
        }))
    }

    /// Runs a command to its end or to a limit, and measures its time and memory.
    pub(crate) fn measure(
        mut command: Command,
        limits: Limits,
    ) -> io::Result<Result<Measurement, Stop>> {
        let started = Instant::now();
        Self::spawn(&mut command)?.watch(started, limits, || false)
    }

    /// Watches the process until it exits, reaches a limit, or `is_done` returns true.
    pub(crate) fn watch(
        &mut self,
        started: Instant,
        limits: Limits,
        mut is_done: impl FnMut() -> bool,
    ) -> io::Result<Result<Measurement, Stop>> {
        let mut measurement = Measurement::default();
        loop {
            let is_done = is_done();
            let elapsed = started.elapsed();
            measurement.seconds = elapsed.as_secs_f64();
            measurement.peak_megabytes = measurement.peak_megabytes.max(self.peak_megabytes());
            match self.child.try_wait()? {
                Some(status) if status.success() => return Ok(Ok(measurement)),
                Some(status) => return Ok(Err(Stop::Exited(status))),
                None if is_done => return Ok(Ok(measurement)),
                None => {}
            }
            let Limits { seconds, megabytes } = limits;
            if elapsed.as_secs() >= seconds {
                self.kill()?;
                return Ok(Err(Stop::OverTime { seconds }));
            }
            if measurement.peak_megabytes > megabytes {
                self.kill()?;
                return Ok(Err(Stop::OverMemory { megabytes }));
            }
            thread::sleep(MIN_POLL_INTERVAL.max(elapsed / POLL_INTERVAL_DIVISOR));
        }
    }

    /// Returns the most resident memory that the running process has had so far.
    pub(crate) fn peak_megabytes(&self) -> u64 {
        let status = self.read_proc("status");
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let number = line.and_then(|line| line.split_whitespace().next());
        let kilobytes: u64 = number.and_then(|number| number.parse().ok()).unwrap_or(0);
        kilobytes / 1024
    }

    /// Waits until the process has finished what it does in the background, so that this work
    /// does not slow whatever is timed next.
    pub(crate) fn wait_until_idle(&self) {
        let id = self.child.id().to_string();
        let started = Instant::now();
        while started.elapsed() < IDLE_TIMEOUT {
            let before = processor_ticks(&id);
            thread::sleep(IDLE_INTERVAL);
            if processor_ticks(&id) == before {
                return;
            }
        }
    }

    /// Kills the process with no chance to tidy up, and waits until it is gone.
    pub(crate) fn kill(&mut self) -> io::Result<()> {
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }

    /// Stops the process for a while, as a machine that is suspended stops.
    pub(crate) fn pause_for(&self, duration: Duration) -> Outcome {
        let id = self.child.id().to_string();
        run_to_success(Command::new("kill").args(["-STOP", &id]))?;
        thread::sleep(duration);
        run_to_success(Command::new("kill").args(["-CONT", &id]))?;
        Ok(())
    }

    fn read_proc(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Err(error) = self.kill() {
            eprintln!("warning: process {} may be left: {error}", self.child.id());
        }
    }
}

/// Returns the user and system time of the process with this id, and of its children that have ended.
pub(super) fn processor_ticks(id: &str) -> u64 {
    /// How many fields of `/proc/PID/stat` lie between the command's name and `utime`.
    const FIELDS_BEFORE_TIMES: usize = 11;
    const TIME_FIELDS: usize = 4;

    let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let times = after_name
        .split_whitespace()
        .skip(FIELDS_BEFORE_TIMES)
        .take(TIME_FIELDS);
    times.filter_map(|ticks| ticks.parse::<u64>().ok()).sum()
}

/// Runs a program that must succeed, and returns what it printed.
pub(super) fn run_to_success(command: &mut Command) -> Outcome<String> {
    let output = command
        .output()
        .map_err(|error| format!("{command:?} can't be run: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{command:?} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn stop_of(script: &str, limits: Limits) -> String {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        let outcome = Process::measure(command, limits).unwrap();
        outcome.err().unwrap().to_string()
    }

    #[test]
    fn a_run_past_its_time_limit_is_stopped() {
        let limits = Limits {
            seconds: 0,
            ..Limits::NONE
        };
        assert_eq!(stop_of("exec sleep 60", limits), "over 0 s");
    }

    #[test]
    fn an_end_by_signal_is_a_crash() {
        let stop = stop_of("kill -9 $$", Limits::NONE);
        assert!(stop.starts_with("crashed"), "{stop}");
    }

    #[test]
    fn an_error_code_is_a_failure() {
        assert_eq!(stop_of("exit 2", Limits::NONE), "failed with exit code 2");
    }
}
