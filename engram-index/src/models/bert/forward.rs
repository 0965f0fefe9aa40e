//! The pass through BERT's layers.
//!
//! Everything here is inlined into [`Forward::with_simd`], which is compiled once for each set of
//! vector instructions and chosen at run time.

use pulp::{Simd, WithSimd};

use super::{
    kernels::{self, Left, Right},
    matrix::{Matrix, read},
    weights::{Config, Layer, Weights},
};

/// One pass, from the summed embeddings in `states` to the output of the last layer.
pub(super) struct Forward<'a> {
    pub(super) config: &'a Config,
    pub(super) embedding_norm: Weights<'a>,
    pub(super) layers: &'a [Layer<'a>],
    pub(super) states: Matrix,
}

impl WithSimd for Forward<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let epsilon = self.config.layer_norm_eps;
        let mut states = self.states;
        let mut attention = Attention::new(self.config, &states);
        let mut intermediate = Matrix::new(self.config.intermediate_size, states.tokens);
        normalise(&mut states, self.embedding_norm, epsilon);
        for layer in self.layers {
            attention.attend(simd, layer, &states);
            add_linear(
                simd,
                layer.attention_output,
                &attention.context,
                &mut states,
            );
            normalise(&mut states, layer.attention_norm, epsilon);

            linear(simd, layer.intermediate, &states, &mut intermediate);
            kernels::gelu(intermediate.data_mut());
            add_linear(simd, layer.output, &intermediate, &mut states);
            normalise(&mut states, layer.output_norm, epsilon);
        }
        states
    }
}

/// The buffers of self-attention, which all layers reuse.
struct Attention {
    hidden_size: usize,
    head_size: usize,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    /// The scores of one head. Each key has a row, so that the softmax runs down the columns.
    scores: Matrix,
    /// The result: for each token, the values of all tokens weighted by its scores.
    context: Matrix,
}

impl Attention {
    fn new(config: &Config, states: &Matrix) -> Self {
        let features = || Matrix::new(config.hidden_size, states.tokens);
        Self {
            hidden_size: config.hidden_size,
            head_size: config.hidden_size / config.num_attention_heads,
            query: features(),
            key: features(),
            value: features(),
            scores: Matrix::new(states.columns, states.tokens),
            context: features(),
        }
    }

    /// Fills `context` from `states`.
    #[inline(always)]
    fn attend<S: Simd>(&mut self, simd: S, layer: &Layer<'_>, states: &Matrix) {
        linear(simd, layer.query, states, &mut self.query);
        linear(simd, layer.key, states, &mut self.key);
        linear(simd, layer.value, states, &mut self.value);
        self.context.data_mut().fill(0.0);
        for first_row in (0..self.hidden_size).step_by(self.head_size) {
            self.attend_with_head(simd, first_row);
        }
    }

    /// Fills the rows of `context` that belong to the head whose features start at `first_row`.
    #[inline(always)]
    fn attend_with_head<S: Simd>(&mut self, simd: S, first_row: usize) {
        let stride = self.key.stride;
        let start = first_row * stride;
        let transposed_keys = Left {
            data: &self.key.scalars()[start..],
            rows: self.key.columns,
            depth: self.head_size,
            row_step: 1,
            depth_step: stride,
        };
        let queries = Right::from_row(&self.query, first_row);
        self.scores.data_mut().fill(0.0);
        kernels::multiply_add(simd, transposed_keys, queries, self.scores.data_mut());
        kernels::softmax(&mut self.scores, (self.head_size as f32).sqrt().recip());

        let values = Left {
            data: &self.value.scalars()[start..],
            rows: self.head_size,
            depth: self.value.tokens,
            row_step: stride,
            depth_step: 1,
        };
        let scores = Right::from_row(&self.scores, 0);
        kernels::multiply_add(simd, values, scores, &mut self.context.data_mut()[start..]);
    }
}

/// Sets `output` to `weight × input + bias`.
#[inline(always)]
fn linear<S: Simd>(simd: S, weights: Weights<'_>, input: &Matrix, output: &mut Matrix) {
    for (row, bias) in output.rows_mut().zip(weights.bias) {
        row.fill(read(bias));
    }
    add_product(simd, weights, input, output);
}

/// Adds `weight × input + bias` to `output`, which makes a residual connection.
#[inline(always)]
fn add_linear<S: Simd>(simd: S, weights: Weights<'_>, input: &Matrix, output: &mut Matrix) {
    for (row, bias) in output.rows_mut().zip(weights.bias) {
        let bias = read(bias);
        for cell in row {
            *cell += bias;
        }
    }
    add_product(simd, weights, input, output);
}

/// Adds `weight × input` to `output`.
#[inline(always)]
fn add_product<S: Simd>(simd: S, weights: Weights<'_>, input: &Matrix, output: &mut Matrix) {
    let rows = weights.bias.len();
    let depth = weights.weight.len() / rows;
    let left = Left {
        data: weights.weight,
        rows,
        depth,
        row_step: depth,
        depth_step: 1,
    };
    kernels::multiply_add(simd, left, Right::from_row(input, 0), output.data_mut());
}

#[inline(always)]
fn normalise(states: &mut Matrix, norm: Weights<'_>, epsilon: f32) {
    kernels::layer_norm(states, norm.weight, norm.bias, epsilon);
}
