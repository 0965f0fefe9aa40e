//! Short signatures of vectors, which differ in few bits if the vectors are alike.
//!
//! Each bit says on which side of a random hyperplane a vector lies, as in SimHash.

use std::f32::consts::PI;

use super::{
    format::MAX_DIMENSIONS,
    quantise::{Probe, Quantised, Stored},
};
use crate::hash::hash;

const BITS: usize = 256;
const WORD_BITS: usize = u64::BITS as usize;
const WORDS: usize = BITS / WORD_BITS;
/// A pair may differ in this many times the expected number of bits, plus [`SPARE_BITS`], before it
/// is dismissed. The margin is wide, since the hyperplanes do not pass through the origin.
const DISTANCE_TOLERANCE: f32 = 1.5;
const SPARE_BITS: u32 = 24;
/// Each pass over the words of a signature starts its sort keys this many bits further on.
const KEY_ROTATION: usize = 16;
/// Once that has gone round a word, the keys shift by this many bits, so that none repeats.
const KEY_SHIFT: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Signature {
    words: [u64; WORDS],
}

/// The hyperplanes that give the vectors of one domain their signatures.
pub(super) struct Hyperplanes {
    planes: Vec<Hyperplane>,
}

struct Hyperplane {
    normal: Probe,
    /// The mean cosine between the normal and a sample of the vectors. Bits are taken against this
    /// and not against 0, since all notes of a domain may lean one way.
    offset: f32,
}

impl Signature {
    /// Returns in how many bits two signatures differ.
    #[inline(always)]
    pub(super) fn distance(&self, other: &Self) -> u32 {
        let mut bits = 0;
        for (word, other_word) in self.words.iter().zip(&other.words) {
            bits += (word ^ other_word).count_ones();
        }
        bits
    }

    /// Returns the greatest distance that is likely for two vectors with at least this cosine.
    pub(super) fn max_distance(cosine: f32) -> u32 {
        // The share of bits in which two vectors are expected to differ is their angle over π.
        let expected = cosine.clamp(-1.0, 1.0).acos() / PI * BITS as f32;
        (expected * DISTANCE_TOLERANCE) as u32 + SPARE_BITS
    }

    /// Returns a key to sort by, which starts with other bits of the signature in each round.
    pub(super) fn sort_key(&self, round: usize) -> u64 {
        let pass = round / WORDS;
        let turn = pass / (WORD_BITS / KEY_ROTATION);
        let rotation = pass * KEY_ROTATION + turn * KEY_SHIFT;
        self.words[round % WORDS].rotate_left(rotation as u32) ^ round as u64
    }
}

impl Hyperplanes {
    /// Returns hyperplanes that pass through the middle of `sample`. Their directions are fixed.
    pub(super) fn new(dimensions: usize, sample: &[Quantised]) -> Self {
        let mut planes = Vec::with_capacity(BITS);
        for bit in 0..BITS {
            let signs: Vec<f32> = (0..dimensions)
                .map(|dimension| random_sign(bit, dimension))
                .collect();
            let normal = Probe::new(&signs);
            let sum: f32 = sample
                .iter()
                .map(|vector| normal.cosine(vector.as_stored()))
                .sum();
            let offset = sum / sample.len().max(1) as f32;
            planes.push(Hyperplane { normal, offset });
        }
        Self { planes }
    }

    pub(super) fn signature(&self, vector: Stored<'_>) -> Signature {
        let mut words = [0; WORDS];
        for (bit, plane) in self.planes.iter().enumerate() {
            let is_above = plane.normal.cosine(vector) > plane.offset;
            words[bit / WORD_BITS] |= u64::from(is_above) << (bit % WORD_BITS);
        }
        Signature { words }
    }
}

/// Returns one component of the normal of the hyperplane for `bit`.
fn random_sign(bit: usize, dimension: usize) -> f32 {
    let seed = bit * MAX_DIMENSIONS + dimension;
    if hash(seed.to_le_bytes()) & 1 == 0 {
        1.0
    } else {
        -1.0
    }
}
