//! Tells from a harness's transcript whether a session has done real work.
//!
//! Transcripts have no stable format, so this goes by size, by the number of JSON lines, and by
//! the lines that look like a user's prompt.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde_json::Value;

/// A session with this many prompts has done real work.
pub(super) const REAL_WORK_PROMPTS: usize = 3;
/// So has one whose transcript has this many JSON lines.
const REAL_WORK_LINES: usize = 30;
/// So has one whose transcript has this many bytes. No more than that is read.
const REAL_WORK_BYTES: usize = 40_000;

/// Returns whether the transcript at `path` shows real work. A missing one does not.
pub(super) fn is_long(path: &Path) -> io::Result<bool> {
    // Reading anything but a plain file, such as a pipe, could block.
    if !path.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    File::open(path)?
        .take(REAL_WORK_BYTES as u64)
        .read_to_end(&mut start)?;
    Ok(shows_real_work(&start))
}

fn shows_real_work(transcript: &[u8]) -> bool {
    if transcript.len() >= REAL_WORK_BYTES {
        return true;
    }
    let lines: Vec<Value> = transcript
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    let prompts = lines.iter().filter(|line| is_prompt(line)).count();
    lines.len() >= REAL_WORK_LINES || prompts >= REAL_WORK_PROMPTS
}

/// Claude Code also files its own notes and the results of tools under the type `user`.
fn is_prompt(line: &Value) -> bool {
    line["type"] == "user"
        && line["isMeta"] != true
        && line["message"]["content"][0]["type"] != "tool_result"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_real_work(line: &str, times: usize) -> bool {
        shows_real_work(format!("{line}\n").repeat(times).as_bytes())
    }

    #[test]
    fn three_prompts_are_real_work() {
        assert!(!is_real_work(r#"{"type":"user"}"#, 2));
        assert!(is_real_work(r#"{"type":"user"}"#, 3));
    }

    #[test]
    fn tool_results_and_notes_of_the_harness_are_not_prompts() {
        let tool_result = r#"{"type":"user","message":{"content":[{"type":"tool_result"}]}}"#;
        assert!(!is_real_work(tool_result, 3));
        assert!(!is_real_work(r#"{"type":"user","isMeta":true}"#, 3));
    }

    #[test]
    fn many_lines_are_real_work() {
        assert!(!is_real_work("{}", REAL_WORK_LINES - 1));
        assert!(is_real_work("{}", REAL_WORK_LINES));
    }

    #[test]
    fn a_transcript_in_an_unknown_format_goes_by_size() {
        assert!(!is_real_work("plain text", 100));
        assert!(is_real_work("plain text", 4000));
    }

    #[test]
    fn a_folder_is_not_a_long_transcript() {
        let dir = tempfile::tempdir().unwrap();

        assert!(!is_long(dir.path()).unwrap());
    }
}
