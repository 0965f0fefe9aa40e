//! The pass through the layers of BERT.

use super::{
    Network, Tokens,
    attention::Heads,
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
    let positions: Vec<u32> = (0..tokens.ids.len() as u32).collect();
    let mut states = Matrix::new(network.config.hidden_size, tokens.ids.len());
    for (table, ids) in [
        ("embeddings.word_embeddings", tokens.ids),
        ("embeddings.token_type_embeddings", tokens.type_ids),
        ("embeddings.position_embeddings", &positions),
    ] {
        network.weights.add_embeddings(table, ids, &mut states)?;
    }
    network.normalise("embeddings.LayerNorm", &mut states)?;
    for layer in 0..network.config.num_hidden_layers {
        states = attend(
            network,
            layer,
            states,
            network.needs_only_first_token(layer, pooling),
        )?;
        feed_forward(network, layer, &mut states)?;
    }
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
    let name = |part: &str| format!("encoder.layer.{layer}.attention.{part}");
    let linear = |part: &str| network.linear(&name(part), size, size);

    let mut input = Input::of(&states);
    let key = linear("self.key")?.apply(&input);
    let value = linear("self.value")?.apply(&input);
    if only_first_token {
        states = states.first_token();
        input = Input::of(&states);
    }
    let heads = Heads {
        query: linear("self.query")?.apply(&input),
        key,
        value,
        size: network.config.head_size(),
    };
    linear("output.dense")?.add_to(&Input::of(&heads.attend(usize::MAX)), &mut states);
    network.normalise(&name("output.LayerNorm"), &mut states)?;
    Ok(states)
}

fn feed_forward(network: &Network, layer: usize, states: &mut Matrix) -> Result<(), String> {
    let size = network.config.hidden_size;
    let inner_size = network.config.intermediate_size;
    let name = |part: &str| format!("encoder.layer.{layer}.{part}");
    let widen = network.linear(&name("intermediate.dense"), inner_size, size)?;
    let narrow = network.linear(&name("output.dense"), size, inner_size)?;

    let mut inner = widen.apply(&Input::of(states));
    let activation = network.config.activation().unwrap_or(Activation::Gelu);
    kernels::activate(activation, &mut inner);
    narrow.add_to(&Input::of(&inner), states);
    network.normalise(&name("output.LayerNorm"), states)
}
