//! Keeps the index on disk in step with the files, with any number of processes using it.

mod refresh;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use engram_model::Conventions;
use foldhash::HashMap;
use tantivy::index::SegmentId;
use tracing::debug;

use self::refresh::Refresh;
use super::{
    compare::Listing,
    file::{File, Read, Reader},
    language::Language,
    schema::FORMAT,
    seal,
    segment::Segment,
    snapshot::Snapshot,
    update,
};
use crate::{IndexError, error::io, hash::hash, lock};

/// Whoever writes or deletes the text index holds the lock on this file.
const LOCK_FILE: &str = "text.lock";
/// The name of an index's folder starts with this, and goes on with its format, language and
/// conventions.
const FOLDER_PREFIX: &str = "text-";
/// How long a refresh waits for the lock, unless the caller says otherwise.
const DEFAULT_LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a reset waits for the lock, which covers the first index of a very large domain.
const RESET_LOCK_TIMEOUT: Duration = Duration::from_secs(600);

/// The cached text index of one domain.
pub struct Index {
    dir: PathBuf,
    lock_timeout: Duration,
    /// The segments of the last commit that was opened, so that each is loaded only once.
    segments: Mutex<SegmentCache>,
}

type SegmentCache = HashMap<SegmentId, Arc<Segment>>;

impl Index {
    /// Returns the index that is kept under `dir`. The folder is created when needed.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            lock_timeout: DEFAULT_LOCK_TIMEOUT,
            segments: Mutex::default(),
        }
    }

    /// Sets how long a refresh waits for another process before it indexes the changes in memory.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self {
            lock_timeout: patience,
            ..self
        }
    }

    /// Catches up with `files`, which were listed at the time `listed`, reading only what changed.
    ///
    /// If the cache is busy or can't be written, the answer is the same and takes longer.
    pub fn refresh(
        &self,
        files: &[File<'_>],
        listed: i64,
        language: Language,
        read: Read<'_>,
    ) -> Result<Snapshot, IndexError> {
        self.refresh_as(files, listed, language, &Conventions::default(), read)
    }

    /// Like [`refresh`](Self::refresh), for notes that follow the `conventions` of some tool.
    pub fn refresh_as(
        &self,
        files: &[File<'_>],
        listed: i64,
        language: Language,
        conventions: &Conventions,
        read: Read<'_>,
    ) -> Result<Snapshot, IndexError> {
        let started = Instant::now();
        let mut folder_name = format!("{FOLDER_PREFIX}{FORMAT}-{}", language.name());
        if *conventions != Conventions::default() {
            folder_name += &format!("-{:x}", hash(format!("{conventions:?}")));
        }
        let refresh = Refresh {
            index: self,
            folder: self.dir.join(folder_name),
            listing: Listing {
                files,
                time: listed,
                read,
            },
            reader: Reader {
                read,
                language,
                conventions,
            },
        };
        let snapshot = refresh.run()?;
        debug!(
            notes = snapshot.engrams(),
            parts = snapshot.parts.len(),
            unsaved = snapshot.unsaved(),
            elapsed = ?started.elapsed(),
            "refreshed the text index"
        );
        Ok(snapshot)
    }

    /// Returns `snapshot` with the files in `changed` read again and those in `removed` left out.
    ///
    /// The result ranks exactly as a [`refresh`](Self::refresh) would, but it is made in memory,
    /// with no lock and no write, at a cost that follows the change. A file that `read` can't give
    /// counts as removed. For a path in both lists, `read` decides. [`Snapshot::unsaved`] tells how
    /// much the next refresh has to save.
    pub fn update(
        &self,
        snapshot: &Snapshot,
        changed: &[File<'_>],
        removed: &[&str],
        read: Read<'_>,
    ) -> Result<Snapshot, IndexError> {
        let started = Instant::now();
        let updated = update::apply(snapshot, changed, removed, read)?;
        debug!(
            changed = changed.len(),
            removed = removed.len(),
            parts = updated.parts.len(),
            elapsed = ?started.elapsed(),
            "updated the text index in memory"
        );
        Ok(updated)
    }

    /// Deletes the index, so that the next refresh builds it afresh. Vectors stay.
    pub fn reset(&self) -> Result<(), IndexError> {
        let _lock = lock::acquire(&self.dir, LOCK_FILE, RESET_LOCK_TIMEOUT)?;
        self.delete()
    }

    /// Reads every byte of the index, and resets it if a checksum fails.
    pub fn verify(&self) -> Result<(), IndexError> {
        self.reset_if_damaged()?;
        Ok(())
    }

    /// Like [`verify`](Self::verify), and returns whether the index was reset.
    #[doc(hidden)]
    pub fn reset_if_damaged(&self) -> Result<bool, IndexError> {
        self.reset_unless(seal::is_intact, self.lock_timeout)
    }

    /// Resets the index if another program has damaged its files, and returns whether it did. This
    /// is cheap enough to ask before each use of a snapshot, which has those files mapped.
    #[doc(hidden)]
    pub fn reset_if_tampered_with(&self) -> Result<bool, IndexError> {
        if self
            .folders()
            .iter()
            .all(|folder| seal::is_unbroken(folder))
        {
            return Ok(false);
        }
        // Whoever holds the lock is writing the index, and will seal it.
        self.reset_unless(seal::is_sound, Duration::ZERO)
    }

    fn reset_unless(
        &self,
        is_right: fn(&Path) -> bool,
        timeout: Duration,
    ) -> Result<bool, IndexError> {
        let Some(_lock) = self.try_lock(timeout) else {
            return Ok(false);
        };
        if self.folders().iter().all(|folder| is_right(folder)) {
            return Ok(false);
        }
        debug!("the text index fails its checksums and is deleted");
        self.delete()?;
        Ok(true)
    }

    /// Takes the lock, or returns `None` if the cache is busy or can't be written.
    fn try_lock(&self, timeout: Duration) -> Option<fs::File> {
        lock::acquire(&self.dir, LOCK_FILE, timeout).unwrap_or_else(|error| {
            debug!(%error, "the text index can't be locked");
            None
        })
    }

    /// Returns the folders of the text indexes of every format and language.
    fn folders(&self) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(&self.dir) else {
            return Vec::new();
        };
        entries
            .flatten()
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(FOLDER_PREFIX)
            })
            .map(|entry| entry.path())
            .collect()
    }

    /// Deletes every text index. The caller holds the lock.
    fn delete(&self) -> Result<(), IndexError> {
        self.cached_segments().clear();
        for folder in self.folders() {
            // Damage may have left a file where the folder should be.
            fs::remove_dir_all(&folder)
                .or_else(|_| fs::remove_file(&folder))
                .map_err(io(&folder))?;
        }
        Ok(())
    }

    fn cached_segments(&self) -> MutexGuard<'_, SegmentCache> {
        self.segments.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Index {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Index").finish_non_exhaustive()
    }
}
