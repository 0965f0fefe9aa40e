//! Lets an agent call the tools that only read without asking. The tools that write keep their prompt.

use crate::mcp::reading_tools;

/// Claude Code's prefixes for our tools: as installed, and as a plugin.
pub(super) const CLAUDE_CODE_PREFIXES: [&str; 2] = ["mcp__engram__", "mcp__plugin_engram_engram__"];
/// The place of our rule among the user's own in Gemini, from 0 to 999. It is low, so theirs win.
const GEMINI_PRIORITY: u32 = 10;

/// Returns the entries for Claude Code's `permissions.allow`.
pub(super) fn claude_code_rules(with_plugin_rules: bool) -> Vec<String> {
    let rules_with = |prefix| reading_tools().map(move |tool| format!("{prefix}{tool}"));
    let [installed, of_plugin] = CLAUDE_CODE_PREFIXES;
    let mut rules: Vec<_> = rules_with(installed).collect();
    if with_plugin_rules {
        rules.extend(rules_with(of_plugin));
    }
    rules
}

/// Returns the text of our file among Gemini's policies. `marker` tells it from the user's own.
pub(super) fn gemini_policy(marker: &str) -> String {
    let rule = |tool| {
        format!(
            "\n[[rule]]\nmcpName = \"engram\"\ntoolName = \"{tool}\"\ndecision = \"allow\"\npriority = {GEMINI_PRIORITY}\n"
        )
    };
    let rules: String = reading_tools().map(rule).collect();
    format!(
        "# {marker}, which replaces or removes this file. Delete this line to keep your edits.\n{rules}"
    )
}
