//! The part of a model's `config.json` that inference needs.

use serde::Deserialize;

use super::{
    integer::BLOCK,
    kernels::{Activation, ROW_MULTIPLE},
};

/// What the normalisations add to a variance, unless the model says otherwise.
const DEFAULT_EPSILON: f32 = 1e-5;
/// The kinds of layer that see all tokens, and only those within a window.
const GLOBAL_LAYER: &str = "full_attention";
const LOCAL_LAYER: &str = "sliding_attention";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::models) enum Architecture {
    Bert,
    ModernBert,
}

#[derive(Deserialize)]
pub(in crate::models) struct Config {
    pub(in crate::models) model_type: Architecture,
    pub(in crate::models) max_position_embeddings: usize,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_attention_heads: usize,
    pub(super) num_hidden_layers: usize,
    layer_norm_eps: Option<f32>,
    /// BERT's activation.
    hidden_act: Option<String>,

    // The rest is ModernBERT's.
    hidden_activation: Option<String>,
    norm_eps: Option<f32>,
    global_attn_every_n_layers: Option<usize>,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
    /// The width of the window in which a local layer sees other tokens.
    local_attention: Option<usize>,
    /// Since version 5, transformers saves the kind of each layer and the rotation of each kind.
    layer_types: Option<Vec<String>>,
    #[serde(default)]
    rope_parameters: serde_json::Value,
}

/// How one layer of ModernBERT sees the other tokens.
pub(super) struct LayerAttention {
    /// The base of its rotary positions.
    pub(super) theta: f32,
    /// How many tokens it sees each way.
    pub(super) reach: usize,
}

impl Config {
    /// Whether our kernels can run a model with these sizes and this activation.
    pub(in crate::models) fn suits_kernels(&self) -> bool {
        let head_size = self.head_size();
        self.activation().is_some()
            && head_size > 0
            && head_size * self.num_attention_heads == self.hidden_size
            && head_size.is_multiple_of(ROW_MULTIPLE)
            && self.hidden_size.is_multiple_of(BLOCK)
            && self.intermediate_size > 0
            && self.intermediate_size.is_multiple_of(BLOCK)
            && self.num_hidden_layers > 0
            && (self.model_type == Architecture::Bert
                || (0..self.num_hidden_layers).all(|layer| self.attention_of(layer).is_some()))
    }

    /// Whether candle computes this model rightly. Its ModernBERT uses GELU, whatever the model says.
    pub(in crate::models) fn suits_candle(&self) -> bool {
        self.model_type == Architecture::Bert || self.activation() == Some(Activation::Gelu)
    }

    pub(in crate::models) fn activation_name(&self) -> &str {
        let name = match self.model_type {
            Architecture::Bert => &self.hidden_act,
            Architecture::ModernBert => &self.hidden_activation,
        };
        name.as_deref().unwrap_or("gelu")
    }

    pub(super) fn activation(&self) -> Option<Activation> {
        match self.activation_name() {
            "gelu" | "gelu_new" | "gelu_pytorch_tanh" => Some(Activation::Gelu),
            "silu" | "swish" => Some(Activation::Silu),
            _ => None,
        }
    }

    pub(in crate::models) fn head_size(&self) -> usize {
        self.hidden_size
            .checked_div(self.num_attention_heads)
            .unwrap_or(0)
    }

    pub(super) fn epsilon(&self) -> f32 {
        self.norm_eps
            .or(self.layer_norm_eps)
            .unwrap_or(DEFAULT_EPSILON)
    }

    /// Returns `None` if the config lacks one of the settings that ModernBERT needs.
    pub(super) fn attention_of(&self, layer: usize) -> Option<LayerAttention> {
        let is_global = match &self.layer_types {
            Some(kinds) => kinds.get(layer)? == GLOBAL_LAYER,
            None => layer.is_multiple_of(self.global_attn_every_n_layers?),
        };
        let global_theta = self.theta_of(GLOBAL_LAYER).or(self.global_rope_theta);
        if is_global {
            return Some(LayerAttention {
                theta: global_theta?,
                reach: usize::MAX,
            });
        }
        let local_theta = self.theta_of(LOCAL_LAYER).or(self.local_rope_theta);
        Some(LayerAttention {
            theta: local_theta.or(global_theta)?,
            reach: self.local_attention? / 2,
        })
    }

    fn theta_of(&self, layer_kind: &str) -> Option<f32> {
        let theta = self.rope_parameters[layer_kind]["rope_theta"].as_f64()?;
        Some(theta as f32)
    }
}
