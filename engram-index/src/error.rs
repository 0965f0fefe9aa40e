//! The error type of this crate.

use std::path::{Path, PathBuf};

/// Why indexing, embedding or searching failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// The operating system refused.
    #[error("can't use {}: {source}; check its permissions and the free space", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The cached index can't be read. [`Index::reset`](crate::Index::reset) cures it.
    #[error("the index is damaged ({0}); run `engram sync` to rebuild it")]
    Damaged(String),
    /// The query is past the limit.
    #[error("the query is longer than the limit of 8 KiB; shorten it")]
    QueryTooLong,
    /// A model could not be fetched.
    #[error(
        "can't download {model}: {cause}; check the network and any HF_ENDPOINT, and run `engram sync` again"
    )]
    #[non_exhaustive]
    Download {
        /// The model's name.
        model: String,
        /// What went wrong.
        cause: String,
    },
    /// A model could not be loaded or run.
    #[error("the model {model} failed: {cause}")]
    #[non_exhaustive]
    Model {
        /// The model's name.
        model: String,
        /// What went wrong, and what to do.
        cause: String,
    },
}

impl IndexError {
    /// Returns an error for your own [`Embedder`](crate::Embedder) to give.
    pub fn model(model: &str, cause: impl ToString) -> Self {
        Self::Model {
            model: model.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// Returns a function that turns an error about `path` into [`IndexError::Io`].
pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> IndexError {
    move |source| IndexError::Io {
        path: path.to_owned(),
        source,
    }
}

/// Returns [`IndexError::Damaged`] with this cause.
pub(crate) fn damaged(cause: impl ToString) -> IndexError {
    IndexError::Damaged(cause.to_string())
}
