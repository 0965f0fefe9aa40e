//! Self-attention, in 32-bit floats.

use pulp::{Arch, Simd, WithSimd};

use super::{
    kernels::{self, Left, Right},
    matrix::Matrix,
};

/// The queries, keys and values of all heads. Each head has `size` rows of each.
pub(super) struct Heads {
    pub(super) query: Matrix,
    pub(super) key: Matrix,
    pub(super) value: Matrix,
    pub(super) size: usize,
}

/// The angles by which positions turn a head's features: a row for each pair of features, and a
/// column for each token.
pub(super) struct Rotation {
    sines: Matrix,
    cosines: Matrix,
}

impl Heads {
    /// Returns for each query the values of the tokens within `reach` of it, weighted by how well
    /// their keys fit it.
    pub(super) fn attend(&self, reach: usize) -> Matrix {
        Arch::new().dispatch(Attend { heads: self, reach })
    }

    /// Turns each feature in the first half of a head's queries and keys with its partner in the
    /// second half.
    pub(super) fn rotate(&mut self, rotation: &Rotation) {
        for matrix in [&mut self.query, &mut self.key] {
            let stride = matrix.stride;
            for head in matrix.data_mut().chunks_exact_mut(self.size * stride) {
                let (firsts, seconds) = head.split_at_mut(head.len() / 2);
                let pairs = firsts
                    .chunks_exact_mut(stride)
                    .zip(seconds.chunks_exact_mut(stride));
                let angles = rotation.sines.rows().zip(rotation.cosines.rows());
                for ((firsts, seconds), (sines, cosines)) in pairs.zip(angles) {
                    turn(firsts, seconds, sines, cosines);
                }
            }
        }
    }
}

fn turn(firsts: &mut [f32], seconds: &mut [f32], sines: &[f32], cosines: &[f32]) {
    let angles = sines.iter().zip(cosines);
    for ((first, second), (sine, cosine)) in firsts.iter_mut().zip(seconds).zip(angles) {
        (*first, *second) = (
            *first * cosine - *second * sine,
            *second * cosine + *first * sine,
        );
    }
}

impl Rotation {
    pub(super) fn new(theta: f32, head_size: usize, tokens: usize) -> Self {
        let pairs = head_size / 2;
        let mut sines = Matrix::new(pairs, tokens);
        let mut cosines = Matrix::new(pairs, tokens);
        for (pair, (sines, cosines)) in sines.rows_mut().zip(cosines.rows_mut()).enumerate() {
            let step = f64::from(theta).powf(-(pair as f64) / pairs as f64);
            let (step_sine, step_cosine) = step.sin_cos();
            // Each angle is one step past the last, which spares computing a sine for each token.
            let mut sine = 0.0;
            let mut cosine = 1.0;
            for token in 0..tokens {
                sines[token] = sine as f32;
                cosines[token] = cosine as f32;
                (sine, cosine) = (
                    sine * step_cosine + cosine * step_sine,
                    cosine * step_cosine - sine * step_sine,
                );
            }
        }
        Self { sines, cosines }
    }
}

/// One call of [`Heads::attend`], which is compiled for each set of vector instructions.
struct Attend<'a> {
    heads: &'a Heads,
    reach: usize,
}

impl WithSimd for Attend<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let Heads {
            query,
            key,
            value,
            size,
        } = self.heads;
        let mut context = Matrix::new(query.row_count(), query.tokens);
        // Each key has a row of scores, so that the softmax runs down the columns.
        let mut scores = Matrix::new(key.columns, query.tokens);
        for first_row in (0..query.row_count()).step_by(*size) {
            let transposed_keys = Left {
                data: &key.data()[first_row * key.stride..],
                rows: key.columns,
                depth: *size,
                row_step: 1,
                depth_step: key.stride,
            };
            scores.data_mut().fill(0.0);
            let queries = Right::from_row(query, first_row);
            kernels::multiply_add(simd, transposed_keys, queries, scores.data_mut());
            hide_distant_keys(&mut scores, self.reach);
            kernels::softmax(&mut scores, key.tokens, (*size as f32).sqrt().recip());

            let values = Left {
                data: &value.data()[first_row * value.stride..],
                rows: *size,
                depth: value.tokens,
                row_step: value.stride,
                depth_step: 1,
            };
            let output = &mut context.data_mut()[first_row * query.stride..];
            kernels::multiply_add(simd, values, Right::from_row(&scores, 0), output);
        }
        context
    }
}

/// Gives each key the lowest score with the queries that are more than `reach` tokens from it.
#[inline(always)]
fn hide_distant_keys(scores: &mut Matrix, reach: usize) {
    let queries = scores.tokens;
    for (key, row) in scores.rows_mut().enumerate() {
        let first_near = key.saturating_sub(reach).min(queries);
        let last_near = key.saturating_add(reach).min(queries - 1);
        row[..first_near].fill(f32::MIN);
        row[last_near + 1..queries].fill(f32::MIN);
    }
}
