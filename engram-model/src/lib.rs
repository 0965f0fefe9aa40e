//! What a markdown note says, and what its text is after an edit.
//!
//! [`Engram::parse`] reads any bytes and never fails: it gives an engram and located [`Problem`]s.
//! A [`Summary`] is the part that links and search need. Edits change only the bytes they must, and
//! a [`ChangeSet`] carries them to the store. Nothing here touches the disk or the clock.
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
mod change;
mod checksum;
mod date;
mod edit;
mod encoding;
mod engram;
mod frontmatter;
mod lifecycle;
mod manifest;
mod problem;
mod summary;
#[doc(hidden)]
pub mod text;
mod value;
mod yaml;

pub use address::Address;
pub use body::{Basis, Heading, Link, LinkForm, Observation, Provenance};
pub use change::{ChangeSet, FileChange};
pub use checksum::Checksum;
pub use date::{Date, DateError, Period};
pub use edit::EditError;
pub use engram::{Ack, Engram};
pub use frontmatter::Field;
pub use lifecycle::{Standing, Status, Window};
pub use manifest::{Level, Manifest};
pub use problem::{Problem, ProblemKind};
pub use summary::Summary;
pub use value::Value;

/// The largest note that is read, in bytes.
pub const MAX_NOTE_BYTES: usize = 32 << 20;
/// The largest frontmatter block that is read, in bytes.
pub const MAX_FRONTMATTER_BYTES: usize = 256 << 10;
/// The deepest nesting of frontmatter that is read.
pub const MAX_FRONTMATTER_DEPTH: usize = 64;

/// Implements `Debug` with the type's name alone, for handles and for what holds a secret.
#[doc(hidden)]
#[macro_export]
macro_rules! opaque_debug {
    ($($name:ident $(<$life:lifetime>)?),+) => {$(
        impl ::std::fmt::Debug for $name $(<$life>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}
