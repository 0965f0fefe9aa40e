//! Reads the files in a model's folder. Errors are the cause of an `IndexError::Model`.

use std::{fs, path::Path};

use serde::de::DeserializeOwned;
use tokenizers::{Tokenizer, TruncationParams};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";

/// Loads the tokenizer in `dir`, as [`parse_tokenizer`] sets it up.
pub(super) fn read_tokenizer(dir: &Path, max_tokens: usize) -> Result<Tokenizer, String> {
    let json = fs::read(dir.join(TOKENIZER)).map_err(|error| format!("{TOKENIZER}: {error}"))?;
    parse_tokenizer(&json, max_tokens)
}

/// Returns a tokenizer that cuts at `max_tokens` and never pads, whatever its `json` says.
pub(super) fn parse_tokenizer(json: &[u8], max_tokens: usize) -> Result<Tokenizer, String> {
    let mut tokenizer =
        Tokenizer::from_bytes(json).map_err(|error| format!("{TOKENIZER}: {error}"))?;
    let truncation = TruncationParams {
        max_length: max_tokens,
        ..TruncationParams::default()
    };
    tokenizer
        .with_padding(None)
        .with_truncation(Some(truncation))
        .map_err(|error| error.to_string())?;
    Ok(tokenizer)
}

/// Reads the description of the model in `dir`.
pub(super) fn read_config<T: DeserializeOwned>(dir: &Path) -> Result<T, String> {
    let bytes = fs::read(dir.join(CONFIG)).map_err(|error| format!("{CONFIG}: {error}"))?;
    serde_json::from_slice(&bytes).map_err(|error| format!("{CONFIG}: {error}"))
}
