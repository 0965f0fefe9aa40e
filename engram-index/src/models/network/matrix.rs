//! The matrix that holds activations, laid out for vector instructions.

use bytemuck::{Pod, Zeroable};

/// The number of cells in the widest vector, which is also one cache line.
pub(super) const MAX_LANES: usize = 16;

/// A matrix with one row for each feature and one column for each token. A cell has four bytes.
#[derive(Clone)]
pub(super) struct Matrix<Cell = f32> {
    lines: Vec<CacheLine>,
    pub(super) tokens: usize,
    /// The number of tokens, padded to a whole number of vectors.
    pub(super) columns: usize,
    /// The distance from one row to the next, in cells.
    pub(super) stride: usize,
    cell: std::marker::PhantomData<Cell>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; MAX_LANES]);

impl<Cell: Pod> Matrix<Cell> {
    /// Returns a matrix of zeros.
    pub(super) fn new(rows: usize, tokens: usize) -> Self {
        let columns = tokens.next_multiple_of(MAX_LANES);
        // An odd number of cache lines in a row spreads a column over all cache sets.
        let stride = columns | MAX_LANES;
        Self {
            lines: vec![CacheLine::zeroed(); rows * stride / MAX_LANES],
            tokens,
            columns,
            stride,
            cell: std::marker::PhantomData,
        }
    }

    /// Returns the first column as a matrix of its own.
    pub(super) fn first_token(&self) -> Self {
        let mut first = Self::new(self.row_count(), 1);
        for (narrow, wide) in first.rows_mut().zip(self.rows()) {
            narrow[0] = wide[0];
        }
        first
    }

    #[inline(always)]
    pub(super) fn row_count(&self) -> usize {
        self.data().len() / self.stride
    }

    #[inline(always)]
    pub(super) fn data(&self) -> &[Cell] {
        bytemuck::cast_slice(&self.lines)
    }

    #[inline(always)]
    pub(super) fn data_mut(&mut self) -> &mut [Cell] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.data().chunks_exact(self.stride)
    }

    #[inline(always)]
    pub(super) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Cell]> {
        let stride = self.stride;
        self.data_mut().chunks_exact_mut(stride)
    }
}
