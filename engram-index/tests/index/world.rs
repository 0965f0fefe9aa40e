//! A folder of notes in memory, with a cache on disk and a toy embedder.

use std::{collections::BTreeMap, ops::ControlFlow, time::Duration};

use engram_index::{
    Embedder, File, Index, IndexError, Language, Query, Role, Signals, Snapshot, Source,
    VectorStore, Vectors, search,
};
use tempfile::TempDir;

/// Notes, and the caches that follow them.
pub(crate) struct World {
    pub(crate) cache: TempDir,
    pub(crate) index: Index,
    pub(crate) store: VectorStore,
    notes: BTreeMap<String, Note>,
    /// Counts the writes, so that each gives its file another stamp.
    writes: u64,
}

struct Note {
    text: String,
    stamp: u64,
}

impl World {
    pub(crate) fn new(notes: &[(&str, &str)]) -> Self {
        let cache = tempfile::tempdir().unwrap();
        let mut world = Self {
            index: Index::new(cache.path()),
            store: VectorStore::new(cache.path(), Letters.id()),
            cache,
            notes: BTreeMap::new(),
            writes: 0,
        };
        for (path, text) in notes {
            world.write(path, text);
        }
        world
    }

    pub(crate) fn write(&mut self, path: &str, text: &str) {
        self.writes += 1;
        let note = Note {
            text: text.to_owned(),
            stamp: self.writes,
        };
        self.notes.insert(path.to_owned(), note);
    }

    pub(crate) fn remove(&mut self, path: &str) {
        self.notes.remove(path);
    }

    pub(crate) fn refresh(&self) -> Snapshot {
        let files: Vec<_> = self.notes.keys().map(|path| self.file(path)).collect();
        let read = |path: &str| self.read(path);
        self.index
            .refresh(&files, 0, Language::default(), &read)
            .unwrap()
    }

    pub(crate) fn update(&self, old: &Snapshot, changed: &[&str], removed: &[&str]) -> Snapshot {
        let files: Vec<_> = changed.iter().map(|path| self.file(path)).collect();
        let read = |path: &str| self.read(path);
        self.index.update(old, &files, removed, &read).unwrap()
    }

    /// Embeds what `snapshot` lacks, and returns how many passages that was.
    pub(crate) fn fill(&self, snapshot: &Snapshot) -> usize {
        let mut progress = |_, _| ControlFlow::Continue(());
        self.store
            .fill(snapshot, &Letters, Duration::ZERO, &mut progress)
            .unwrap()
    }

    fn file<'a>(&self, path: &'a str) -> File<'a> {
        File::new(path, self.notes.get(path).map_or(0, |note| note.stamp), 0)
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.notes.get(path)?.text.clone().into_bytes())
    }
}

/// Embeds a text as the number of times that each letter occurs in it.
pub(crate) struct Letters;

impl Letters {
    fn vector(text: &str) -> Vec<f32> {
        let mut counts = vec![0.0; 26];
        for letter in text.bytes().filter(u8::is_ascii_lowercase) {
            counts[usize::from(letter - b'a')] += 1.0;
        }
        counts
    }
}

impl Embedder for Letters {
    fn id(&self) -> &str {
        "letters"
    }

    fn embed(&self, texts: &[&str], _: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        Ok(texts.iter().map(|text| Self::vector(text)).collect())
    }
}

/// Everything that a search tells about a note.
#[derive(Debug, PartialEq)]
pub(crate) struct Hit {
    pub(crate) path: String,
    score: f32,
    signals: Signals,
    passage: String,
    line: usize,
}

/// Searches by text, and by meaning too if there are `vectors`.
pub(crate) fn hits(snapshot: &Snapshot, vectors: Option<&Vectors>, text: &str) -> Vec<Hit> {
    let vector = Letters::vector(text);
    let mut query = Query::new(text, "2026-06-01".parse().unwrap());
    query.vector = vectors.map(|_| vector.as_slice());
    let mut source = Source::new(snapshot);
    source.vectors = vectors;
    let ranked = search(&[source], &query).unwrap();
    ranked
        .into_iter()
        .map(|ranked| Hit {
            path: ranked.summary.path,
            score: ranked.score,
            signals: ranked.signals,
            passage: ranked.passage,
            line: ranked.line,
        })
        .collect()
}

/// Returns the paths that a search by text finds, best first.
pub(crate) fn paths(snapshot: &Snapshot, text: &str) -> Vec<String> {
    let hits = hits(snapshot, None, text);
    hits.into_iter().map(|hit| hit.path).collect()
}
