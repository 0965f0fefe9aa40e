//! How alike two short texts are: by the vectors that the caller brings, and else by their words.

use std::collections::{BTreeSet, HashMap};

use engram_model::text::{fold, words};

const FILLERS: &str =
    "a an and are as at be by for from has have in is it its of on or so that the then this to was were with";
const NEGATIONS: &str = "never no not t cannot without avoid";
const OPPOSITES: [(&str, &str); 4] =
    [("before", "after"), ("enable", "disable"), ("enabled", "disabled"), ("above", "below")];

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
}

#[doc(hidden)]
impl Space {
    /// For a model that gives unrelated texts this cosine.
    pub fn new(unrelated: f32) -> Self {
        Self { vectors: HashMap::new(), unrelated }
    }

    pub fn has(&self, text: &str) -> bool {
        self.vectors.contains_key(text)
    }

    pub fn insert(&mut self, text: &str, mut vector: Vec<f32>) {
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|x| *x /= length);
        self.vectors.insert(text.to_owned(), vector);
    }

    pub fn vector(&self, text: &str) -> Option<&[f32]> {
        self.vectors.get(text).map(Vec::as_slice)
    }

    pub(crate) fn point(&self, text: &str) -> Point<'_> {
        let is_filler = |word: &str| FILLERS.split(' ').any(|filler| filler == word);
        let folded = fold(text);
        let words = words(&folded).filter(|word| !is_filler(word)).map(str::to_owned).collect();
        Point { vector: self.vector(text), unrelated: self.unrelated, words }
    }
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
        let Some((a, b)) = self.vector.zip(other.vector) else {
            let shared = self.words.intersection(&other.words).count() as f32;
            return shared / ((self.words.len() * other.words.len()) as f32).sqrt().max(1.0);
        };
        let cosine: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        (cosine - self.unrelated) / (1.0 - self.unrelated).max(0.01)
    }

    /// Whether texts that are alike may still disagree: they give different numbers, or they use nearly
    /// the same words and one negates or reverses the other. Vectors hardly see either.
    pub(crate) fn opposes(&self, other: &Self) -> bool {
        let only = |a: &Self, b: &Self| a.words.difference(&b.words).cloned().collect::<Vec<_>>();
        let (mine, theirs) = (only(self, other), only(other, self));
        let has_number =
            |words: &[String]| words.iter().any(|word| word.contains(|c: char| c.is_ascii_digit()));
        let negates = |point: &Self| NEGATIONS.split(' ').any(|word| point.words.contains(word));
        let has = |words: &[String], word| words.iter().any(|own| own == word);
        let reverses = OPPOSITES
            .iter()
            .any(|&(a, b)| (has(&mine, a) && has(&theirs, b)) || (has(&mine, b) && has(&theirs, a)));
        let shared = self.words.len() - mine.len();
        let is_same_wording = 10 * shared >= 6 * self.words.len().max(other.words.len());
        (has_number(&mine) && has_number(&theirs))
            || (is_same_wording && (negates(self) != negates(other) || reverses))
    }
}

/// Puts each of `count` items into the group that it is most like on average, if that reaches `least`.
pub(crate) fn group(count: usize, least: f32, likeness: impl Fn(usize, usize) -> f32) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for item in 0..count {
        let mean = |group: &Vec<usize>| {
            let sample = &group[..group.len().min(8)];
            sample.iter().map(|&other| likeness(item, other)).sum::<f32>() / sample.len() as f32
        };
        let best = groups.iter().map(mean).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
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
    let total = |&item: &usize| (item, sample.iter().map(|&other| likeness(item, other)).sum::<f32>());
    sample.iter().rev().map(total).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(item, _)| item)
}
