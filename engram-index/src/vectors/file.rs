//! The vector file: a header, then records of one byte a dimension, a scale and a key.
//!
//! The key ends its record, so a record that a kill has torn belongs to no passage.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use foldhash::{HashMap, HashSet};
use memmap2::Mmap;
use pulp::{Arch, Simd, WithSimd};

use crate::Thresholds;

const MAGIC: &[u8; 8] = b"engvec01";
const HEADER: usize = 16;
const TRAILER: usize = 12;

/// The stored vectors of one domain, memory-mapped.
#[derive(Default)]
pub struct Vectors {
    map: Option<Mmap>,
    dimensions: usize,
    unrelated: f32,
    rows: HashMap<u64, u32>,
}

/// A vector of length 1, as bytes and the scale that turns them into its components.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) scale: f32,
}

impl Vectors {
    pub(super) fn open(path: &Path) -> Self {
        Self::try_open(path).unwrap_or_default()
    }

    fn try_open(path: &Path) -> Option<Self> {
        #[expect(unsafe_code)]
        // SAFETY: the file is only ever appended to or replaced by rename, so mapped bytes never change.
        let map = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        let (dimensions, unrelated) = map.strip_prefix(MAGIC)?.first_chunk::<8>()?.split_at(4);
        let dimensions = u32::from_le_bytes(dimensions.try_into().ok()?) as usize;
        let unrelated = f32::from_le_bytes(unrelated.try_into().ok()?);
        if !(1..=8192).contains(&dimensions) || !(0.0..1.0).contains(&unrelated) {
            return None;
        }
        let records = map[HEADER..].chunks_exact(dimensions + TRAILER).zip(0..);
        let rows = records
            .map(|(record, row)| {
                (
                    record.last_chunk().copied().map_or(0, u64::from_le_bytes),
                    row,
                )
            })
            .collect();
        Some(Self {
            map: Some(map),
            dimensions,
            unrelated,
            rows,
        })
    }

    /// The length of each vector; 0 while there are none.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The thresholds that were estimated for a model that states none.
    pub fn thresholds(&self) -> Thresholds {
        Thresholds::from_unrelated(self.unrelated)
    }

    pub(super) fn rows(&self) -> usize {
        self.map
            .as_ref()
            .map_or(0, |map| (map.len() - HEADER) / (self.dimensions + TRAILER))
    }

    fn record(&self, key: u64) -> Option<&[u8]> {
        let size = self.dimensions + TRAILER;
        self.map
            .as_ref()?
            .get(HEADER + *self.rows.get(&key)? as usize * size..)?
            .get(..size)
    }

    pub(crate) fn get(&self, key: u64) -> Option<Stored<'_>> {
        let (bytes, trailer) = self.record(key)?.split_at(self.dimensions);
        let scale = f32::from_le_bytes(*trailer.first_chunk()?);
        (0.0..=1.0)
            .contains(&scale)
            .then_some(Stored { bytes, scale })
    }

    /// A file that holds only the vectors of `keys`.
    pub(super) fn subset(&self, keys: impl Iterator<Item = u64>) -> Vec<u8> {
        let (mut bytes, mut seen) = (header(self.dimensions, self.unrelated), HashSet::default());
        keys.filter(|&key| seen.insert(key))
            .filter_map(|key| self.record(key))
            .for_each(|record| bytes.extend(record));
        bytes
    }
}

pub(super) fn header(dimensions: usize, unrelated: f32) -> Vec<u8> {
    [
        &MAGIC[..],
        &(dimensions as u32).to_le_bytes(),
        &unrelated.to_le_bytes(),
    ]
    .concat()
}

pub(super) fn append<'a>(
    path: &Path,
    vectors: impl Iterator<Item = (u64, &'a Vec<f32>)>,
) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    let mut bytes = Vec::new();
    for (key, vector) in vectors {
        if bytes.is_empty() {
            let written = (file.metadata()?.len() as usize).saturating_sub(HEADER);
            bytes.resize(
                written.next_multiple_of(vector.len() + TRAILER) - written,
                0,
            );
        }
        let (steps, scale) = quantise(vector, 127.0);
        bytes.extend(steps.map(|step| step as i8 as u8));
        bytes.extend(scale.to_le_bytes().into_iter().chain(key.to_le_bytes()));
    }
    file.write_all(&bytes)
}

/// The vector at length 1, as whole steps of at most `limit` and the size of a step.
pub(super) fn quantise(vector: &[f32], limit: f32) -> (impl Iterator<Item = i16>, f32) {
    let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-20);
    let step = vector.iter().fold(1e-20f32, |max, x| max.max(x.abs())) / limit;
    (
        vector.iter().map(move |x| (x / step).round() as i16),
        step / norm,
    )
}

/// A vector prepared for comparing with stored ones in integer arithmetic.
pub(crate) struct Probe {
    steps: Vec<i16>,
    scale: f32,
    arch: Arch,
}

impl Probe {
    pub(crate) fn new(vector: &[f32]) -> Self {
        let (steps, scale) = quantise(vector, 2047.0);
        Self {
            steps: steps.collect(),
            scale,
            arch: Arch::new(),
        }
    }

    pub(crate) fn cosine(&self, stored: Stored<'_>) -> f32 {
        struct Dot<'a>(&'a [i16], &'a [u8]);
        impl WithSimd for Dot<'_> {
            type Output = i32;
            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) -> i32 {
                let products = self
                    .0
                    .iter()
                    .zip(self.1)
                    .map(|(&a, &b)| i32::from(a).wrapping_mul(i32::from(b as i8)));
                products.fold(0, i32::wrapping_add)
            }
        }
        self.arch.dispatch(Dot(&self.steps, stored.bytes)) as f32 * self.scale * stored.scale
    }
}
