//! One refresh of the index: it compares the files with what is saved, and saves what differs.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use tantivy::{IndexReader, ReloadPolicy};
use tracing::debug;

use super::{Index, SegmentCache};
use crate::text::{
    compare::{self, Comparison, Listing},
    file::{File, Reader},
    part::{Part, Storage},
    schema::{self},
    seal,
    segment::Segment,
    snapshot::Snapshot,
    write::write,
};
use crate::{
    IndexError,
    error::{damaged, io},
};

/// The file in which tantivy lists the committed segments. Every commit changes it.
const COMMIT_FILE: &str = "meta.json";

/// One call of [`Index::refresh`].
pub(super) struct Refresh<'a> {
    pub(super) index: &'a Index,
    /// The folder of the tantivy index for this format and this way of reading.
    pub(super) folder: PathBuf,
    pub(super) listing: Listing<'a>,
    pub(super) reader: Reader<'a>,
}

impl<'a> Refresh<'a> {
    pub(super) fn run(&self) -> Result<Snapshot, IndexError> {
        let compared_commit = self.read_commit();
        let comparison = self
            .compare()
            .inspect_err(|error| debug!(%error, "there is no usable text index"))
            .ok();
        let lock = match &comparison {
            Some(comparison) if comparison.is_in_step() => {
                // A later watermark only saves time, so it is not worth waiting for.
                if comparison.has_stale_watermark {
                    self.index.try_lock(Duration::ZERO)
                } else {
                    None
                }
            }
            _ => self.index.try_lock(self.index.lock_timeout),
        };
        if let Some(_lock) = lock {
            // Another process may have committed since the comparison was made.
            let is_current = compared_commit.is_some() && compared_commit == self.read_commit();
            match self.save_or_rebuild(comparison.as_ref().filter(|_| is_current)) {
                Ok(parts) => return Ok(self.snapshot(parts, &[])),
                Err(error) => debug!(%error, "the text index can't be written"),
            }
        }
        match comparison {
            Some(comparison) => {
                self.finish_in_memory(comparison.parts, &comparison.missing, &comparison.outdated)
            }
            None => self.finish_in_memory(Vec::new(), self.listing.files, &[]),
        }
    }

    /// Returns bytes that identify the last commit, if there is one.
    fn read_commit(&self) -> Option<Vec<u8>> {
        fs::read(self.folder.join(COMMIT_FILE)).ok()
    }

    fn compare(&self) -> Result<Comparison<'a>, IndexError> {
        // The watermark is read first, so that it is never later than the commit it vouches for.
        let watermark = compare::read_watermark(&self.folder);
        if !seal::is_sound(&self.folder) {
            return Err(IndexError::Damaged("a checksum fails".into()));
        }
        let saved = tantivy::Index::open_in_dir(&self.folder).map_err(damaged)?;
        Ok(Comparison::new(
            self.saved_parts(&saved)?,
            watermark,
            self.listing,
        ))
    }

    /// Saves the changes, or builds the index afresh if that fails. The caller holds the lock.
    fn save_or_rebuild(&self, known: Option<&Comparison<'a>>) -> Result<Vec<Part>, IndexError> {
        let saved = match known {
            Some(comparison) => self.save(comparison),
            None => self.compare_and_save(),
        };
        saved.or_else(|error| {
            debug!(%error, "the text index can't be updated and is rebuilt");
            self.index.delete()?;
            self.compare_and_save()
        })
    }

    fn compare_and_save(&self) -> Result<Vec<Part>, IndexError> {
        if !self.folder.exists() {
            // An index of another format or language is of no more use.
            self.index.delete()?;
            fs::create_dir(&self.folder).map_err(io(&self.folder))?;
            tantivy::Index::create_in_dir(&self.folder, schema::schema()).map_err(damaged)?;
        }
        self.save(&self.compare()?)
    }

    /// Writes what `comparison` found to the index on disk, and returns the resulting parts.
    fn save(&self, comparison: &Comparison<'_>) -> Result<Vec<Part>, IndexError> {
        let Comparison {
            missing, outdated, ..
        } = comparison;
        let read = self.listing.read;
        let mut parts = comparison.parts.clone();
        // A file that can't be read is always missing, and must not cause a commit each time.
        if !outdated.is_empty() || missing.iter().any(|file| read(file.path).is_some()) {
            debug!(
                added = missing.len(),
                deleted = outdated.len(),
                "writing the text index"
            );
            let saved = tantivy::Index::open_in_dir(&self.folder).map_err(damaged)?;
            write(&saved, missing, outdated, self.reader)?;
            seal::renew(&self.folder);
            parts = self.saved_parts(&saved)?;
        }
        compare::write_watermark(&self.folder, self.listing.time)?;
        Ok(parts)
    }

    /// Returns a snapshot of `parts` and of the `missing` files, which are indexed in memory.
    fn finish_in_memory(
        &self,
        mut parts: Vec<Part>,
        missing: &[File<'_>],
        outdated: &[u64],
    ) -> Result<Snapshot, IndexError> {
        if !missing.is_empty() {
            let memory = tantivy::Index::create_in_ram(schema::schema());
            write(&memory, missing, &[], self.reader)?;
            parts.extend(load_parts(
                &memory,
                &Storage::Memory,
                &mut SegmentCache::default(),
            )?);
        }
        Ok(self.snapshot(parts, outdated))
    }

    fn saved_parts(&self, saved: &tantivy::Index) -> Result<Vec<Part>, IndexError> {
        load_parts(saved, &Storage::Disk, &mut self.index.cached_segments())
    }

    fn snapshot(&self, parts: Vec<Part>, outdated: &[u64]) -> Snapshot {
        Snapshot {
            parts,
            language: self.reader.language,
            conventions: self.reader.conventions.clone(),
            outdated: Arc::new(outdated.iter().copied().collect()),
        }
    }
}

/// Returns a part for each committed segment of `index`.
///
/// Segments in `cache` are not loaded again, and it is left holding those of this commit.
pub(super) fn load_parts(
    index: &tantivy::Index,
    storage: &Storage,
    cache: &mut SegmentCache,
) -> Result<Vec<Part>, IndexError> {
    let builder = index.reader_builder().reload_policy(ReloadPolicy::Manual);
    let reader: IndexReader = builder.try_into().map_err(damaged)?;
    let mut loaded = std::mem::take(cache);
    let mut parts = Vec::new();
    for reader in reader.searcher().segment_readers() {
        let segment = match loaded.remove(&reader.segment_id()) {
            Some(segment) => segment,
            None => Arc::new(Segment::load(reader)?),
        };
        cache.insert(reader.segment_id(), segment.clone());
        parts.push(Part::new(segment, storage.clone(), |note| {
            !reader.is_deleted(note.doc)
        }));
    }
    Ok(parts)
}
