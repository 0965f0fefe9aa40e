//! Asks an embedder for the vectors of passages, and checks what it gives.

use super::{format::MAX_DIMENSIONS, mapped::PassageRef};
use crate::{Embedder, IndexError, Role};

/// Sentences that have nothing to do with each other or with [`UNRELATED_PASSAGES`].
const UNRELATED_QUERIES: [&str; 3] = [
    "The invoice is due at the end of the quarter.",
    "Knead the dough until it is smooth, then let it rest.",
    "A deadlock needs two threads and two locks.",
];
const UNRELATED_PASSAGES: [&str; 3] = [
    "Herons nest in the reeds along the northern shore.",
    "Her second symphony was first played in Vienna.",
    "Replace the brake pads when they are thinner than three millimetres.",
];
/// A higher estimate would leave too little of the scale to tell related texts by.
const MAX_UNRELATED_COSINE: f32 = 0.9;
/// Keeps a vector of zeros from being divided by zero.
const MIN_NORM: f32 = 1e-12;

/// Returns one vector for each of `passages`. All are finite and of one length that can be stored.
pub(super) fn embed(
    passages: &[PassageRef<'_>],
    embedder: &dyn Embedder,
) -> Result<Vec<Vec<f32>>, IndexError> {
    let texts = read_texts(passages)?;
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let vectors = embedder.embed(&texts, Role::Passage)?;
    let dimensions = vectors.first().map_or(0, Vec::len);
    let is_sound = |vector: &Vec<f32>| {
        vector.len() == dimensions && vector.iter().all(|value| value.is_finite())
    };
    if vectors.len() != texts.len()
        || !(1..=MAX_DIMENSIONS).contains(&dimensions)
        || !vectors.iter().all(is_sound)
    {
        let cause = "it did not give one vector for each text; check the embedding settings";
        return Err(IndexError::model(embedder.id(), cause));
    }
    Ok(vectors)
}

/// Returns what the model reads of each of `passages`.
fn read_texts(passages: &[PassageRef<'_>]) -> Result<Vec<String>, IndexError> {
    let mut texts = Vec::with_capacity(passages.len());
    for neighbours in passages.chunk_by(|left, right| std::ptr::eq(left.segment, right.segment)) {
        let store = neighbours[0].segment.store()?;
        for passage in neighbours {
            texts.push(store.passage(passage.doc)?.with_context());
        }
    }
    Ok(texts)
}

/// Returns the cosine that `embedder` gives to unrelated texts, measuring it if it states none.
pub(super) fn unrelated_cosine(embedder: &dyn Embedder) -> Result<f32, IndexError> {
    if let Some(thresholds) = embedder.thresholds() {
        return Ok(thresholds.unrelated);
    }
    let queries = embedder.embed(&UNRELATED_QUERIES, Role::Query)?;
    let passages = embedder.embed(&UNRELATED_PASSAGES, Role::Passage)?;
    let mut sum = 0.0;
    for query in &queries {
        for passage in &passages {
            let norms = (dot(query, query) * dot(passage, passage)).sqrt();
            sum += dot(query, passage) / norms.max(MIN_NORM);
        }
    }
    let pairs = UNRELATED_QUERIES.len() * UNRELATED_PASSAGES.len();
    Ok((sum / pairs as f32).clamp(0.0, MAX_UNRELATED_COSINE))
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter()
        .zip(right)
        .map(|(left, right)| left * right)
        .sum()
}
