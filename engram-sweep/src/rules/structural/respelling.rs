//! Finds the one title that a misspelled link can only have meant.
//!
//! A target fits a title if the two differ only in spacing, punctuation and accents, or by one
//! slip inside a long word. The targets are indexed, and each title is looked up once.

use std::ops::RangeInclusive;

use engram_graph::Node;
use engram_model::text::{strip_accents, words};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{context::Context, script::is_dense};

/// The lengths of a title's word in which a slip is forgiven. In a shorter word, a slip too often
/// makes another word.
const TITLE_WORD_CHARS: RangeInclusive<usize> = 6..=64;
/// The lengths of that word as it was typed, which may have lost a letter.
const TYPED_WORD_CHARS: RangeInclusive<usize> = 5..=64;
/// Only this many words of a name are compared.
const MAX_WORDS: usize = 32;

/// Returns for each of `targets` the engram whose title it fits, if there is exactly one.
pub(super) fn titles_meant_by(context: &Context<'_>, targets: &[&str]) -> Vec<Option<Node>> {
    if targets.is_empty() {
        return Vec::new();
    }
    let index = TargetIndex::new(targets);
    let mut nodes: Vec<Node> = context.nodes().collect();
    nodes.retain(|&node| !context.summary(node).is_template());
    let fits: Vec<(usize, Node)> = nodes
        .into_par_iter()
        .flat_map_iter(|node| {
            let fitting = index.targets_fitting(&context.summary(node).title);
            fitting.into_iter().map(move |target| (target, node))
        })
        .collect();

    let mut fit_counts = vec![0_usize; targets.len()];
    let mut meanings = vec![None; targets.len()];
    for (target, node) in fits {
        fit_counts[target] += 1;
        let is_sure = fit_counts[target] == 1
            && !may_be_another_name(targets[target], &context.summary(node).title);
        meanings[target] = is_sure.then_some(node);
    }
    meanings
}

/// The targets of broken links, each known by its position.
#[derive(Default)]
struct TargetIndex {
    by_squashed_words: HashMap<String, Vec<usize>>,
    /// Each long word of each target, with that target's position.
    long_words: Vec<(LongWord, usize)>,
    /// The hash of each long word's surroundings, which rules out most titles at once.
    surroundings: HashSet<u64>,
    /// Each variant of each long word with its position in `long_words`, sorted.
    variants: Vec<(u64, usize)>,
}

impl TargetIndex {
    fn new(targets: &[&str]) -> Self {
        let mut index = Self::default();
        for (target, text) in targets.iter().enumerate() {
            let words = plain_words(text);
            if !words.is_empty() {
                index
                    .by_squashed_words
                    .entry(squash(&words))
                    .or_default()
                    .push(target);
            }
            for long_word in long_words(&words, TYPED_WORD_CHARS) {
                index.surroundings.insert(long_word.surroundings);
                for variant in long_word.variants() {
                    index.variants.push((variant, index.long_words.len()));
                }
                index.long_words.push((long_word, target));
            }
        }
        index.variants.sort_unstable();
        index
    }

    /// Returns the positions of the targets that fit `title`, each once.
    fn targets_fitting(&self, title: &str) -> Vec<usize> {
        let words = plain_words(title);
        let mut targets = self
            .by_squashed_words
            .get(&squash(&words))
            .cloned()
            .unwrap_or_default();
        for long_word in long_words(&words, TITLE_WORD_CHARS) {
            if !self.surroundings.contains(&long_word.surroundings) {
                continue;
            }
            for variant in long_word.variants() {
                for (typed, target) in self.long_words_with(variant) {
                    if strsim::osa_distance(&long_word.word, &typed.word) == 1 {
                        targets.push(*target);
                    }
                }
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    fn long_words_with(&self, variant: u64) -> impl Iterator<Item = &(LongWord, usize)> {
        let start = self.variants.partition_point(|&(known, _)| known < variant);
        self.variants[start..]
            .iter()
            .take_while(move |&&(known, _)| known == variant)
            .map(|&(_, position)| &self.long_words[position])
    }
}

/// A word of a name in which a slip is forgiven.
struct LongWord {
    word: String,
    /// The hash of the name's other words and of this word's first letter. A slip in the first
    /// letter too often makes another word, as in `ingress` and `egress`.
    surroundings: u64,
}

impl LongWord {
    /// Returns hashes, within its surroundings, of the word and of the word without each of its
    /// letters. Two words that are one slip apart always have such a variant in common.
    fn variants(&self) -> Vec<u64> {
        let hash = |variant: &str| xxh3_64_with_seed(variant.as_bytes(), self.surroundings);
        let mut variants = vec![hash(&self.word)];
        for (offset, _) in self.word.char_indices() {
            let mut shortened = self.word.clone();
            shortened.remove(offset);
            variants.push(hash(&shortened));
        }
        variants
    }
}

/// Whether `target` differs from `title` as one word may from another: by a plural, or by one
/// letter in place of another, as `micro` and `macro` do.
fn may_be_another_name(target: &str, title: &str) -> bool {
    let typed_words = plain_words(target);
    typed_words
        .iter()
        .zip(plain_words(title))
        .any(|(typed, word)| {
            let is_plural =
                word.strip_suffix('s') == Some(typed) || typed.strip_suffix('s') == Some(&word);
            is_plural || strsim::hamming(&word, typed) == Ok(1)
        })
}

fn long_words(words: &[String], lengths: RangeInclusive<usize>) -> Vec<LongWord> {
    let mut long_words = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let is_spelled = word
            .chars()
            .all(|letter| letter.is_alphabetic() && !is_dense(letter));
        if !is_spelled || !lengths.contains(&word.chars().count()) {
            continue;
        }
        let before = words[..position].join(" ");
        let initial = word.chars().next().unwrap_or_default();
        let after = words[position + 1..].join(" ");
        long_words.push(LongWord {
            word: word.clone(),
            surroundings: xxh3_64(format!("{before} {initial}* {after}").as_bytes()),
        });
    }
    long_words
}

/// Returns the words of `text` without case or accents. `+` and `#` count as words, since they
/// spell names such as C++ and C#.
fn plain_words(text: &str) -> Vec<String> {
    let text = strip_accents(&text.to_lowercase())
        .replace('+', " plus ")
        .replace('#', " sharp ");
    words(&text).take(MAX_WORDS).map(str::to_owned).collect()
}

/// Joins `words` with nothing between them, except that numbers stay apart.
fn squash(words: &[String]) -> String {
    let mut squashed = String::new();
    for word in words {
        if squashed.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            squashed.push(' ');
        }
        squashed.push_str(word);
    }
    squashed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_slip_fits() {
        let index = TargetIndex::new(&["My polcy", "My poliicy", "My polacy", "My ploicy"]);
        assert_eq!(index.targets_fitting("My policy"), [0, 1, 2, 3]);
    }

    #[test]
    fn two_slips_or_another_initial_do_not_fit() {
        let index = TargetIndex::new(&["My plicyo", "My bolicy", "Mx policy"]);
        assert_eq!(index.targets_fitting("My policy"), [0; 0]);
    }
}
