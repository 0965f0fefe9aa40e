//! Keeps the index in step with the files, with any number of processes at it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use foldhash::HashMap;
use rayon::prelude::*;
use tantivy::{
    IndexWriter, ReloadPolicy,
    index::SegmentId,
    indexer::{LogMergePolicy, UserOperation},
};

use super::{Language, Part, Snapshot, analyzer::Analyzer, document, hash, segment::Segment};
use crate::{
    IndexError,
    error::{damaged, io},
    lock,
};

/// Raise this whenever terms, passages or summaries come out differently; old indexes are then rebuilt.
const FORMAT: u32 = 1;
/// Notes per commit, so that an interrupted first run keeps most of its work.
const BATCH: usize = 10_000;

/// The cached text index of one domain.
pub struct Index {
    dir: PathBuf,
    patience: Duration,
    segments: Mutex<HashMap<SegmentId, Arc<Segment>>>,
}

/// A note on disk, as a scan saw it.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    pub(super) path: &'a str,
    pub(super) stamp: u64,
    settled: i64,
}

impl<'a> File<'a> {
    /// `stamp` changes with every edit that is made after the time `settled`.
    pub fn new(path: &'a str, stamp: u64, settled: i64) -> Self {
        Self {
            path,
            stamp,
            settled,
        }
    }
}

/// Gives a file's bytes, or `None` if it is gone or can't be read.
pub(super) type Read<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// The index against the files.
struct Comparison<'a> {
    parts: Vec<Part>,
    missing: Vec<File<'a>>,
    /// The path keys of indexed notes that are not on disk like that.
    outdated: Vec<u64>,
    /// Whether files had to be read that a newer watermark would vouch for.
    has_settled: bool,
}

impl Index {
    /// The index kept under `dir`, which is created when needed.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            patience: Duration::from_secs(10),
            segments: Mutex::default(),
        }
    }

    /// Sets how long a refresh waits for another process before it indexes the changes in memory.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Catches up with `files`, which were listed at the time `listed`, reading only what changed.
    /// If the cache is busy or can't be written, the answer is the same and takes longer.
    pub fn refresh(
        &self,
        files: &[File<'_>],
        listed: i64,
        language: Language,
        read: Read<'_>,
    ) -> Result<Snapshot, IndexError> {
        let dir = self.dir.join(format!("text-{FORMAT}-{}", language.name()));
        let mut seen = self.compare(&dir, files, listed, read).ok();
        let is_fresh = seen
            .as_ref()
            .is_some_and(|seen| seen.missing.is_empty() && seen.outdated.is_empty());
        if !is_fresh || seen.as_ref().is_some_and(|seen| seen.has_settled) {
            let patience = if is_fresh {
                Duration::ZERO
            } else {
                self.patience
            };
            if let Ok(Some(_lock)) = lock::acquire(&self.dir, "text.lock", patience) {
                let rebuild = |_| {
                    self.wipe()
                        .and_then(|()| self.catch_up(&dir, files, listed, language, read))
                };
                seen = self
                    .catch_up(&dir, files, listed, language, read)
                    .or_else(rebuild)
                    .ok()
                    .or(seen);
            }
        }
        let (mut parts, missing, outdated) = seen.map_or_else(
            || (Vec::new(), files.to_vec(), Vec::new()),
            |seen| (seen.parts, seen.missing, seen.outdated),
        );
        if !missing.is_empty() {
            let memory = tantivy::Index::create_in_ram(document::schema());
            write(&memory, &missing, &[], language, read)?;
            for mut part in parts_of(&memory, &mut HashMap::default())? {
                part.is_saved = false;
                parts.push(part);
            }
        }
        Ok(Snapshot {
            parts,
            language,
            hidden: Arc::new(outdated.into_iter().collect()),
        })
    }

    /// Returns `snapshot` with the files in `changed` read again and the paths in `removed` left out.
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
        super::update::apply(snapshot, changed, removed, read)
    }

    /// Deletes the index, so that the next refresh builds it afresh. Vectors stay.
    pub fn reset(&self) -> Result<(), IndexError> {
        let _lock = lock::acquire(&self.dir, "text.lock", Duration::from_secs(600))?;
        self.wipe()
    }

    /// Reads every byte of the index, and resets it if a checksum fails.
    pub fn verify(&self) -> Result<(), IndexError> {
        let Ok(_lock) = lock::acquire(&self.dir, "text.lock", self.patience) else {
            return Ok(());
        };
        let is_sound = |dir: &PathBuf| {
            tantivy::Index::open_in_dir(dir)
                .and_then(|index| index.validate_checksum())
                .is_ok_and(|bad| bad.is_empty())
        };
        if _lock.is_none() || self.folders().iter().all(is_sound) {
            Ok(())
        } else {
            self.wipe()
        }
    }

    fn folders(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("text-"))
            .map(|entry| entry.path())
            .collect()
    }

    fn wipe(&self) -> Result<(), IndexError> {
        self.segments
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
        self.folders().iter().try_for_each(|dir| {
            fs::remove_dir_all(dir)
                .or_else(|_| fs::remove_file(dir))
                .map_err(io(dir))
        })
    }

    fn catch_up<'a>(
        &self,
        dir: &Path,
        files: &[File<'a>],
        listed: i64,
        language: Language,
        read: Read<'_>,
    ) -> Result<Comparison<'a>, IndexError> {
        if !dir.exists() {
            self.wipe()?;
            fs::create_dir(dir).map_err(io(dir))?;
            tantivy::Index::create_in_dir(dir, document::schema()).map_err(damaged)?;
        }
        // Another process may have done the work while this one waited.
        let mut seen = self.compare(dir, files, listed, read)?;
        if !seen.outdated.is_empty() || seen.missing.iter().any(|file| read(file.path).is_some()) {
            let index = tantivy::Index::open_in_dir(dir).map_err(damaged)?;
            write(&index, &seen.missing, &seen.outdated, language, read)?;
            seen.parts = parts_of(
                &index,
                &mut self.segments.lock().unwrap_or_else(PoisonError::into_inner),
            )?;
        }
        fs::write(dir.join("watermark"), format!("{listed:020}")).map_err(io(dir))?;
        Ok(Comparison {
            missing: Vec::new(),
            outdated: Vec::new(),
            ..seen
        })
    }

    /// The watermark is the time of the last listing that the index was brought in step with. A file
    /// that had not settled by then may have changed under the same stamp, so its bytes decide.
    fn compare<'a>(
        &self,
        dir: &Path,
        files: &[File<'a>],
        listed: i64,
        read: Read<'_>,
    ) -> Result<Comparison<'a>, IndexError> {
        let watermark: i64 = fs::read_to_string(dir.join("watermark"))
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or(0);
        let watermark = watermark.min(listed);
        let index = tantivy::Index::open_in_dir(dir).map_err(damaged)?;
        let mut parts = parts_of(
            &index,
            &mut self.segments.lock().unwrap_or_else(PoisonError::into_inner),
        )?;
        let mut unmatched: HashMap<u64, &File<'a>> =
            files.iter().map(|file| (hash(file.path), file)).collect();
        let (mut outdated, mut has_settled) = (Vec::new(), false);
        for Part { segment, live, .. } in &mut parts {
            for (note, live) in segment.notes.iter().zip(live).filter(|(_, live)| **live) {
                let key = segment.keys[note.doc as usize];
                *live = unmatched.get(&key).is_some_and(|file| {
                    has_settled |= watermark < file.settled && file.settled <= listed;
                    file.stamp == note.stamp
                        && (file.settled <= watermark
                            || read(file.path).is_some_and(|bytes| hash(bytes) == note.content))
                });
                if *live {
                    _ = unmatched.remove(&key)
                } else {
                    outdated.push(key)
                }
            }
        }
        let mut missing: Vec<_> = unmatched.into_values().copied().collect();
        missing.sort_unstable_by_key(|file| file.path);
        Ok(Comparison {
            parts,
            missing,
            outdated,
            has_settled,
        })
    }
}

/// The committed segments. `cache` holds those that were loaded before, and is left holding these.
fn parts_of(
    index: &tantivy::Index,
    cache: &mut HashMap<SegmentId, Arc<Segment>>,
) -> Result<Vec<Part>, IndexError> {
    let reader = index
        .reader_builder()
        .reload_policy(ReloadPolicy::Manual)
        .try_into()
        .map_err(damaged)?;
    let searcher = reader.searcher();
    let mut known = std::mem::take(cache);
    let part = |reader: &tantivy::SegmentReader| {
        let segment = known
            .remove(&reader.segment_id())
            .map_or_else(|| Segment::load(reader).map(Arc::new), Ok)?;
        cache.insert(reader.segment_id(), segment.clone());
        Ok(Part {
            live: segment
                .notes
                .iter()
                .map(|note| !reader.is_deleted(note.doc))
                .collect(),
            segment,
            is_saved: true,
            documents: None,
        })
    };
    searcher.segment_readers().iter().map(part).collect()
}

fn write(
    index: &tantivy::Index,
    files: &[File<'_>],
    outdated: &[u64],
    language: Language,
    read: Read<'_>,
) -> Result<(), IndexError> {
    let threads = (files.len() / 1000).clamp(1, rayon::current_num_threads().min(4));
    let mut writer: IndexWriter = index
        .writer_with_num_threads(threads, threads * (48 << 20))
        .map_err(damaged)?;
    let mut merging = LogMergePolicy::default();
    merging.set_min_layer_size(500);
    // Merging segments of a whole batch costs a first index much and gains a search little.
    merging.set_max_docs_before_merge(BATCH / 2);
    merging.set_del_docs_ratio_before_merge(0.3);
    writer.set_merge_policy(Box::new(merging));
    for &key in outdated {
        writer.delete_term(document::file_term(key));
    }
    for (number, batch) in files.chunks(BATCH).enumerate() {
        if number > 0 {
            writer.commit().map_err(damaged)?;
        }
        batch.par_iter().with_min_len(500).try_for_each_init(
            || Analyzer::new(language),
            |analyzer, file| {
                let Some(bytes) = read(file.path) else {
                    return Ok(());
                };
                // One batch of operations lands in one segment, in order.
                let documents = document::documents(file, &bytes, analyzer)?;
                writer
                    .run(documents.into_iter().map(UserOperation::Add))
                    .map(drop)
                    .map_err(damaged)
            },
        )?;
    }
    writer.commit().map_err(damaged)?;
    writer.wait_merging_threads().map_err(damaged)
}
