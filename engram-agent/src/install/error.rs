//! The ways in which the installer can fail.

use std::path::{Path, PathBuf};

use engram_store::StoreError;

/// Why the installer stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InstallError {
    /// A settings file can't be merged into. Nothing was changed.
    #[error("{}: {cause}; nothing was changed, so mend that and run this again", path.display())]
    #[non_exhaustive]
    Settings {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Why a settings file can't be merged into. It becomes the cause of [`InstallError::Settings`].
#[derive(Debug, thiserror::Error)]
pub(super) enum MergeError {
    #[error("it is not valid JSON ({0})")]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error("it is not a JSON object")]
    NoObject,
    #[error("it is not valid TOML ({0})")]
    Toml(#[from] toml_edit::TomlError),
    #[error("`{key}` is not {expected}")]
    WrongType { key: String, expected: &'static str },
    #[error(
        "it has a server named engram that this installer did not write; remove or rename that one"
    )]
    ForeignServer,
    #[error(transparent)]
    Unquotable(#[from] shlex::QuoteError),
}

impl MergeError {
    pub(super) fn in_file(self, path: &Path) -> InstallError {
        InstallError::Settings {
            path: path.to_owned(),
            cause: self.to_string(),
        }
    }

    pub(super) fn wrong_type(key: &str, expected: &'static str) -> Self {
        Self::WrongType {
            key: key.to_owned(),
            expected,
        }
    }
}
