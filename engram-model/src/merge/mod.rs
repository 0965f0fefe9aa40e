//! Merges two versions of a note by what its format means.
//!
//! What both sides added is kept, and so is what only one of them changed. Where both changed one
//! line or one field, the note keeps both versions and lists them as a [`Conflict`].

mod additions;
mod conflict;
mod edits;
mod fields;
mod lines;

use std::collections::HashSet;

pub(crate) use conflict::FIELD as CONFLICTS_FIELD;
pub use conflict::{Conflict, Keep};

use crate::{
    dialect::Dialect, encoding::Encoding, engram::Engram, frontmatter::Syntax, problem::ProblemKind,
};

/// The outcome of [`merge`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merged {
    /// The merged file.
    pub bytes: Vec<u8>,
    /// The conflicts that this merge met. The file lists them too.
    pub conflicts: Vec<Conflict>,
}

/// Why two versions of a note can't become one file without loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// One version is too large, has bytes that are no text, or mixes two encodings.
    #[error("one version is too large or is not valid text")]
    NotText,
    /// The versions conflict, and the frontmatter is in no state to list that.
    #[error("the versions conflict, and the frontmatter is too faulty to say so")]
    Unlistable,
}

/// The three versions of something that is merged.
#[derive(Clone, Copy)]
struct Versions<T> {
    base: T,
    ours: T,
    theirs: T,
}

/// Merges `ours` and `theirs`, which both come from `base`. A note that both sides created has an
/// empty base.
///
/// Their text comes first wherever both added some, and their value stands in a field that both
/// changed. The result has the encoding and the line ends of ours.
///
/// ```
/// let merged = engram_model::merge(b"- a\n", b"- a\n- ours\n", b"- a\n- theirs\n")?;
/// assert_eq!(merged.bytes, b"- a\n- theirs\n- ours\n");
/// # Ok::<(), engram_model::MergeError>(())
/// ```
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Merged, MergeError> {
    let files = Versions { base, ours, theirs };
    if let Some(bytes) = files.undisputed() {
        return Ok(Merged {
            bytes: bytes.to_vec(),
            conflicts: Vec::new(),
        });
    }
    let parsed = files.map(parse);
    let notes = parsed.as_ref();
    if notes.any(|note| note.encoding == Encoding::Damaged) {
        return Err(MergeError::NotText);
    }

    let mut conflicts = Vec::new();
    let text = if notes.any(|note| !has_plain_fields(note)) {
        lines::merge(notes.map(Engram::text), &mut conflicts)
    } else {
        let frontmatter = fields::merge(notes, &mut conflicts);
        frontmatter + &lines::merge(notes.map(Engram::body), &mut conflicts)
    };
    let text = notes.ours.with_own_newlines(&text);
    let encoded = notes.ours.encoding.encode(&text);
    let bytes = encoded.unwrap_or_else(|_| text.as_bytes().to_vec());
    // A file that mixes two encodings may read as the other one once some of its lines are gone.
    let (read_back, _) = Encoding::decode(&bytes);
    if read_back != text {
        return Err(MergeError::NotText);
    }
    list_conflicts(bytes, conflicts)
}

/// Merges a note that one side deleted and the other changed to `changed`. The note stays, and
/// lists the deletion as a conflict.
#[doc(hidden)]
pub fn merge_with_deletion(changed: &[u8]) -> Result<Merged, MergeError> {
    list_conflicts(changed.to_vec(), vec![Conflict::Deletion])
}

/// Returns the lines that tell a note from others, by which it is known again after a move.
/// Headings and fields are much alike in all notes.
#[doc(hidden)]
pub fn telling_lines(bytes: &[u8]) -> HashSet<String> {
    let note = Engram::parse("", bytes);
    let lines = note.body().lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect()
}

/// Reads a note whose domain is not known, as in a merge driver. One that starts with a property is
/// Logseq's, and its conflicts are listed as a property too.
fn parse(bytes: &[u8]) -> Engram {
    let page = Engram::parse_as("", bytes, &Dialect::Logseq.into());
    if page.frontmatter.syntax == Syntax::Properties && !page.fields().is_empty() {
        page
    } else {
        Engram::parse("", bytes)
    }
}

/// Whether the frontmatter is valid YAML, with each field on lines of its own.
fn has_plain_fields(note: &Engram) -> bool {
    let mut problems = note.problems().iter();
    !problems.any(|problem| matches!(problem.kind, ProblemKind::Frontmatter | ProblemKind::Limit))
        && note.frontmatter.syntax == Syntax::Yaml
        && note.fields().iter().all(|field| field.place.is_some())
}

fn list_conflicts(bytes: Vec<u8>, conflicts: Vec<Conflict>) -> Result<Merged, MergeError> {
    if conflicts.is_empty() {
        return Ok(Merged { bytes, conflicts });
    }
    let mut note = parse(&bytes);
    note.add_conflicts(&conflicts)
        .map_err(|_| MergeError::Unlistable)?;
    Ok(Merged {
        bytes: note.to_bytes(),
        conflicts,
    })
}

impl<T> Versions<T> {
    fn map<U>(self, mut change: impl FnMut(T) -> U) -> Versions<U> {
        Versions {
            base: change(self.base),
            ours: change(self.ours),
            theirs: change(self.theirs),
        }
    }

    fn as_ref(&self) -> Versions<&T> {
        Versions {
            base: &self.base,
            ours: &self.ours,
            theirs: &self.theirs,
        }
    }

    fn any(self, test: impl FnMut(T) -> bool) -> bool {
        [self.base, self.ours, self.theirs].into_iter().any(test)
    }

    /// Returns the version that stands, unless both sides changed it in different ways.
    fn undisputed(self) -> Option<T>
    where
        T: PartialEq,
    {
        if self.ours == self.base || self.ours == self.theirs {
            Some(self.theirs)
        } else {
            (self.theirs == self.base).then_some(self.ours)
        }
    }
}
