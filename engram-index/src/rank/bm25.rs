//! BM25 over tantivy's postings. Statistics are counted over the live documents of every searched
//! domain, for notes and passages apart, so a score never depends on deletions or merges.

use foldhash::HashMap;
use tantivy::{
    DocSet, TERMINATED,
    postings::Postings,
    schema::IndexRecordOption::{WithFreqs, WithFreqsAndPositions},
};

use super::Lane;
use crate::{
    IndexError,
    text::{NOTE, PASSAGE, segment::Segment},
};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Two words are close within this many positions.
const NEAR: u32 = 4;
/// Proximity is scored for the first words of a query only, which bounds its cost.
const PAIRS: usize = 24;

#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub(super) bm25: f32,
    pub(super) proximity: f32,
    /// The summed rarity of the query's words that the document holds, and their number.
    pub(super) weight: f32,
    pub(super) words: u32,
}

/// What the scores of one query are measured against.
pub(super) struct Whole {
    /// The summed rarity of all its words.
    pub(super) weight: f32,
    pub(super) best_passage: f32,
}

#[derive(Clone, Copy, Default)]
struct Population {
    count: f32,
    length: f32,
}

impl Population {
    fn rarity(self, holders: usize) -> f32 {
        (1.0 + (self.count - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln()
    }

    fn saturate(self, frequency: u32, length: u32) -> f32 {
        let frequency = frequency as f32;
        frequency * (K1 + 1.0)
            / (frequency + K1 * (1.0 - B + B * length as f32 * self.count / self.length.max(1.0)))
    }
}

/// Fills in the text score of every document.
pub(super) fn score(lanes: &mut [Lane<'_>]) -> Result<Whole, IndexError> {
    let (notes, passages) = populations(lanes);
    // Domains may stem differently, so each term knows the lanes that ask for it.
    let mut terms: Vec<(&str, bool, Vec<usize>)> = Vec::new();
    let mut known = HashMap::default();
    for (index, lane) in lanes.iter_mut().enumerate() {
        lane.text = vec![Score::default(); lane.part.segment.owners.len()];
        for term in lane.terms {
            let at = *known.entry(term.text.as_str()).or_insert_with(|| {
                terms.push((&term.text, term.is_word, Vec::new()));
                terms.len() - 1
            });
            terms[at].2.push(index);
        }
    }
    let mut rarities = HashMap::default();
    let mut found = Vec::new();
    for (term, is_word, askers) in &terms {
        for (field, population) in [(NOTE, notes), (PASSAGE, passages)] {
            found.clear();
            for &index in askers {
                let part = lanes[index].part;
                part.segment
                    .each_posting(field, term, WithFreqs, |doc, postings| {
                        if part.live[part.segment.owners[doc] as usize] {
                            found.push((
                                index,
                                doc,
                                population
                                    .saturate(postings.term_freq(), part.segment.lengths[doc]),
                            ));
                        }
                    })?;
            }
            let rarity = population.rarity(found.len());
            for &(index, doc, saturated) in &found {
                let score = &mut lanes[index].text[doc];
                score.bm25 += rarity * saturated;
                if *is_word {
                    (score.weight, score.words) = (score.weight + rarity, score.words + 1);
                }
            }
            rarities.insert(*term, rarity);
        }
    }
    let mut whole = Whole {
        weight: f32::MIN_POSITIVE,
        best_passage: f32::MIN_POSITIVE,
    };
    for lane in lanes {
        let words: Vec<_> = lane
            .terms
            .iter()
            .filter(|term| term.is_word)
            .map(|term| term.text.as_str())
            .collect();
        whole.weight = whole
            .weight
            .max(words.iter().map(|word| rarities[word]).sum());
        for pair in words.windows(2).take(PAIRS) {
            let rarity = rarities[pair[0]].min(rarities[pair[1]]);
            each_near(&lane.part.segment, pair[0], pair[1], |doc| {
                lane.text[doc].proximity += rarity
            })?;
        }
        let scores = lane
            .part
            .notes()
            .flat_map(|(_, note)| note.passages.clone())
            .map(|doc| lane.text[doc as usize].bm25);
        whole.best_passage = scores.fold(whole.best_passage, f32::max);
    }
    Ok(whole)
}

fn populations(lanes: &[Lane<'_>]) -> (Population, Population) {
    let mut sums = [(0u64, 0u64); 2];
    for lane in lanes {
        for (_, note) in lane.part.notes() {
            for doc in note.doc..note.passages.end {
                let (count, length) = &mut sums[usize::from(doc != note.doc)];
                (*count, *length) = (
                    *count + 1,
                    *length + u64::from(lane.part.segment.lengths[doc as usize]),
                );
            }
        }
    }
    sums.map(|(count, length)| Population {
        count: count as f32,
        length: length as f32,
    })
    .into()
}

/// Visits the passages in which `a` and `b` stand close together, in either order.
fn each_near(
    segment: &Segment,
    a: &str,
    b: &str,
    mut visit: impl FnMut(usize),
) -> Result<(), IndexError> {
    let postings = |term| segment.postings(PASSAGE, term, WithFreqsAndPositions);
    let (Some(mut a), Some(mut b)) = (postings(a)?, postings(b)?) else {
        return Ok(());
    };
    let (mut at_a, mut at_b) = (Vec::new(), Vec::new());
    while a.doc() != TERMINATED && b.doc() != TERMINATED {
        if a.doc() < b.doc() {
            a.seek(b.doc());
        } else if b.doc() < a.doc() {
            b.seek(a.doc());
        } else {
            a.positions(&mut at_a);
            b.positions(&mut at_b);
            if (a.doc() as usize) < segment.owners.len()
                && at_a
                    .iter()
                    .any(|x| at_b.iter().any(|y| x.abs_diff(*y) <= NEAR))
            {
                visit(a.doc() as usize);
            }
            a.advance();
        }
    }
    Ok(())
}
