//! The moments at which a harness calls a hook.

/// A moment in an agent's session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// The session starts, or starts afresh after a compaction.
    Start,
    /// The user has sent a prompt.
    Prompt,
    /// The agent is about to end its turn.
    Stop,
    /// The agent has read or edited a file, run a command, or written an engram.
    Tool,
    /// The context is being compacted, by a harness that does not start the session afresh then.
    Compact,
}

impl Hook {
    pub(crate) const ALL: [Self; 5] = [
        Self::Start,
        Self::Prompt,
        Self::Stop,
        Self::Tool,
        Self::Compact,
    ];

    /// Returns the hook's name on the command line and in a server's route.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::Stop => "stop",
            Self::Tool => "tool",
            Self::Compact => "compact",
        }
    }
}
