//! Vectors as small integers, and the cosine between them.

use pulp::{Arch, Simd, WithSimd};

/// The largest component of a stored vector, which must fit a signed byte.
const MAX_STORED_STEPS: f32 = 127.0;
/// The largest component of a probe. With it, the dot product of the longest vectors fits 32 bits.
const MAX_PROBE_STEPS: f32 = 2047.0;
/// Keeps a vector of zeros from being divided by zero.
const MIN_MAGNITUDE: f32 = 1e-20;

/// A vector of length 1, as signed bytes and the scale that turns them into its components.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) scale: f32,
}

/// A [`Stored`] vector that owns its bytes.
pub(super) struct Quantised {
    bytes: Box<[u8]>,
    scale: f32,
}

/// A vector that is prepared for comparing with stored ones in integer arithmetic.
pub(crate) struct Probe {
    steps: Vec<i16>,
    scale: f32,
    arch: Arch,
}

impl Stored<'_> {
    /// Returns the components, before they are scaled.
    pub(super) fn steps(self) -> impl Iterator<Item = f32> {
        self.bytes.iter().map(|&byte| f32::from(byte as i8))
    }
}

impl Quantised {
    pub(super) fn new(vector: &[f32]) -> Self {
        let (steps, scale) = quantise(vector, MAX_STORED_STEPS);
        Self {
            bytes: steps.into_iter().map(|step| step as i8 as u8).collect(),
            scale,
        }
    }

    pub(super) fn as_stored(&self) -> Stored<'_> {
        Stored {
            bytes: &self.bytes,
            scale: self.scale,
        }
    }
}

impl Probe {
    pub(crate) fn new(vector: &[f32]) -> Self {
        let (steps, scale) = quantise(vector, MAX_PROBE_STEPS);
        Self {
            steps,
            scale,
            arch: Arch::new(),
        }
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.steps.len()
    }

    #[inline]
    pub(crate) fn cosine(&self, stored: Stored<'_>) -> f32 {
        let dot = self.arch.dispatch(DotProduct {
            steps: &self.steps,
            bytes: stored.bytes,
        });
        dot as f32 * self.scale * stored.scale
    }
}

/// A dot product, which is compiled for each set of vector instructions and chosen at run time.
struct DotProduct<'a> {
    steps: &'a [i16],
    bytes: &'a [u8],
}

impl WithSimd for DotProduct<'_> {
    type Output = i32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> i32 {
        let mut sum = 0i32;
        for (&step, &byte) in self.steps.iter().zip(self.bytes) {
            // Checks for overflow would keep the loop from being vectorised.
            sum = sum.wrapping_add(i32::from(step).wrapping_mul(i32::from(byte as i8)));
        }
        sum
    }
}

/// Returns `vector` as whole steps of at most `max_steps`, and the size of a step that gives it
/// the length 1.
fn quantise(vector: &[f32], max_steps: f32) -> (Vec<i16>, f32) {
    let squares: f32 = vector.iter().map(|value| value * value).sum();
    let norm = squares.sqrt().max(MIN_MAGNITUDE);
    let largest = vector
        .iter()
        .map(|value| value.abs())
        .fold(MIN_MAGNITUDE, f32::max);
    let step = largest / max_steps;
    let steps = vector.iter().map(|value| (value / step).round() as i16);
    (steps.collect(), step / norm)
}
