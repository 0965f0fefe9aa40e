//! Takes out of a message what a harness or a hook has added to it.

/// The tags within which harnesses add their own text to a message.
const ADDED_TAGS: [&str; 9] = [
    "system-reminder",
    "hook_context",
    "hook_prompt",
    "session_context",
    "user-prompt-submit-hook",
    "local-command-stdout",
    "bash-stdout",
    "bash-stderr",
    "task-notification",
];
/// How Claude Code starts a message that comes from a stop hook.
const STOP_HOOK_START: &str = "Stop hook feedback:";
/// How our stop hook starts what it says. Some harnesses send that on as if it were a prompt.
pub(crate) const OUR_START: &str = "Before finishing (from engram):";

/// Returns what the speaker of `message` said, which is empty if it all comes from elsewhere.
pub(crate) fn without_additions(message: &str) -> String {
    let mut text = message.to_owned();
    for tag in ADDED_TAGS {
        let opening = format!("<{tag}");
        let closing = format!("</{tag}>");
        let mut pieces = text.split(&opening);
        let mut kept = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(&closing) {
                Some((_added, rest)) => kept += rest,
                // A tag that never closes is one that the speaker talks about.
                None => kept += &format!("{opening}{piece}"),
            }
        }
        text = kept;
    }
    let text = text.trim();
    if text.starts_with(STOP_HOOK_START) || text.starts_with(OUR_START) {
        return String::new();
    }
    text.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_briefing_before_a_prompt_is_taken_out() {
        let message = "<hook_context>engram is this user's memory</hook_context>\n\nWhy?";

        assert_eq!(without_additions(message), "Why?");
    }

    #[test]
    fn a_tag_that_is_only_mentioned_stays() {
        let message = "why does <system-reminder> appear in exports?";

        assert_eq!(without_additions(message), message);
    }

    #[test]
    fn our_own_reminder_is_no_prompt() {
        assert_eq!(
            without_additions(&format!("{OUR_START} did this session teach")),
            ""
        );
    }
}
