//! Decides by their words whether two English sentences are about one subject.

use engram_model::text::{fold, words};
use foldhash::HashSet;

/// Words that are skipped. `s` is what is left of a possessive.
const ARTICLES: &str = "a an the our its their every each all any both s";
/// Words that end the subject. `t` is what is left of `n't`.
const AUXILIARIES: &str = "is are was were be been has have had do does did can cannot may must \
    should will never always only not no t";
/// Prepositions, conjunctions and pronouns, which end the subject too.
const CONNECTIVES: &str = "of for in on at to from by with as and or but than that this these it \
    we they you after before per when if so into up out over";
/// Words that are part of a value: numbers, units and months.
const AMOUNTS: &str = "one two three four five six seven eight nine ten twenty hundred thousand \
    million second minute hour day week month year kb mb gb tb percent am pm january february \
    march april june july august september october november december";
/// One thing can do these to many others, so another object is no disagreement.
const ADDITIVE_VERBS: &str = "hold holds depend depends call calls include includes contain \
    contains store stores support supports accept accepts send sends emit emits expose exposes \
    need needs require requires check checks cover covers read reads";
const NEGATIONS: &str = "not no never cannot t none nobody";
/// Besides those, these deny the rest of their clause.
const CONTRASTS: &str = "instead rather lack lacks";

/// Stands for a value in a claim's shape.
const VALUE: &str = "#";
/// A subject is at most this many words.
const MAX_SUBJECT_WORDS: usize = 2;
/// Two claims on one subject share at least this many words.
const MIN_SHARED_WORDS: usize = 2;
/// They also share at least this part of the shorter one's words.
const MIN_OVERLAP: f32 = 0.25;
/// With this many shared words, neither claim needs to name the other's subject.
const MIN_SHARED_WITHOUT_SUBJECT: usize = 3;
/// The model misjudges two wordings with more content words than this, unless one denies a part of
/// the other.
const MAX_REWORDED_WORDS: usize = 8;
/// Two shapes that need more words than this skipped in one place are not the same sentence.
const MAX_SKIPPED_WORDS: usize = 6;
/// A stem keeps at least this many bytes when it loses an ending.
const MIN_STEM_BYTES: usize = 3;
/// A stem is cut to this many characters.
const MAX_STEM_CHARS: usize = 5;

/// A sentence, reduced to what says which subject it has.
pub(super) struct Claim {
    /// The stems of its content words, without values.
    pub(super) words: HashSet<String>,
    /// The stems of the noun phrase that it opens with.
    subject: Vec<String>,
    /// The stems of its content words in order, with [`VALUE`] for each value.
    shape: Vec<String>,
    /// For each clause, the stems of the content words before any denial.
    asserted: Vec<Vec<String>>,
    /// For each clause, those after a denial.
    denied: Vec<Vec<String>>,
    is_negated: bool,
    is_additive: bool,
}

impl Claim {
    pub(super) fn new(text: &str) -> Self {
        let text = fold(text);
        let mut shape: Vec<String> = Vec::new();
        let mut subject = Vec::new();
        let mut subject_has_ended = false;
        for word in words(&text).filter(|word| !is_among(ARTICLES, word)) {
            if is_among(AUXILIARIES, word) || is_among(CONNECTIVES, word) {
                subject_has_ended = !subject.is_empty();
            } else if is_amount(word) {
                // A number with its unit, or a whole date, is one value.
                if shape.last().is_none_or(|last| last != VALUE) {
                    shape.push(VALUE.to_owned());
                }
            } else {
                shape.push(stem(word));
                if !subject_has_ended && subject.len() < MAX_SUBJECT_WORDS {
                    subject.push(stem(word));
                }
            }
        }
        let (asserted, denied) = text.split(',').map(split_at_denial).unzip();
        Self {
            asserted,
            denied,
            words: shape
                .iter()
                .filter(|word| *word != VALUE)
                .cloned()
                .collect(),
            subject,
            shape,
            is_negated: words(&text).any(|word| is_among(NEGATIONS, word)),
            is_additive: words(&text).any(|word| is_among(ADDITIVE_VERBS, word)),
        }
    }

    /// Returns the part of the shorter claim's words that the two share, if they are about one
    /// subject.
    pub(super) fn overlap_on_one_subject(&self, other: &Self) -> Option<f32> {
        let shared = self.words.intersection(&other.words).count();
        let overlap = shared as f32 / self.words.len().min(other.words.len()).max(1) as f32;
        if shared < MIN_SHARED_WORDS || overlap < MIN_OVERLAP {
            return None;
        }
        let is_one_subject = match count_differences(&self.shape, &other.shape) {
            Some(differences) => self.shares_subject_with_parallel(other, differences),
            None => self.shares_subject_with_reworded(other, shared),
        };
        is_one_subject.then_some(overlap)
    }

    /// Judges a claim of the same shape, which differs in so many places.
    fn shares_subject_with_parallel(&self, other: &Self, differences: usize) -> bool {
        // In one sentence with two parts swapped, one part is the subject and the other its value.
        if differences > 1 && self.words != other.words {
            return false;
        }
        let could_clash =
            (self.has_value() && other.has_value()) || self.is_negated != other.is_negated;
        if self.is_additive && other.is_additive && !could_clash {
            return false;
        }
        self.names_subject_of(other) && other.names_subject_of(self)
    }

    /// Judges a claim of another shape, with which this one has `shared` words in common.
    fn shares_subject_with_reworded(&self, other: &Self, shared: usize) -> bool {
        let is_short = self.words.len().max(other.words.len()) <= MAX_REWORDED_WORDS;
        if !is_short && !self.denies_part_of(other) && !other.denies_part_of(self) {
            return false;
        }
        // A line that denies something else of the same subject shares only its opening.
        let shares_only_opening = self.subject == other.subject && shared <= self.subject.len();
        if self.is_negated != other.is_negated && shares_only_opening {
            return false;
        }
        self.names_subject_of(other)
            || other.names_subject_of(self)
            || (shared >= MIN_SHARED_WITHOUT_SUBJECT && self.subject.last() != other.subject.last())
    }

    /// Whether this claim denies a phrase that `other` asserts: two words in a row, or its only one.
    fn denies_part_of(&self, other: &Self) -> bool {
        let is_asserted = |phrase: &[String]| {
            let mut clauses = other.asserted.iter();
            clauses.any(|clause| clause.windows(phrase.len()).any(|part| part == phrase))
        };
        let mut denials = self.denied.iter();
        denials.any(|denied| denied.windows(denied.len().clamp(1, 2)).any(is_asserted))
    }

    fn names_subject_of(&self, other: &Self) -> bool {
        other.subject.iter().all(|word| self.words.contains(word))
    }

    fn has_value(&self) -> bool {
        self.shape.iter().any(|word| word == VALUE)
    }
}

/// Returns the stems of the content words before the first denial in `clause`, and those after it.
fn split_at_denial(clause: &str) -> (Vec<String>, Vec<String>) {
    let all: Vec<&str> = words(clause).collect();
    let is_denial = |word: &&str| is_among(NEGATIONS, word) || is_among(CONTRASTS, word);
    let (before, rest) = all.split_at(all.iter().position(is_denial).unwrap_or(all.len()));
    let stems = |part: &[&str]| -> Vec<String> {
        let fillers = [ARTICLES, AUXILIARIES, CONNECTIVES, CONTRASTS];
        let content = part
            .iter()
            .filter(|word| !fillers.iter().any(|list| is_among(list, word)));
        content.map(|word| stem(word)).collect()
    };
    (stems(before), stems(rest))
}

/// Returns in how many separate places two shapes differ, or `None` if they are not one sentence
/// with some parts changed. A value always counts as a difference.
fn count_differences(left: &[String], right: &[String]) -> Option<usize> {
    let mut differences = 0;
    let mut matches = 0;
    let mut left_rest = left;
    let mut right_rest = right;
    while !left_rest.is_empty() || !right_rest.is_empty() {
        let (left_skip, right_skip) = nearest_meeting(left_rest, right_rest)?;
        let word = left_rest.get(left_skip);
        if left_skip + right_skip > 0 || word.is_some_and(|word| word == VALUE) {
            differences += 1;
        }
        if word.is_none() {
            break;
        }
        matches += 1;
        left_rest = &left_rest[left_skip + 1..];
        right_rest = &right_rest[right_skip + 1..];
    }
    // Half of the longer shape must match. The same opening word counts for half a word more.
    let opening_bonus = usize::from(left.first() == right.first());
    (matches * 2 + opening_bonus >= left.len().max(right.len())).then_some(differences)
}

/// Returns the fewest words to skip in each shape so that both go on with one word, or both end.
fn nearest_meeting(left: &[String], right: &[String]) -> Option<(usize, usize)> {
    for total in 0..=MAX_SKIPPED_WORDS {
        for left_skip in 0..=total.min(left.len()) {
            let right_skip = total - left_skip;
            if right_skip <= right.len() && left.get(left_skip) == right.get(right_skip) {
                return Some((left_skip, right_skip));
            }
        }
    }
    None
}

fn is_amount(word: &str) -> bool {
    word.starts_with(char::is_numeric) || is_among(AMOUNTS, word.trim_end_matches('s'))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Returns enough of a stem to match `runs` with `run`, and `rotated` with `rotation`.
fn stem(word: &str) -> String {
    let bare = ["ing", "ed", "es", "s", "e"]
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|rest| rest.len() >= MIN_STEM_BYTES);
    bare.unwrap_or(word).chars().take(MAX_STEM_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::Claim;

    fn overlap(left: &str, right: &str) -> Option<f32> {
        Claim::new(left).overlap_on_one_subject(&Claim::new(right))
    }

    #[test]
    fn one_sentence_with_another_value_has_one_subject() {
        let found = overlap("The kiln cools for 9 hours", "The kiln cools for 12 hours");
        assert_eq!(found, Some(1.0));
    }

    #[test]
    fn long_wordings_are_paired_only_if_one_denies_a_part_of_the_other() {
        let plan =
            "One shared gas kiln beside the drying racks now handles all studio glaze firing";
        let gap = "Studio glaze firing still runs in two electric ovens";

        assert_eq!(
            overlap(plan, &format!("{gap} during the winter months")),
            None
        );
        assert!(overlap(plan, &format!("{gap} instead of the shared gas kiln")).is_some());
    }

    #[test]
    fn parallel_sentences_on_two_things_have_two_subjects() {
        let found = overlap(
            "The gas kiln cools for 9 hours",
            "The wood kiln cools for 12 hours",
        );
        assert_eq!(found, None);
    }
}
