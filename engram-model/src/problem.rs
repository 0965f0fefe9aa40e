//! The faults that parsing reports in place of failing.

use serde::Serialize;

/// Something in a file that could not be read as meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// The line of the fault, from 1.
    pub line: usize,
    /// The kind of fault.
    pub kind: ProblemKind,
}

/// The kinds of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// The frontmatter is not valid YAML, is unclosed, or repeats a key.
    Frontmatter,
    /// A known field holds a value that it can't have.
    Field,
    /// The file is past a stated limit.
    Limit,
    /// The encoding was guessed. This is only a warning.
    Encoding,
    /// git left conflict markers in the file.
    ConflictMarkers,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, line: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            line,
            kind,
        }
    }
}
