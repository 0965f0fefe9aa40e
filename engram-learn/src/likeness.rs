//! How alike two short texts are: by the vectors that the caller brings, and else by their words.

use std::collections::{BTreeSet, HashMap};

use engram_model::text::{fold, words};

const FILLERS: &str = "a an and are as at be by for from has have in is it its of on or so that the then this to was were with";
const NEGATIONS: &str = "never no not t cannot without avoid";
const CJK_NEGATIONS: [&str; 6] = ["不", "没", "沒", "ない", "ません", "않"];
/// A number after one of these says where a lesson was seen, and is no part of it.
const COUNTERS: &str = "pr mr issue ticket run build commit job incident bug";
const OPPOSITES: [(&str, &str); 4] = [
    ("before", "after"),
    ("enable", "disable"),
    ("enabled", "disabled"),
    ("above", "below"),
];

/// Unit vectors by text.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Space {
    vectors: HashMap<String, Vec<f32>>,
    unrelated: f32,
}

/// A text, ready to be compared many times.
pub(crate) struct Point<'a> {
    vector: Option<&'a [f32]>,
    unrelated: f32,
    words: BTreeSet<String>,
    /// Capitalised words within a sentence.
    names: BTreeSet<String>,
    /// Most of it is in a script that an English model takes for one and the same text.
    is_foreign: bool,
}

#[doc(hidden)]
impl Space {
    /// For a model that gives unrelated texts this cosine.
    pub fn new(unrelated: f32) -> Self {
        Self {
            vectors: HashMap::new(),
            unrelated,
        }
    }

    pub fn has(&self, text: &str) -> bool {
        self.vectors.contains_key(text)
    }

    pub fn insert(&mut self, text: &str, mut vector: Vec<f32>) {
        let length = vector
            .iter()
            .map(|x| x * x)
            .sum::<f32>()
            .sqrt()
            .max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|x| *x /= length);
        self.vectors.insert(text.to_owned(), vector);
    }

    pub fn vector(&self, text: &str) -> Option<&[f32]> {
        self.vectors.get(text).map(Vec::as_slice)
    }

    pub(crate) fn point(&self, text: &str) -> Point<'_> {
        let (folded, mut own, mut previous) = (fold(text), BTreeSet::new(), "");
        for word in words(&folded) {
            let before = &folded[..word.as_ptr() as usize - folded.as_ptr() as usize];
            let is_aside = before.ends_with('#')
                || before.rfind('(') > before.rfind(')')
                || is_among(COUNTERS, previous);
            let letters: Vec<_> = word.chars().collect();
            if letters.len() > 1 && word.contains(is_unspaced) {
                own.extend(letters.windows(2).map(String::from_iter));
            } else if !(is_among(FILLERS, word) || (is_aside && has_digit(word))) {
                own.insert(word.to_owned());
            }
            previous = word;
        }
        own.extend(
            CJK_NEGATIONS
                .iter()
                .any(|word| text.contains(word))
                .then(|| "not".to_owned()),
        );
        let names = text
            .split(". ")
            .flat_map(|sentence| words(sentence).skip(1))
            .filter(|word| word.starts_with(char::is_uppercase));
        let is_foreign =
            2 * text.chars().filter(|&c| c >= '\u{370}').count() > text.chars().count();
        Point {
            vector: self.vector(text),
            unrelated: self.unrelated,
            words: own,
            names: names.map(fold).collect(),
            is_foreign,
        }
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

/// Whether `c` belongs to a script that puts no spaces between words.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{E00}'..='\u{E7F}')
}

/// The share of words that two texts have in common.
#[doc(hidden)]
pub fn overlap(a: &str, b: &str) -> f32 {
    let none = Space::default();
    none.point(a).likeness(&none.point(b))
}

impl Point<'_> {
    /// About 0 for unrelated texts, and 1 for equal ones.
    pub(crate) fn likeness(&self, other: &Self) -> f32 {
        let by_words = || {
            self.words.intersection(&other.words).count() as f32
                / ((self.words.len() * other.words.len()) as f32)
                    .sqrt()
                    .max(1.0)
        };
        let Some((a, b)) = self.vector.zip(other.vector) else {
            return by_words();
        };
        let cosine: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        let closeness = (cosine - self.unrelated) / (1.0 - self.unrelated).max(0.01);
        if self.is_foreign || other.is_foreign {
            closeness.min(by_words() + 0.3)
        } else {
            closeness
        }
    }

    /// Its words of which `other` has no form.
    fn beyond(&self, other: &Self) -> Vec<&str> {
        let stem = |word: &str| {
            if has_digit(word) {
                word.to_owned()
            } else {
                word.trim_end_matches('s').chars().take(5).collect()
            }
        };
        let known: BTreeSet<_> = other.words.iter().map(|word| stem(word)).collect();
        self.words
            .iter()
            .map(String::as_str)
            .filter(|word| !known.contains(&stem(word)))
            .collect()
    }

    fn is_worded_like(&self, other: &Self) -> bool {
        10 * (self.words.len() - self.beyond(other).len())
            >= 6 * self.words.len().max(other.words.len())
    }

    /// Whether texts that are alike may still disagree: they give different numbers, or they use nearly the same words
    /// and one negates or reverses the other, or has another name. Vectors hardly see any of that.
    pub(crate) fn opposes(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.beyond(other), other.beyond(self));
        let has_number = |words: &[&str]| words.iter().any(|word| has_digit(word));
        let has_name =
            |words: &[&str], point: &Self| words.iter().any(|word| point.names.contains(*word));
        let negates = |point: &Self| point.words.iter().any(|word| is_among(NEGATIONS, word));
        let reverses = OPPOSITES.iter().any(|(a, b)| {
            (mine.contains(a) && theirs.contains(b)) || (mine.contains(b) && theirs.contains(a))
        });
        let differs = negates(self) != negates(other)
            || reverses
            || (has_name(&mine, self) && has_name(&theirs, other));
        (has_number(&mine) && has_number(&theirs)) || (differs && self.is_worded_like(other))
    }

    /// The same, and also if a word has been put in place of another. That may be a synonym, so it only keeps
    /// a candidate from being dropped as known.
    pub(crate) fn may_correct(&self, other: &Self) -> bool {
        self.opposes(other)
            || (self.is_worded_like(other)
                && !self.beyond(other).is_empty()
                && !other.beyond(self).is_empty())
    }
}

/// Puts each of `count` items into the group that it is most like on average, if that reaches `least`.
pub(crate) fn group(
    count: usize,
    least: f32,
    likeness: impl Fn(usize, usize) -> f32,
) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for item in 0..count {
        let mean = |group: &Vec<usize>| {
            let sample = &group[..group.len().min(8)];
            sample
                .iter()
                .map(|&other| likeness(item, other))
                .sum::<f32>()
                / sample.len() as f32
        };
        let best = groups
            .iter()
            .map(mean)
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        match best.filter(|&(_, mean)| mean >= least) {
            Some((at, _)) => groups[at].push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// The member of `group` that is most like the others.
pub(crate) fn centre(group: &[usize], likeness: impl Fn(usize, usize) -> f32) -> usize {
    let sample = &group[..group.len().min(32)];
    let total = |&item: &usize| {
        (
            item,
            sample
                .iter()
                .map(|&other| likeness(item, other))
                .sum::<f32>(),
        )
    };
    sample
        .iter()
        .rev()
        .map(total)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(item, _)| item)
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

    #[test]
    fn items_join_the_group_that_they_are_most_like() {
        let same_parity = |first: usize, second: usize| f32::from(first % 2 == second % 2);
        assert_eq!(group(5, 0.5, same_parity), [vec![0, 2, 4], vec![1, 3]]);
    }

    #[test]
    fn the_centre_is_the_member_most_like_the_others() {
        let closeness = |first: usize, second: usize| -(first.abs_diff(second) as f32);
        assert_eq!(centre(&[1, 9, 4], closeness), 4);
    }
}
