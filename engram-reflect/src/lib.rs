//! What the pages for people need. Reflections are readable pages that an agent writes from engrams and
//! keeps in step with them, while people's edits and comments flow back.
//!
//! [`Reflections`] is the content of a domain's `reflections/` folder. Its queue is derived from the
//! files on each call, and its edits give file changes for the store to apply.
//!
//! ```
//! use engram_model::Engram;
//! use engram_reflect::{ItemKind, Knowledge, Reflections};
//!
//! let pact = ("reflections/PACT.md".to_owned(), b"---\ncover: ['**']\n---\n".to_vec());
//! let engrams = [Engram::parse("kiln.md", b"# Kiln")];
//! let knowledge = Knowledge::new("studio", &engrams, "2026-06-01".parse()?);
//! assert_eq!(Reflections::new("studio", [pact]).queue(&knowledge)?[0].kind, ItemKind::Uncovered);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edits;
mod error;
mod knowledge;
mod pact;
mod page;
mod queue;
mod reflections;
#[cfg(test)]
mod testing;
mod thread;
mod view;

pub use edits::{Author, Comment, SectionDraft, Settlement};
pub use error::ReflectError;
pub use knowledge::Knowledge;
pub use queue::{Item, ItemKind};
pub use reflections::{FOLDER, PACT, Reflections, STARTER_PACT, is_pact};
pub use thread::{Message, Thread};
pub use view::{Cited, PageInfo, PageSection};

engram_model::opaque_debug!(Knowledge<'_>);
