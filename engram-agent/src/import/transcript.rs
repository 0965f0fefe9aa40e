//! Reads what the user and the agent said from each agent's transcript.
//!
//! Tool calls and their results are left out. They are most of the bytes, and most of the secrets.
//! So is what a harness or a hook added to a message, such as engram's own briefing.

use engram_loop::plumbing::Utterance;
use serde_json::Value;

use crate::additions::without_additions;

/// The lines that Claude Code writes by itself, or for a subagent.
const CLAUDE_CODE_ASIDES: [&str; 3] = ["isMeta", "isSidechain", "isCompactSummary"];

pub(super) fn of_claude_code(records: impl Iterator<Item = Value>) -> Vec<Utterance> {
    let spoken =
        records.filter(|record| !CLAUDE_CODE_ASIDES.iter().any(|&key| record[key] == true));
    spoken
        .filter_map(|record| message(&record["type"], &record["message"]["content"]))
        .collect()
}

pub(super) fn of_codex(records: impl Iterator<Item = Value>) -> Vec<Utterance> {
    let read = |record: Value| {
        let payload = &record["payload"];
        // The user's items among the responses also hold instructions that Codex has added.
        match payload["type"].as_str()? {
            "user_message" => message(&"user".into(), &payload["message"]),
            "item_completed" if payload["item"]["type"] == "UserMessage" => {
                message(&"user".into(), &payload["item"]["content"])
            }
            "message" if payload["role"] == "assistant" => {
                message(&payload["role"], &payload["content"])
            }
            _ => None,
        }
    };
    let mut messages: Vec<Utterance> = records.filter_map(read).collect();
    messages.dedup();
    messages
}

/// Replays the file, in which a later line may replace or drop earlier messages.
pub(super) fn of_gemini(records: impl Iterator<Item = Value>) -> Vec<Utterance> {
    let mut messages: Vec<Value> = Vec::new();
    for record in records {
        let position_of = |id: &Value| messages.iter().rposition(|message| message["id"] == *id);
        if let Some(all) = record.get("$set").unwrap_or(&record)["messages"].as_array() {
            messages.clone_from(all);
        } else if let Some(id) = record.get("$rewindTo") {
            messages.truncate(position_of(id).unwrap_or(messages.len()));
        } else if let Some(id) = record.get("id") {
            match position_of(id) {
                Some(position) => messages[position] = record,
                None => messages.push(record),
            }
        }
    }
    let read = |entry: &Value| message(&entry["type"], &entry["content"]);
    messages.iter().filter_map(read).collect()
}

/// Reads `content`, which is a text or a list of blocks.
fn message(speaker: &Value, content: &Value) -> Option<Utterance> {
    let is_from_user = match speaker.as_str()? {
        "user" => true,
        "assistant" | "gemini" => false,
        _ => return None,
    };
    let blocks = content.as_array().into_iter().flatten();
    let spoken = blocks.filter(|block| block["thought"] != true);
    let texts = spoken.filter_map(|block| block["text"].as_str());
    let text = Vec::from_iter(content.as_str().into_iter().chain(texts)).join("\n");
    let text = without_additions(&text);
    (!text.is_empty()).then_some(Utterance { is_from_user, text })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn said(messages: Vec<Utterance>) -> Vec<String> {
        let describe = |Utterance { is_from_user, text }| format!("{is_from_user} {text}");
        messages.into_iter().map(describe).collect()
    }

    #[test]
    fn claude_codes_tools_reminders_and_asides_are_left_out() {
        let records = [
            json!({"type": "user", "message": {"content": "Why?<system-reminder>x</system-reminder>"}}),
            json!({"type": "user", "isMeta": true, "message": {"content": "Caveat"}}),
            json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": "y"}]}}),
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Heat."}]}}),
            json!({"type": "summary"}),
        ];
        assert_eq!(
            said(of_claude_code(records.into_iter())),
            ["true Why?", "false Heat."]
        );
    }

    #[test]
    fn codex_gives_the_users_own_words_in_either_history_mode() {
        let text = |text: &str| json!([{"text": text}]);
        let records = [
            json!({"type": "message", "role": "developer", "content": text("Briefing")}),
            json!({"type": "message", "role": "user", "content": text("AGENTS.md says")}),
            json!({"type": "user_message", "message": "Why?"}),
            json!({"type": "message", "role": "assistant", "content": text("Heat.")}),
            json!({"type": "item_completed", "item": {"type": "UserMessage", "content": text("So?")}}),
        ];
        let records = records
            .into_iter()
            .map(|payload| json!({"payload": payload}));
        assert_eq!(
            said(of_codex(records)),
            ["true Why?", "false Heat.", "true So?"]
        );
    }

    #[test]
    fn geminis_file_is_replayed() {
        let records = [
            json!({"sessionId": "s"}),
            json!({"id": "1", "type": "user", "content": [{"text": "Why?"}]}),
            json!({"id": "2", "type": "gemini", "content": "He"}),
            json!({"id": "2", "type": "gemini", "content": "Heat."}),
            json!({"id": "3", "type": "user", "content": "Undone"}),
            json!({"$rewindTo": "3"}),
        ];
        assert_eq!(
            said(of_gemini(records.into_iter())),
            ["true Why?", "false Heat."]
        );
    }
}
