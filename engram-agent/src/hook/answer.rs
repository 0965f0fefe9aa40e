//! The JSON in which each harness takes a hook's answer.

use serde_json::json;

use super::moment::Hook;
use crate::harness::Harness;

/// Returns the answer that adds `text` to the agent's context.
pub(super) fn add_context(harness: Harness, hook: Hook, text: &str) -> String {
    let answer = match harness {
        Harness::Copilot => json!({ "additionalContext": text }),
        Harness::Cursor => json!({ "additional_context": text }),
        Harness::ClaudeCode | Harness::Codex | Harness::Gemini => {
            let event = match (hook, harness) {
                (Hook::Start, _) => "SessionStart",
                (_, Harness::Gemini) => "BeforeAgent",
                _ => "UserPromptSubmit",
            };
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
        }
    };
    answer.to_string()
}

/// Returns the answer that keeps the agent from ending its turn, and tells it the `reason`.
pub(super) fn keep_working(harness: Harness, reason: &str) -> String {
    let answer = match harness {
        Harness::Cursor => json!({ "followup_message": reason }),
        _ => json!({ "decision": "block", "reason": reason }),
    };
    answer.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_names_the_event_as_the_harness_does() {
        for (harness, hook, event) in [
            (Harness::ClaudeCode, Hook::Start, "SessionStart"),
            (Harness::Codex, Hook::Prompt, "UserPromptSubmit"),
            (Harness::Gemini, Hook::Start, "SessionStart"),
            (Harness::Gemini, Hook::Prompt, "BeforeAgent"),
        ] {
            let output = json!({ "hookEventName": event, "additionalContext": "hi" });
            let expected = json!({ "hookSpecificOutput": output }).to_string();
            assert_eq!(add_context(harness, hook, "hi"), expected);
        }
    }

    #[test]
    fn copilot_and_cursor_take_context_in_a_single_field() {
        assert_eq!(
            add_context(Harness::Copilot, Hook::Start, "hi"),
            r#"{"additionalContext":"hi"}"#
        );
        assert_eq!(
            add_context(Harness::Cursor, Hook::Start, "hi"),
            r#"{"additional_context":"hi"}"#
        );
    }

    #[test]
    fn cursor_gets_a_follow_up_where_the_others_are_blocked() {
        assert_eq!(
            keep_working(Harness::Cursor, "wait"),
            r#"{"followup_message":"wait"}"#
        );
        assert_eq!(
            keep_working(Harness::Codex, "wait"),
            r#"{"decision":"block","reason":"wait"}"#
        );
    }
}
