//! Embeddings, keyed by model and passage text, in append-only files that outlast an index rebuild.

mod file;
mod similar;

use std::{
    fs,
    io::Write,
    ops::ControlFlow,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

pub(crate) use file::Probe;
pub use file::Vectors;
use foldhash::HashSet;
pub use similar::SimilarPair;

use crate::{
    Embedder, IndexError, Role, Snapshot,
    error::io,
    lock,
    text::{Part, hash, passage::Passage},
};

/// The vectors of one domain for one model.
pub struct VectorStore {
    dir: PathBuf,
    name: String,
    opened: Mutex<Option<(Version, Arc<Vectors>)>>,
}

type Version = (u64, Option<SystemTime>);

/// The passages that have no vector yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// How many.
    pub passages: usize,
    /// Their length in terms, which is what embedding time follows.
    pub words: usize,
}

const BATCH: usize = 64;
const UNRELATED: [&str; 6] = [
    "The invoice is due at the end of the quarter.",
    "Knead the dough until it is smooth, then let it rest.",
    "A deadlock needs two threads and two locks.",
    "Herons nest in the reeds along the northern shore.",
    "Her second symphony was first played in Vienna.",
    "Replace the brake pads when they are thinner than three millimetres.",
];

impl VectorStore {
    /// The store under `dir` for the model with this [`Embedder::id`].
    pub fn new(dir: impl Into<PathBuf>, model: &str) -> Self {
        Self {
            dir: dir.into(),
            name: format!("vectors-{:016x}", hash(model)),
            opened: Mutex::default(),
        }
    }

    /// The vectors stored so far; none if the file is missing or damaged.
    pub fn open(&self) -> Arc<Vectors> {
        let path = self.dir.join(&self.name);
        let version =
            fs::metadata(&path).map_or((0, None), |file| (file.len(), file.modified().ok()));
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = opened.take().filter(|(known, _)| *known == version);
        opened
            .insert(kept.unwrap_or_else(|| (version, Arc::new(Vectors::open(&path)))))
            .1
            .clone()
    }

    /// Embeds what `snapshot` lacks, saving each batch. `progress` hears how many passages of how many
    /// are done, and can stop the work. Does nothing if another process is at it for all of `patience`.
    pub fn fill(
        &self,
        snapshot: &Snapshot,
        embedder: &dyn Embedder,
        patience: Duration,
        progress: &mut dyn FnMut(usize, usize) -> ControlFlow<()>,
    ) -> Result<usize, IndexError> {
        let Some(_lock) = lock::acquire(&self.dir, "vectors.lock", patience)? else {
            return Ok(0);
        };
        let vectors = self.open();
        let missing = missing(snapshot, &vectors);
        let path = self.dir.join(&self.name);
        let (mut done, mut dimensions) = (0, vectors.dimensions());
        for batch in missing.chunks(BATCH) {
            if progress(done, missing.len()).is_break() {
                return Ok(done);
            }
            let text = |&(part, doc): &(&Part, u32)| {
                Ok(part.segment.store()?.get::<Passage>(doc)?.with_context())
            };
            let texts = batch
                .iter()
                .map(text)
                .collect::<Result<Vec<_>, IndexError>>()?;
            let embedded = embedder.embed(
                &texts.iter().map(String::as_str).collect::<Vec<_>>(),
                Role::Passage,
            )?;
            let length = embedded.first().map_or(0, Vec::len);
            let is_sound =
                |vector: &Vec<f32>| vector.len() == length && vector.iter().all(|x| x.is_finite());
            if embedded.len() != batch.len()
                || !(1..=8192).contains(&length)
                || !embedded.iter().all(is_sound)
            {
                return Err(IndexError::model(
                    embedder.id(),
                    "it did not give one vector for each text; check the embedding settings",
                ));
            }
            if dimensions != length {
                self.replace(&file::header(length, unrelated_cosine(embedder)?))?;
                dimensions = length;
            }
            let keys = batch
                .iter()
                .map(|&(part, doc)| part.segment.keys[doc as usize]);
            file::append(&path, keys.zip(&embedded)).map_err(io(&path))?;
            done += batch.len();
        }
        _ = progress(done, missing.len());
        if self.open().rows() > snapshot.passages() * 3 / 2 + 256 {
            self.compact(snapshot)?;
        }
        Ok(done)
    }

    /// Drops the vectors of text that `snapshot` no longer has, and those of every other model.
    pub fn purge(&self, snapshot: &Snapshot) -> Result<(), IndexError> {
        let _lock = lock::acquire(&self.dir, "vectors.lock", Duration::MAX)?;
        for entry in fs::read_dir(&self.dir).map_err(io(&self.dir))?.flatten() {
            if entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with("vectors-") && name != self.name)
            {
                fs::remove_file(entry.path()).map_err(io(&entry.path()))?;
            }
        }
        if self.open().rows() > 0 {
            self.compact(snapshot)
        } else {
            Ok(())
        }
    }

    fn compact(&self, snapshot: &Snapshot) -> Result<(), IndexError> {
        let live = passages(snapshot).map(|(part, doc)| part.segment.keys[doc as usize]);
        self.replace(&self.open().subset(live))
    }

    /// Readers have the file mapped, so it is never cut short in place.
    fn replace(&self, bytes: &[u8]) -> Result<(), IndexError> {
        let path = self.dir.join(&self.name);
        *self.opened.lock().unwrap_or_else(PoisonError::into_inner) = None;
        let mut file = tempfile::NamedTempFile::new_in(&self.dir).map_err(io(&path))?;
        file.write_all(bytes).map_err(io(&path))?;
        file.persist(&path)
            .map(drop)
            .map_err(|error| io(&path)(error.error))
    }
}

impl Vectors {
    /// What `snapshot` still needs embedded.
    pub fn backlog(&self, snapshot: &Snapshot) -> Backlog {
        let missing = missing(snapshot, self);
        let words = missing
            .iter()
            .map(|&(part, doc)| part.segment.lengths[doc as usize] as usize)
            .sum();
        Backlog {
            passages: missing.len(),
            words,
        }
    }
}

fn passages(snapshot: &Snapshot) -> impl Iterator<Item = (&Part, u32)> {
    snapshot.parts.iter().flat_map(|part| {
        part.notes()
            .flat_map(move |(_, note)| note.passages.clone().map(move |doc| (part, doc)))
    })
}

/// One passage for each text that has no vector.
fn missing<'a>(snapshot: &'a Snapshot, vectors: &Vectors) -> Vec<(&'a Part, u32)> {
    let mut seen = HashSet::default();
    let is_new = |&(part, doc): &(&Part, u32)| {
        let key = part.segment.keys[doc as usize];
        vectors.get(key).is_none() && seen.insert(key)
    };
    passages(snapshot).filter(is_new).collect()
}

fn unrelated_cosine(embedder: &dyn Embedder) -> Result<f32, IndexError> {
    if let Some(known) = embedder.thresholds() {
        return Ok(known.unrelated);
    }
    let (asked, told) = (
        embedder.embed(&UNRELATED[..3], Role::Query)?,
        embedder.embed(&UNRELATED[3..], Role::Passage)?,
    );
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let cosines = asked.iter().flat_map(|a| {
        told.iter()
            .map(move |b| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1e-12))
    });
    Ok((cosines.sum::<f32>() / 9.0).clamp(0.0, 0.9))
}
