//! Which notes share most of their word pairs, by MinHash, so that no pass compares all with all.

use engram_model::{Engram, text::words};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

const LEAST_SHARE: f32 = 0.75;
const LEAST_PAIRS: usize = 7;
const BANDS: usize = 16;
const ROWS: usize = 4;
/// A line that stands in this many different notes is taken for a template's.
const COMMON: u32 = 3;

/// A line's hash, and the hashes of its words.
type Line = (u64, Vec<u32>);

pub(crate) struct Texts {
    lines: Vec<Vec<Line>>,
    /// In how many different texts each line stands.
    spread: HashMap<u64, u32>,
}

impl Texts {
    pub(crate) fn new<'a>(
        engrams: Vec<&Engram>,
        templates: impl Iterator<Item = &'a Engram>,
    ) -> Self {
        let lines: Vec<_> = engrams.into_par_iter().map(lines).collect();
        let (mut spread, mut distinct) = (HashMap::default(), HashSet::default());
        for text in lines.iter().filter(|text| distinct.insert(whole(text))) {
            text.iter()
                .map(|line| line.0)
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|line| *spread.entry(line).or_default() += 1);
        }
        spread.extend(
            templates
                .flat_map(self::lines)
                .map(|line| (line.0, u32::MAX)),
        );
        Self { lines, spread }
    }

    /// Each text that nearly copies an earlier one: the earlier, the copy, and the share they have in common.
    pub(crate) fn near_copies(&self) -> Vec<(usize, usize, f32)> {
        let keys: Vec<_> = self
            .lines
            .par_iter()
            .map(|text| self.band_keys(text))
            .collect();
        let mut candidates: Vec<(usize, usize)> = (0..=BANDS)
            .into_par_iter()
            .flat_map_iter(|band| {
                let mut sorted: Vec<_> = keys
                    .iter()
                    .zip(0..)
                    .filter_map(|(keys, text)| Some((keys.as_ref()?[band], text)))
                    .collect();
                sorted.sort_unstable();
                // Each is held against the first few of its bucket, which keeps a large bucket cheap.
                let buckets = sorted.chunk_by(|a, b| a.0 == b.0);
                let pairs = buckets.flat_map(|bucket| {
                    (1..bucket.len())
                        .flat_map(|at| bucket[..at.min(3)].iter().map(move |first| (at, first.1)))
                        .map(|(at, first)| (bucket[at].1, first))
                });
                pairs.collect::<Vec<_>>()
            })
            .collect();
        candidates.par_sort_unstable();
        candidates.dedup();
        let first_original = |same_copy: &[(usize, usize)]| {
            same_copy
                .iter()
                .find_map(|&(copy, original)| Some((original, copy, self.share(original, copy)?)))
        };
        candidates
            .par_chunk_by(|a, b| a.0 == b.0)
            .filter_map(first_original)
            .collect()
    }

    fn band_keys(&self, text: &[Line]) -> Option<[u64; BANDS + 1]> {
        let own = text.iter().filter(|line| self.spread[&line.0] <= 20);
        let mut least = [u32::MAX; BANDS * ROWS];
        let mut count = 0;
        for pair in own.flat_map(|line| pairs(&line.1)) {
            let (base, step) = (pair as u32, (pair >> 32) as u32 | 1);
            let mut value = base;
            for slot in &mut least {
                value = value.wrapping_add(step);
                *slot = (*slot).min((value ^ (value >> 15)).wrapping_mul(0x2C1B_3C6D));
            }
            count += 1;
        }
        let band = |band: usize| match least.get(band * ROWS..(band + 1) * ROWS) {
            Some(rows) if count > 0 => rows.iter().fold(0, |key, &row| mix(key, row.into())),
            _ => whole(text),
        };
        let is_blank_form = text.iter().all(|line| self.spread[&line.0] == u32::MAX);
        (text.iter().map(|line| line.1.len()).sum::<usize>() > LEAST_PAIRS && !is_blank_form)
            .then(|| std::array::from_fn(band))
    }

    fn share(&self, a: usize, b: usize) -> Option<f32> {
        let (a, b) = (&self.lines[a], &self.lines[b]);
        let share = Some(jaccard(a.iter(), b.iter())).filter(|&share| share >= LEAST_SHARE)?;
        // Without the lines that other notes have too, two fillings of one form have little in common.
        let is_own = |line: &&Line| self.spread[&line.0] < COMMON;
        (share == 1.0 || jaccard(a.iter().filter(is_own), b.iter().filter(is_own)) >= 0.55)
            .then_some(share)
    }
}

/// The share of their word pairs that two notes have in common.
pub(crate) fn overlap(a: &Engram, b: &Engram) -> f32 {
    jaccard(lines(a).iter(), lines(b).iter())
}

/// Whether two notes fill in one form: they have the same three or more headings.
pub(crate) fn is_same_form(a: &Engram, b: &Engram) -> bool {
    let outline = |engram: &Engram| {
        engram
            .headings()
            .iter()
            .filter(|h| h.level == 2)
            .map(|h| h.text.clone())
            .collect::<HashSet<_>>()
    };
    outline(a).intersection(&outline(b)).count() >= 3
}

/// The blocks of the body, without headings, which a form has in common anyway.
fn lines(engram: &Engram) -> Vec<Line> {
    let starts = engram.block_starts();
    let ends = starts.iter().skip(1).copied().chain([engram.text().len()]);
    let is_heading = |start: usize| {
        engram
            .headings()
            .binary_search_by_key(&start, |heading| heading.span.start)
            .is_ok()
    };
    let blocks = starts
        .iter()
        .zip(ends)
        .filter(|(start, _)| !is_heading(**start));
    let line = |(&start, end): (&usize, usize)| {
        let text = engram.text()[start..end].to_lowercase();
        let mut hashes = Vec::new();
        for word in words(&text) {
            if word.starts_with(|c| c >= '\u{2E80}') {
                hashes.extend(word.chars().map(u32::from));
            } else {
                hashes.push(xxh3_64(word.as_bytes()) as u32);
            }
        }
        (!hashes.is_empty()).then(|| {
            (
                hashes.iter().fold(0, |hash, &word| mix(hash, word.into())),
                hashes,
            )
        })
    };
    blocks.filter_map(line).collect()
}

fn whole(text: &[Line]) -> u64 {
    text.iter().fold(0, |hash, line| mix(hash, line.0))
}

fn mix(hash: u64, value: u64) -> u64 {
    let mixed = (hash.rotate_left(29) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 31)
}

fn pairs(words: &[u32]) -> impl Iterator<Item = u64> {
    let befores = [0].into_iter().chain(words.iter().copied());
    befores
        .zip(words)
        .map(|(before, &word)| mix(mix(0, before.into()), word.into()))
}

fn jaccard<'a>(a: impl Iterator<Item = &'a Line>, b: impl Iterator<Item = &'a Line>) -> f32 {
    let a: HashSet<_> = a.flat_map(|line| pairs(&line.1)).collect();
    let b: HashSet<_> = b.flat_map(|line| pairs(&line.1)).collect();
    let shared = a.intersection(&b).count();
    shared as f32 / (a.len() + b.len() - shared).max(1) as f32
}
