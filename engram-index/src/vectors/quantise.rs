//! Vectors as small integers, and the cosine between them.

use pulp::Arch;

use super::dot::dot;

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
        Self { steps, scale }
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.steps.len()
    }

    #[inline]
    pub(crate) fn cosine(&self, stored: Stored<'_>) -> f32 {
        dot(&self.steps, stored.bytes) as f32 * self.scale * stored.scale
    }
}

/// Returns `vector` as whole steps of at most `max_steps`, and the size of a step that gives it
/// the length 1.
fn quantise(vector: &[f32], max_steps: f32) -> (Vec<i16>, f32) {
    let squares: f32 = vector.iter().map(|value| value * value).sum();
    let norm = squares.sqrt().max(MIN_MAGNITUDE);
    let mut largest = MIN_MAGNITUDE;
    for value in vector {
        if value.abs() > largest {
            largest = value.abs();
        }
    }
    let step = largest / max_steps;
    let mut steps = vec![0; vector.len()];
    // Rounding is a call into the C library, unless it is compiled for a recent processor.
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (rounded, value) in steps.iter_mut().zip(vector) {
                *rounded = (value / step).round() as i16;
            }
        },
    );
    (steps, step / norm)
}
