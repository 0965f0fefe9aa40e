//! The JSON that a harness sends to a hook. Each harness has its own names for the same facts.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use engram_loop::plumbing::request_in;
use engram_model::{Checksum, text::decode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    echoes::Call,
    error::HookError,
    moment::Hook,
    tool_use::{Activity, ToolUse},
    transcript,
    work::REAL_WORK_POINTS,
};
use crate::{
    additions::without_additions, harness::Harness, log::tolerate, project::project_folder,
};

/// The most bytes of a payload that are read.
const MAX_PAYLOAD_BYTES: u64 = 16 * 1024 * 1024;
/// The fields beside the session's id that a server acts on. None of them names a file.
const SERVER_FIELDS: [&str; 9] = [
    "source",
    "trigger",
    "agent_id",
    "prompt",
    "tool_use",
    "stop_hook_active",
    "long_transcript",
    "transcript_points",
    "call",
];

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
        let Ok(mut fields @ Value::Object(_)) = serde_json::from_str(&decode(&bytes)) else {
            return Err(HookError::BadPayload);
        };
        let harness = harness.unwrap_or_else(|| recognize_harness(&fields));
        // A server is told of the call that the agent's machine got.
        if fields["call"].is_null() {
            fields["call"] = json!(Call {
                event: Checksum::of(&bytes),
                install: Checksum::of(format!("{:?}", std::env::args_os())),
            });
        }
        Ok(Self { fields, harness })
    }

    /// Returns the payload of `hook` to send to a server, which holds no path and no transcript.
    pub(super) fn for_server(&self, hook: Hook) -> Value {
        let transcript_points = (hook == Hook::Stop).then(|| self.transcript_points());
        json!({
            "session_id": self.session_id(),
            "source": self.fields["source"].as_str(),
            "trigger": self.fields["trigger"].as_str(),
            "agent_id": self.subagent(),
            "prompt": self.prompt().as_deref().map(request_in),
            "tool_use": self.tool_use(),
            "stop_hook_active": self.must_let_stop(),
            "transcript_points": transcript_points,
            "call": self.call(),
        })
    }

    /// Makes a payload that came over the network safe to act on.
    ///
    /// Only the fields that name no file on the server stay. The session's id gets `actor` in
    /// front, so it can't name a session of another account.
    pub(super) fn confined_to(self, actor: &str) -> Self {
        let session_id = self.session_id().map(|id| format!("{actor} {id}"));
        let mut fields = json!({ "session_id": session_id });
        for key in SERVER_FIELDS {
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

    /// Returns the id of the subagent that has called a tool, if it was not the session's own agent.
    pub(super) fn subagent(&self) -> Option<&str> {
        self.fields["agent_id"].as_str()
    }

    pub(super) fn call(&self) -> Option<Call> {
        Call::deserialize(&self.fields["call"]).ok()
    }

    /// Returns the harness's name for the event at which `hook` was called.
    pub(super) fn event(&self, hook: Hook) -> &'static str {
        let has_failed = || match self.fields["hook_event_name"].as_str() {
            Some(event) => event == "PostToolUseFailure",
            None => self
                .tool_use()
                .is_some_and(|tool_use| tool_use.activity == Activity::FailedCommand),
        };
        match (hook, self.harness) {
            (Hook::Start, _) => "SessionStart",
            (Hook::Tool, Harness::Gemini) => "AfterTool",
            (Hook::Tool, Harness::ClaudeCode) if has_failed() => "PostToolUseFailure",
            (Hook::Tool, _) => "PostToolUse",
            (_, Harness::Gemini) => "BeforeAgent",
            _ => "UserPromptSubmit",
        }
    }

    /// Returns what the user has typed, without what the harness or a hook has added to it.
    pub(super) fn prompt(&self) -> Option<String> {
        self.fields["prompt"].as_str().map(without_additions)
    }

    /// Returns what the agent has just done. A server is told the answer.
    pub(super) fn tool_use(&self) -> Option<ToolUse> {
        let told = ToolUse::deserialize(&self.fields["tool_use"]).ok();
        told.or_else(|| ToolUse::read(&self.fields, self.harness, &self.working_folder()))
    }

    /// Returns the folder of the project that the agent works on.
    pub(super) fn project_folder(&self) -> PathBuf {
        match self.harness {
            Harness::ClaudeCode => project_folder(self.working_folder()),
            _ => self.working_folder(),
        }
    }

    fn working_folder(&self) -> PathBuf {
        let workspace = self.fields["workspace_roots"][0].as_str();
        match workspace.or(self.fields["cwd"].as_str()) {
            Some(folder) => PathBuf::from(folder),
            None => std::env::current_dir().unwrap_or_default(),
        }
    }

    /// Returns whether the context is really being compacted. Gemini also reports each turn at which
    /// it checks whether to compact by itself.
    pub(super) fn is_compacting(&self) -> bool {
        self.harness != Harness::Gemini || self.fields["trigger"] == "manual"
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

    /// Returns the points of work in the session's transcript. A server can't read the transcript,
    /// and is told the answer, which an older client gives as `long_transcript`.
    pub(super) fn transcript_points(&self) -> u32 {
        if let Ok(points) = u32::deserialize(&self.fields["transcript_points"]) {
            return points;
        }
        if self.fields["long_transcript"] == true {
            return REAL_WORK_POINTS;
        }
        let Some(path) = self.first_text(&["transcript_path", "transcriptPath"]) else {
            return 0;
        };
        let points = transcript::points_in(Path::new(path));
        tolerate(points, "an unreadable transcript shows no work").unwrap_or(0)
    }

    /// Returns the value of the first of these fields that holds text.
    fn first_text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.fields[key].as_str())
    }
}

/// Tells the harness from its payload.
fn recognize_harness(fields: &Value) -> Harness {
    let event = fields["hook_event_name"].as_str();
    if matches!(
        event,
        Some("BeforeAgent" | "AfterAgent" | "AfterTool" | "PreCompress")
    ) {
        Harness::Gemini
    } else if fields["turn_id"].is_string() {
        Harness::Codex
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
    fn a_server_is_sent_no_path_and_no_code() {
        let payload = payload(json!({
            "session_id": "s",
            "prompt": "hello",
            "cwd": "shop",
            "transcript_path": "shop.jsonl",
            "tool_name": "Write",
            "tool_input": { "file_path": "shop.rs", "content": "fn shop() {}" },
        }));

        let sent = payload.for_server(Hook::Tool);

        assert_eq!(sent["prompt"], "hello");
        assert_eq!(sent["tool_use"]["activity"], "edit");
        assert!(!sent.to_string().contains("shop"), "{sent}");
    }

    #[test]
    fn a_confined_payload_names_no_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, r#"{"name":"Edit","input":{}}"#).unwrap();
        let payload = payload(json!({
            "transcript_path": file.path(),
            "tool_use": { "activity": "read", "files": [file.path()] },
        }));
        assert!(payload.transcript_points() > 0);

        let confined = payload.confined_to("process:bot");

        assert_eq!(confined.transcript_points(), 0);
        assert!(confined.tool_use().unwrap().files.is_empty());
    }

    #[test]
    fn a_confined_session_belongs_to_its_account() {
        let payload = payload(json!({ "conversation_id": "s" })).confined_to("process:bot");

        assert_eq!(payload.session_id(), Some("process:bot s"));
    }
}
