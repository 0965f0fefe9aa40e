//! The JSON in which each harness takes a hook's answer.

use crate::harness::Harness;

/// Returns the answer that adds `text` to the agent's context at the harness's `event`.
pub(super) fn add_context(harness: Harness, event: &str, text: &str) -> String {
    (harness.profile().context_answer)(event, text).to_string()
}

/// Returns the answer that has the agent read `text` before it ends its turn. Claude Code shows a
/// block as an error, and goes on for added context too.
pub(super) fn remind(harness: Harness, text: &str) -> String {
    match harness {
        Harness::ClaudeCode => add_context(harness, "Stop", text),
        _ => keep_working(harness, text),
    }
}

/// Returns the answer that keeps the agent from ending its turn, and tells it the `reason`.
pub(super) fn keep_working(harness: Harness, reason: &str) -> String {
    (harness.profile().hold_answer)(reason).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reminder_is_no_block_in_claude_code() {
        let output = json!({ "hookEventName": "Stop", "additionalContext": "hi" });

        assert_eq!(
            remind(Harness::ClaudeCode, "hi"),
            json!({ "hookSpecificOutput": output }).to_string()
        );
        assert_eq!(
            remind(Harness::Gemini, "hi"),
            keep_working(Harness::Gemini, "hi")
        );
    }

    #[test]
    fn copilot_and_cursor_take_context_in_a_single_field() {
        assert_eq!(
            add_context(Harness::Copilot, "sessionStart", "hi"),
            r#"{"additionalContext":"hi"}"#
        );
        assert_eq!(
            add_context(Harness::Cursor, "sessionStart", "hi"),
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
