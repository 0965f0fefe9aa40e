//! A line of the user's crontab, which a comment at its end marks as ours.

use std::fs;

use engram_store::StoreError;

use super::{Call, Interval, TimerFile, interval::DAILY_HOUR, quoted, run};
use crate::Error;

/// The longest command that the usual cron takes.
const MAX_COMMAND_BYTES: usize = 998;

pub(super) fn line(name: &str, call: &Call, interval: Interval) -> Result<TimerFile, Error> {
    let times = match interval {
        Interval::Minutes(minutes) => format!("*/{minutes} * * * *"),
        Interval::Hours(hours) => format!("0 */{hours} * * *"),
        Interval::Daily => format!("0 {DAILY_HOUR} * * *"),
    };
    let variables = call
        .environment
        .iter()
        .map(|(variable, value)| format!("{variable}={}", quoted(value)));
    let words: Vec<String> = variables
        .chain(call.words.iter().map(|word| quoted(word)))
        .collect();
    // cron ends a command at a bare `%`. It mails what is printed, so only errors are left to it.
    let command = format!(
        "{} >/dev/null{}",
        words.join(" ").replace('%', r"'\%'"),
        marker(name)
    );
    if command.len() > MAX_COMMAND_BYTES {
        return Err(Error::invalid(
            "the line is too long for cron; shorten its paths, or choose another scheduler with --with",
        ));
    }
    Ok(TimerFile {
        path: None,
        text: format!("{times} {command}\n"),
    })
}

/// Puts `line` in place of the timer's present one, and returns whether there was such a one.
pub(super) fn set_line(name: &str, line: &str) -> Result<bool, Error> {
    let failed = |source| StoreError::Io {
        action: "keep a copy of the crontab in",
        path: std::env::temp_dir(),
        source,
    };
    let copy = tempfile::NamedTempFile::new().map_err(failed)?;
    let copy_name = quoted(&copy.path().to_string_lossy());
    // Any other failure must stop us, or the user's own lines would be lost.
    if let Err(error) = run(&format!("LC_ALL=C crontab -l >{copy_name}"))
        && !error.to_string().contains("no crontab for")
    {
        return Err(error);
    }

    let marker = marker(name);
    let mut was_there = false;
    let mut table = Vec::new();
    for present in fs::read(copy.path())
        .map_err(failed)?
        .split_inclusive(|byte| *byte == b'\n')
    {
        if present.trim_ascii_end().ends_with(marker.as_bytes()) {
            was_there = true;
        } else {
            table.extend(present.strip_suffix(b"\n").unwrap_or(present));
            table.push(b'\n');
        }
    }
    if was_there || !line.is_empty() {
        table.extend(line.bytes());
        fs::write(copy.path(), table).map_err(failed)?;
        run(&format!("crontab - <{copy_name}"))?;
    }
    Ok(was_there)
}

fn marker(name: &str) -> String {
    format!(" # {name}")
}
