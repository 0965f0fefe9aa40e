//! Parses and edits engrams: markdown notes with frontmatter, observations and links.
//!
//! [`Engram::parse`] reads any bytes and never fails. What it can't read becomes a [`Problem`] with
//! a line number. A [`Summary`] is the part of an engram that links and search need, and a
//! [`Manifest`] describes a domain, which is a folder of engrams. Edits change only the bytes they
//! must, and a [`ChangeSet`] carries them to the store. The [`text`] module holds the rules by
//! which names are compared. Nothing here touches the disk or the clock.
//!
//! ```
//! use engram_model::Engram;
//!
//! let text = "---\ntitle: Thumbnail expiry\n---\n- [gotcha] They expire after 7 days #media\n";
//! let engram = Engram::parse("thumbnails.md", text.as_bytes());
//! assert_eq!(engram.summary().title, "Thumbnail expiry");
//! assert_eq!(engram.observations()[0].tags, ["media"]);
//! ```

mod address;
mod body;
mod canvas;
mod change;
mod checksum;
mod compact;
mod date;
mod decision;
mod dialect;
mod edit;
mod encoding;
mod engram;
mod frontmatter;
#[doc(hidden)]
pub mod host;
mod known_fields;
mod lifecycle;
mod limits;
mod link;
mod manifest;
mod manifest_keys;
mod merge;
mod naming;
mod pin;
mod problem;
mod readable;
mod span;
mod summary;
pub mod text;
mod value;
mod yaml;

pub use address::Address;
#[doc(hidden)]
pub use body::pasted_data;
pub use body::{Basis, Heading, Observation, Provenance};
pub use change::{ChangeSet, FileChange};
pub use checksum::Checksum;
pub use date::{Date, DateError, Period};
pub use dialect::{Conventions, Dialect};
#[doc(hidden)]
pub use dialect::{Surroundings, Wikilinks};
pub use edit::EditError;
pub use engram::{Ack, Engram};
pub use frontmatter::Field;
pub use lifecycle::{Standing, Status, Window};
pub use limits::{MAX_FRONTMATTER_BYTES, MAX_FRONTMATTER_DEPTH, MAX_NOTE_BYTES};
pub use link::{Link, LinkForm};
pub use manifest::{Level, Manifest};
pub use merge::{Conflict, Keep, MergeError, Merged, merge};
#[doc(hidden)]
pub use merge::{merge_with_deletion, telling_lines};
pub use pin::Pin;
pub use problem::{Problem, ProblemKind};
pub use summary::Summary;
pub use value::Value;
