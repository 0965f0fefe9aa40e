//! Reflections: readable pages that an agent writes from engrams and keeps in step with them,
//! while people's edits and comments flow back.
//!
//! [`Reflections`] is the content of a domain's `reflections/` folder. It holds the *pact*, which
//! says what the pages are for; the pages, whose H2 sections each record the engrams that they rest
//! on; and a file of comment [`Thread`]s for each page.
//!
//! The queue of what the pages need is derived from these files and the domain's [`Knowledge`] on
//! each call. The crate writes nothing: its edits give file changes for the store to apply.
//!
//! ```
//! use engram_model::Engram;
//! use engram_reflect::{ItemKind, Knowledge, Reflections};
//!
//! let pact = ("reflections/PACT.md".to_owned(), b"---\ncover: ['**']\n---\n".to_vec());
//! let engrams = [Engram::parse("kiln.md", b"# Kiln")];
//! let knowledge = Knowledge::new("studio", &engrams, "2026-06-01".parse()?);
//! let queue = Reflections::new("studio", [pact]).queue(&knowledge)?;
//! assert_eq!(queue[0].kind, ItemKind::Uncovered);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrange;
mod comment;
mod edits;
mod error;
mod knowledge;
mod pact;
mod page;
mod paths;
mod queue;
mod reflections;
#[cfg(test)]
mod testing;
mod thread;
mod view;

pub use arrange::Rearrangement;
pub use comment::Comment;
pub use edits::{SectionDraft, Settlement};
pub use error::ReflectError;
pub use knowledge::Knowledge;
pub use pact::STARTER_PACT;
pub use paths::{FOLDER, PACT, is_pact};
pub use queue::{Item, ItemKind};
pub use reflections::Reflections;
pub use thread::{Author, Message, Thread};
pub use view::{Cited, PageInfo, PageSection};
