//! How a caller describes its notes to the index.

use engram_model::Conventions;

use super::language::Language;

/// A note on disk, as a scan saw it.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    pub(super) path: &'a str,
    pub(super) stamp: u64,
    pub(super) settled: i64,
}

impl<'a> File<'a> {
    /// Describes the file at `path`. Its `stamp` must change with every edit that is made after
    /// the time `settled`.
    pub fn new(path: &'a str, stamp: u64, settled: i64) -> Self {
        Self {
            path,
            stamp,
            settled,
        }
    }
}

/// How to get at the notes of a domain, and how to understand them.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) read: Read<'a>,
    pub(super) language: Language,
    pub(super) conventions: &'a Conventions,
}

/// Returns the bytes of the file at a path, or `None` if it is gone or can't be read.
pub(super) type Read<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);
