//! Tells the scripts that write a word in a character or two from the alphabets.

/// The first character of the CJK blocks.
const FIRST_DENSE_CHARACTER: char = '\u{2E80}';

/// Returns whether `character` carries about as much as a word does in an alphabet.
pub(crate) fn is_dense(character: char) -> bool {
    character >= FIRST_DENSE_CHARACTER
}
