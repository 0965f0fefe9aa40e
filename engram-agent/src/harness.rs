use std::{fmt, str::FromStr};

/// A coding agent that engram can be installed into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Harness {
    /// Claude Code.
    ClaudeCode,
    /// OpenAI's Codex CLI.
    Codex,
    /// GitHub's Copilot CLI.
    Copilot,
    /// Gemini CLI.
    Gemini,
    /// Cursor.
    Cursor,
}

const NAMES: [(Harness, &str); 5] = [
    (Harness::ClaudeCode, "claude-code"),
    (Harness::Codex, "codex"),
    (Harness::Copilot, "copilot"),
    (Harness::Gemini, "gemini"),
    (Harness::Cursor, "cursor"),
];

impl Harness {
    /// The name of each, as commands take it.
    #[doc(hidden)]
    pub fn names() -> Vec<&'static str> {
        NAMES.map(|(_, name)| name).into()
    }
}

impl FromStr for Harness {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = NAMES
            .iter()
            .find(|(_, name)| *name == engram_model::text::slug(text));
        known
            .map(|(harness, _)| *harness)
            .ok_or_else(|| format!("the agents are {}", Self::names().join(", ")))
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}
