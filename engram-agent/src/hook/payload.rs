//! What each harness sends to a hook, and the shape in which it takes an answer.

use std::{fs::File, io::Read, path::PathBuf};

use engram_model::text::decode;
use serde_json::{Value, json};

use super::Hook;
use crate::Harness;

pub(super) struct Payload {
    fields: Value,
    pub(super) harness: Harness,
}

const LONG_TRANSCRIPT: usize = 40_000;

impl Payload {
    /// Without a named harness, the payload's own spelling tells.
    pub(super) fn read(input: impl Read, harness: Option<Harness>) -> Option<Self> {
        let mut bytes = Vec::new();
        input.take(16 << 20).read_to_end(&mut bytes).ok()?;
        let fields = serde_json::from_str(&decode(&bytes))
            .ok()
            .filter(Value::is_object)?;
        let harness = harness.unwrap_or(match fields["hook_event_name"].as_str() {
            Some("BeforeAgent" | "AfterAgent") => Harness::Gemini,
            _ if fields["conversation_id"].is_string() => Harness::Cursor,
            _ if fields["sessionId"].is_string() => Harness::Copilot,
            _ => Harness::ClaudeCode,
        });
        Some(Self { fields, harness })
    }

    /// All that a server needs of it.
    pub(super) fn digest(&self, prompts: usize) -> Value {
        json!({
            "session_id": self.session(),
            "source": self.text(&["source"]),
            "prompt": self.text(&["prompt"]).map(|prompt| engram_model::text::excerpt(prompt, 1500)),
            "stop_hook_active": self.is_continued(),
            "long_transcript": self.has_long_transcript(prompts),
        })
    }

    /// A payload from the network names no file, and no session of another account.
    pub(super) fn of_account(self, actor: &str) -> Self {
        let mut fields = json!({ "session_id": self.session().map(|id| format!("{actor} {id}")) });
        for key in ["source", "prompt", "stop_hook_active", "long_transcript"] {
            fields[key] = self.fields[key].clone();
        }
        Self { fields, ..self }
    }

    pub(super) fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.fields[key].as_str())
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.text(&["conversation_id", "session_id", "sessionId"])
    }

    pub(super) fn folder(&self) -> PathBuf {
        let given = self.fields["workspace_roots"][0]
            .as_str()
            .or(self.text(&["cwd"]));
        given.map_or_else(
            || std::env::current_dir().unwrap_or_default(),
            PathBuf::from,
        )
    }

    /// Whether the turn runs on because of a stop hook, or was cut off by the user.
    pub(super) fn is_continued(&self) -> bool {
        self.fields["stop_hook_active"] == true
            || self.fields["loop_count"]
                .as_u64()
                .is_some_and(|count| count > 0)
            || matches!(self.text(&["status"]), Some("aborted" | "error"))
    }

    /// Transcripts have no stable format, so this goes by size, lines, and lines that say `user`.
    pub(super) fn has_long_transcript(&self, prompts: usize) -> bool {
        let mut start = Vec::new();
        let file = self
            .text(&["transcript_path", "transcriptPath"])
            .filter(|path| std::path::Path::new(path).is_file());
        _ = file.map(|path| {
            File::open(path)?
                .take(LONG_TRANSCRIPT as u64)
                .read_to_end(&mut start)
        });
        let lines: Vec<Value> = start
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        let is_prompt = |line: &&Value| {
            line["type"] == "user"
                && line["isMeta"] != true
                && line["message"]["content"][0]["type"] != "tool_result"
        };
        self.fields["long_transcript"] == true
            || start.len() == LONG_TRANSCRIPT
            || lines.len() >= 30
            || lines.iter().filter(is_prompt).count() >= prompts
    }

    /// The answer that adds `text` to the agent's context.
    pub(super) fn context(&self, hook: Hook, text: &str) -> String {
        let event = match (hook, self.harness) {
            (Hook::Start, _) => "SessionStart",
            (_, Harness::Gemini) => "BeforeAgent",
            _ => "UserPromptSubmit",
        };
        match self.harness {
            Harness::Copilot => json!({ "additionalContext": text }),
            Harness::Cursor => json!({ "additional_context": text }),
            _ => json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }),
        }
        .to_string()
    }

    /// The answer that has the agent go on with `reason`.
    pub(super) fn carry_on(&self, reason: &str) -> String {
        match self.harness {
            Harness::Cursor => json!({ "followup_message": reason }),
            _ => json!({ "decision": "block", "reason": reason }),
        }
        .to_string()
    }
}
