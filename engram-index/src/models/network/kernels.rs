//! The arithmetic that is done in floats.
//!
//! Each function is compiled for each set of vector instructions, by itself or within its caller.

use pulp::{Arch, Simd};

use super::matrix::Matrix;

/// The number of rows on the left side of a product must be a multiple of this.
pub(super) const ROW_MULTIPLE: usize = 8;
/// With this many vector registers, the sums of the largest panel fit in them.
const MANY_REGISTERS: usize = 32;

/// The left side of a product, which is read one scalar at a time.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    pub(super) data: &'a [f32],
    pub(super) rows: usize,
    /// The number of its columns, which is that of the rows on the right side.
    pub(super) depth: usize,
    /// The distance in `data` from one row to the next.
    pub(super) row_step: usize,
    /// The distance in `data` from one column to the next.
    pub(super) depth_step: usize,
}

/// The right side of a product, which is read one vector at a time.
#[derive(Clone, Copy)]
pub(super) struct Right<'a> {
    data: &'a [f32],
    stride: usize,
    /// How many columns are in use. Whole vectors of padding are left out of the product.
    columns: usize,
}

impl<'a> Right<'a> {
    /// Returns the rows of `matrix` from `first_row` on.
    #[inline(always)]
    pub(super) fn from_row(matrix: &'a Matrix, first_row: usize) -> Self {
        Self {
            data: &matrix.data()[first_row * matrix.stride..],
            stride: matrix.stride,
            columns: matrix.tokens,
        }
    }
}

/// Adds `left × right` to `output`, whose rows are as far apart as those of `right`.
#[inline(always)]
pub(super) fn multiply_add<S: Simd>(simd: S, left: Left<'_>, right: Right<'_>, output: &mut [f32]) {
    let lanes = size_of::<S::f32s>() / size_of::<f32>();
    // From here on, columns are counted in vectors.
    let stride = right.stride / lanes;
    let columns = right.columns.div_ceil(lanes);
    let (right, _) = S::as_simd_f32s(right.data);
    let (output, _) = S::as_mut_simd_f32s(output);
    let mut column = 0;
    while column < columns {
        let right = &right[column..];
        let output = &mut output[column..];
        // A lone last vector would leave the multipliers waiting, so four are taken as two and two.
        let width = match columns - column {
            1 => 1,
            2 | 4 => 2,
            _ => 3,
        };
        let has_many_registers = S::REGISTER_COUNT >= MANY_REGISTERS;
        match width {
            1 => panel::<S, 8, 1>(simd, left, right, output, stride),
            2 if has_many_registers => panel::<S, 8, 2>(simd, left, right, output, stride),
            2 => panel::<S, 4, 2>(simd, left, right, output, stride),
            _ if has_many_registers => panel::<S, 8, 3>(simd, left, right, output, stride),
            _ => panel::<S, 4, 3>(simd, left, right, output, stride),
        }
        column += width;
    }
}

/// Adds to the first `WIDTH` vectors of each output row. It sums `ROWS` rows at once in registers.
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
    for first_row in (0..left.rows).step_by(ROWS) {
        let mut sums = [[simd.splat_f32s(0.0); WIDTH]; ROWS];
        for step in 0..left.depth {
            // SAFETY: the third assertion covers the last step.
            let vectors = unsafe { right.get_unchecked(step * stride..step * stride + WIDTH) };
            for row in 0..ROWS {
                let position = (first_row + row) * left.row_step + step * left.depth_step;
                // SAFETY: the second assertion covers the last row and step.
                let scalar = unsafe { left.data.get_unchecked(position) };
                let scalar = simd.splat_f32s(*scalar);
                for column in 0..WIDTH {
                    sums[row][column] =
                        simd.mul_add_e_f32s(scalar, vectors[column], sums[row][column]);
                }
            }
        }
        for row in 0..ROWS {
            let cells = &mut output[(first_row + row) * stride..][..WIDTH];
            for column in 0..WIDTH {
                cells[column] = simd.add_f32s(cells[column], sums[row][column]);
            }
        }
    }
}

/// Applies layer normalisation to each column. `shift` may be empty.
pub(super) fn layer_norm(matrix: &mut Matrix, scale: &[f32], shift: &[f32], epsilon: f32) {
    Arch::new().dispatch(
        #[inline(always)]
        || normalise_columns(matrix, scale, shift, epsilon),
    );
}

#[inline(always)]
fn normalise_columns(matrix: &mut Matrix, scale: &[f32], shift: &[f32], epsilon: f32) {
    let per_feature = (scale.len() as f32).recip();
    let mut means = vec![0.0f32; matrix.columns];
    for row in matrix.rows() {
        for (mean, cell) in means.iter_mut().zip(row) {
            *mean += cell * per_feature;
        }
    }
    let mut squares = vec![0.0f32; matrix.columns];
    for row in matrix.rows() {
        for ((sum, mean), cell) in squares.iter_mut().zip(&means).zip(row) {
            *sum += (cell - mean) * (cell - mean);
        }
    }
    let mut inverse_deviations = squares;
    for value in &mut inverse_deviations {
        *value = (*value * per_feature + epsilon).sqrt().recip();
    }
    let shift = shift.iter().chain(std::iter::repeat(&0.0));
    for ((row, scale), shift) in matrix.rows_mut().zip(scale).zip(shift) {
        for ((cell, mean), inverse) in row.iter_mut().zip(&means).zip(&inverse_deviations) {
            *cell = (*cell - mean) * inverse * scale + shift;
        }
    }
}

/// Replaces the first `tokens` rows of each column by the softmax of `scale` times them.
#[inline(always)]
pub(super) fn softmax(matrix: &mut Matrix, tokens: usize, scale: f32) {
    let mut peaks = vec![f32::MIN; matrix.columns];
    for row in matrix.rows().take(tokens) {
        for (peak, &cell) in peaks.iter_mut().zip(row) {
            // Unlike `f32::max`, this comparison compiles to one vector instruction.
            *peak = if cell > *peak { cell } else { *peak };
        }
    }
    let mut totals = vec![0.0f32; matrix.columns];
    for row in matrix.rows_mut().take(tokens) {
        for ((cell, peak), total) in row.iter_mut().zip(&peaks).zip(&mut totals) {
            *cell = exp((*cell - peak) * scale);
            *total += *cell;
        }
    }
    let mut inverse_totals = totals;
    for value in &mut inverse_totals {
        *value = value.recip();
    }
    for row in matrix.rows_mut().take(tokens) {
        for (cell, inverse) in row.iter_mut().zip(&inverse_totals) {
            *cell *= inverse;
        }
    }
}

/// The function between the two linear layers of a feed-forward block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activation {
    Gelu,
    Silu,
}

/// Multiplies each cell by the sigmoid of a polynomial of it. That is SiLU, and also GELU in its
/// usual approximation by tanh.
pub(super) fn activate(activation: Activation, matrix: &mut Matrix) {
    /// Twice the square root of 2/π.
    const GELU_LINEAR: f32 = 1.595_769;
    /// `GELU_LINEAR` times 0.044715.
    const GELU_CUBIC: f32 = 0.071_354_8;
    let (linear, cubic) = match activation {
        Activation::Gelu => (GELU_LINEAR, GELU_CUBIC),
        Activation::Silu => (1.0, 0.0),
    };
    Arch::new().dispatch(
        #[inline(always)]
        move || {
            for value in matrix.data_mut() {
                *value /= 1.0 + exp(-*value * (linear + cubic * *value * *value));
            }
        },
    );
}

/// Multiplies each cell of `matrix` by the same cell of `factors`.
pub(super) fn multiply_cells(matrix: &mut Matrix, factors: &Matrix) {
    for (cell, factor) in matrix.data_mut().iter_mut().zip(factors.data()) {
        *cell *= factor;
    }
}

/// Returns e to this power, to about five digits.
///
/// It has no branch or call, so that loops over it are vectorised.
#[inline(always)]
fn exp(power: f32) -> f32 {
    /// Keeps the result well inside the range of a float.
    const MAX_POWER: f32 = 40.0;
    /// Adding this rounds to a whole number and leaves it, biased as an exponent, in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    let power = power.clamp(-MAX_POWER, MAX_POWER);
    // The result is 2 to a whole power, times the Taylor series of e to the rest.
    let whole = power * std::f32::consts::LOG2_E + ROUND;
    let rest = power - (whole - ROUND) * std::f32::consts::LN_2;
    let mut series = 1.0 / 120.0;
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = coefficient + rest * series;
    }
    series * f32::from_bits(whole.to_bits() << MANTISSA_BITS)
}
