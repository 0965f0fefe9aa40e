//! Turns texts into tokens, with a tokenizer that loads in milliseconds.

use std::{fs, path::Path};

use serde_json::{Map, Value, json};
use tokenizers::{Encoding, OffsetType, PreTokenizer};

use super::{
    files::{self, TOKENIZER},
    merges::{self, Merges},
    prepared,
    tensors::{TensorFile, TensorWriter},
};

/// No token of a real text is longer on average, so the rest of a text would be cut off anyway.
const MAX_BYTES_PER_TOKEN: usize = 32;
/// The name under which the tokenizer's file is kept, without its tables if they are kept apart.
const DESCRIPTION: &str = "description";

/// A model's tokenizer. Its errors are the cause of an `IndexError::Model`.
pub(super) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    tables: TensorFile,
    max_tokens: usize,
}

impl Tokenizer {
    /// Loads the tokenizer in `dir`, which cuts at `max_tokens`. `verify` is called before its file
    /// is prepared for the `cache`.
    pub(super) fn load(
        dir: &Path,
        cache: Option<&Path>,
        max_tokens: usize,
        verify: impl FnOnce() -> Result<(), String>,
    ) -> Result<Self, String> {
        let path = dir.join(TOKENIZER);
        let tables = prepared::open(&path, cache, |writer| {
            verify()?;
            prepare(&path, writer).map_err(|error| format!("{TOKENIZER}: {error}"))
        })?;
        Ok(Self {
            inner: files::parse_tokenizer(tables.get(DESCRIPTION)?.bytes, max_tokens)?,
            tables,
            max_tokens,
        })
    }

    /// Returns the tokens of `text`, or of it and a `second` text as a pair.
    pub(super) fn encode(&self, text: &str, second: Option<&str>) -> Result<Encoding, String> {
        let encode_both = || {
            let second = second.map(|text| self.encode_part(text, 1)).transpose()?;
            self.inner
                .post_process(self.encode_part(text, 0)?, second, true)
        };
        encode_both().map_err(|error| error.to_string())
    }

    fn encode_part(&self, text: &str, type_id: u32) -> tokenizers::Result<Encoding> {
        let text = &text[..text.floor_char_boundary(self.max_tokens * MAX_BYTES_PER_TOKEN)];
        let special_tokens = self.inner.get_added_vocabulary();
        let mut pieces = special_tokens.extract_and_normalize(self.inner.get_normalizer(), text);
        if let Some(splitter) = self.inner.get_pre_tokenizer() {
            splitter.pre_tokenize(&mut pieces)?;
        }
        let merges = Merges::of(&self.tables);
        pieces.tokenize(|piece| match &merges {
            Some(merges) => Ok(merges.tokenize(piece.get())),
            None => tokenizers::Model::tokenize(self.inner.get_model(), piece.get()),
        })?;
        pieces.into_encoding(None, type_id, OffsetType::None)
    }
}

/// Adds the tokenizer at `path` to `writer`, with its tables apart if it is a byte-pair model.
fn prepare(path: &Path, writer: &mut TensorWriter) -> std::io::Result<()> {
    let mut description: Value = serde_json::from_slice(&fs::read(path)?)?;
    if merges::pack(&description["model"], writer).is_some() {
        // The special tokens keep their ids only if the model still lists them.
        let special_tokens = description["added_tokens"].as_array().into_iter().flatten();
        let vocabulary: Map<String, Value> = special_tokens
            .filter_map(|token| Some((token["content"].as_str()?.to_owned(), token["id"].clone())))
            .collect();
        description["model"] = json!({ "type": "BPE", "vocab": vocabulary, "merges": [] });
    }
    let mut text = serde_json::to_vec(&description)?;
    text.resize(text.len().next_multiple_of(size_of::<u32>()), b' ');
    writer.add(DESCRIPTION, &text);
    Ok(())
}
