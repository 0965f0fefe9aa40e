//! Keeps the index on disk in step with the files, with any number of processes using it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use engram_model::Conventions;
use foldhash::HashMap;
use tantivy::{IndexReader, ReloadPolicy, index::SegmentId};
use tracing::debug;

use super::{
    compare::{self, Comparison, Listing},
    file::{File, Read, Reader},
    language::Language,
    part::{Part, Storage},
    schema::{self, FORMAT},
    seal,
    segment::Segment,
    snapshot::Snapshot,
    update,
    write::write,
};
use crate::{
    IndexError,
    error::{damaged, io},
    hash::hash,
    lock,
};

/// Whoever writes or deletes the text index holds the lock on this file.
const LOCK_FILE: &str = "text.lock";
/// The name of an index's folder starts with this, and goes on with its format, language and
/// conventions.
const FOLDER_PREFIX: &str = "text-";
/// The file in which tantivy lists the committed segments. Every commit changes it.
const COMMIT_FILE: &str = "meta.json";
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

/// One call of [`Index::refresh`].
struct Refresh<'a> {
    index: &'a Index,
    /// The folder of the tantivy index for this format and this way of reading.
    folder: PathBuf,
    listing: Listing<'a>,
    reader: Reader<'a>,
}

impl<'a> Refresh<'a> {
    fn run(&self) -> Result<Snapshot, IndexError> {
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
fn load_parts(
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
