//! The crate's error type.

use engram_model::EditError;

/// Why a page can't be read or changed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReflectError {
    /// An edit of the page failed.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The pact can't be understood.
    #[error("reflections/PACT.md: {0}; mend it")]
    Pact(String),
    /// The pact allows no page at that path.
    #[error(
        "`{0}` is no path that a page may have; \
         give a .md path under reflections/ that the pact's `paths` allow"
    )]
    Path(String),
    /// There is no such page.
    #[error("the page `{page}` was not found; {}", describe_pages(known))]
    #[non_exhaustive]
    NoPage {
        /// The name that was asked for.
        page: String,
        /// The first few of the pages that exist.
        known: Vec<String>,
    },
    /// There is no such section, thread or engram.
    #[error("{0} not found; the reflect queue and the page show what there is")]
    NotFound(String),
    /// A person's words would be overwritten.
    #[error(
        "a person wrote or has edited this section; \
         settle their edit, or ask in a thread and wait for the answer"
    )]
    PersonWrote,
    /// The text is not the version that the editor saw.
    #[error("it was changed or removed while you were editing")]
    Conflict,
    /// The request makes no sense.
    #[error("{0}")]
    Invalid(&'static str),
}

impl ReflectError {
    /// Returns the error for something that is missing, such as "the thread `t1`".
    pub(crate) fn not_found(subject: &str) -> Self {
        Self::NotFound(format!("{subject} was"))
    }
}

fn describe_pages(pages: &[String]) -> String {
    if pages.is_empty() {
        return "there is none yet".to_owned();
    }
    format!("the pages are {}", pages.join(", "))
}
