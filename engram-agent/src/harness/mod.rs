//! The coding agents that engram knows. Each has a file here, which holds its [`Profile`].

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
pub(crate) mod profile;

use std::{fmt, str::FromStr};

use engram_model::text::slug;
use profile::Profile;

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
    /// OpenCode.
    OpenCode,
}

impl Harness {
    pub(crate) const ALL: [Self; 6] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Copilot,
        Self::Gemini,
        Self::Cursor,
        Self::OpenCode,
    ];

    /// Returns every harness.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter()
    }

    /// Returns the name of every harness, as `Display` writes it and `FromStr` reads it.
    pub fn names() -> Vec<&'static str> {
        Self::ALL.into_iter().map(Self::name).collect()
    }

    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::ClaudeCode => &claude_code::PROFILE,
            Self::Codex => &codex::PROFILE,
            Self::Copilot => &copilot::PROFILE,
            Self::Gemini => &gemini::PROFILE,
            Self::Cursor => &cursor::PROFILE,
            Self::OpenCode => &opencode::PROFILE,
        }
    }

    fn name(self) -> &'static str {
        self.profile().name
    }
}

impl FromStr for Harness {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = slug(text);
        Self::ALL
            .into_iter()
            .find(|harness| harness.name() == name)
            .ok_or_else(|| format!("the agents are {}", Self::names().join(", ")))
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_reads_back_as_its_harness() {
        for harness in Harness::ALL {
            assert_eq!(harness.to_string().parse(), Ok(harness));
        }
    }

    #[test]
    fn a_name_may_have_capitals_and_spaces() {
        assert_eq!("Claude Code".parse(), Ok(Harness::ClaudeCode));
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        assert_eq!(
            "vim".parse::<Harness>().unwrap_err(),
            "the agents are claude-code, codex, copilot, gemini, cursor, opencode"
        );
    }
}
