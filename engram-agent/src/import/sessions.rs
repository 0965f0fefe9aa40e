//! Finds the files in which coding agents have recorded a project's sessions.

use std::{
    cmp::Reverse,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use engram_loop::plumbing::{Transcript, Utterance};
use engram_store::plumbing::disk;
use serde_json::Value;

use super::{Places, claude_name, files_under, transcript};

/// How much of one transcript is read.
const MAX_TRANSCRIPT_BYTES: u64 = 256 << 20;
/// Claude Code cuts the name of a project's folder at this length.
const MAX_CLAUDE_NAME_BYTES: usize = 200;

/// Returns the sessions that took place in the project or one of its worktrees, the latest first.
pub(super) fn find(places: &Places) -> Vec<Transcript> {
    let folders = places.project_folders();
    let is_ours = |folder: &Value| {
        let folder = Path::new(folder.as_str().unwrap_or_default());
        folders.iter().any(|top| folder.starts_with(top))
    };
    let mut found = Vec::new();
    let mut add = |agent: &str, file: &Path, messages: Vec<Utterance>| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let transcript = Transcript {
            source: format!(
                "{agent} session {}",
                name.split('.').next().unwrap_or_default()
            ),
            messages,
        };
        if transcript
            .messages
            .iter()
            .any(|message| message.is_from_user)
        {
            let modified = file.metadata().and_then(|file| file.modified()).ok();
            found.push((modified, transcript));
        }
    };

    for (file, is_named_for_project) in claude_files(places, &folders) {
        // The names of `/work/api` and `/work-api` are the same, so the lines themselves decide.
        let folder = records(&file).find_map(|record| record.get("cwd").cloned());
        if folder.map_or(is_named_for_project, |folder| is_ours(&folder)) {
            add(
                "Claude Code",
                &file,
                transcript::of_claude_code(records(&file)),
            );
        }
    }
    for folder in ["sessions", "archived_sessions"] {
        for file in files_under(&places.codex_home.join(folder), &[".jsonl", ".jsonl.zst"]) {
            if records(&file)
                .next()
                .is_some_and(|first| is_ours(&first["payload"]["cwd"]))
            {
                add("Codex", &file, transcript::of_codex(records(&file)));
            }
        }
    }
    for folder in places.gemini_projects() {
        for file in disk::entries(&folder.join("chats")) {
            add("Gemini", &file, transcript::of_gemini(records(&file)));
        }
    }
    found.sort_by_key(|(modified, _)| Reverse(*modified));
    found
        .into_iter()
        .map(|(_, transcript)| transcript)
        .collect()
}

/// Returns the transcripts whose folder is named for one of `folders` or a folder below it, each
/// with whether it is named for exactly that.
fn claude_files(places: &Places, folders: &[PathBuf]) -> Vec<(PathBuf, bool)> {
    let names: Vec<String> = folders.iter().map(|folder| claude_name(folder)).collect();
    let mut files = Vec::new();
    for project in disk::entries(&places.claude_home.join("projects")) {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let starts_name =
            |own: &String| name.starts_with(own.get(..MAX_CLAUDE_NAME_BYTES).unwrap_or(own));
        if names.iter().any(starts_name) {
            let is_exact = names.iter().any(|own| *own == name);
            let transcripts = disk::entries(&project).into_iter();
            let transcripts =
                transcripts.filter(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
            files.extend(transcripts.map(|file| (file, is_exact)));
        }
    }
    files
}

/// Returns the JSON values in `file`. No format of a transcript is a promise, so what can't be read
/// is passed over.
fn records(file: &Path) -> Box<dyn Iterator<Item = Value>> {
    let opened = File::open(file).ok().filter(|_| file.is_file());
    let extension = file.extension().unwrap_or_default();
    let reader = opened.and_then(|opened| -> Option<Box<dyn Read>> {
        if extension == "zst" {
            return Some(Box::new(
                ruzstd::decoding::StreamingDecoder::new(opened).ok()?,
            ));
        }
        Some(Box::new(opened))
    });
    let Some(reader) = reader else {
        return Box::new(std::iter::empty());
    };
    let reader = BufReader::new(reader.take(MAX_TRANSCRIPT_BYTES));
    if extension == "json" {
        return Box::new(serde_json::from_reader(reader).into_iter());
    }
    let lines = reader.split(b'\n').map_while(Result::ok);
    Box::new(lines.flat_map(|line| serde_json::from_slice(&line)))
}
