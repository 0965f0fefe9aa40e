//! A launch agent for macOS.

use std::path::PathBuf;

use engram_store::plumbing::disk;
use jiff::SignedDuration;

use super::{Call, Interval, TimerFile, interval::DAILY_HOUR, quoted, run, user_home};
use crate::Error;

/// The part of launchd that belongs to the user who is logged in, as a shell spells it.
const USER_DOMAIN: &str = "gui/$(id -u)";

pub(super) fn file(name: &str, call: &Call, interval: Interval) -> Result<TimerFile, Error> {
    let arguments: String = call
        .words
        .iter()
        .map(|word| format!("    {}\n", string(word)))
        .collect();
    let variables: String = call
        .environment
        .iter()
        .map(|(variable, value)| format!("    <key>{variable}</key>{}\n", string(value)))
        .collect();
    let every = |duration: SignedDuration| {
        format!(
            "<key>StartInterval</key><integer>{}</integer>",
            duration.as_secs()
        )
    };
    let start = match interval {
        Interval::Minutes(minutes) => every(SignedDuration::from_mins(minutes)),
        Interval::Hours(hours) => every(SignedDuration::from_hours(hours)),
        Interval::Daily => format!(
            "<key>StartCalendarInterval</key>\n  <dict><key>Hour</key><integer>{DAILY_HOUR}</integer><key>Minute</key><integer>0</integer></dict>"
        ),
    };
    let log = string(
        &user_home()?
            .join(format!("Library/Logs/{name}.log"))
            .to_string_lossy(),
    );
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key>
  <array>
{arguments}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  {start}
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    );
    Ok(TimerFile {
        path: Some(path(name)?),
        text,
    })
}

pub(super) fn start(name: &str) -> Result<(), Error> {
    unload(name);
    run(&format!(
        "launchctl bootstrap {USER_DOMAIN} {}",
        quoted(&path(name)?.to_string_lossy())
    ))
}

pub(super) fn remove(name: &str) -> Result<bool, Error> {
    let path = path(name)?;
    let was_there = path.exists();
    unload(name);
    disk::remove_if_present(&path)?;
    Ok(was_there)
}

fn unload(name: &str) {
    if let Err(error) = run(&format!("launchctl bootout {USER_DOMAIN}/{name}")) {
        tracing::debug!(%error, "the launch agent was not loaded");
    }
}

fn path(name: &str) -> Result<PathBuf, Error> {
    Ok(user_home()?.join(format!("Library/LaunchAgents/{name}.plist")))
}

fn string(text: &str) -> String {
    let escaped = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    format!("<string>{escaped}</string>")
}
