//! The pass through the layers of ModernBERT.
//!
//! It differs from BERT in three ways. Each half of a layer normalises its input and not its output.
//! Positions rotate the queries and keys, and most layers see only the nearby tokens. And the wide
//! half of a layer has a gate.

use super::{
    Network, Tokens,
    attention::{Heads, Rotation},
    integer::Input,
    kernels::{self, Activation},
    matrix::Matrix,
};
use crate::models::recipe::Pooling;

/// Returns the final state of each token that is pooled.
pub(super) fn forward(
    network: &Network,
    tokens: Tokens<'_>,
    pooling: Pooling,
) -> Result<Matrix, String> {
    let mut states = Matrix::new(network.config.hidden_size, tokens.ids.len());
    network
        .weights
        .add_embeddings("embeddings.tok_embeddings", tokens.ids, &mut states)?;
    network.normalise("embeddings.norm", &mut states)?;
    for layer in 0..network.config.num_hidden_layers {
        states = attend(
            network,
            layer,
            states,
            network.needs_only_first_token(layer, pooling),
        )?;
        feed_forward(network, layer, &mut states)?;
    }
    network.normalise("final_norm", &mut states)?;
    Ok(states)
}

/// Returns `states` after the attention of `layer`. With `only_first_token`, the rest are left out.
fn attend(
    network: &Network,
    layer: usize,
    mut states: Matrix,
    only_first_token: bool,
) -> Result<Matrix, String> {
    let size = network.config.hidden_size;
    let head_size = network.config.head_size();
    let name = |part: &str| format!("layers.{layer}.{part}");
    let attention = network.config.attention_of(layer);
    let attention = attention.ok_or("config.json does not say how its layers see positions")?;
    let [query, key, value] = network.linear(&name("attn.Wqkv"), 3 * size, size)?.split();

    let mut normalised = states.clone();
    // The embeddings have just been normalised.
    if layer > 0 {
        network.normalise(&name("attn_norm"), &mut normalised)?;
    }
    let mut input = Input::of(&normalised);
    let key = key.apply(&input);
    let value = value.apply(&input);
    if only_first_token {
        states = states.first_token();
        input = Input::of(&normalised.first_token());
    }
    let mut heads = Heads {
        query: query.apply(&input),
        key,
        value,
        size: head_size,
    };
    heads.rotate(&Rotation::new(
        attention.theta,
        head_size,
        normalised.tokens,
    ));
    let context = Input::of(&heads.attend(attention.reach));
    let output = network.linear(&name("attn.Wo"), size, size)?;
    output.add_to(&context, &mut states);
    Ok(states)
}

fn feed_forward(network: &Network, layer: usize, states: &mut Matrix) -> Result<(), String> {
    let size = network.config.hidden_size;
    let inner_size = network.config.intermediate_size;
    let name = |part: &str| format!("layers.{layer}.{part}");
    let [widen, gate] = network
        .linear(&name("mlp.Wi"), 2 * inner_size, size)?
        .split();
    let narrow = network.linear(&name("mlp.Wo"), size, inner_size)?;

    let mut normalised = states.clone();
    network.normalise(&name("mlp_norm"), &mut normalised)?;
    let input = Input::of(&normalised);
    let mut inner = widen.apply(&input);
    let activation = network.config.activation().unwrap_or(Activation::Gelu);
    kernels::activate(activation, &mut inner);
    kernels::multiply_cells(&mut inner, &gate.apply(&input));
    narrow.add_to(&Input::of(&inner), states);
    Ok(())
}
