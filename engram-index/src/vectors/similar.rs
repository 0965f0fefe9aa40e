//! Finds the notes that mean nearly the same, without comparing every pair.
//!
//! The vector of a note is the mean of those of its passages. In each of several rounds, the notes
//! are sorted by another part of their signatures, and only those that land side by side are
//! compared.

use std::sync::OnceLock;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::{
    mapped::{SegmentVectors, Vectors},
    quantise::{Probe, Quantised, Stored},
    signature::{Hyperplanes, Signature},
};
use crate::{
    IndexError, Snapshot,
    text::segment::{Note, Segment},
};

/// How often the notes are sorted.
const ROUNDS: usize = 48;
/// In each round, a note is compared with this many that follow it.
const WINDOW: usize = 12;
/// Up to this many notes, comparing every pair is quicker than sorting.
const MAX_NOTES_FOR_ALL_PAIRS: usize = 1500;
/// How many notes the hyperplanes are centred on.
const SAMPLE_SIZE: usize = 256;

/// Two notes and the cosine between them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SimilarPair {
    /// The path of one note.
    pub a: String,
    /// The path of the other.
    pub b: String,
    /// How alike they are.
    pub cosine: f32,
}

impl Vectors {
    /// Returns the pairs of notes with at least this cosine, closest first, and at most `limit`.
    pub fn similar_pairs(
        &self,
        snapshot: &Snapshot,
        at_least: f32,
        limit: usize,
    ) -> Result<Vec<SimilarPair>, IndexError> {
        let by_part: Vec<_> = snapshot
            .parts
            .iter()
            .map(|part| self.of_segment(&part.segment))
            .collect();
        let points = points(snapshot, &by_part, self.dimensions());
        let sample: Vec<_> = points
            .iter()
            .take(SAMPLE_SIZE)
            .map(Point::compute_mean)
            .collect();
        let hyperplanes = Hyperplanes::new(self.dimensions(), &sample);
        let signatures: Vec<_> = points
            .par_iter()
            .map(|point| hyperplanes.signature(point.compute_mean().as_stored()))
            .collect();

        let first_round = Round {
            points: &points,
            signatures: &signatures,
            number: 0,
            window: WINDOW,
            max_distance: Signature::max_distance(at_least),
            min_cosine: at_least,
        };
        let pairs = if points.len() <= MAX_NOTES_FOR_ALL_PAIRS {
            let all_pairs = Round {
                window: points.len(),
                max_distance: u32::MAX,
                ..first_round
            };
            all_pairs.closest_pairs(limit)
        } else {
            let pairs = (0..ROUNDS).into_par_iter().flat_map_iter(|number| {
                Round {
                    number,
                    ..first_round
                }
                .closest_pairs(limit)
            });
            keep_closest(pairs.collect(), limit)
        };

        let mut similar = Vec::with_capacity(pairs.len());
        for pair in pairs {
            similar.push(SimilarPair {
                a: points[pair.first].path()?,
                b: points[pair.second].path()?,
                cosine: pair.cosine,
            });
        }
        Ok(similar)
    }
}

/// A note whose passages all have vectors.
struct Point<'a> {
    segment: &'a Segment,
    vectors: &'a SegmentVectors<'a>,
    note: &'a Note,
    dimensions: usize,
    /// Kept only once a comparison has needed it, which saves most of the memory.
    mean: OnceLock<Quantised>,
}

/// Two points by their indexes, the lower first.
struct Pair {
    first: usize,
    second: usize,
    cosine: f32,
}

/// Returns the points of `snapshot`, in an order that does not depend on its segments.
fn points<'a>(
    snapshot: &'a Snapshot,
    by_part: &'a [SegmentVectors<'a>],
    dimensions: usize,
) -> Vec<Point<'a>> {
    let mut points = Vec::with_capacity(snapshot.engrams());
    for (part, vectors) in snapshot.parts.iter().zip(by_part) {
        for (_, note) in part.live_notes() {
            if note.passages.clone().all(|doc| vectors.get(doc).is_some()) {
                points.push(Point {
                    segment: &part.segment,
                    vectors,
                    note,
                    dimensions,
                    mean: OnceLock::new(),
                });
            }
        }
    }
    points.sort_by_cached_key(|point| point.note.key);
    points
}

impl Point<'_> {
    fn compute_mean(&self) -> Quantised {
        let mut sums = vec![0.0; self.dimensions];
        for vector in self
            .note
            .passages
            .clone()
            .filter_map(|doc| self.vectors.get(doc))
        {
            for (sum, step) in sums.iter_mut().zip(vector.steps()) {
                *sum += step * vector.scale;
            }
        }
        Quantised::new(&sums)
    }

    fn mean(&self) -> Stored<'_> {
        self.mean.get_or_init(|| self.compute_mean()).as_stored()
    }

    fn probe(&self) -> Probe {
        Probe::new(&Vec::from_iter(self.mean().steps()))
    }

    fn path(&self) -> Result<String, IndexError> {
        Ok(self.segment.store()?.summary(self.note)?.path)
    }
}

/// One sort of the points, and the comparison of each with those that follow it.
#[derive(Clone, Copy)]
struct Round<'a> {
    points: &'a [Point<'a>],
    signatures: &'a [Signature],
    number: usize,
    window: usize,
    /// Points whose signatures are further apart than this are not compared.
    max_distance: u32,
    min_cosine: f32,
}

impl Round<'_> {
    fn closest_pairs(self, limit: usize) -> Vec<Pair> {
        keep_closest(Arch::new().dispatch(self), limit)
    }

    /// Adds to `pairs` the point at `index` with each of `others` that is close enough to it.
    fn compare(&self, index: usize, others: &[usize], pairs: &mut Vec<Pair>) {
        let probe = self.points[index].probe();
        for &other in others {
            let cosine = probe.cosine(self.points[other].mean());
            if cosine >= self.min_cosine {
                pairs.push(Pair {
                    first: index.min(other),
                    second: index.max(other),
                    cosine,
                });
            }
        }
    }

    /// Returns the indexes of the points, sorted by this round's key.
    fn order(&self) -> Vec<usize> {
        // Each key is packed with its index into one number, which sorts much faster than a pair.
        let mut packed = Vec::with_capacity(self.signatures.len());
        for (index, signature) in self.signatures.iter().enumerate() {
            packed.push(u128::from(signature.sort_key(self.number)) << u64::BITS | index as u128);
        }
        packed.sort_unstable();
        packed
            .into_iter()
            .map(|both| both as u64 as usize)
            .collect()
    }
}

/// Counting bits is one instruction on processors that have it, which is found out at run time.
impl WithSimd for Round<'_> {
    type Output = Vec<Pair>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<Pair> {
        let order = self.order();
        let sorted: Vec<Signature> = order.iter().map(|&index| self.signatures[index]).collect();
        let mut pairs = Vec::new();
        let mut near = Vec::new();
        for (position, signature) in sorted.iter().enumerate() {
            near.clear();
            let window_end = sorted.len().min(position + 1 + self.window);
            for other in position + 1..window_end {
                if signature.distance(&sorted[other]) <= self.max_distance {
                    near.push(order[other]);
                }
            }
            if !near.is_empty() {
                self.compare(order[position], &near, &mut pairs);
            }
        }
        pairs
    }
}

/// Returns the `limit` closest of `pairs`, each once, closest first.
fn keep_closest(mut pairs: Vec<Pair>, limit: usize) -> Vec<Pair> {
    pairs.sort_unstable_by(|left, right| {
        right
            .cosine
            .total_cmp(&left.cosine)
            .then(left.first.cmp(&right.first))
            .then(left.second.cmp(&right.second))
    });
    // Two rounds can find one pair with slightly different cosines, as either note is the probe.
    let mut seen = foldhash::HashSet::default();
    pairs.retain(|pair| seen.len() < limit && seen.insert((pair.first, pair.second)));
    pairs.shrink_to_fit();
    pairs
}
