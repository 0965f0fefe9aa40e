//! Quantises the weights of a model, and finds them again in the result.

use super::{
    Network,
    integer::{self, Linear},
    matrix::Matrix,
};
use crate::models::tensors::{TensorFile, TensorWriter};

/// The weights of a model.
pub(in crate::models) struct Weights {
    /// The model's own file. Only the rows of its embedding tables that a text needs are read.
    pub(in crate::models) source: TensorFile,
    /// Everything else, as [`pack`] has written it.
    pub(in crate::models) packed: TensorFile,
}

/// Adds the matrices of the layers of `source` to `writer` as tiles of bytes, and its other small
/// tensors as 32-bit floats.
pub(in crate::models) fn pack(source: &TensorFile, writer: &mut TensorWriter) {
    for (name, tensor) in source.all() {
        let is_in_layer = name.starts_with("encoder.layer.") || name.starts_with("layers.");
        match tensor.shape {
            &[_, depth] if is_in_layer => {
                writer.add(name, &integer::quantise_weights(&tensor.floats(..), depth));
            }
            _ if name.ends_with("_embeddings.weight") => {}
            _ => writer.add(name, &tensor.floats(..)),
        }
    }
}

impl Network {
    /// Returns the linear layer `name`, which must have this shape.
    pub(super) fn linear(
        &self,
        name: &str,
        rows: usize,
        depth: usize,
    ) -> Result<Linear<'_>, String> {
        let bytes = self.weights.packed.get(&format!("{name}.weight"))?.bytes;
        let tiles = bytemuck::try_cast_slice(bytes).unwrap_or_default();
        let bias = self.weights.bias(name, rows)?;
        Linear::new(tiles, bias, [rows, depth], self.instructions).ok_or_else(|| misshapen(name))
    }
}

impl Weights {
    /// Returns the scale and the shift of the normalisation `name`. The shift may be empty.
    pub(super) fn norm(&self, name: &str, size: usize) -> Result<(&[f32], &[f32]), String> {
        let scale = self.packed.slice(&format!("{name}.weight"))?;
        if scale.len() != size {
            return Err(misshapen(name));
        }
        Ok((scale, self.bias(name, size)?))
    }

    /// Applies the linear layer `name`, which is not quantised, to one vector.
    pub(super) fn dense(&self, name: &str, input: &[f32]) -> Result<Vec<f32>, String> {
        let weight: &[f32] = self.packed.slice(&format!("{name}.weight"))?;
        let bias = self.bias(name, weight.len() / input.len().max(1))?;
        let rows = weight.chunks_exact(input.len().max(1)).zip(bias);
        let outputs = rows.map(|(row, bias)| {
            let products = row.iter().zip(input).map(|(weight, value)| weight * value);
            products.sum::<f32>() + bias
        });
        Ok(outputs.collect())
    }

    /// Adds to the state of each token the row of the embedding `table` that `ids` names for it.
    pub(super) fn add_embeddings(
        &self,
        table: &str,
        ids: &[u32],
        states: &mut Matrix,
    ) -> Result<(), String> {
        let tensor = self.source.get(&format!("{table}.weight"))?;
        let size = states.row_count();
        for (token, &id) in ids.iter().enumerate() {
            let start = id as usize * size;
            let embedding = tensor.floats(start..start + size);
            if embedding.is_empty() {
                return Err("the tokenizer does not fit the weights".into());
            }
            for (feature, value) in states.rows_mut().zip(embedding) {
                feature[token] += value;
            }
        }
        Ok(())
    }

    /// Returns the bias of the module `name`, which is empty if it has none.
    fn bias(&self, name: &str, size: usize) -> Result<&[f32], String> {
        match self.packed.slice(&format!("{name}.bias")) {
            Ok(bias) if bias.len() != size => Err(misshapen(name)),
            Ok(bias) => Ok(bias),
            Err(_) => Ok(&[]),
        }
    }
}

fn misshapen(name: &str) -> String {
    format!("{name} has the wrong shape")
}
