//! Finds which of many tokens a text has. This pass reads all of a project's code, so it works on
//! blocks of bytes, and rules out most tokens without hashing them.

use foldhash::HashMap;

/// One bit for each byte of a block fits into a `u64`.
const BLOCK_BYTES: usize = 64;
/// The size of the table that rules tokens out. It fits into the processor's first cache.
const FILTER_SIZE: usize = 1 << 15;
/// Multiplying eight bytes that are each 0 or 1 by this gathers them as bits in the highest byte.
const GATHER_BITS: u64 = 0x0102_0408_1020_4080;

/// A set of tokens to look for.
pub(crate) struct Scanner<'a> {
    numbers: HashMap<&'a [u8], usize>,
    /// Whether some token of the set has each [`shape`].
    has_shape: Vec<bool>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(tokens: &[&'a str]) -> Self {
        let mut has_shape = vec![false; FILTER_SIZE];
        let mut numbers = HashMap::default();
        for (number, token) in tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| !token.is_empty())
        {
            has_shape[shape(token.as_bytes())] = true;
            numbers.insert(token.as_bytes(), number);
        }
        Self { numbers, has_shape }
    }

    /// Returns the position in the set of each token that `text` has.
    pub(crate) fn find(&self, text: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        let mut visit = |token: &[u8]| {
            if self.has_shape[shape(token)] {
                found.extend(self.numbers.get(token));
            }
        };
        let (blocks, rest) = text.as_chunks::<BLOCK_BYTES>();
        let mut last_block = [b' '; BLOCK_BYTES];
        last_block[..rest.len()].copy_from_slice(rest);

        let mut open_token = None;
        for (number, block) in blocks.iter().chain([&last_block]).enumerate() {
            let mask = token_mask(block);
            // A bit is set wherever a token starts or has just ended.
            let mut edges = mask ^ (mask << 1 | u64::from(open_token.is_some()));
            while edges != 0 {
                let offset = number * BLOCK_BYTES + edges.trailing_zeros() as usize;
                edges &= edges - 1;
                match open_token.take() {
                    Some(start) => visit(&text[start..offset]),
                    None => open_token = Some(offset),
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Returns a bit for each byte of `block`, which is set if the byte can be part of a token.
fn token_mask(block: &[u8; BLOCK_BYTES]) -> u64 {
    let mut flags = [0; BLOCK_BYTES];
    // With no branch in the loop, the compiler tests many bytes at once.
    for (flag, &byte) in flags.iter_mut().zip(block) {
        let is_letter = (byte | b' ').wrapping_sub(b'a') <= b'z' - b'a';
        let is_digit = byte.wrapping_sub(b'0') <= 9;
        *flag = u8::from(is_letter | is_digit | (byte == b'_') | !byte.is_ascii());
    }
    let mut mask = 0;
    for (number, eight) in flags.as_chunks().0.iter().enumerate() {
        let bits = u64::from_le_bytes(*eight).wrapping_mul(GATHER_BITS) >> (u64::BITS - u8::BITS);
        mask |= bits << (number as u32 * u8::BITS);
    }
    mask
}

/// Returns a cheap hash of the length of `token` and of three of its bytes.
fn shape(token: &[u8]) -> usize {
    let length = token.len();
    let [first, middle, last] = [0, length / 2, length - 1].map(|at| usize::from(token[at]));
    (first ^ (middle << 3) ^ (last << 7) ^ (length << 11)) % FILTER_SIZE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_found_wherever_it_stands_in_a_block() {
        let scanner = Scanner::new(&["fire", "kiln", "é_9", "Z"]);
        for padding in 0..2 * BLOCK_BYTES {
            let text = " ".repeat(padding) + "fired(é_9,Z)[`@{/:.kiln";
            assert_eq!(scanner.find(text.as_bytes()), [1, 2, 3], "{padding}");
        }
    }
}
