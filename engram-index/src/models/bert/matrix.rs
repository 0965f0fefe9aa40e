//! The matrix that holds activations, laid out for vector instructions.

use std::ops::Range;

use pulp::bytemuck;

/// The number of floats in the widest vector, which is also one cache line.
const MAX_LANES: usize = 16;

/// A matrix with one row for each feature and one column for each token.
pub(super) struct Matrix {
    buffer: Vec<f32>,
    /// The part of `buffer` that is in use, which starts on a cache line.
    aligned: Range<usize>,
    pub(super) tokens: usize,
    /// The number of tokens, padded to a whole number of vectors.
    pub(super) columns: usize,
    /// The distance from one row to the next, in floats.
    pub(super) stride: usize,
}

/// 32-bit floats that need not be aligned, as a weights file has them.
pub(super) type Scalars = [[u8; 4]];

/// Returns the value of one of the [`Scalars`].
#[inline(always)]
pub(super) fn read(scalar: &[u8; 4]) -> f32 {
    f32::from_le_bytes(*scalar)
}

impl Matrix {
    /// Returns a matrix of zeros.
    pub(super) fn new(rows: usize, tokens: usize) -> Self {
        let columns = tokens.next_multiple_of(MAX_LANES);
        // An odd number of cache lines in a row spreads a column over all cache sets.
        let stride = columns | MAX_LANES;
        let buffer = vec![0.0; rows * stride + MAX_LANES];
        let line_bytes = MAX_LANES * size_of::<f32>();
        let start = buffer.as_ptr().align_offset(line_bytes).min(MAX_LANES);
        Self {
            buffer,
            aligned: start..start + rows * stride,
            tokens,
            columns,
            stride,
        }
    }

    #[inline(always)]
    pub(super) fn data(&self) -> &[f32] {
        &self.buffer[self.aligned.clone()]
    }

    #[inline(always)]
    pub(super) fn data_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.aligned.clone()]
    }

    /// Returns the data in the form of weights, to be the left side of a product.
    #[inline(always)]
    pub(super) fn scalars(&self) -> &Scalars {
        bytemuck::cast_slice(self.data())
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.data().chunks_exact(self.stride)
    }

    #[inline(always)]
    pub(super) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let stride = self.stride;
        self.data_mut().chunks_exact_mut(stride)
    }
}
