//! Writes and installs the timer with which the system starts a loop. Each scheduler has a file here.

mod call;
mod cron;
mod interval;
mod launchd;
mod systemd;

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use call::Call;
use engram_model::{Checksum, text::slug};
use engram_store::plumbing::{disk, process::run_in_shell};
pub use interval::Interval;
use serde::Serialize;

use crate::{Error, Loop, Memory};

/// How long one of a scheduler's own commands may take.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

/// A program that starts others at set times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheduler {
    /// A timer of the user's systemd.
    Systemd,
    /// A launch agent of macOS.
    Launchd,
    /// A line of the user's crontab.
    Cron,
}

/// What a timer is to start.
#[derive(Debug)]
pub struct TimerRequest<'a> {
    /// The loop.
    pub kind: Loop,
    /// Its domain, which may be left out if there is only one.
    pub domain: Option<&'a str>,
    /// The scheduler, if it is not to be the one that this machine uses.
    pub scheduler: Option<Scheduler>,
    /// How often the loop runs, if not as often as is usual for it.
    pub interval: Option<Interval>,
    /// The engram program.
    pub program: PathBuf,
    /// The URL of the server that runs the loop, and the file with its token.
    pub remote: Option<(String, PathBuf)>,
}

/// The timer of one loop of one domain.
#[derive(Debug, Serialize)]
pub struct Timer {
    /// Its name, under which the scheduler knows it.
    pub name: String,
    /// Its scheduler.
    pub scheduler: Scheduler,
    /// Its files. That of cron is a line of the crontab, and has no path.
    pub files: Vec<TimerFile>,
    /// What the user should know.
    pub notices: Vec<String>,
}

/// One text that a scheduler reads.
#[derive(Debug, Serialize)]
pub struct TimerFile {
    /// Where it belongs.
    pub path: Option<PathBuf>,
    /// Its content.
    pub text: String,
}

impl Timer {
    /// Works out the timer, with the settings of `memory` and the environment of this process.
    pub fn new(memory: &Memory, request: &TimerRequest<'_>) -> Result<Self, Error> {
        let scheduler = request
            .scheduler
            .map_or_else(Scheduler::of_this_machine, Ok)?;
        let interval = request
            .interval
            .unwrap_or(Interval::usual_for(request.kind));
        let domain = request.domain_in(memory)?;
        let call = Call::new(memory, request, domain, scheduler)?;
        let name = request.timer_name(memory, domain)?;
        let files = match scheduler {
            Scheduler::Systemd => systemd::files(&name, &call, interval)?,
            Scheduler::Launchd => vec![launchd::file(&name, &call, interval)?],
            Scheduler::Cron => vec![cron::line(&name, &call, interval)?],
        };
        let mut notices = call.notices;
        if scheduler == Scheduler::Systemd {
            notices.push("a user's timer runs only while they are logged in, unless you run `loginctl enable-linger`".into());
        }
        Ok(Self {
            name,
            scheduler,
            files,
            notices,
        })
    }

    /// Puts the timer in place of any earlier one of its name, and starts it.
    pub fn install(&self) -> Result<(), Error> {
        for file in &self.files {
            if let Some(path) = &file.path {
                disk::replace(path, file.text.as_bytes())?;
            }
        }
        match self.scheduler {
            Scheduler::Systemd => systemd::start(&self.name),
            Scheduler::Launchd => launchd::start(&self.name),
            Scheduler::Cron => cron::set_line(&self.name, &self.files[0].text).map(drop),
        }
    }

    /// Stops and removes the timer of a loop, even if its domain is gone. Returns whether there was one.
    pub fn remove(memory: &Memory, request: &TimerRequest<'_>) -> Result<bool, Error> {
        let domain = request
            .domain_in(memory)
            .or_else(|error| request.domain.ok_or(error))?;
        let name = request.timer_name(memory, domain)?;
        match request
            .scheduler
            .map_or_else(Scheduler::of_this_machine, Ok)?
        {
            Scheduler::Systemd => systemd::remove(&name),
            Scheduler::Launchd => launchd::remove(&name),
            Scheduler::Cron => cron::set_line(&name, ""),
        }
    }
}

impl Scheduler {
    const ALL: [Self; 3] = [Self::Systemd, Self::Launchd, Self::Cron];

    fn of_this_machine() -> Result<Self, Error> {
        if cfg!(windows) {
            Err(Error::invalid(
                "engram sets no timer on Windows; have the Task Scheduler start `engram LOOP run --idle-ok`, or leave `engram LOOP watch` running",
            ))
        } else if cfg!(target_os = "macos") {
            Ok(Self::Launchd)
        } else if systemd::is_running() {
            Ok(Self::Systemd)
        } else {
            Ok(Self::Cron)
        }
    }
}

impl fmt::Display for Scheduler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Scheduler {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL
            .into_iter()
            .find(|scheduler| scheduler.to_string() == slug(text));
        found.ok_or("the schedulers are systemd, launchd and cron")
    }
}

impl<'a> TimerRequest<'a> {
    /// Returns the domain that a run would choose. It fails as that would if the loop is off there.
    fn domain_in(&self, memory: &'a Memory) -> Result<&'a str, Error> {
        if self.remote.is_some() {
            return self
                .domain
                .ok_or_else(|| Error::invalid("name the server's domain with --domain"));
        }
        Ok(&memory.heartbeat(self.kind, self.domain)?.domain.name)
    }

    /// Returns a name that needs no quotes anywhere. Domains of one name in other homes, folders or
    /// servers get other timers.
    fn timer_name(&self, memory: &Memory, domain: &str) -> Result<String, Error> {
        let mut readable = slug(domain);
        readable.retain(|character| character.is_ascii_alphanumeric() || character == '-');
        let place = call::options_of_place(memory, self)?;
        let name = format!("engram-{}-{readable}", self.kind);
        if readable == domain && place.is_empty() {
            return Ok(name);
        }
        Ok(format!(
            "{name}-{}",
            Checksum::of(format!("{domain} {}", place.join(" ")))
        ))
    }
}

fn user_home() -> Result<PathBuf, Error> {
    std::env::home_dir().ok_or_else(|| Error::invalid("there is no home folder; set HOME"))
}

/// Runs a shell line that calls the scheduler, and fails with what that printed.
fn run(line: &str) -> Result<(), Error> {
    let cause = match run_in_shell(line, Path::new("/"), COMMAND_TIMEOUT) {
        Ok(output) if output.succeeded => return Ok(()),
        Ok(output) => output.text.trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::Invalid(format!(
        "`{line}` failed ({cause}); mend that, or choose another scheduler with --with"
    )))
}

/// Returns `word` as a shell reads it back.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
