//! Which pairs of observations are about one subject, and so are worth a model's reading.
//!
//! An inference model calls any two parallel sentences a contradiction, as if they described one scene.
//! So the subject is decided here: what each line is about must be named in the other.

use engram_model::{
    Engram, Observation, Standing,
    text::{fold, words},
};
use foldhash::{HashMap, HashSet};

use crate::{Corpus, LinePair};

/// A word in more lines than this says nothing of a subject, and pairs none.
const CROWDED: usize = 60;

/// The likeliest pairs of `corpus`, at most `limit`, with no scores yet.
pub fn line_pairs(corpus: &Corpus, limit: usize) -> Vec<LinePair> {
    let is_live = |engram: &&Engram| {
        let summary = engram.summary();
        summary.status.standing() == Standing::Live
            && !summary.is_template()
            && !summary.is_journal()
    };
    let lines: Vec<(&Engram, &Observation, Claim)> = corpus
        .engrams
        .iter()
        .filter(is_live)
        .flat_map(|engram| {
            engram
                .observations()
                .iter()
                .filter(|o| is_one_claim(&o.text))
                .map(move |o| (engram, o, Claim::new(&o.text)))
        })
        .collect();
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, (_, _, claim)) in lines.iter().enumerate() {
        claim
            .words
            .iter()
            .for_each(|word| holders.entry(word).or_default().push(index));
    }
    // The words of the whole domain, which one line in fifty has, name no subject within it.
    let common = (lines.len() / 50).max(12);
    let mut pairs = Vec::new();
    for (b, (engram, observation, claim)) in lines.iter().enumerate() {
        let rare = claim
            .words
            .iter()
            .map(|word| &holders[word.as_str()])
            .filter(|lines| lines.len() <= CROWDED);
        for a in rare
            .flatten()
            .copied()
            .filter(|&a| a < b)
            .collect::<HashSet<_>>()
        {
            let (other, earlier, rival) = &lines[a];
            let (one, two) = (other.summary(), engram.summary());
            if one.path != two.path
                && one.window.overlaps(two.window)
                && fold(&earlier.text) != fold(&observation.text)
            {
                let telling = claim
                    .words
                    .intersection(&rival.words)
                    .filter(|word| holders[word.as_str()].len() <= common);
                pairs.extend(
                    claim
                        .shared_subject(rival)
                        .filter(|_| telling.count() >= 2)
                        .map(|share| (share, a, b)),
                );
            }
        }
    }
    pairs.sort_unstable_by(|x, y| y.0.total_cmp(&x.0).then((x.1, x.2).cmp(&(y.1, y.2))));
    let pair = |(_, a, b): (f32, usize, usize)| LinePair {
        places: [a, b].map(|at| (lines[at].0.summary().path.clone(), lines[at].1.line)),
        texts: [a, b].map(|at| lines[at].1.text.clone()),
        scores: [0.0; 2],
    };
    pairs.into_iter().take(limit).map(pair).collect()
}

/// The model misjudges a line of several clauses, and "this" names something else in each note.
fn is_one_claim(text: &str) -> bool {
    text.len() <= 200
        && !text.contains("; ")
        && !words(text).any(|word| word.eq_ignore_ascii_case("this"))
}

struct Claim {
    /// The stems of its content words, without numbers.
    words: HashSet<String>,
    /// Those of the noun phrase that it opens with.
    subject: Vec<String>,
    /// Its content words in order, with `#` for a number.
    shape: Vec<String>,
    is_negated: bool,
    is_additive: bool,
}

const ARTICLES: &str = "a an the our its their every each all any both s";
const AUXILIARIES: &str = "is are was were be been has have had do does did can cannot may must should will never always only not no t";
const LINKS: &str = "of for in on at to from by with as and or but than that this these it we they you after before per when if so into up out over";

const AMOUNTS: &str = "one two three four five six seven eight nine ten twenty hundred thousand million second minute hour day \
    week month year kb mb gb tb percent am pm january february march april june july august september october november december";
/// One thing can do these to many others, so another object is no disagreement.
const ADDITIVE: &str = "hold holds depend depends call calls include includes contain contains store stores support supports \
    accept accepts send sends emit emits expose exposes need needs require requires check checks cover covers read reads";
const NEGATIONS: &str = "not no never cannot t none nobody";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

impl Claim {
    fn new(text: &str) -> Self {
        let text = fold(text);
        let (mut shape, mut subject, mut in_subject) = (Vec::new(), Vec::new(), true);
        for word in words(&text).filter(|word| !is_among(ARTICLES, word)) {
            if is_among(AUXILIARIES, word) || is_among(LINKS, word) {
                in_subject &= subject.is_empty();
            } else if word.starts_with(char::is_numeric)
                || is_among(AMOUNTS, word.trim_end_matches('s'))
            {
                // A number with its unit, or a whole date, is one value.
                shape.extend(
                    shape
                        .last()
                        .is_none_or(|last| last != "#")
                        .then(|| "#".to_owned()),
                );
            } else {
                shape.push(stem(word));
                in_subject &= subject.len() < 2;
                subject.extend(in_subject.then(|| stem(word)));
            }
        }
        let [is_negated, is_additive] =
            [NEGATIONS, ADDITIVE].map(|list| words(&text).any(|word| is_among(list, word)));
        Self {
            is_negated,
            is_additive,
            words: shape.iter().filter(|word| *word != "#").cloned().collect(),
            subject,
            shape,
        }
    }

    /// How much the two have in common, if they are about one thing.
    fn shared_subject(&self, other: &Self) -> Option<f32> {
        let shared = self.words.intersection(&other.words).count();
        let share = shared as f32 / self.words.len().min(other.words.len()).max(1) as f32;
        let is_named = |a: &Self, b: &Self| a.subject.iter().all(|word| b.words.contains(word));
        let has_values = [self, other]
            .iter()
            .all(|claim| claim.shape.iter().any(|word| word == "#"));
        let is_opposed = self.is_negated != other.is_negated;
        let is_one_subject = match self.differences(other) {
            // In one sentence with two parts swapped, one part is the subject and the other its value.
            Some(places) if places > 1 && self.words != other.words => false,
            Some(_) if self.is_additive && other.is_additive && !has_values && !is_opposed => false,
            Some(_) => is_named(self, other) && is_named(other, self),
            // A line that denies something else of the same subject shares only its opening.
            None if is_opposed && self.subject == other.subject && shared <= self.subject.len() => {
                false
            }
            None => {
                is_named(self, other)
                    || is_named(other, self)
                    || (shared >= 3 && self.subject.last() != other.subject.last())
            }
        };
        (shared >= 2 && share >= 0.25 && is_one_subject).then_some(share)
    }

    /// For two sentences of one shape, in how many separate places they differ.
    fn differences(&self, other: &Self) -> Option<usize> {
        let (a, b) = (&self.shape, &other.shape);
        let (mut at_a, mut at_b, mut places, mut same) = (0, 0, 0, 0);
        while at_a < a.len() || at_b < b.len() {
            let skips = (0..=6).flat_map(|total| (0..=total).map(move |skip| (skip, total - skip)));
            let meets = |&(i, j): &(usize, usize)| {
                at_a + i <= a.len() && at_b + j <= b.len() && a.get(at_a + i) == b.get(at_b + j)
            };
            let (i, j) = skips.into_iter().find(meets)?;
            let is_number = a.get(at_a + i).is_some_and(|word| word == "#");
            places += usize::from(i + j > 0 || is_number);
            same += usize::from(at_a + i < a.len());
            (at_a, at_b) = (at_a + i + 1, at_b + j + 1);
        }
        (same * 2 + usize::from(a.first() == b.first()) >= a.len().max(b.len())).then_some(places)
    }
}

/// Enough of a stem to match `runs` with `run` and `rotated` with `rotation`.
fn stem(word: &str) -> String {
    let bare = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|end| word.strip_suffix(end).filter(|rest| rest.len() > 2));
    bare.unwrap_or(word).chars().take(5).collect()
}
