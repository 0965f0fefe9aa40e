//! Reads the files of a domain that have a fixed place: the pages for people and the journal.

use std::fs;

use engram_learn::{
    RecordedEntry,
    plumbing::{journal_day, journal_path},
};
use engram_model::text::strip_md;
use engram_reflect::{FOLDER, Reflections};
use engram_store::{Folder, plumbing::disk};

use crate::Error;

/// The one hidden folder among the pages that is read. It holds what the agent last wrote.
const AGENT_TEXT_FOLDER: &str = ".reflected";

/// Reads every file under `reflections/` in `folder`, which belongs to `domain`.
pub(super) fn reflections(domain: &str, folder: &Folder) -> Result<Reflections, Error> {
    let mut files = Vec::new();
    let mut unlisted = vec![FOLDER.to_owned()];
    while let Some(prefix) = unlisted.pop() {
        let Ok(entries) = fs::read_dir(folder.root().join(&prefix)) else {
            continue;
        };
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else {
                continue;
            };
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{prefix}{name}");
            if kind.is_dir() && (!name.starts_with('.') || name == AGENT_TEXT_FOLDER) {
                unlisted.push(format!("{path}/"));
            } else if kind.is_file()
                && strip_md(&name).is_some()
                && let Some(bytes) = folder.read(&path)?
            {
                files.push((path, bytes));
            }
        }
    }
    Ok(Reflections::new(domain, files))
}

/// Reads the journal's entries of the last `days` days that have any, oldest first.
pub(super) fn journal(folder: &Folder, days: usize) -> Result<Vec<RecordedEntry>, Error> {
    let mut dates: Vec<_> = disk::entries(&folder.root().join("journal"))
        .iter()
        .filter_map(|file| journal_day(&format!("journal/{}", file.file_name()?.to_str()?)))
        .collect();
    dates.sort_unstable();
    let mut entries = Vec::new();
    for &day in &dates[dates.len().saturating_sub(days)..] {
        if let Some(file) = folder.engram(&journal_path(day))? {
            entries.extend(RecordedEntry::all_in(&file));
        }
    }
    Ok(entries)
}
