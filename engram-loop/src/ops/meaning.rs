//! Works out what the rules of the meaning family need from models, since the sweep loads none.

use std::{collections::BTreeMap, path::Path};

use engram_index::Embedder;
use engram_model::{Checksum, Level, text::count};
use engram_store::plumbing::disk;
use engram_sweep::{
    Corpus, LinePair, MIN_CONTRADICTION_SCORE, NotePair, Rule, Sweep, may_contradict,
};

use crate::{Error, caller::Caller, domain::Domain};

/// How many pairs of nearly equal notes are handed to the sweep.
const MAX_TWINS: usize = 1000;
/// How many pairs of lines are considered for a contradiction.
const MAX_LINE_PAIRS: usize = 5000;
/// How many pairs of lines the model reads in one sweep. The rest wait for the next.
const MAX_NEW_LINE_PAIRS: usize = 300;

/// The probability of a contradiction for each pair of lines that has been read, in both orders.
type Scores = BTreeMap<Checksum, [f32; 2]>;

/// Fills in the pairs of nearly equal notes if their rule runs, and returns what stood in the way.
/// This needs the corpus's manifest and none of its engrams.
pub(super) fn add_twins(
    caller: &Caller,
    domain: &Domain,
    sweep: &Sweep,
    corpus: &mut Corpus,
) -> Result<Option<String>, Error> {
    if !runs(sweep, "semantic-twin", corpus) {
        return Ok(None);
    }
    let saw_all = find_twins(caller, domain, corpus)?;
    let was_asked_for = !sweep.rules.is_empty() || !sweep.families.is_empty();
    Ok((was_asked_for && !saw_all).then(|| {
        let name = &domain.name;
        format!("{name}: semantic-twin saw only the notes that have vectors; run `engram sync`")
    }))
}

/// Fills in the scored pairs of lines if their rule runs, and returns what stood in the way.
pub(super) fn add_contradictions(
    caller: &Caller,
    domain: &Domain,
    sweep: &Sweep,
    corpus: &mut Corpus,
) -> Option<String> {
    if !runs(sweep, "possible-contradiction", corpus) {
        return None;
    }
    let name = &domain.name;
    match find_contradictions(caller, domain, corpus) {
        Ok(0) => None,
        Ok(left) => Some(format!(
            "{name}: possible-contradiction has {} left to read; sweep again",
            count(left, "pair")
        )),
        Err(error) => Some(format!(
            "{name}: possible-contradiction did not run: {error}"
        )),
    }
}

/// Returns the positions of the `pairs` of sentences that contradict each other, by the same test
/// as the rule `possible-contradiction`. There are none in a domain that has that rule off.
pub(crate) fn contradicting_pairs(
    caller: &Caller,
    domain: &Domain,
    pairs: Vec<[&str; 2]>,
) -> Result<Vec<usize>, Error> {
    let level = domain.manifest().level("possible-contradiction");
    if level.is_none_or(|level| level == Level::Off) {
        return Ok(Vec::new());
    }
    let numbered = pairs.into_iter().enumerate();
    let on_one_subject = numbered.filter(|(_, [first, second])| may_contradict(first, second));
    let (positions, pairs): (Vec<_>, Vec<_>) = on_one_subject.take(MAX_NEW_LINE_PAIRS).unzip();
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let scored = positions.into_iter().zip(score(caller, &pairs)?);
    let sure =
        scored.filter(|(_, scores)| scores.iter().all(|score| *score >= MIN_CONTRADICTION_SCORE));
    Ok(sure.map(|(position, _)| position).collect())
}

fn runs(sweep: &Sweep, rule: &str, corpus: &Corpus) -> bool {
    Rule::named(rule).is_some_and(|rule| sweep.runs(rule, corpus))
}

/// Adds the pairs of nearly equal notes, and returns whether every note had its vectors.
fn find_twins(caller: &Caller, domain: &Domain, corpus: &mut Corpus) -> Result<bool, Error> {
    let _span = tracing::debug_span!("twins").entered();
    let vectors = domain.vectors.open();
    if vectors.dimensions() == 0 {
        return Ok(false);
    }
    let stated = caller
        .shared
        .models
        .configured()
        .and_then(Embedder::thresholds);
    let thresholds = stated.unwrap_or(vectors.thresholds());
    caller.with_view_of(domain, |_, indexed| {
        let pairs = vectors.similar_pairs(&indexed.snapshot, thresholds.twin, MAX_TWINS)?;
        corpus.twins = pairs
            .into_iter()
            .map(|pair| NotePair::new([pair.a, pair.b], pair.cosine))
            .collect();
        Ok(vectors.backlog(&indexed.snapshot).passages == 0)
    })
}

/// Adds the scored pairs of lines, and returns how many are left for a later sweep.
fn find_contradictions(
    caller: &Caller,
    domain: &Domain,
    corpus: &mut Corpus,
) -> Result<usize, Error> {
    let cache = domain.cache.join("contradictions-1.json");
    let pairs = engram_sweep::contradiction_candidates(corpus, MAX_LINE_PAIRS);
    let mut scores = load_scores(&cache).unwrap_or_default();
    let unread: Vec<&LinePair> = pairs
        .iter()
        .filter(|pair| !scores.contains_key(&key_of(pair)))
        .take(MAX_NEW_LINE_PAIRS)
        .collect();
    if !unread.is_empty() {
        let texts = Vec::from_iter(
            unread
                .iter()
                .map(|pair| pair.texts.each_ref().map(String::as_str)),
        );
        let keys = unread.iter().map(|pair| key_of(pair));
        scores.extend(keys.zip(score(caller, &texts)?));
        save_scores(&cache, &scores, &pairs);
    }

    let mut left = 0;
    for mut pair in pairs {
        match scores.get(&key_of(&pair)) {
            Some(&both_orders) => {
                pair.scores = both_orders;
                corpus.contradictions.push(pair);
            }
            None => left += 1,
        }
    }
    Ok(left)
}

/// Has the model read each pair in both orders.
fn score(caller: &Caller, pairs: &[[&str; 2]]) -> Result<Vec<[f32; 2]>, Error> {
    let mut both_orders = Vec::new();
    for &[first, second] in pairs {
        both_orders.extend([(first, second), (second, first)]);
    }
    let probabilities = caller.shared.models.builtin.contradictions(&both_orders)?;
    let (by_pair, _) = probabilities.as_chunks();
    Ok(by_pair.to_vec())
}

fn key_of(pair: &LinePair) -> Checksum {
    Checksum::of(pair.texts.join("\n"))
}

fn load_scores(cache: &Path) -> Option<Scores> {
    serde_json::from_slice(&std::fs::read(cache).ok()?).ok()
}

/// Saves the scores of the `present` pairs. Without them the next sweep only takes longer.
fn save_scores(cache: &Path, scores: &Scores, present: &[LinePair]) {
    let keys = present.iter().map(key_of);
    let kept: Scores = keys
        .filter_map(|key| Some((key, *scores.get(&key)?)))
        .collect();
    let bytes = serde_json::to_vec(&kept).unwrap_or_default();
    if let Err(error) = disk::replace(cache, &bytes) {
        tracing::debug!(%error, "the scores of contradictions were not saved");
    }
}
