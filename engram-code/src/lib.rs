//! What an engram says about source code, and whether the code still bears that out.
//!
//! A *claim* is one sentence of an engram. Its *anchors* are the paths, identifiers,
//! flags and settings that it names and that exist in the code. A [`Drift`] says that an anchor is
//! gone, or that its definition has lost what the claim says of it.
//!
//! No language is parsed. Comments are told from code by a file's extension, and a definition by
//! the words before its name and by indentation. Nothing here reads a file or runs git.

mod anchor;
mod claim;
mod codebase;
mod compare;
mod definition;
mod drift;
mod file_kind;
mod files;
mod mention;
mod rename;
mod scan;
mod sentence;
mod source;
mod terms;
mod trial;
mod wording;

pub use drift::{Drift, DriftKind};

/// What the other engram crates need of this one. It is private to the workspace, and may change.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::{
        claim::{Claim, claims, keys_of_path},
        codebase::{Codebase, Revision},
        compare::{Comparison, Touch},
        drift::{Suspicion, rank_and_dedup},
        file_kind::is_code,
        rename::new_name,
        terms::tokens,
    };
}
