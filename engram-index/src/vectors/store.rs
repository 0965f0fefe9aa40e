//! Opens, fills and compacts the vector file of one domain and model.

use std::{
    fs::{self, File, Metadata},
    io::{self, BufWriter, Write},
    ops::ControlFlow,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use foldhash::HashSet;
use tempfile::NamedTempFile;
use tracing::debug;

use super::{
    fill,
    format::{self, Header},
    mapped::{PassageRef, Vectors},
};
use crate::{Embedder, IndexError, Snapshot, error::io, hash::hash, lock};

/// Whoever writes a vector file of the domain holds the lock on this file.
const LOCK_FILE: &str = "vectors.lock";
/// The name of a vector file starts with this, and goes on with the hash of its model's id.
const FILE_PREFIX: &str = "vectors-";
/// How many passages are embedded and saved at a time.
const BATCH_SIZE: usize = 64;
/// A file is compacted when it has half as many records again as are used, and this many more.
const SPARE_RECORDS: usize = 256;

/// The vectors of one domain for one model.
pub struct VectorStore {
    dir: PathBuf,
    path: PathBuf,
    /// What `open` last returned.
    opened: Mutex<Option<Opened>>,
}

struct Opened {
    version: Version,
    vectors: Arc<Vectors>,
}

/// What tells one state of the file from another.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    /// Changes when the file is replaced. It is 0 on Windows, which can't replace a mapped file.
    inode: u64,
    length: u64,
    modified: Option<SystemTime>,
}

impl VectorStore {
    /// Returns the store under `dir` for the model with this [`Embedder::id`].
    pub fn new(dir: impl Into<PathBuf>, model: &str) -> Self {
        let dir = dir.into();
        Self {
            path: dir.join(format!("{FILE_PREFIX}{:016x}", hash(model))),
            dir,
            opened: Mutex::default(),
        }
    }

    /// Whether any vector has been stored.
    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Returns the vectors stored so far, which are none if the file is missing or damaged.
    ///
    /// This is nearly free while the file is unchanged, and cheap after a small append.
    pub fn open(&self) -> Arc<Vectors> {
        let mut opened = self.opened();
        match self.reopen(opened.take()) {
            Ok(current) => opened.insert(current).vectors.clone(),
            Err(error) => {
                if error.kind() != io::ErrorKind::NotFound {
                    debug!(%error, "the vector file can't be read and counts as empty");
                }
                Arc::default()
            }
        }
    }

    /// Embeds what `snapshot` lacks, saving each batch, and returns how many passages that was.
    ///
    /// `progress` is called with the number of passages done and their total, and can stop the
    /// work. Nothing is done if another process is filling the store for all of `patience`.
    ///
    /// A file with many unused vectors is cut down to those of `snapshot`. If the notes have
    /// changed since that was taken, their new passages may have to be embedded again.
    pub fn fill(
        &self,
        snapshot: &Snapshot,
        embedder: &dyn Embedder,
        patience: Duration,
        progress: &mut dyn FnMut(usize, usize) -> ControlFlow<()>,
    ) -> Result<usize, IndexError> {
        let Some(_lock) = lock::acquire(&self.dir, LOCK_FILE, patience)? else {
            return Ok(0);
        };
        let started = Instant::now();
        let missing = self.open().missing(snapshot);
        let mut header = self.open().header();
        let mut done = 0;
        for batch in missing.chunks(BATCH_SIZE) {
            if progress(done, missing.len()).is_break() {
                debug!(done, total = missing.len(), "stopped embedding passages");
                return Ok(done);
            }
            self.embed_batch(batch, embedder, &mut header)?;
            done += batch.len();
        }
        // The work is done, so there is nothing left for the answer to stop.
        let _: ControlFlow<()> = progress(done, missing.len());
        debug!(passages = done, elapsed = ?started.elapsed(), "embedded passages");
        if self.open().record_count() > snapshot.passages() * 3 / 2 + SPARE_RECORDS {
            self.compact(snapshot)?;
        }
        Ok(done)
    }

    /// Drops the vectors of text that `snapshot` no longer has, and those of every other model.
    pub fn purge(&self, snapshot: &Snapshot) -> Result<(), IndexError> {
        let _lock = lock::acquire(&self.dir, LOCK_FILE, Duration::MAX)?;
        for entry in fs::read_dir(&self.dir).map_err(io(&self.dir))?.flatten() {
            let name = entry.file_name();
            let path = entry.path();
            let is_vector_file = name
                .to_str()
                .is_some_and(|name| name.starts_with(FILE_PREFIX));
            if is_vector_file && path != self.path {
                fs::remove_file(&path).map_err(io(&path))?;
            }
        }
        if self.open().record_count() > 0 {
            self.compact(snapshot)?;
        }
        Ok(())
    }

    /// Returns the file as it is, reusing as much of `previous` as still holds.
    fn reopen(&self, previous: Option<Opened>) -> io::Result<Opened> {
        let file = File::open(&self.path)?;
        let version = Version::of(&file.metadata()?);
        let vectors = match previous {
            Some(previous) if previous.version == version => return Ok(previous),
            Some(previous) if version.has_grown_from(previous.version) => {
                previous.vectors.map_grown(&file)?
            }
            _ => Vectors::map(&file)?,
        };
        Ok(Opened {
            version,
            vectors: Arc::new(vectors),
        })
    }

    /// Embeds `batch` and appends it to the file, which has this `header`.
    fn embed_batch(
        &self,
        batch: &[PassageRef<'_>],
        embedder: &dyn Embedder,
        header: &mut Header,
    ) -> Result<(), IndexError> {
        let vectors = fill::embed(batch, embedder)?;
        let dimensions = vectors[0].len();
        if dimensions != header.dimensions {
            debug!(dimensions, "starting a vector file");
            *header = Header {
                dimensions,
                unrelated: fill::unrelated_cosine(embedder)?,
            };
            self.replace(|output| header.write_to(output))?;
        }
        let keys = batch
            .iter()
            .map(|passage| passage.segment.keys[passage.doc as usize]);
        format::append(&self.path, *header, keys, &vectors).map_err(io(&self.path))
    }

    /// Replaces the file by one that holds only the vectors of `snapshot`.
    fn compact(&self, snapshot: &Snapshot) -> Result<(), IndexError> {
        let vectors = self.open();
        debug!(
            records = vectors.record_count(),
            passages = snapshot.passages(),
            "compacting the vector file"
        );
        self.replace(move |output| write_used(&vectors, snapshot, output))
    }

    /// Replaces the file by what `write` writes. Readers have it mapped, so it is never cut short.
    fn replace(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), IndexError> {
        let temporary = NamedTempFile::new_in(&self.dir).map_err(io(&self.path))?;
        let mut output = BufWriter::new(temporary.as_file());
        write(&mut output).map_err(io(&self.path))?;
        output.flush().map_err(io(&self.path))?;
        drop(output);
        // Windows can't replace a file that is still mapped.
        *self.opened() = None;
        // Unlike `persist`, a plain rename there is not stopped by a reader in another process.
        let (_, path) = temporary
            .keep()
            .map_err(|failure| io(&self.path)(failure.error))?;
        std::fs::rename(&path, &self.path)
            .inspect_err(|_| drop(std::fs::remove_file(&path)))
            .map_err(io(&self.path))
    }

    fn opened(&self) -> MutexGuard<'_, Option<Opened>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for VectorStore {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("VectorStore")
            .finish_non_exhaustive()
    }
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self {
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
            #[cfg(not(unix))]
            inode: 0,
            length: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }

    fn has_grown_from(self, earlier: Self) -> bool {
        // With no inode to go by, a longer file may be another one.
        cfg!(unix) && self.inode == earlier.inode && self.length > earlier.length
    }
}

/// Writes a vector file with those `vectors` that `snapshot` uses, in the order of its passages.
fn write_used(vectors: &Vectors, snapshot: &Snapshot, output: &mut impl Write) -> io::Result<()> {
    vectors.header().write_to(output)?;
    let mut written = HashSet::default();
    for part in &snapshot.parts {
        let segment_vectors = vectors.of_segment(&part.segment);
        for doc in part
            .live_notes()
            .flat_map(|(_, note)| note.passages.clone())
        {
            let key = part.segment.keys[doc as usize];
            if let Some(vector) = segment_vectors.get(doc)
                && written.insert(key)
            {
                format::write_record(output, key, vector)?;
            }
        }
    }
    Ok(())
}
