//! Which notes mean nearly the same, without comparing every pair.
//!
//! Each note is the mean of its passages. Signs along random directions give it a signature; notes are
//! sorted by a different part of it in each round, and only those that land side by side are compared.

use engram_model::Summary;
use foldhash::HashSet;
use rayon::prelude::*;

use super::file::{Probe, Stored, Vectors, quantise};
use crate::{
    IndexError, Snapshot,
    text::{Part, hash, segment::Note},
};

/// Two notes and the cosine between them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SimilarPair {
    /// One path.
    pub a: String,
    /// The other.
    pub b: String,
    /// How alike they are.
    pub cosine: f32,
}

const BITS: usize = 256;
const ROUNDS: usize = 48;
const WINDOW: usize = 12;
/// Up to here, comparing every pair is quicker than sorting.
const FEW: usize = 1500;

struct Point<'a> {
    part: &'a Part,
    note: &'a Note,
    bytes: Vec<u8>,
    scale: f32,
}

impl Vectors {
    /// The pairs of notes with at least this cosine, closest first, and at most `limit`.
    pub fn similar_pairs(
        &self,
        snapshot: &Snapshot,
        at_least: f32,
        limit: usize,
    ) -> Result<Vec<SimilarPair>, IndexError> {
        let points = self.points(snapshot);
        let signatures = signatures(&points);
        // The share of signs in which two vectors differ is their angle over pi.
        let most_differences =
            (at_least.clamp(-1.0, 1.0).acos() / std::f32::consts::PI * BITS as f32 * 1.5) as u32
                + 24;
        let (rounds, window) = if points.len() <= FEW {
            (1, FEW)
        } else {
            (ROUNDS, WINDOW)
        };
        let round = |round: usize| {
            let key = |signature: &[u64; BITS / 64]| {
                signature[round % 4].rotate_left((round / 4 * 16 + round / 16 * 5) as u32)
                    ^ round as u64
            };
            let mut order: Vec<_> = signatures.iter().map(key).zip(0..points.len()).collect();
            order.sort_unstable();
            let mut pairs = Vec::new();
            for (at, &(_, a)) in order.iter().enumerate() {
                let mut probe = None;
                for &(_, b) in order[at + 1..].iter().take(window) {
                    let differences: u32 = signatures[a]
                        .iter()
                        .zip(&signatures[b])
                        .map(|(a, b)| (a ^ b).count_ones())
                        .sum();
                    if differences <= most_differences || rounds == 1 {
                        let cosine = probe
                            .get_or_insert_with(|| points[a].probe())
                            .cosine(points[b].stored());
                        pairs.extend((cosine >= at_least).then_some((cosine, a.min(b), a.max(b))));
                    }
                }
            }
            best(pairs, limit)
        };
        let pairs = best(
            (0..rounds).into_par_iter().flat_map_iter(round).collect(),
            limit,
        );
        let path = |index: usize| {
            points[index]
                .part
                .segment
                .store()?
                .get::<Summary>(points[index].note.doc)
                .map(|s| s.path)
        };
        pairs
            .into_iter()
            .map(|(cosine, a, b)| {
                Ok(SimilarPair {
                    a: path(a)?,
                    b: path(b)?,
                    cosine,
                })
            })
            .collect()
    }

    fn mean(&self, part: &Part, note: &Note) -> Option<Vec<f32>> {
        let mut sum = vec![0.0; self.dimensions()];
        for doc in note.passages.clone() {
            let stored = self.get(part.segment.keys[doc as usize])?;
            sum.iter_mut()
                .zip(stored.bytes)
                .for_each(|(sum, &byte)| *sum += f32::from(byte as i8) * stored.scale);
        }
        Some(sum)
    }

    fn points<'a>(&self, snapshot: &'a Snapshot) -> Vec<Point<'a>> {
        let mut notes: Vec<_> = snapshot
            .parts
            .iter()
            .flat_map(|part| part.notes().map(move |(_, note)| (part, note)))
            .collect();
        notes.sort_unstable_by_key(|(part, note)| part.segment.keys[note.doc as usize]);
        let point = |(part, note)| {
            let mean = self.mean(part, note)?;
            let (steps, scale) = quantise(&mean, 127.0);
            Some(Point {
                part,
                note,
                bytes: steps.map(|step| step as i8 as u8).collect(),
                scale,
            })
        };
        notes.into_par_iter().filter_map(point).collect()
    }
}

impl Point<'_> {
    fn stored(&self) -> Stored<'_> {
        Stored {
            bytes: &self.bytes,
            scale: self.scale,
        }
    }

    fn probe(&self) -> Probe {
        Probe::new(
            &self
                .bytes
                .iter()
                .map(|&byte| f32::from(byte as i8))
                .collect::<Vec<_>>(),
        )
    }
}

fn best(mut pairs: Vec<(f32, usize, usize)>, limit: usize) -> Vec<(f32, usize, usize)> {
    pairs.sort_unstable_by(|x, y| y.0.total_cmp(&x.0).then((x.1, x.2).cmp(&(y.1, y.2))));
    let mut seen = HashSet::default();
    pairs
        .into_iter()
        .filter(|&(_, a, b)| seen.insert((a, b)))
        .take(limit)
        .collect()
}

/// Each sign is taken against the domain's average, since all its notes may lean one way.
fn signatures(points: &[Point<'_>]) -> Vec<[u64; BITS / 64]> {
    let dimensions = points.first().map_or(0, |point| point.bytes.len());
    let direction = |bit: usize| {
        let sign = |dimension: usize| {
            if hash((bit * 8192 + dimension).to_le_bytes()) & 1 == 0 {
                1.0
            } else {
                -1.0
            }
        };
        let probe = Probe::new(&(0..dimensions).map(sign).collect::<Vec<_>>());
        let sample = points.iter().take(256);
        let middle = sample
            .clone()
            .map(|point| probe.cosine(point.stored()))
            .sum::<f32>()
            / sample.len().max(1) as f32;
        (probe, middle)
    };
    let directions: Vec<_> = (0..BITS).map(direction).collect();
    let signature = |point: &Point<'_>| {
        let mut words = [0; BITS / 64];
        for (bit, (probe, middle)) in directions.iter().enumerate() {
            words[bit / 64] |= u64::from(probe.cosine(point.stored()) > *middle) << (bit % 64);
        }
        words
    };
    points.par_iter().map(signature).collect()
}
