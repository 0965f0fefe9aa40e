//! The ways in which a tool call can fail.

use engram_loop::ErrorKind;

/// Why a tool call failed. The message is for the agent, and may quote what the agent sent.
#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("there is no tool `{name}` here; tools/list shows those that there are")]
    UnknownTool { name: String },
    #[error("unknown argument `{name}`; {tool} takes {}", known.join(", "))]
    UnknownArgument {
        name: String,
        tool: &'static str,
        known: Vec<String>,
    },
    #[error("`{name}` must be of type \"{expected}\", and is {found}")]
    WrongType {
        name: String,
        expected: &'static str,
        found: String,
    },
    #[error("`{name}` is required")]
    MissingArgument { name: String },
    /// An argument has its schema's type, and still does not fit its field.
    #[error("the arguments can't be read: {0}")]
    Unreadable(serde_json::Error),
    /// The memory refused or failed.
    #[error(transparent)]
    Memory(#[from] engram_loop::Error),
    /// The same, for an agent on another machine.
    #[error("{}", .0.for_remote_caller())]
    OnServer(engram_loop::Error),
    /// The tool failed on a shared server, with this message.
    #[error("{0}")]
    Relayed(String),
    /// The tool panicked.
    #[error(transparent)]
    Crashed(#[from] tokio::task::JoinError),
}

impl CallError {
    /// Returns the group that this error belongs to. A shared server sends only a message, so the
    /// kind of a relayed error is not known here.
    pub(super) fn kind(&self) -> Option<ErrorKind> {
        match self {
            Self::UnknownTool { .. } => Some(ErrorKind::NotFound),
            Self::UnknownArgument { .. }
            | Self::WrongType { .. }
            | Self::MissingArgument { .. }
            | Self::Unreadable(_) => Some(ErrorKind::InvalidInput),
            Self::Memory(error) | Self::OnServer(error) => Some(error.kind()),
            Self::Relayed(_) => None,
            Self::Crashed(_) => Some(ErrorKind::Internal),
        }
    }
}
