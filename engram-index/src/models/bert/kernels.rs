//! The arithmetic of BERT. All of it is inlined into a function that is compiled once for each set of
//! vector instructions, and chosen at run time.

use pulp::{Simd, bytemuck};

/// 32-bit floats that need not be aligned, as a weights file has them.
pub(super) type Scalars = [[u8; 4]];

#[inline(always)]
pub(super) fn read(scalar: &[u8; 4]) -> f32 {
    f32::from_le_bytes(*scalar)
}

/// The widest vector, in floats. Columns are padded to it, and rows aligned to it.
const LANES: usize = 16;

/// One row a feature, one column a token.
pub(super) struct Matrix {
    buffer: Vec<f32>,
    span: std::ops::Range<usize>,
    pub(super) tokens: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl Matrix {
    pub(super) fn new(rows: usize, tokens: usize) -> Self {
        let columns = tokens.next_multiple_of(LANES);
        // An odd number of cache lines a row spreads a column over all cache sets.
        let stride = columns | LANES;
        let buffer = vec![0.0; rows * stride + LANES];
        let start = buffer.as_ptr().align_offset(LANES * 4).min(LANES);
        Self {
            buffer,
            span: start..start + rows * stride,
            tokens,
            columns,
            stride,
        }
    }

    #[inline(always)]
    pub(super) fn data(&self) -> &[f32] {
        &self.buffer[self.span.clone()]
    }

    #[inline(always)]
    pub(super) fn data_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.span.clone()]
    }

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

/// The left side of a product. `rows` is a multiple of 8.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    pub(super) data: &'a Scalars,
    pub(super) rows: usize,
    pub(super) depth: usize,
    pub(super) row_step: usize,
    pub(super) depth_step: usize,
}

/// `output += left × right`, where both of those have rows of `stride` floats, `columns` of them in use.
#[inline(always)]
pub(super) fn multiply_add<S: Simd>(
    simd: S,
    left: Left<'_>,
    right: &[f32],
    output: &mut [f32],
    stride: usize,
    columns: usize,
) {
    let (right, output) = (S::as_simd_f32s(right).0, S::as_mut_simd_f32s(output).0);
    let lanes = size_of::<S::f32s>() / 4;
    let (stride, columns) = (stride / lanes, columns / lanes);
    let mut at = 0;
    while at < columns {
        let (right, output) = (&right[at..], &mut output[at..]);
        // A lone last vector would leave the multipliers waiting, so four are taken as two and two.
        let width = match columns - at {
            1 => 1,
            2 | 4 => 2,
            _ => 3,
        };
        match (width, S::REGISTER_COUNT >= 32) {
            (1, _) => panel::<S, 8, 1>(simd, left, right, output, stride),
            (2, true) => panel::<S, 8, 2>(simd, left, right, output, stride),
            (2, false) => panel::<S, 4, 2>(simd, left, right, output, stride),
            (_, true) => panel::<S, 8, 3>(simd, left, right, output, stride),
            (_, false) => panel::<S, 4, 3>(simd, left, right, output, stride),
        }
        at += width;
    }
}

/// The first `WIDTH` vectors of each output row, `ROWS` rows at a time, summed in registers.
#[inline(always)]
#[expect(unsafe_code, clippy::needless_range_loop)]
fn panel<S: Simd, const ROWS: usize, const WIDTH: usize>(
    simd: S,
    left: Left<'_>,
    right: &[S::f32s],
    output: &mut [S::f32s],
    stride: usize,
) {
    assert!(left.rows.is_multiple_of(ROWS) && left.rows > 0 && left.depth > 0);
    assert!((left.rows - 1) * left.row_step + (left.depth - 1) * left.depth_step < left.data.len());
    assert!((left.depth - 1) * stride + WIDTH <= right.len());
    for first in (0..left.rows).step_by(ROWS) {
        let mut sums = [[simd.splat_f32s(0.0); WIDTH]; ROWS];
        for step in 0..left.depth {
            // SAFETY: the third assertion covers the last step.
            let vectors = unsafe { right.get_unchecked(step * stride..step * stride + WIDTH) };
            for row in 0..ROWS {
                // SAFETY: the second assertion covers the last row and step.
                let scalar = unsafe {
                    left.data
                        .get_unchecked((first + row) * left.row_step + step * left.depth_step)
                };
                let scalar = simd.splat_f32s(read(scalar));
                for column in 0..WIDTH {
                    sums[row][column] =
                        simd.mul_add_e_f32s(scalar, vectors[column], sums[row][column]);
                }
            }
        }
        for row in 0..ROWS {
            let cells = &mut output[(first + row) * stride..][..WIDTH];
            for column in 0..WIDTH {
                cells[column] = simd.add_f32s(cells[column], sums[row][column]);
            }
        }
    }
}

/// Layer normalisation of each column.
#[inline(always)]
pub(super) fn normalise(matrix: &mut Matrix, scale: &Scalars, shift: &Scalars, epsilon: f32) {
    let share = (scale.len() as f32).recip();
    let (mut means, mut spreads) = (vec![0.0f32; matrix.columns], vec![0.0f32; matrix.columns]);
    for row in matrix.rows() {
        for (mean, x) in means.iter_mut().zip(row) {
            *mean += x * share;
        }
    }
    for row in matrix.rows() {
        for ((spread, mean), x) in spreads.iter_mut().zip(&means).zip(row) {
            *spread += (x - mean) * (x - mean);
        }
    }
    for spread in &mut spreads {
        *spread = (*spread * share + epsilon).sqrt().recip();
    }
    for ((row, scale), shift) in matrix.rows_mut().zip(scale).zip(shift) {
        let (scale, shift) = (read(scale), read(shift));
        for ((x, mean), spread) in row.iter_mut().zip(&means).zip(&spreads) {
            *x = (*x - mean) * spread * scale + shift;
        }
    }
}

/// The softmax of each column of `scale × matrix`, over the rows of real tokens.
#[inline(always)]
pub(super) fn softmax(matrix: &mut Matrix, scale: f32) {
    let tokens = matrix.tokens;
    let (mut peaks, mut totals) = (vec![f32::MIN; matrix.columns], vec![0.0f32; matrix.columns]);
    for row in matrix.rows().take(tokens) {
        for (peak, &x) in peaks.iter_mut().zip(row) {
            *peak = if x > *peak { x } else { *peak };
        }
    }
    for row in matrix.rows_mut().take(tokens) {
        for ((x, peak), total) in row.iter_mut().zip(&peaks).zip(&mut totals) {
            *x = exp((*x - peak) * scale);
            *total += *x;
        }
    }
    for total in &mut totals {
        *total = total.recip();
    }
    for row in matrix.rows_mut().take(tokens) {
        for (x, total) in row.iter_mut().zip(&totals) {
            *x *= total;
        }
    }
}

#[inline(always)]
pub(super) fn gelu(values: &mut [f32]) {
    for x in values {
        *x /= 1.0 + exp(-*x * (1.595_769 + 0.071_354_8 * *x * *x));
    }
}

/// e to the `x`, to about five digits, with no branch or call, so that loops over it vectorise.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number and leaves it, biased as an exponent, in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    let x = x.clamp(-40.0, 40.0);
    let whole = x * std::f32::consts::LOG2_E + ROUND;
    let rest = x - (whole - ROUND) * std::f32::consts::LN_2;
    let series = 1.0
        + rest
            * (1.0
                + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0)))));
    series * f32::from_bits(whole.to_bits() << 23)
}
