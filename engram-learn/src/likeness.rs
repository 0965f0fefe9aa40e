//! Measures how alike two short texts are: by the caller's vectors, or else by their words.

use std::collections::{BTreeSet, HashMap};

use engram_model::text::{fold, words};

use crate::candidate::SAME_LESSON;

/// Words that say nothing about what a text means.
const FILLERS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "has", "have", "in", "is",
    "it", "its", "of", "on", "or", "so", "that", "the", "then", "this", "to", "was", "were",
    "with",
];
/// Words that negate a text. The `t` is what splitting into words leaves of "don't" and "can't".
const NEGATIONS: &[&str] = &["never", "no", "not", "t", "cannot", "without", "avoid"];
/// Negations in Chinese, Japanese and Korean, which are found within words.
const CJK_NEGATIONS: &[&str] = &["不", "没", "沒", "ない", "ません", "않"];
/// A number after one of these words says where a lesson was seen, and is no part of the lesson.
const NUMBERED_THINGS: &[&str] = &[
    "pr", "mr", "issue", "ticket", "run", "build", "commit", "job", "incident", "bug",
];
/// Pairs of words that reverse a lesson when one takes the place of the other.
const OPPOSITES: [(&str, &str); 4] = [
    ("before", "after"),
    ("enable", "disable"),
    ("enabled", "disabled"),
    ("above", "below"),
];

/// The Greek block starts here, after the Latin letters and their accents.
const FIRST_NON_LATIN: char = '\u{370}';
/// For text that is mostly not Latin, vectors can add at most this to the likeness by words.
const NON_LATIN_VECTOR_MARGIN: f32 = 0.3;
/// Keeps the scaling of cosines finite for a model that gives all texts nearly the same vector.
const MIN_COSINE_RANGE: f32 = 0.01;
/// Words count as forms of each other if this many of their first letters are equal.
const STEM_CHARS: usize = 5;
/// Two texts use nearly the same words if they share this percentage of them.
const SAME_WORDING_PERCENT: usize = 60;

/// The vectors of the texts to compare. A text that has none is compared by its words.
#[derive(Clone, Debug, Default)]
pub struct Space {
    /// Unit vectors by text.
    vectors: HashMap<String, Vec<f32>>,
    scale: Scale,
}

/// What the cosines of one model mean.
#[derive(Clone, Copy, Debug)]
struct Scale {
    unrelated: f32,
    same_lesson: f32,
}

impl Default for Scale {
    fn default() -> Self {
        Self {
            unrelated: 0.0,
            same_lesson: SAME_LESSON,
        }
    }
}

impl Scale {
    /// Returns 0 for the cosine of unrelated texts, [`SAME_LESSON`] for that of two wordings of one
    /// lesson, and 1 for equal texts.
    fn likeness(self, cosine: f32) -> f32 {
        let excess = cosine - self.same_lesson;
        let slope = if excess < 0.0 {
            SAME_LESSON / (self.same_lesson - self.unrelated).max(MIN_COSINE_RANGE)
        } else {
            (1.0 - SAME_LESSON) / (1.0 - self.same_lesson).max(MIN_COSINE_RANGE)
        };
        SAME_LESSON + slope * excess
    }
}

impl Space {
    /// Returns an empty space for a model that gives unrelated texts this cosine.
    pub fn new(unrelated_cosine: f32) -> Self {
        Self {
            vectors: HashMap::new(),
            scale: Scale {
                unrelated: unrelated_cosine,
                same_lesson: unrelated_cosine + SAME_LESSON * (1.0 - unrelated_cosine),
            },
        }
    }

    /// Has two lines teach the same lesson from this cosine on.
    #[must_use]
    pub fn with_same_lesson_at(mut self, cosine: f32) -> Self {
        self.scale.same_lesson = cosine;
        self
    }

    /// Returns whether `text` has a vector.
    pub fn has(&self, text: &str) -> bool {
        self.vectors.contains_key(text)
    }

    /// Stores the vector of `text`, scaled to a length of 1.
    pub fn insert(&mut self, text: &str, mut vector: Vec<f32>) {
        let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
        for component in &mut vector {
            *component /= length;
        }
        self.vectors.insert(text.to_owned(), vector);
    }

    /// Returns the unit vector of `text`, if it has one.
    pub fn vector(&self, text: &str) -> Option<&[f32]> {
        self.vectors.get(text).map(Vec::as_slice)
    }

    /// Prepares `text` for comparison.
    pub(crate) fn point(&self, text: &str) -> Point<'_> {
        let non_latin = text
            .chars()
            .filter(|&character| character >= FIRST_NON_LATIN)
            .count();
        Point {
            vector: self.vector(text),
            scale: self.scale,
            words: content_words(text),
            names: names(text),
            is_non_latin: 2 * non_latin > text.chars().count(),
        }
    }
}

/// A text that is ready to be compared many times.
pub(crate) struct Point<'a> {
    vector: Option<&'a [f32]>,
    scale: Scale,
    words: BTreeSet<String>,
    names: BTreeSet<String>,
    /// Whether most of the text is in another script than Latin. An English model gives all such
    /// texts nearly the same vector.
    is_non_latin: bool,
}

impl Point<'_> {
    /// Returns about 0 for unrelated texts, and 1 for equal ones.
    pub(crate) fn likeness(&self, other: &Self) -> f32 {
        let (Some(vector), Some(other_vector)) = (self.vector, other.vector) else {
            return self.word_likeness(other);
        };
        let likeness = self.scale.likeness(dot(vector, other_vector));
        if self.is_non_latin || other.is_non_latin {
            return likeness.min(self.word_likeness(other) + NON_LATIN_VECTOR_MARGIN);
        }
        likeness
    }

    /// Returns whether two texts that are alike may still disagree, which vectors hardly show.
    ///
    /// They do if they give different numbers. They also do if they use nearly the same words, and
    /// one negates or reverses the other or has another name in it.
    pub(crate) fn opposes(&self, other: &Self) -> bool {
        let only_here = self.words_missing_from(other);
        let only_there = other.words_missing_from(self);
        if only_here.iter().copied().any(has_digit) && only_there.iter().copied().any(has_digit) {
            return true;
        }
        let is_negated = self.has_negation() != other.has_negation();
        let is_reversed = OPPOSITES.iter().any(|(word, opposite)| {
            (only_here.contains(word) && only_there.contains(opposite))
                || (only_here.contains(opposite) && only_there.contains(word))
        });
        let has_other_name = self.has_name_among(&only_here) && other.has_name_among(&only_there);
        (is_negated || is_reversed || has_other_name) && self.is_worded_like(other)
    }

    /// Returns whether the texts oppose each other, or one has a word in place of another.
    ///
    /// The other word may be only a synonym, so this weaker test does not keep lines apart. It
    /// keeps a candidate from being dropped as known.
    pub(crate) fn may_correct(&self, other: &Self) -> bool {
        self.opposes(other)
            || (self.is_worded_like(other)
                && !self.words_missing_from(other).is_empty()
                && !other.words_missing_from(self).is_empty())
    }

    /// Returns the cosine similarity of the two sets of words.
    fn word_likeness(&self, other: &Self) -> f32 {
        let shared = self.words.intersection(&other.words).count() as f32;
        let mean_size = ((self.words.len() * other.words.len()) as f32).sqrt();
        shared / mean_size.max(1.0)
    }

    /// Returns the words of this text of which `other` has no form.
    fn words_missing_from(&self, other: &Self) -> Vec<&str> {
        let stems: BTreeSet<_> = other.words.iter().map(|word| stem(word)).collect();
        self.words
            .iter()
            .map(String::as_str)
            .filter(|word| !stems.contains(&stem(word)))
            .collect()
    }

    fn is_worded_like(&self, other: &Self) -> bool {
        let shared = self.words.len() - self.words_missing_from(other).len();
        100 * shared >= SAME_WORDING_PERCENT * self.words.len().max(other.words.len())
    }

    fn has_negation(&self) -> bool {
        NEGATIONS.iter().any(|word| self.words.contains(*word))
    }

    fn has_name_among(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.names.contains(*word))
    }
}

/// Returns the share of words that two texts have in common, from 0 to 1.
pub fn overlap(first: &str, second: &str) -> f32 {
    let no_vectors = Space::default();
    no_vectors.point(first).likeness(&no_vectors.point(second))
}

/// Returns whether `character` belongs to a script that puts no spaces between words.
pub(crate) fn is_unspaced(character: char) -> bool {
    let is_chinese_or_japanese = matches!(character, '\u{2E80}'..='\u{9FFF}');
    let is_thai = matches!(character, '\u{E00}'..='\u{E7F}');
    is_chinese_or_japanese || is_thai
}

/// Returns the folded words that carry the meaning of `text`.
///
/// Fillers are left out, and so are numbers that only refer to something, as in `#12`, `(run 12)`
/// or `build 12`. A script without spaces gives each pair of neighbouring characters as a word.
fn content_words(text: &str) -> BTreeSet<String> {
    let folded = fold(text);
    let mut content = BTreeSet::new();
    let mut previous_word = "";
    let mut previous_end = 0;
    let mut is_in_parentheses = false;
    for word in words(&folded) {
        let start = offset_in(&folded, word);
        let gap = &folded[previous_end..start];
        if let Some(last_parenthesis) = gap.rmatches(['(', ')']).next() {
            is_in_parentheses = last_parenthesis == "(";
        }
        let is_reference = has_digit(word)
            && (gap.ends_with('#')
                || is_in_parentheses
                || NUMBERED_THINGS.contains(&previous_word));
        let characters: Vec<_> = word.chars().collect();
        if characters.len() > 1 && word.contains(is_unspaced) {
            content.extend(characters.windows(2).map(String::from_iter));
        } else if !FILLERS.contains(&word) && !is_reference {
            content.insert(word.to_owned());
        }
        previous_word = word;
        previous_end = start + word.len();
    }
    if CJK_NEGATIONS.iter().any(|negation| text.contains(negation)) {
        content.insert("not".to_owned());
    }
    content
}

/// Returns the capitalised words that do not start a sentence, folded.
fn names(text: &str) -> BTreeSet<String> {
    text.split(". ")
        .flat_map(|sentence| words(sentence).skip(1))
        .filter(|word| word.starts_with(char::is_uppercase))
        .map(fold)
        .collect()
}

/// Returns the byte offset of `part`, which must be a slice of `whole`.
pub(crate) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// Returns a rough stem of `word`. A word with a digit stays whole, since every digit matters.
fn stem(word: &str) -> String {
    if has_digit(word) {
        return word.to_owned();
    }
    word.trim_end_matches('s')
        .chars()
        .take(STEM_CHARS)
        .collect()
}

fn has_digit(word: &str) -> bool {
    word.contains(|character: char| character.is_ascii_digit())
}

fn dot(first: &[f32], second: &[f32]) -> f32 {
    first
        .iter()
        .zip(second)
        .map(|(left, right)| left * right)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    fn opposes(first: &str, second: &str) -> bool {
        let space = Space::default();
        space.point(first).opposes(&space.point(second))
    }

    #[test]
    fn overlap_ignores_case_and_filler_words() {
        assert_close(overlap("Drain the queue", "drain a QUEUE"), 1.0);
        assert_close(overlap("Drain the queue", "Fire the kiln"), 0.0);
    }

    #[test]
    fn a_number_that_only_says_where_a_lesson_was_seen_is_ignored() {
        for text in [
            "Drain it in build 12",
            "Drain it in build (the 12)",
            "Drain it in the build, on #12",
        ] {
            assert_close(overlap(text, "Drain it in build"), 1.0);
        }
    }

    #[test]
    fn vectors_are_scaled_so_that_unrelated_texts_are_at_zero() {
        let mut space = Space::new(0.6);
        space.insert("first", vec![2.0, 0.0]);
        space.insert("second", vec![3.0, 4.0]);
        let first = space.point("first");
        assert_close(first.likeness(&first), 1.0);
        assert_close(first.likeness(&space.point("second")), 0.0);
    }

    #[test]
    fn another_number_negation_opposite_or_name_opposes() {
        let lesson = "Restart the Redis cache workers 3 times before noon";
        for (old, new) in [
            ("3", "4"),
            ("Restart", "Never restart"),
            ("before", "after"),
            ("Redis", "Varnish"),
        ] {
            assert!(opposes(lesson, &lesson.replace(old, new)), "{new}");
        }
    }

    #[test]
    fn a_swapped_word_may_correct_but_does_not_oppose() {
        let space = Space::default();
        let first = space.point("Restart the cache workers at noon");
        let second = space.point("Restart the cache workers at midnight");
        assert!(!first.opposes(&second));
        assert!(first.may_correct(&second));
    }
}
