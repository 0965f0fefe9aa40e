//! Runs child processes, always with a time limit.
//!
//! Files stand in for pipes, so that a process that the child leaves behind can't keep us waiting.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

/// How much of a shell command's output, or of another command's errors, is read.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
/// How long a command that is past its time limit has to tidy up, as git does with its lock files.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// How often a short command is looked at. Most of them take a few milliseconds.
const SHORT_POLL_INTERVAL: Duration = Duration::from_micros(500);
/// How often a supervised program is looked at.
const LONG_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What a short command did.
#[derive(Debug)]
pub struct Output {
    /// Whether it exited with status 0.
    pub succeeded: bool,
    /// The start of what it printed, on either stream.
    pub text: String,
}

/// What a short command did, for a caller that parses its output.
pub(crate) struct Streams {
    pub(crate) succeeded: bool,
    /// All of its standard output.
    pub(crate) output: Vec<u8>,
    /// The start of its standard error.
    pub(crate) errors: String,
}

/// A long-running program, and everything that it gets to see.
#[derive(Debug)]
pub struct Program {
    /// The program's name or path.
    pub name: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// Its working folder.
    pub folder: PathBuf,
    /// Its whole environment. Nothing else is passed on.
    pub environment: Vec<(String, OsString)>,
    /// The file that is its standard input.
    pub input: File,
    /// The file that takes both of its output streams.
    pub output: File,
}

/// How a supervised program ended.
#[derive(Debug)]
pub enum Exit {
    /// It ended by itself.
    Ended(ExitStatus),
    /// It could not be started.
    NotStarted(io::Error),
    /// The caller asked for it to stop.
    Stopped,
    /// It reached its time limit.
    TimedOut,
}

/// Runs `line` in the platform's shell, in `folder`, for at most `timeout`.
pub fn run_in_shell(line: &str, folder: &Path, timeout: Duration) -> io::Result<Output> {
    let mut command = shell(line);
    command.current_dir(folder);
    let printed = tempfile::tempfile()?;
    command
        .stdout(printed.try_clone()?)
        .stderr(printed.try_clone()?);
    Ok(Output {
        succeeded: run(command, b"", timeout)?.success(),
        text: read_text(printed)?,
    })
}

/// Runs `command` on `input` for at most `timeout`, and keeps its two streams apart.
pub(crate) fn capture(
    mut command: Command,
    input: &[u8],
    timeout: Duration,
) -> io::Result<Streams> {
    let output = tempfile::tempfile()?;
    let errors = tempfile::tempfile()?;
    command
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    Ok(Streams {
        succeeded: run(command, input, timeout)?.success(),
        output: read_back(output, u64::MAX)?,
        errors: read_text(errors)?,
    })
}

/// Starts `command` with no tie to this process's streams, so that nobody waits for it.
pub(crate) fn start_detached(mut command: Command) -> io::Result<()> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    // In a program that lives on, the child would otherwise stay in the process table.
    std::thread::spawn(move || child.wait());
    Ok(())
}

fn run(mut command: Command, input: &[u8], timeout: Duration) -> io::Result<ExitStatus> {
    // Arguments can hold a commit message, so only the program is logged.
    let _span = tracing::debug_span!("child", program = ?command.get_program()).entered();
    let mut input_file = tempfile::tempfile()?;
    input_file.write_all(input)?;
    input_file.rewind()?;
    let mut child = command.stdin(input_file).spawn()?;
    if let Exit::Ended(status) = wait(&mut child, timeout, SHORT_POLL_INTERVAL, &|| false)? {
        return Ok(status);
    }

    ask_to_stop(&child)?;
    wait(&mut child, GRACE_PERIOD, SHORT_POLL_INTERVAL, &|| false)?;
    child.kill()?;
    child.wait()?;
    let message = format!("stopped after {} s", timeout.as_secs());
    Err(io::Error::new(io::ErrorKind::TimedOut, message))
}

fn read_text(file: File) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_back(file, MAX_OUTPUT_BYTES)?).into_owned())
}

fn read_back(mut file: File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut printed = Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize);
    file.rewind()?;
    file.take(max_bytes).read_to_end(&mut printed)?;
    Ok(printed)
}

impl Program {
    /// Runs the program until it ends, `timeout` passes or `should_stop` says so. Whatever it
    /// started is ended with it.
    pub fn supervise(self, timeout: Duration, should_stop: &dyn Fn() -> bool) -> io::Result<Exit> {
        let _span = tracing::info_span!("child", program = self.name).entered();
        let mut command = Command::new(find_program(&self.name));
        command
            .args(self.arguments)
            .current_dir(self.folder)
            .env_clear()
            .envs(self.environment)
            .stdin(self.input)
            .stdout(self.output.try_clone()?)
            .stderr(self.output);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => return Ok(Exit::NotStarted(error)),
        };

        let exit = wait(&mut child, timeout, LONG_POLL_INTERVAL, should_stop);
        if let Err(error) = kill_tree(&child) {
            tracing::trace!(%error, "the program left no process behind");
        }
        if let Err(error) = child.kill().and_then(|()| child.wait()) {
            tracing::warn!(%error, "the program could not be ended");
        }
        exit
    }
}

fn wait(
    child: &mut Child,
    timeout: Duration,
    poll_interval: Duration,
    should_stop: &dyn Fn() -> bool,
) -> io::Result<Exit> {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Exit::Ended(status));
        }
        if should_stop() {
            return Ok(Exit::Stopped);
        }
        if started.elapsed() > timeout {
            return Ok(Exit::TimedOut);
        }
        std::thread::sleep(poll_interval);
    }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new("cmd");
    command.args(["/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

#[cfg(unix)]
fn find_program(name: &str) -> PathBuf {
    name.into()
}

/// Windows finds no `.cmd` script by its bare name, and npm installs agents as those.
#[cfg(windows)]
fn find_program(name: &str) -> PathBuf {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&search_path)
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| ["exe", "cmd"].map(|ending| folder.join(format!("{name}.{ending}"))))
        .find(|file| file.is_file())
        .unwrap_or_else(|| name.into())
}

#[cfg(unix)]
fn ask_to_stop(child: &Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};

    Ok(kill_process(Pid::from_child(child), Signal::TERM)?)
}

/// Windows has no signal that asks a console program to stop.
#[cfg(windows)]
fn ask_to_stop(_: &Child) -> io::Result<()> {
    Ok(())
}

/// Kills the process group that `child` leads.
#[cfg(unix)]
fn kill_tree(child: &Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};

    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

#[cfg(windows)]
fn kill_tree(child: &Child) -> io::Result<()> {
    Command::new("taskkill")
        .args(["/T", "/F", "/PID", &child.id().to_string()])
        .output()?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_command_past_its_time_limit_gets_to_tidy_up() {
        let folder = tempfile::tempdir().unwrap();
        let line = "trap 'touch tidied; exit' TERM; while :; do sleep 0.01; done";

        let error = run_in_shell(line, folder.path(), Duration::from_secs(1)).unwrap_err();

        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
        assert!(folder.path().join("tidied").exists());
    }
}
