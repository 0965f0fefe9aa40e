//! The JSON that a harness sends to a hook. Each harness has its own names for the same facts.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use engram_model::text::{decode, excerpt};
use serde_json::{Value, json};

use super::{error::HookError, transcript};
use crate::{harness::Harness, log::tolerate};

/// The most bytes of a payload that are read.
const MAX_PAYLOAD_BYTES: u64 = 16 * 1024 * 1024;
/// The most characters of a prompt that go to a server. Recall reads no more than that.
const MAX_PROMPT_CHARS: usize = 1500;

/// What a harness has told a hook. A field that is missing or has another type counts as absent.
pub(super) struct Payload {
    fields: Value,
    harness: Harness,
}

impl Payload {
    /// Reads a payload. When no harness is named, the names of the fields tell which one sent it.
    pub(super) fn read(input: impl Read, harness: Option<Harness>) -> Result<Self, HookError> {
        let mut bytes = Vec::new();
        input
            .take(MAX_PAYLOAD_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|_| HookError::BadPayload)?;
        let Ok(fields @ Value::Object(_)) = serde_json::from_str(&decode(&bytes)) else {
            return Err(HookError::BadPayload);
        };
        let harness = harness.unwrap_or_else(|| recognize_harness(&fields));
        Ok(Self { fields, harness })
    }

    /// Returns the payload to send to a server, which holds no path and no transcript.
    pub(super) fn for_server(&self) -> Value {
        json!({
            "session_id": self.session_id(),
            "source": self.fields["source"].as_str(),
            "prompt": self.prompt().map(|prompt| excerpt(prompt, MAX_PROMPT_CHARS)),
            "stop_hook_active": self.must_let_stop(),
            "long_transcript": self.has_long_transcript(),
        })
    }

    /// Makes a payload that came over the network safe to act on.
    ///
    /// Only the fields of [`Self::for_server`] stay, so it can't name a file on the server. The
    /// session's id gets `actor` in front, so it can't name a session of another account.
    pub(super) fn confined_to(self, actor: &str) -> Self {
        let session_id = self.session_id().map(|id| format!("{actor} {id}"));
        let mut fields = json!({ "session_id": session_id });
        for key in ["source", "prompt", "stop_hook_active", "long_transcript"] {
            fields[key] = self.fields[key].clone();
        }
        Self { fields, ..self }
    }

    pub(super) fn harness(&self) -> Harness {
        self.harness
    }

    pub(super) fn session_id(&self) -> Option<&str> {
        self.first_text(&["conversation_id", "session_id", "sessionId"])
    }

    pub(super) fn prompt(&self) -> Option<&str> {
        self.fields["prompt"].as_str()
    }

    /// Returns the folder that the agent works in.
    pub(super) fn project_folder(&self) -> PathBuf {
        let workspace = self.fields["workspace_roots"][0].as_str();
        match workspace.or(self.fields["cwd"].as_str()) {
            Some(folder) => PathBuf::from(folder),
            None => std::env::current_dir().unwrap_or_default(),
        }
    }

    /// Returns whether the session starts again because its context was compacted or cleared.
    pub(super) fn has_lost_context(&self) -> bool {
        matches!(self.fields["source"].as_str(), Some("compact" | "clear"))
    }

    /// Returns whether the stop hook must let the turn end. That is so when a stop hook has already
    /// prolonged this turn, and when the user or an error cut it off.
    pub(super) fn must_let_stop(&self) -> bool {
        let loop_count = self.fields["loop_count"].as_u64().unwrap_or(0);
        let was_prolonged = self.fields["stop_hook_active"] == true || loop_count > 0;
        let was_cut_off = matches!(self.fields["status"].as_str(), Some("aborted" | "error"));
        was_prolonged || was_cut_off
    }

    /// Returns whether the session's transcript shows real work. A server can't read the
    /// transcript, and is told the answer.
    pub(super) fn has_long_transcript(&self) -> bool {
        if self.fields["long_transcript"] == true {
            return true;
        }
        let Some(path) = self.first_text(&["transcript_path", "transcriptPath"]) else {
            return false;
        };
        let is_long = transcript::is_long(Path::new(path));
        tolerate(is_long, "an unreadable transcript counts as short").unwrap_or(false)
    }

    /// Returns the value of the first of these fields that holds text.
    fn first_text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.fields[key].as_str())
    }
}

/// Tells the harness from its payload. Codex passes for Claude Code, whose answers it takes.
fn recognize_harness(fields: &Value) -> Harness {
    let event = fields["hook_event_name"].as_str();
    if matches!(event, Some("BeforeAgent" | "AfterAgent")) {
        Harness::Gemini
    } else if fields["conversation_id"].is_string() {
        Harness::Cursor
    } else if fields["sessionId"].is_string() {
        Harness::Copilot
    } else {
        Harness::ClaudeCode
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn payload(fields: Value) -> Payload {
        Payload::read(fields.to_string().as_bytes(), None).unwrap()
    }

    #[test]
    fn the_harness_is_recognized_by_its_fields() {
        for (fields, harness) in [
            (json!({ "session_id": "s" }), Harness::ClaudeCode),
            (json!({ "sessionId": "s" }), Harness::Copilot),
            (json!({ "conversation_id": "s" }), Harness::Cursor),
            (json!({ "hook_event_name": "AfterAgent" }), Harness::Gemini),
        ] {
            assert_eq!(payload(fields).harness(), harness);
        }
    }

    #[test]
    fn a_named_harness_outranks_the_fields() {
        let input = r#"{"sessionId":"s"}"#.as_bytes();

        let payload = Payload::read(input, Some(Harness::Codex)).unwrap();

        assert_eq!(payload.harness(), Harness::Codex);
    }

    #[test]
    fn only_a_json_object_is_a_payload() {
        for input in ["", "[]", "null", "{ broken"] {
            assert!(Payload::read(input.as_bytes(), None).is_err(), "{input}");
        }
    }

    #[test]
    fn a_byte_order_mark_is_skipped() {
        let input = "\u{FEFF}{\"session_id\":\"s\"}".as_bytes();

        assert_eq!(Payload::read(input, None).unwrap().session_id(), Some("s"));
    }

    #[test]
    fn the_first_workspace_root_outranks_the_working_folder() {
        let payload = payload(json!({ "workspace_roots": ["shop", "blog"], "cwd": "home" }));

        assert_eq!(payload.project_folder(), Path::new("shop"));
    }

    #[test]
    fn a_turn_that_was_prolonged_or_cut_off_must_be_let_stop() {
        for (fields, expected) in [
            (json!({ "stop_hook_active": true }), true),
            (json!({ "loop_count": 1 }), true),
            (json!({ "status": "aborted" }), true),
            (json!({ "loop_count": 0, "status": "completed" }), false),
        ] {
            let must_let_stop = payload(fields.clone()).must_let_stop();
            assert_eq!(must_let_stop, expected, "{fields}");
        }
    }

    #[test]
    fn a_server_is_sent_no_path() {
        let payload = payload(json!({
            "sessionId": "s",
            "prompt": "hello",
            "cwd": "shop",
            "transcriptPath": "missing.jsonl",
        }));

        let expected = json!({
            "session_id": "s",
            "source": null,
            "prompt": "hello",
            "stop_hook_active": false,
            "long_transcript": false,
        });
        assert_eq!(payload.for_server(), expected);
    }

    #[test]
    fn a_confined_payload_names_no_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}\n".repeat(100)).unwrap();
        let payload = payload(json!({ "transcript_path": file.path() }));
        assert!(payload.has_long_transcript());

        assert!(!payload.confined_to("process:bot").has_long_transcript());
    }

    #[test]
    fn a_confined_session_belongs_to_its_account() {
        let payload = payload(json!({ "conversation_id": "s" })).confined_to("process:bot");

        assert_eq!(payload.session_id(), Some("process:bot s"));
    }
}
