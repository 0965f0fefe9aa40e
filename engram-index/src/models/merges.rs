//! Byte-pair encoding over tables that are mapped from a file.
//!
//! The tokenizers crate takes most of a second to read the 400,000 merges of a multilingual model,
//! and a hook has one second in all. That crate still does everything else, and a test holds this to
//! its result.

use bytemuck::{Pod, Zeroable};
use serde_json::Value;
use tokenizers::Token;

use super::tensors::{TensorFile, TensorWriter};
use crate::hash::hash;

/// The id of the token whose text has some hash.
#[derive(Clone, Copy, Pod, Zeroable, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct Word {
    hash: [u32; 2],
    id: u32,
}

/// Two tokens that become one. Of several merges, that with the lowest rank is made first.
#[derive(Clone, Copy, Pod, Zeroable, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct Merge {
    pair: [u32; 2],
    rank: u32,
    id: u32,
}

/// The sorted tables of a tokenizer.
pub(super) struct Merges<'a> {
    words: &'a [Word],
    merges: &'a [Merge],
    /// Whether a piece that is a token stays whole, even if no merges lead to it.
    prefers_whole_words: bool,
}

/// Adds the tables of the tokenizer's `model` to `writer`. Returns `None`, and adds nothing, unless
/// it is a plain byte-pair model.
pub(super) fn pack(model: &Value, writer: &mut TensorWriter) -> Option<()> {
    let options = [
        "dropout",
        "unk_token",
        "continuing_subword_prefix",
        "end_of_word_suffix",
    ];
    let is_unset = |key: &&str| model[key].is_null() || model[key] == "";
    if model["type"] != "BPE" || model["byte_fallback"] == true || !options.iter().all(is_unset) {
        return None;
    }
    let vocabulary = model["vocab"].as_object()?;
    let id_of = |text: &str| u32::try_from(vocabulary.get(text)?.as_u64()?).ok();
    let mut words = Vec::new();
    for text in vocabulary.keys() {
        words.push(Word {
            hash: hash_of(text),
            id: id_of(text)?,
        });
    }
    let mut merges = Vec::new();
    for (rank, merge) in (0..).zip(model["merges"].as_array()?) {
        let (left, right) = match merge.as_str() {
            Some(both) => both.split_once(' ')?,
            None => (merge[0].as_str()?, merge[1].as_str()?),
        };
        merges.push(Merge {
            pair: [id_of(left)?, id_of(right)?],
            rank,
            id: id_of(&[left, right].concat())?,
        });
    }
    words.sort_unstable();
    merges.sort_unstable();
    writer.add("words", &words);
    writer.add("merges", &merges);
    writer.add("whole_words", &[u32::from(model["ignore_merges"] == true)]);
    Some(())
}

impl<'a> Merges<'a> {
    /// Returns the tables in `file`, if [`pack`] has added any.
    pub(super) fn of(file: &'a TensorFile) -> Option<Self> {
        Some(Self {
            words: file.slice("words").ok()?,
            merges: file.slice("merges").ok()?,
            prefers_whole_words: file.slice::<u32>("whole_words").ok()? == [1],
        })
    }

    /// Returns the tokens of one `piece` of a text, which is about a word. They have only their ids.
    pub(super) fn tokenize(&self, piece: &str) -> Vec<Token> {
        let ids = match self.id_of(piece) {
            Some(id) if self.prefers_whole_words => vec![id],
            _ => self.merged(piece),
        };
        let token = |id| Token::new(id, String::new(), (0, 0));
        ids.into_iter().map(token).collect()
    }

    fn merged(&self, piece: &str) -> Vec<u32> {
        let characters = piece.split_inclusive(|_| true);
        let mut ids: Vec<u32> = characters.filter_map(|text| self.id_of(text)).collect();
        // For each token but the last, the rank and the result of its merge with the next.
        let mut possible_merges: Vec<_> = ids.windows(2).map(|pair| self.merge_of(pair)).collect();
        loop {
            let places = possible_merges.iter().enumerate();
            let possible = places.filter_map(|(place, offer)| Some((offer.as_ref()?, place)));
            let Some((&(_, id), place)) = possible.min() else {
                return ids;
            };
            ids[place] = id;
            ids.remove(place + 1);
            possible_merges.remove(place);
            for neighbour in place.saturating_sub(1)..possible_merges.len().min(place + 1) {
                possible_merges[neighbour] = self.merge_of(&ids[neighbour..neighbour + 2]);
            }
        }
    }

    fn id_of(&self, text: &str) -> Option<u32> {
        let hash = hash_of(text);
        let index = self.words.binary_search_by_key(&hash, |word| word.hash);
        Some(self.words[index.ok()?].id)
    }

    fn merge_of(&self, pair: &[u32]) -> Option<(u32, u32)> {
        let index = self
            .merges
            .binary_search_by(|merge| merge.pair[..].cmp(pair));
        let merge = self.merges[index.ok()?];
        Some((merge.rank, merge.id))
    }
}

fn hash_of(text: &str) -> [u32; 2] {
    bytemuck::cast(hash(text))
}
