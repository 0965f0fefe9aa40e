//! A seeded corpus of real sentences, and made-up vectors for it.

use std::{fs, path::Path};

use engram_index::{Embedder, IndexError, Model, Role, Thresholds};
use engram_model::{
    Checksum, Engram,
    text::{squeeze, words},
};

use crate::{Outcome, read};

pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// The sentences of 40 to 200 bytes in the notes directly under `dir`, in a fixed order.
pub(crate) fn sentences(dir: &Path) -> Outcome<Vec<String>> {
    let mut files: Vec<_> = fs::read_dir(dir)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|e| e == "md"))
        .collect();
    files.sort();
    let mut all = Vec::new();
    for file in files {
        let text = squeeze(
            &Engram::parse("", read(&file)?.as_bytes())
                .body()
                .replace(['[', ']', '#', '`'], ""),
        );
        all.extend(
            text.split_inclusive(". ")
                .map(str::trim)
                .filter(|sentence| (40..=200).contains(&sentence.len()))
                .map(str::to_owned),
        );
    }
    if all.len() < 20 {
        Err(format!("{} holds too few sentences", dir.display()).into())
    } else {
        Ok(all)
    }
}

pub(crate) fn path(note: usize) -> String {
    format!("{:03}/note-{note}.md", note / 500)
}

/// Writes `count` notes of about 700 bytes, with two links each.
pub(crate) fn write(root: &Path, sentences: &[String], count: usize) -> Outcome {
    let mut random = Random(7);
    let title = |note: usize| {
        format!(
            "On {} {note}",
            words(&sentences[note * 7919 % sentences.len()])
                .take(3)
                .collect::<Vec<_>>()
                .join(" ")
        )
    };
    for note in 0..count {
        let mut text = format!(
            "---\ntitle: {}\ntags: [topic-{}]\nrecorded_at: 2026-{:02}-15\n---\n\n",
            title(note),
            random.below(50),
            1 + random.below(12)
        );
        while text.len() < 540 {
            text += &format!("- [fact] {}\n", sentences[random.below(sentences.len())]);
        }
        (0..2).for_each(|_| text += &format!("- relates_to [[{}]]\n", title(random.below(count))));
        let path = root.join(path(note));
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// Random vectors under the default model's name. Queries are still embedded by the real model.
pub(crate) struct Synthetic;

impl Embedder for Synthetic {
    fn id(&self) -> &str {
        Model::DEFAULT.name()
    }

    fn embed(&self, texts: &[&str], _: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let vector = |text: &&str| {
            let mut random = Random(
                u64::from_str_radix(&Checksum::of(text).to_string(), 16).unwrap_or_default(),
            );
            (0..384)
                .map(|_| random.below(2001) as f32 - 1000.0)
                .collect()
        };
        Ok(texts.iter().map(vector).collect())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        Some(Thresholds::from_unrelated(0.0))
    }
}
