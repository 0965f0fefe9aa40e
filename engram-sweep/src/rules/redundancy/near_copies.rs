//! Finds the notes that share most of their shingles, without comparing all with all.
//!
//! This is MinHash with locality-sensitive hashing. Each note gets one key for each of several
//! bands, and similar notes are likely to share a key in some band. A small bitmap then rules out
//! most of the pairs that met by chance, and only the rest are compared word by word. No note's
//! words are kept, since they would take nearly as much memory as its text.

use engram_model::Engram;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{
    form::Form,
    shingles::{BlockReader, NEAR_COPY_SIMILARITY, hash_sequence, jaccard},
};

/// The number of bands, and of MinHash values in each.
const BANDS: usize = 16;
const ROWS: usize = 4;
/// A note with fewer words is too short to be called a copy.
pub(super) const MIN_WORDS: usize = 8;
/// A block that stands in more notes than this is left out of the MinHash, because it would put
/// all of those notes in one bucket.
const MAX_FREQUENCY_TO_HASH: u32 = 20;
/// A block that stands in this many different notes is taken for part of a form.
const MIN_FREQUENCY_IN_FORM: u32 = 3;
/// The frequency that is given to the blocks of a template.
const TEMPLATE_FREQUENCY: u32 = u32::MAX;
/// Apart from the blocks of a form, a copy must still be this similar to its original.
pub(super) const MIN_SIMILARITY_OUTSIDE_FORM: f32 = 0.55;
/// A note is compared with only this many of the first notes in a bucket, which keeps a large
/// bucket cheap.
const ORIGINALS_PER_BUCKET: usize = 3;
/// The size of a note's bitmap of shingles, in 64-bit words.
const BITMAP_WORDS: usize = 8;

/// A note that nearly copies an earlier one. Both are given by their positions.
pub(super) struct NearCopy {
    pub(super) original: usize,
    pub(super) copy: usize,
    /// The Jaccard similarity of their shingles.
    pub(super) similarity: f32,
}

/// Returns the near copies among `engrams` in order, each with the first original that is found.
pub(super) fn near_copies<'a>(
    engrams: &[&Engram],
    templates: impl Iterator<Item = &'a Engram>,
) -> Vec<NearCopy> {
    let mut sketches: Vec<Sketch> = engrams
        .par_iter()
        .map_init(BlockReader::default, |reader, engram| {
            Sketch::of(engram, reader)
        })
        .collect();
    let frequencies = Frequencies::count(&sketches, templates);
    sketches.par_iter_mut().zip(engrams).for_each_init(
        BlockReader::default,
        |reader, (sketch, engram)| {
            sketch.discount_common_blocks(engram, &frequencies, reader);
        },
    );
    let candidates = candidates(&sketches);
    let involved = candidates
        .iter()
        .flat_map(|pair| [pair.original, pair.copy]);
    let form = Form::of(involved.map(|position| engrams[position]));
    candidates
        .par_chunk_by(|left, right| left.copy == right.copy)
        .filter_map(|candidates| first_confirmed(candidates, engrams, &frequencies, &form))
        .collect()
}

/// What is kept of a note after one reading.
struct Sketch {
    blocks: Vec<Block>,
    /// The number of words, which is also that of shingles with their repeats.
    word_count: usize,
    /// Each shingle sets one bit.
    bitmap: [u64; BITMAP_WORDS],
    /// Absent if the note is too short to compare, or is a blank copy of a template.
    keys: Option<BandKeys>,
}

/// A note's key in each band, and last the hash of its whole text, by which exact copies meet.
type BandKeys = [u64; BANDS + 1];

struct Block {
    hash: u64,
    position: usize,
}

impl Sketch {
    /// Reads `engram`. The keys cover all of its blocks, which is right for most notes and spares
    /// those a second reading.
    fn of(engram: &Engram, reader: &mut BlockReader) -> Self {
        let mut sketch = Self {
            blocks: Vec::with_capacity(engram.block_starts().len()),
            word_count: 0,
            bitmap: [0; BITMAP_WORDS],
            keys: None,
        };
        let mut minima = [u32::MAX; BANDS * ROWS];
        reader.for_each(engram, |position, words| {
            let hash = words.hash();
            sketch.blocks.push(Block { hash, position });
            sketch.word_count += words.count();
            for shingle in words.shingles() {
                let bit = shingle as usize % (BITMAP_WORDS * 64);
                sketch.bitmap[bit / 64] |= 1 << (bit % 64);
                lower_minima(&mut minima, shingle);
            }
        });
        if sketch.word_count >= MIN_WORDS {
            sketch.keys = Some(sketch.band_keys(&minima));
        }
        sketch
    }

    /// Makes the keys again without the blocks that many notes have, if there are any.
    fn discount_common_blocks(
        &mut self,
        engram: &Engram,
        frequencies: &Frequencies,
        reader: &mut BlockReader,
    ) {
        let is_rare = |block: &Block| frequencies.of(block.hash) <= MAX_FREQUENCY_TO_HASH;
        let is_from_template = |block: &Block| frequencies.of(block.hash) == TEMPLATE_FREQUENCY;
        if self.keys.is_none() || self.blocks.iter().all(is_rare) {
            return;
        }
        if self.blocks.iter().all(is_from_template) {
            self.keys = None;
        } else if self.blocks.iter().any(is_rare) {
            let mut minima = [u32::MAX; BANDS * ROWS];
            for block in self.blocks.iter().filter(|block| is_rare(block)) {
                for shingle in reader.read(engram, block.position).shingles() {
                    lower_minima(&mut minima, shingle);
                }
            }
            self.keys = Some(self.band_keys(&minima));
        } else {
            self.keys = Some([self.text_hash(); BANDS + 1]);
        }
    }

    fn band_keys(&self, minima: &[u32; BANDS * ROWS]) -> BandKeys {
        let mut keys = [self.text_hash(); BANDS + 1];
        for (key, rows) in keys.iter_mut().zip(minima.chunks_exact(ROWS)) {
            *key = hash_sequence(rows.iter().copied().map(u64::from));
        }
        keys
    }

    /// Returns a hash that is the same for notes with the same words in the same blocks.
    fn text_hash(&self) -> u64 {
        hash_sequence(self.blocks.iter().map(|block| block.hash))
    }

    /// Returns a similarity that the two notes can't exceed. A bit that is set for only one of
    /// them proves a shingle that the other lacks.
    fn max_similarity(&self, other: &Self) -> f32 {
        let mut only_here = 0;
        let mut only_there = 0;
        for (here, there) in self.bitmap.iter().zip(&other.bitmap) {
            only_here += (here & !there).count_ones() as usize;
            only_there += (there & !here).count_ones() as usize;
        }
        let max_shared = (self.word_count - only_here).min(other.word_count - only_there);
        max_shared as f32 / (max_shared + only_here + only_there) as f32
    }
}

/// In how many different texts each block stands, by its hash.
struct Frequencies(HashMap<u64, u32>);

impl Frequencies {
    fn count<'a>(sketches: &[Sketch], templates: impl Iterator<Item = &'a Engram>) -> Self {
        let mut frequencies = HashMap::default();
        let mut seen_texts = HashSet::default();
        let mut hashes = Vec::new();
        for sketch in sketches {
            // Exact copies count once, or they would make their own blocks look like a form.
            if !seen_texts.insert(sketch.text_hash()) {
                continue;
            }
            hashes.extend(sketch.blocks.iter().map(|block| block.hash));
            hashes.sort_unstable();
            hashes.dedup();
            for hash in hashes.drain(..) {
                *frequencies.entry(hash).or_default() += 1;
            }
        }
        // Most blocks stand in one text, and need no entry. A small table is faster to consult.
        frequencies.retain(|_, frequency| *frequency > 1);
        frequencies.shrink_to_fit();

        let mut reader = BlockReader::default();
        for template in templates {
            reader.for_each(template, |_, words| {
                frequencies.insert(words.hash(), TEMPLATE_FREQUENCY);
            });
        }
        Self(frequencies)
    }

    fn of(&self, block_hash: u64) -> u32 {
        self.0.get(&block_hash).copied().unwrap_or(1)
    }
}

/// Hashes `shingle` once for each of `minima`, and keeps the lesser value. The hashes come from
/// the two halves of the shingle by double hashing, and one round of mixing.
fn lower_minima(minima: &mut [u32; BANDS * ROWS], shingle: u64) {
    /// An odd number whose bits are well mixed.
    const MULTIPLIER: u32 = 0x2C1B_3C6D;
    let step = (shingle >> u32::BITS) as u32 | 1;
    let mut value = shingle as u32;
    for minimum in minima {
        value = value.wrapping_add(step);
        *minimum = (*minimum).min((value ^ (value >> 15)).wrapping_mul(MULTIPLIER));
    }
}

/// The positions of two notes that are worth comparing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    copy: usize,
    original: usize,
}

/// Returns, sorted, the pairs that share a bucket and that their bitmaps do not rule out.
fn candidates(sketches: &[Sketch]) -> Vec<Candidate> {
    let merge = |mut left: Vec<Candidate>, right| {
        left.extend(right);
        left.sort();
        left.dedup();
        left
    };
    (0..=BANDS)
        .into_par_iter()
        .map(|band| candidates_in_band(band, sketches))
        .reduce(Vec::new, merge)
}

fn candidates_in_band(band: usize, sketches: &[Sketch]) -> Vec<Candidate> {
    let mut keyed = Vec::with_capacity(sketches.len());
    for (position, sketch) in sketches.iter().enumerate() {
        if let Some(keys) = &sketch.keys {
            keyed.push((keys[band], position));
        }
    }
    keyed.sort_unstable();

    let mut candidates = Vec::new();
    for bucket in keyed.chunk_by(|(left, _), (right, _)| left == right) {
        for (rank, &(_, copy)) in bucket.iter().enumerate() {
            for &(_, original) in &bucket[..rank.min(ORIGINALS_PER_BUCKET)] {
                if sketches[original].max_similarity(&sketches[copy]) >= NEAR_COPY_SIMILARITY {
                    candidates.push(Candidate { copy, original });
                }
            }
        }
    }
    candidates.sort_unstable();
    candidates
}

/// Returns the first of `candidates`, which are all for one copy, that holds word by word.
fn first_confirmed(
    candidates: &[Candidate],
    engrams: &[&Engram],
    frequencies: &Frequencies,
    form: &Form,
) -> Option<NearCopy> {
    let copy = candidates.first()?.copy;
    let is_outside_form = |block_hash| frequencies.of(block_hash) < MIN_FREQUENCY_IN_FORM;
    let mut reader = BlockReader::default();
    let whole_copy = reader.shingle_set(engrams[copy], |_| true);
    let copy_outside_form = reader.shingle_set(engrams[copy], is_outside_form);
    for &Candidate { original, .. } in candidates {
        let similarity = jaccard(
            &reader.shingle_set(engrams[original], |_| true),
            &whole_copy,
        );
        if similarity < NEAR_COPY_SIMILARITY {
            continue;
        }
        // Two fillings of one form have little in common once the form is taken away.
        let is_copy = similarity == 1.0 || {
            let original = reader.shingle_set(engrams[original], is_outside_form);
            jaccard(&original, &copy_outside_form) >= MIN_SIMILARITY_OUTSIDE_FORM
        };
        if is_copy && !form.explains(engrams[original], engrams[copy]) {
            return Some(NearCopy {
                original,
                copy,
                similarity,
            });
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::shingles::similarity, *};

    proptest! {
        #[test]
        fn the_bitmap_never_understates_a_similarity(
            shared in "([a-f]{2} ){1,300}",
            left_end in "([a-f]{2} ){0,50}",
            right_end in "([a-f]{2} ){0,50}",
        ) {
            let left = Engram::parse("a.md", format!("{shared}{left_end}").as_bytes());
            let right = Engram::parse("b.md", format!("{shared}{right_end}").as_bytes());
            let mut reader = BlockReader::default();
            let left_sketch = Sketch::of(&left, &mut reader);
            let bound = left_sketch.max_similarity(&Sketch::of(&right, &mut reader));
            let exact = similarity(&left, &right);
            prop_assert!(bound >= exact, "{bound} is below {exact}");
        }
    }
}
