//! Compares notes by their shingles, which here are the pairs of adjacent words in a block.

use engram_model::{Engram, text::words};
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::script::is_dense;

/// From this Jaccard similarity of their shingles on, two notes have nearly the same words.
pub(crate) const NEAR_COPY_SIMILARITY: f32 = 0.75;

/// Returns the Jaccard similarity of the shingles of two notes.
pub(crate) fn similarity(left: &Engram, right: &Engram) -> f32 {
    let mut reader = BlockReader::default();
    let left = reader.shingle_set(left, |_| true);
    let right = reader.shingle_set(right, |_| true);
    jaccard(&left, &right)
}

pub(super) fn jaccard(left: &HashSet<u64>, right: &HashSet<u64>) -> f32 {
    let shared = left.intersection(right).count();
    let union = left.len() + right.len() - shared;
    shared as f32 / union.max(1) as f32
}

/// Splits the blocks of a note, such as paragraphs and bullets, into words. It keeps its buffers
/// from one block to the next.
#[derive(Default)]
pub(super) struct BlockReader {
    lower_case: Vec<u8>,
    word_hashes: Vec<u32>,
}

/// The words of one block, each as a hash.
#[derive(Clone, Copy)]
pub(super) struct Words<'a>(&'a [u32]);

impl BlockReader {
    /// Calls `visit` with the position and the words of each block that has any. Headings are
    /// left out, since notes that fill in one form have those in common anyway.
    pub(super) fn for_each(&mut self, engram: &Engram, mut visit: impl FnMut(usize, Words<'_>)) {
        for (position, start) in engram.block_starts().iter().enumerate() {
            let heading = engram
                .headings()
                .binary_search_by_key(start, |heading| heading.span.start);
            if heading.is_ok() {
                continue;
            }
            let words = self.read(engram, position);
            if words.count() > 0 {
                visit(position, words);
            }
        }
    }

    /// Returns the words of the block at `position` among the blocks of `engram`.
    pub(super) fn read(&mut self, engram: &Engram, position: usize) -> Words<'_> {
        let starts = engram.block_starts();
        let end = starts
            .get(position + 1)
            .copied()
            .unwrap_or(engram.text().len());
        let text = &engram.text()[starts[position]..end];
        self.word_hashes.clear();
        if text.is_ascii() {
            self.read_ascii(text);
        } else {
            self.read_unicode(text);
        }
        Words(&self.word_hashes)
    }

    /// Returns the shingles of the blocks whose hash `includes` accepts.
    pub(super) fn shingle_set(
        &mut self,
        engram: &Engram,
        includes: impl Fn(u64) -> bool,
    ) -> HashSet<u64> {
        let mut shingles = HashSet::default();
        self.for_each(engram, |_, words| {
            if includes(words.hash()) {
                shingles.extend(words.shingles());
            }
        });
        shingles
    }

    /// Gives the same words as `read_unicode`, faster.
    fn read_ascii(&mut self, text: &str) {
        self.lower_case.clear();
        self.lower_case.extend(text.bytes().map(|byte| {
            if byte.is_ascii_alphanumeric() {
                byte.to_ascii_lowercase()
            } else {
                b' '
            }
        }));
        for word in self.lower_case.split(|&byte| byte == b' ') {
            if !word.is_empty() {
                self.word_hashes.push(xxh3_64(word) as u32);
            }
        }
    }

    fn read_unicode(&mut self, text: &str) {
        for word in words(&text.to_lowercase()) {
            // A dense script puts no spaces between words, so each character counts as one.
            if word.starts_with(is_dense) {
                self.word_hashes.extend(word.chars().map(u32::from));
            } else {
                self.word_hashes.push(xxh3_64(word.as_bytes()) as u32);
            }
        }
    }
}

impl<'a> Words<'a> {
    pub(super) fn count(self) -> usize {
        self.0.len()
    }

    /// Returns a hash of the whole block.
    pub(super) fn hash(self) -> u64 {
        hash_sequence(self.0.iter().copied().map(u64::from))
    }

    /// Returns for each word a hash of it and the word before. The first word follows a zero.
    pub(super) fn shingles(self) -> impl Iterator<Item = u64> + 'a {
        let mut previous = 0;
        self.0.iter().map(move |&word| {
            let shingle = hash_sequence([previous, u64::from(word)]);
            previous = u64::from(word);
            shingle
        })
    }
}

/// Hashes `values` in order. Which notes are compared depends on these hashes, so a change here
/// can change the findings.
pub(super) fn hash_sequence(values: impl IntoIterator<Item = u64>) -> u64 {
    /// 2^64 divided by the golden ratio, the usual multiplier of Fibonacci hashing.
    const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut hash: u64 = 0;
    for value in values {
        hash = (hash.rotate_left(29) ^ value).wrapping_mul(MULTIPLIER);
        hash ^= hash >> 31;
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_readers_agree_on_ascii() {
        let text: String = (0..=127).map(char::from).collect();
        let mut ascii = BlockReader::default();
        let mut unicode = BlockReader::default();
        ascii.read_ascii(&text);
        unicode.read_unicode(&text);
        assert_eq!(ascii.word_hashes, unicode.word_hashes);
    }
}
