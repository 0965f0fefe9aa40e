//! Counts a session's work from its transcript, for a harness that reports no tool calls.
//!
//! Transcripts have no stable format, so this looks for what a prompt and an edit look like in all.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use engram_loop::plumbing::is_small_talk;
use serde_json::Value;

use super::{
    tool_use::{Activity, is_editing_tool},
    work::PROMPT_POINTS,
};
use crate::additions::without_additions;

/// No more of a transcript is read than this.
const MAX_BYTES: u64 = 32 << 20;

/// Returns the points of work in the transcript at `path`. A missing one has none.
pub(super) fn points_in(path: &Path) -> io::Result<u32> {
    // Reading anything but a plain file, such as a pipe, could block.
    if !path.is_file() {
        return Ok(0);
    }
    let mut start = Vec::new();
    File::open(path)?.take(MAX_BYTES).read_to_end(&mut start)?;
    Ok(points(&start))
}

fn points(transcript: &[u8]) -> u32 {
    let lines = transcript.split(|&byte| byte == b'\n');
    let records = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let points_of = |record: Value| {
        PROMPT_POINTS * u32::from(is_prompt(&record)) + Activity::Edit.points() * edits_in(&record)
    };
    records.map(points_of).sum()
}

/// Claude Code also files its own notes and the results of tools as the user's.
fn is_prompt(record: &Value) -> bool {
    let is_from_user = record["type"] == "user" || record["role"] == "user";
    let content = &record.get("message").unwrap_or(record)["content"];
    let text = content.as_str().or(content[0]["text"].as_str());
    let has_subject = text.is_some_and(|text| !is_small_talk(&without_additions(text)));
    is_from_user && record["isMeta"] != true && has_subject
}

/// A call has arguments, which tells it from the description of a tool.
fn edits_in(value: &Value) -> u32 {
    let has_arguments = ["input", "args", "arguments"]
        .iter()
        .any(|key| value.get(key).is_some());
    match value {
        Value::Object(_) if has_arguments => {
            value["name"].as_str().is_some_and(is_editing_tool).into()
        }
        Value::Object(fields) => fields.values().map(edits_in).sum(),
        Value::Array(items) => items.iter().map(edits_in).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn points_of(record: Value) -> u32 {
        points(record.to_string().as_bytes())
    }

    #[test]
    fn a_prompt_counts_unless_it_is_small_talk() {
        let prompt = |text: &str| json!({ "type": "user", "message": { "content": text } });

        assert_eq!(points_of(prompt("why is the kiln cold?")), PROMPT_POINTS);
        assert_eq!(points_of(prompt("hi")), 0);
    }

    #[test]
    fn tool_results_and_notes_of_the_harness_are_not_prompts() {
        let result = json!([{ "type": "tool_result", "content": "the kiln is cold" }]);

        assert_eq!(
            points_of(json!({ "type": "user", "message": { "content": result } })),
            0
        );
        assert_eq!(
            points_of(json!({ "type": "user", "isMeta": true, "content": "A caveat" })),
            0
        );
    }

    #[test]
    fn an_edit_counts_and_the_description_of_its_tool_does_not() {
        let call = json!({ "type": "tool_use", "name": "Edit", "input": {} });
        let description = json!({ "name": "Edit", "description": "x".repeat(50_000) });

        assert_eq!(
            points_of(json!({ "message": { "content": [call] } })),
            Activity::Edit.points()
        );
        assert_eq!(points_of(json!({ "tools": [description] })), 0);
    }

    #[test]
    fn a_folder_shows_no_work() {
        let folder = tempfile::tempdir().unwrap();

        assert_eq!(points_in(folder.path()).unwrap(), 0);
    }
}
