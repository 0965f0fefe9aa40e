//! A seeded corpus of real sentences, and made-up vectors for it.

use std::{
    fs, io,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use engram_index::{Embedder, IndexError, Model, Role, Thresholds};
use engram_model::{
    Checksum, Engram,
    text::{squeeze, words},
};
use rayon::prelude::*;

use crate::{Outcome, files::read_text, random::Random};

/// The length of the sentences that are used. Shorter and longer ones are mostly not prose.
const SENTENCE_BYTES: RangeInclusive<usize> = 40..=200;
/// With fewer sentences than this, all notes would be near-duplicates of each other.
const MIN_SENTENCES: usize = 20;
const NOTES_PER_FOLDER: usize = 500;
/// A note gets sentences until it is this long. With its links it then has about 700 bytes.
const MIN_BYTES_BEFORE_LINKS: usize = 540;
const LINKS_PER_NOTE: usize = 2;
const DISTINCT_TAGS: usize = 50;
const TITLE_WORDS: usize = 3;
/// A prime step through the sentences, so that neighbouring notes get unrelated titles.
const TITLE_STRIDE: usize = 7919;
/// The seed of the first folder. Each folder has its own, so that they can be written in parallel.
const FIRST_SEED: u64 = 7;
/// The length of the default model's vectors.
const DIMENSIONS: usize = 384;
/// A made-up vector's components are whole numbers up to this size, of either sign.
const MAX_COMPONENT: usize = 1000;

/// A number of notes, made of sentences. Every copy that is written has the same bytes.
pub(crate) struct Corpus {
    pub(crate) sentences: Vec<String>,
    pub(crate) notes: usize,
}

impl Corpus {
    /// Prepares a corpus of `notes` notes from the sentences of the markdown in `text_folder`.
    pub(crate) fn new(text_folder: &Path, notes: usize) -> Outcome<Self> {
        let sentences = sentences(text_folder)?;
        Ok(Self { sentences, notes })
    }

    /// Returns where the note with this number is, within the corpus.
    pub(crate) fn path(note: usize) -> PathBuf {
        Path::new(&folder_name(note / NOTES_PER_FOLDER)).join(format!("note-{note}.md"))
    }

    /// Writes the notes under `root`, on all cores.
    pub(crate) fn write(&self, root: &Path) -> io::Result<()> {
        (0..self.notes.div_ceil(NOTES_PER_FOLDER))
            .into_par_iter()
            .try_for_each(|folder| self.write_folder(root, folder))
    }

    fn write_folder(&self, root: &Path, folder: usize) -> io::Result<()> {
        fs::create_dir_all(root.join(folder_name(folder)))?;
        let mut random = Random::new(FIRST_SEED + folder as u64);
        let first = folder * NOTES_PER_FOLDER;
        let end = self.notes.min(first + NOTES_PER_FOLDER);
        for note in first..end {
            fs::write(root.join(Self::path(note)), self.text(note, &mut random))?;
        }
        Ok(())
    }

    fn text(&self, note: usize, random: &mut Random) -> String {
        let title = self.title(note);
        let tag = random.below(DISTINCT_TAGS);
        let month = 1 + random.below(12);
        let mut text = format!(
            "---\ntitle: {title}\ntags: [topic-{tag}]\nrecorded_at: 2026-{month:02}-15\n---\n\n"
        );
        while text.len() < MIN_BYTES_BEFORE_LINKS {
            text += &format!("- [fact] {}\n", random.pick(&self.sentences));
        }
        for _ in 0..LINKS_PER_NOTE {
            let target = self.title(random.below(self.notes));
            text += &format!("- relates_to [[{target}]]\n");
        }
        text
    }

    fn title(&self, note: usize) -> String {
        let sentence = &self.sentences[note * TITLE_STRIDE % self.sentences.len()];
        let start: Vec<_> = words(sentence).take(TITLE_WORDS).collect();
        format!("On {} {note}", start.join(" "))
    }
}

fn folder_name(folder: usize) -> String {
    format!("{folder:03}")
}

/// Returns the sentences of the notes directly under `folder`, in a fixed order.
pub(crate) fn sentences(folder: &Path) -> Outcome<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "md") {
            files.push(path);
        }
    }
    files.sort();

    let mut sentences = Vec::new();
    for file in files {
        let note = Engram::parse("", read_text(&file)?.as_bytes());
        let prose = squeeze(&note.body().replace(['[', ']', '#', '`'], ""));
        for sentence in prose.split_inclusive(". ").map(str::trim) {
            if SENTENCE_BYTES.contains(&sentence.len()) {
                sentences.push(sentence.to_owned());
            }
        }
    }
    if sentences.len() < MIN_SENTENCES {
        return Err(format!("{} holds too few sentences", folder.display()).into());
    }
    Ok(sentences)
}

/// Returns the first `count` words of a sentence, for use as a query.
pub(crate) fn first_words(sentence: &str, count: usize) -> String {
    let words: Vec<_> = sentence.split(' ').take(count).collect();
    words.join(" ")
}

/// Makes random vectors under a model's name, which spares a benchmark the minutes of embedding
/// its corpus. The measured binary still embeds queries with the real model.
pub(crate) struct SyntheticEmbedder(pub(crate) Model);

impl Embedder for SyntheticEmbedder {
    fn id(&self) -> &str {
        self.0.name()
    }

    fn embed(&self, texts: &[&str], _: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        Ok(texts.iter().map(|text| synthetic_vector(text)).collect())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        Some(Thresholds::from_unrelated(0.0))
    }
}

fn synthetic_vector(text: &str) -> Vec<f32> {
    let checksum = Checksum::of(text).to_string();
    let mut random = Random::new(u64::from_str_radix(&checksum, 16).unwrap_or_default());
    (0..DIMENSIONS)
        .map(|_| random.below(2 * MAX_COMPONENT + 1) as f32 - MAX_COMPONENT as f32)
        .collect()
}
