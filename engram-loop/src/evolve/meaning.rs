//! What the rules of the meaning family need from models, handed to the sweep as plain data.

use std::collections::BTreeMap;

use engram_model::{Checksum, text::count};
use engram_store::disk;
use engram_sweep::{Corpus, LinePair, NotePair, Rule, Sweep};

use crate::{Error, Memory};

/// How many pairs of lines are considered, and how many new ones one sweep reads.
const PAIRS: usize = 5000;
const NEW_PAIRS: usize = 300;

impl Memory {
    /// Fills in twins and contradictions where their rules run, and says what stood in the way.
    pub(super) fn add_meaning(
        &self,
        sweep: &Sweep,
        corpus: &mut Corpus,
    ) -> Result<Vec<String>, Error> {
        let [twins, contradictions] = ["semantic-twin", "possible-contradiction"]
            .map(|name| Rule::named(name).is_some_and(|rule| sweep.runs(rule, corpus)));
        let is_asked_for = !sweep.rules.is_empty() || !sweep.families.is_empty();
        let mut notices = Vec::new();
        if twins && !self.add_twins(corpus)? && is_asked_for {
            notices.push(format!(
                "{}: semantic-twin saw only the notes that have vectors; run `engram sync`",
                corpus.name
            ));
        }
        if contradictions {
            let why = match self.add_contradictions(corpus) {
                Ok(0) => None,
                Ok(left) => Some(format!(
                    "has {} left to read; sweep again",
                    count(left, "pair")
                )),
                Err(why) => Some(format!("did not run: {why}")),
            };
            notices.extend(why.map(|why| format!("{}: possible-contradiction {why}", corpus.name)));
        }
        Ok(notices)
    }

    /// Whether every note had its vectors.
    fn add_twins(&self, corpus: &mut Corpus) -> Result<bool, Error> {
        let vectors = self.domain(&corpus.name)?.vectors.open();
        if vectors.dimensions() == 0 {
            return Ok(corpus.engrams.is_empty());
        }
        let thresholds = self
            .shared
            .models
            .configured()
            .and_then(|embedder| embedder.thresholds())
            .unwrap_or(vectors.thresholds());
        self.with_fresh(std::slice::from_ref(&corpus.name), |fresh| {
            let pairs = vectors.similar_pairs(&fresh[0].snapshot, thresholds.twin, 1000)?;
            corpus.twins = pairs
                .into_iter()
                .map(|pair| NotePair::new([pair.a, pair.b], pair.cosine))
                .collect();
            Ok(vectors.backlog(&fresh[0].snapshot).passages == 0)
        })
    }

    /// Gives the number of pairs that are left for a later sweep.
    fn add_contradictions(&self, corpus: &mut Corpus) -> Result<usize, Error> {
        let path = self
            .domain(&corpus.name)?
            .cache
            .join("contradictions-1.json");
        let mut scores: BTreeMap<Checksum, [f32; 2]> = disk::read_if_present(&path)
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let key = |pair: &LinePair| Checksum::of(pair.texts.join("\n"));
        let mut pairs = engram_sweep::line_pairs(corpus, PAIRS);
        let unread: Vec<_> = pairs
            .iter()
            .filter(|pair| !scores.contains_key(&key(pair)))
            .take(NEW_PAIRS)
            .collect();
        if !unread.is_empty() {
            let both_ways: Vec<_> = unread
                .iter()
                .flat_map(|LinePair { texts: [a, b], .. }| [(&**a, &**b), (b, a)])
                .collect();
            let read = self.shared.models.builtin.contradictions(&both_ways)?;
            scores.extend(
                unread
                    .iter()
                    .zip(read.as_chunks().0)
                    .map(|(pair, both)| (key(pair), *both)),
            );
            scores = pairs
                .iter()
                .filter_map(|pair| Some((key(pair), *scores.get(&key(pair))?)))
                .collect();
            // Without the cache the next sweep only takes longer.
            _ = disk::replace(&path, &serde_json::to_vec(&scores).unwrap_or_default());
        }
        let considered = pairs.len();
        pairs.retain_mut(|pair| {
            scores
                .get(&key(pair))
                .map(|&both| pair.scores = both)
                .is_some()
        });
        corpus.contradictions = pairs;
        Ok(considered - corpus.contradictions.len())
    }
}
