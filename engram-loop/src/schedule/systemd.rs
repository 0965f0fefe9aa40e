//! A service and a timer for the user's systemd.

use std::path::{Path, PathBuf};

use engram_store::plumbing::disk;

use super::{Call, Interval, TimerFile, interval::DAILY_HOUR, run, user_home};
use crate::{Error, setup::path_variable};

pub(super) fn is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

pub(super) fn files(name: &str, call: &Call, interval: Interval) -> Result<Vec<TimerFile>, Error> {
    let mut service = format!("[Unit]\nDescription={name}\n\n[Service]\nType=oneshot\n");
    for (variable, value) in &call.environment {
        service += &format!("Environment={}\n", quoted(&format!("{variable}={value}")));
    }
    let words: Vec<String> = call.words.iter().map(|word| quoted(word)).collect();
    // The `:` keeps systemd from taking a `$` for a variable. It refuses a program whose path has a
    // quote or a backslash, and takes such a path as an argument.
    let is_plain_path = !call.words[0].contains(['\'', '"', '\\']);
    let starter = if is_plain_path { "" } else { "/usr/bin/env " };
    service += &format!("ExecStart=:{starter}{}\n", words.join(" "));

    let calendar = match interval {
        Interval::Minutes(minutes) => format!("*:0/{minutes}"),
        Interval::Hours(hours) => format!("0/{hours}:00"),
        Interval::Daily => format!("{DAILY_HOUR}:00"),
    };
    let timer = format!(
        "[Unit]\nDescription={name}\n\n[Timer]\nOnCalendar={calendar}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
    );
    let files = paths(name)?.into_iter().zip([service, timer]);
    Ok(files
        .map(|(path, text)| TimerFile {
            path: Some(path),
            text,
        })
        .collect())
}

pub(super) fn start(name: &str) -> Result<(), Error> {
    run("systemctl --user daemon-reload")?;
    run(&format!("systemctl --user enable --now {name}.timer"))
}

pub(super) fn remove(name: &str) -> Result<bool, Error> {
    let paths = paths(name)?;
    if !paths.iter().any(|path| path.exists()) {
        return Ok(false);
    }
    // The files go even if systemd can't be reached, as after an install that failed.
    let stopped = run(&format!("systemctl --user disable --now {name}.timer"));
    for path in &paths {
        disk::remove_if_present(path)?;
    }
    stopped?;
    run("systemctl --user daemon-reload")?;
    Ok(true)
}

/// Returns the paths of the service and of the timer.
fn paths(name: &str) -> Result<[PathBuf; 2], Error> {
    let moved = path_variable("XDG_CONFIG_HOME");
    let config = match moved.filter(|folder| folder.is_absolute()) {
        Some(folder) => folder,
        None => user_home()?.join(".config"),
    };
    Ok(["service", "timer"].map(|kind| config.join(format!("systemd/user/{name}.{kind}"))))
}

/// Returns `word` as a unit file reads it back.
fn quoted(word: &str) -> String {
    format!(
        "\"{}\"",
        word.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('%', "%%")
    )
}
