//! The old bytes of a file, told against the new ones, so that a small edit is a small record.

use serde::{Deserialize, Serialize};

/// Turns the bytes after a change back into those before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Restore {
    /// How many bytes at the start both versions share.
    head: usize,
    /// How many bytes at the end both versions share.
    tail: usize,
    /// What the old version had between those.
    middle: Middle,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Middle {
    Text(String),
    Bytes(Vec<u8>),
}

impl Restore {
    pub(crate) fn new(before: &[u8], after: &[u8]) -> Self {
        // The cuts are moved off the inside of a character, so that the middle is stored as text.
        let is_inside_character =
            |offset: usize| before.get(offset).is_some_and(is_utf8_continuation);
        let mut head = shared_length(before.iter(), after.iter());
        while head > 0 && is_inside_character(head) {
            head -= 1;
        }
        let mut tail = shared_length(before[head..].iter().rev(), after[head..].iter().rev());
        while tail > 0 && is_inside_character(before.len() - tail) {
            tail -= 1;
        }
        let middle = match String::from_utf8(before[head..before.len() - tail].to_vec()) {
            Ok(text) => Middle::Text(text),
            Err(error) => Middle::Bytes(error.into_bytes()),
        };
        Self { head, tail, middle }
    }

    /// Returns the old bytes, or `None` if `after` is too short to be the new ones.
    pub(crate) fn apply(&self, after: &[u8]) -> Option<Vec<u8>> {
        let head = after.get(..self.head)?;
        let tail = &after[after.len().checked_sub(self.tail)?..];
        let middle = match &self.middle {
            Middle::Text(text) => text.as_bytes(),
            Middle::Bytes(bytes) => bytes,
        };
        Some([head, middle, tail].concat())
    }
}

fn shared_length<'a>(
    first: impl Iterator<Item = &'a u8>,
    second: impl Iterator<Item = &'a u8>,
) -> usize {
    first
        .zip(second)
        .take_while(|(first, second)| first == second)
        .count()
}

fn is_utf8_continuation(byte: &u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
