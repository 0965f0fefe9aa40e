//! Finds the weights of a BERT model in its memory-mapped file.

use std::{collections::HashMap, fmt::Display, fs::File, ops::Range, path::Path};

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};

use super::{kernels::ROW_MULTIPLE, matrix::Scalars};
use crate::models::files;

/// A safetensors file starts with the length of its header, in this many bytes.
const LENGTH_PREFIX_BYTES: usize = 8;

/// The configuration and weights of a model.
pub(super) struct Checkpoint {
    pub(super) config: Config,
    map: Mmap,
    /// Where in `map` each 32-bit tensor lies, by name.
    tensors: HashMap<String, Range<usize>>,
}

/// The part of `config.json` that inference needs.
#[derive(serde::Deserialize)]
pub(super) struct Config {
    model_type: String,
    hidden_act: String,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_attention_heads: usize,
    num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) layer_norm_eps: f32,
}

/// A weight matrix and its bias, or the scale and shift of a normalisation.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    pub(super) weight: &'a Scalars,
    pub(super) bias: &'a Scalars,
}

/// The weights of one transformer layer, in the order in which they are used.
pub(super) struct Layer<'a> {
    pub(super) query: Weights<'a>,
    pub(super) key: Weights<'a>,
    pub(super) value: Weights<'a>,
    pub(super) attention_output: Weights<'a>,
    pub(super) attention_norm: Weights<'a>,
    pub(super) intermediate: Weights<'a>,
    pub(super) output: Weights<'a>,
    pub(super) output_norm: Weights<'a>,
}

impl Checkpoint {
    pub(super) fn open(dir: &Path) -> Result<Self, String> {
        let config: Config = files::read_config(dir)?;
        if !config.is_supported() {
            return Err(format!(
                "a {} model with {} is not supported",
                config.model_type, config.hidden_act
            ));
        }
        let file = File::open(dir.join(files::WEIGHTS)).map_err(unreadable)?;
        #[expect(unsafe_code)]
        // SAFETY: model files are replaced by rename and never written in place.
        let map = unsafe { Mmap::map(&file) }.map_err(unreadable)?;
        let (header_bytes, metadata) = SafeTensors::read_metadata(&map).map_err(unreadable)?;
        let data_start = LENGTH_PREFIX_BYTES + header_bytes;
        let mut tensors = HashMap::new();
        for (name, tensor) in metadata.tensors() {
            if tensor.dtype == Dtype::F32 {
                let (start, end) = tensor.data_offsets;
                let name = name.trim_start_matches("bert.").to_owned();
                tensors.insert(name, data_start + start..data_start + end);
            }
        }
        Ok(Self {
            config,
            map,
            tensors,
        })
    }

    pub(super) fn layers(&self) -> Result<Vec<Layer<'_>>, String> {
        (0..self.config.num_hidden_layers)
            .map(|index| self.layer(index))
            .collect()
    }

    fn layer(&self, index: usize) -> Result<Layer<'_>, String> {
        let hidden = self.config.hidden_size;
        let intermediate = self.config.intermediate_size;
        let weights = |name, rows, columns| {
            self.weights(&format!("encoder.layer.{index}.{name}"), rows, columns)
        };
        Ok(Layer {
            query: weights("attention.self.query", hidden, hidden)?,
            key: weights("attention.self.key", hidden, hidden)?,
            value: weights("attention.self.value", hidden, hidden)?,
            attention_output: weights("attention.output.dense", hidden, hidden)?,
            attention_norm: weights("attention.output.LayerNorm", hidden, 1)?,
            intermediate: weights("intermediate.dense", intermediate, hidden)?,
            output: weights("output.dense", hidden, intermediate)?,
            output_norm: weights("output.LayerNorm", hidden, 1)?,
        })
    }

    /// Returns the weight and bias of the module `name`, which must have this shape.
    pub(super) fn weights(
        &self,
        name: &str,
        rows: usize,
        columns: usize,
    ) -> Result<Weights<'_>, String> {
        let weight = self.tensor(&format!("{name}.weight"))?;
        let bias = self.tensor(&format!("{name}.bias"))?;
        if Some(weight.len()) != rows.checked_mul(columns) || bias.len() != rows {
            return Err(format!("{name} has the wrong shape"));
        }
        Ok(Weights { weight, bias })
    }

    pub(super) fn tensor(&self, name: &str) -> Result<&Scalars, String> {
        let bytes = self
            .tensors
            .get(name)
            .and_then(|range| self.map.get(range.clone()))
            .ok_or_else(|| format!("the weights have no 32-bit tensor {name}"))?;
        let (scalars, _) = bytes.as_chunks();
        Ok(scalars)
    }
}

impl Config {
    /// Returns whether this is a BERT model with sizes that the kernels can multiply.
    fn is_supported(&self) -> bool {
        let head_size = self
            .hidden_size
            .checked_div(self.num_attention_heads)
            .unwrap_or(0);
        self.model_type == "bert"
            && self.hidden_act.starts_with("gelu")
            && head_size > 0
            && head_size * self.num_attention_heads == self.hidden_size
            && head_size.is_multiple_of(ROW_MULTIPLE)
            && self.intermediate_size.is_multiple_of(ROW_MULTIPLE)
    }
}

fn unreadable(error: impl Display) -> String {
    format!("{}: {error}", files::WEIGHTS)
}
