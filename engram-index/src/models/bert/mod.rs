//! BERT inference straight from the memory-mapped weights, so loading copies nothing.
//!
//! Activations are stored one feature a row and one token a column. Every step then runs along rows
//! with tokens in the vector lanes, and weights are read one scalar at a time in the order in which
//! the file has them. A test holds the result to candle-transformers' own BERT.

mod kernels;

use std::{collections::HashMap, fs::File, ops::Range, path::Path};

use kernels::{Left, Matrix, Scalars};
use memmap2::Mmap;
use pulp::{Arch, Simd, WithSimd};
use safetensors::{Dtype, SafeTensors};

#[derive(serde::Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    layer_norm_eps: f32,
}

pub(super) struct Bert {
    config: Config,
    map: Mmap,
    tensors: HashMap<String, Range<usize>>,
}

/// A weight matrix and its bias, or the scale and shift of a normalisation.
#[derive(Clone, Copy)]
struct Weights<'a> {
    weight: &'a Scalars,
    bias: &'a Scalars,
}

struct Layer<'a> {
    query: Weights<'a>,
    key: Weights<'a>,
    value: Weights<'a>,
    merge: Weights<'a>,
    merge_norm: Weights<'a>,
    widen: Weights<'a>,
    narrow: Weights<'a>,
    narrow_norm: Weights<'a>,
}

impl Bert {
    pub(super) fn load(dir: &Path) -> Result<Self, String> {
        let config: Config = super::config(dir)?;
        let head = config
            .hidden_size
            .checked_div(config.num_attention_heads)
            .unwrap_or(0);
        let fits = head > 0
            && head * config.num_attention_heads == config.hidden_size
            && head.is_multiple_of(8)
            && config.intermediate_size.is_multiple_of(8);
        if config.model_type != "bert" || !config.hidden_act.starts_with("gelu") || !fits {
            return Err(format!(
                "a {} model with {} is not supported",
                config.model_type, config.hidden_act
            ));
        }
        let unreadable = |error: &dyn std::fmt::Display| format!("model.safetensors: {error}");
        let file = File::open(dir.join("model.safetensors")).map_err(|error| unreadable(&error))?;
        #[expect(unsafe_code)]
        // SAFETY: model files are replaced by rename and never written in place.
        let map = unsafe { Mmap::map(&file) }.map_err(|error| unreadable(&error))?;
        let (header, metadata) =
            SafeTensors::read_metadata(&map).map_err(|error| unreadable(&error))?;
        let floats = metadata
            .tensors()
            .into_iter()
            .filter(|(_, tensor)| tensor.dtype == Dtype::F32);
        let tensors = floats.map(|(name, tensor)| {
            (
                name.trim_start_matches("bert.").to_owned(),
                8 + header + tensor.data_offsets.0..8 + header + tensor.data_offsets.1,
            )
        });
        let bert = Self {
            config,
            tensors: tensors.collect(),
            map,
        };
        bert.layers()?;
        Ok(bert)
    }

    pub(super) fn max_tokens(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// The mean of the first `count` token states, at length 1.
    pub(super) fn pooled(
        &self,
        ids: &[u32],
        types: &[u32],
        count: usize,
    ) -> Result<Vec<f32>, String> {
        let states = self.forward(ids, types)?;
        let sums: Vec<f32> = states.rows().map(|row| row[..count].iter().sum()).collect();
        let norm = sums.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-12);
        Ok(sums.into_iter().map(|x| x / norm).collect())
    }

    /// The output of a one-label classification head.
    pub(super) fn logit(&self, ids: &[u32], types: &[u32]) -> Result<f32, String> {
        let size = self.config.hidden_size;
        let dense = |weights: Weights<'_>, input: &[f32]| -> Vec<f32> {
            let row = |(row, bias): (&Scalars, _)| {
                row.iter()
                    .zip(input)
                    .map(|(w, x)| kernels::read(w) * x)
                    .sum::<f32>()
                    + kernels::read(bias)
            };
            weights
                .weight
                .chunks(size)
                .zip(weights.bias)
                .map(row)
                .collect()
        };
        let first: Vec<f32> = self.forward(ids, types)?.rows().map(|row| row[0]).collect();
        let pooled: Vec<f32> = dense(self.weights("pooler.dense", size, size)?, &first)
            .into_iter()
            .map(f32::tanh)
            .collect();
        Ok(dense(self.weights("classifier", 1, size)?, &pooled)[0])
    }

    fn forward(&self, ids: &[u32], types: &[u32]) -> Result<Matrix, String> {
        let size = self.config.hidden_size;
        if ids.is_empty() {
            return Err("the tokenizer gave no tokens".into());
        }
        let mut states = Matrix::new(size, ids.len());
        let positions: Vec<u32> = (0..ids.len() as u32).collect();
        for (table, rows) in [
            ("word", ids),
            ("token_type", types),
            ("position", &positions),
        ] {
            let table = self.tensor(&format!("embeddings.{table}_embeddings.weight"))?;
            for (token, &row) in rows.iter().enumerate() {
                let row = table
                    .chunks_exact(size)
                    .nth(row as usize)
                    .ok_or("the tokenizer does not fit the weights")?;
                states
                    .rows_mut()
                    .zip(row)
                    .for_each(|(feature, value)| feature[token] += kernels::read(value));
            }
        }
        let norm = self.weights("embeddings.LayerNorm", size, 1)?;
        Ok(Arch::new().dispatch(Forward {
            config: &self.config,
            norm,
            layers: &self.layers()?,
            states,
        }))
    }

    fn layers(&self) -> Result<Vec<Layer<'_>>, String> {
        let (size, wide) = (self.config.hidden_size, self.config.intermediate_size);
        let layer = |index| {
            let get = |name, rows, columns| {
                self.weights(&format!("encoder.layer.{index}.{name}"), rows, columns)
            };
            Ok(Layer {
                query: get("attention.self.query", size, size)?,
                key: get("attention.self.key", size, size)?,
                value: get("attention.self.value", size, size)?,
                merge: get("attention.output.dense", size, size)?,
                merge_norm: get("attention.output.LayerNorm", size, 1)?,
                widen: get("intermediate.dense", wide, size)?,
                narrow: get("output.dense", size, wide)?,
                narrow_norm: get("output.LayerNorm", size, 1)?,
            })
        };
        (0..self.config.num_hidden_layers).map(layer).collect()
    }

    fn weights(&self, name: &str, rows: usize, columns: usize) -> Result<Weights<'_>, String> {
        let weights = Weights {
            weight: self.tensor(&format!("{name}.weight"))?,
            bias: self.tensor(&format!("{name}.bias"))?,
        };
        let fits =
            Some(weights.weight.len()) == rows.checked_mul(columns) && weights.bias.len() == rows;
        if fits {
            Ok(weights)
        } else {
            Err(format!("{name} has the wrong shape"))
        }
    }

    fn tensor(&self, name: &str) -> Result<&Scalars, String> {
        let bytes = self
            .tensors
            .get(name)
            .and_then(|range| self.map.get(range.clone()));
        Ok(bytes
            .ok_or_else(|| format!("the weights have no 32-bit tensor {name}"))?
            .as_chunks()
            .0)
    }
}

struct Forward<'a> {
    config: &'a Config,
    norm: Weights<'a>,
    layers: &'a [Layer<'a>],
    states: Matrix,
}

impl WithSimd for Forward<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let Self {
            config,
            norm,
            layers,
            mut states,
        } = self;
        let (size, tokens, epsilon) = (config.hidden_size, states.tokens, config.layer_norm_eps);
        let head = size / config.num_attention_heads;
        let [mut query, mut key, mut value, mut mixed] =
            [(); 4].map(|()| Matrix::new(size, tokens));
        let (mut wide, mut scores) = (
            Matrix::new(config.intermediate_size, tokens),
            Matrix::new(states.columns, tokens),
        );
        let (stride, columns) = (states.stride, states.columns);
        kernels::normalise(&mut states, norm.weight, norm.bias, epsilon);
        for layer in layers {
            linear(simd, layer.query, &states, &mut query, false);
            linear(simd, layer.key, &states, &mut key, false);
            linear(simd, layer.value, &states, &mut value, false);
            mixed.data_mut().fill(0.0);
            for start in (0..size).step_by(head).map(|row| row * stride) {
                // One row of scores for each key, so that the softmax runs down the columns.
                scores.data_mut().fill(0.0);
                let keys = Left {
                    data: &key.scalars()[start..],
                    rows: columns,
                    depth: head,
                    row_step: 1,
                    depth_step: stride,
                };
                kernels::multiply_add(
                    simd,
                    keys,
                    &query.data()[start..],
                    scores.data_mut(),
                    stride,
                    columns,
                );
                kernels::softmax(&mut scores, (head as f32).sqrt().recip());
                let values = Left {
                    data: &value.scalars()[start..],
                    rows: head,
                    depth: tokens,
                    row_step: stride,
                    depth_step: 1,
                };
                kernels::multiply_add(
                    simd,
                    values,
                    scores.data(),
                    &mut mixed.data_mut()[start..],
                    stride,
                    columns,
                );
            }
            linear(simd, layer.merge, &mixed, &mut states, true);
            kernels::normalise(
                &mut states,
                layer.merge_norm.weight,
                layer.merge_norm.bias,
                epsilon,
            );
            linear(simd, layer.widen, &states, &mut wide, false);
            kernels::gelu(wide.data_mut());
            linear(simd, layer.narrow, &wide, &mut states, true);
            kernels::normalise(
                &mut states,
                layer.narrow_norm.weight,
                layer.narrow_norm.bias,
                epsilon,
            );
        }
        states
    }
}

/// `output = weight × input + bias`, or with `residual` the same added to what `output` holds.
#[inline(always)]
fn linear<S: Simd>(
    simd: S,
    weights: Weights<'_>,
    input: &Matrix,
    output: &mut Matrix,
    residual: bool,
) {
    let (rows, depth) = (
        weights.bias.len(),
        weights.weight.len() / weights.bias.len(),
    );
    for (row, bias) in output.rows_mut().zip(weights.bias) {
        let bias = kernels::read(bias);
        for x in row {
            *x = if residual { *x + bias } else { bias };
        }
    }
    let left = Left {
        data: weights.weight,
        rows,
        depth,
        row_step: depth,
        depth_step: 1,
    };
    kernels::multiply_add(
        simd,
        left,
        input.data(),
        output.data_mut(),
        input.stride,
        input.columns,
    );
}
