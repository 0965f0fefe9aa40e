//! The vector file: a header, followed by one record for each passage text.
//!
//! The header holds eight magic bytes, the number of dimensions and the cosine of unrelated texts.
//! A record holds one byte for each dimension, a scale and the hash of the text as its key. Numbers
//! are little-endian. The key comes last, so a record that a kill has torn belongs to no passage.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use super::quantise::{Quantised, Stored};

const MAGIC: &[u8; 8] = b"engvec01";
pub(super) const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>() + size_of::<f32>();
/// What a record holds after the components: the scale and the key.
const TRAILER_BYTES: usize = size_of::<f32>() + size_of::<u64>();
/// The longest vector that can be stored.
pub(super) const MAX_DIMENSIONS: usize = 8192;

/// What a vector file says about all its vectors.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Header {
    pub(super) dimensions: usize,
    /// The cosine that the model gives to unrelated texts.
    pub(super) unrelated: f32,
}

impl Header {
    /// Reads the header at the start of `bytes`, if it is a valid one.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let (dimensions, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
        let dimensions = u32::from_le_bytes(*dimensions) as usize;
        let unrelated = f32::from_le_bytes(*rest.first_chunk()?);
        let is_valid =
            (1..=MAX_DIMENSIONS).contains(&dimensions) && (0.0..1.0).contains(&unrelated);
        is_valid.then_some(Self {
            dimensions,
            unrelated,
        })
    }

    pub(super) fn write_to(self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(MAGIC)?;
        output.write_all(&(self.dimensions as u32).to_le_bytes())?;
        output.write_all(&self.unrelated.to_le_bytes())
    }

    pub(super) fn record_bytes(self) -> usize {
        self.dimensions + TRAILER_BYTES
    }
}

/// Returns the key of a whole `record`.
pub(super) fn key_of(record: &[u8]) -> u64 {
    record
        .last_chunk()
        .map_or(0, |key| u64::from_le_bytes(*key))
}

/// Returns the vector in a whole `record`, unless its scale shows that it is damaged.
#[inline]
pub(super) fn vector_of(record: &[u8]) -> Option<Stored<'_>> {
    let (bytes, trailer) = record.split_last_chunk::<TRAILER_BYTES>()?;
    let scale = f32::from_le_bytes(*trailer.first_chunk()?);
    (0.0..=1.0)
        .contains(&scale)
        .then_some(Stored { bytes, scale })
}

pub(super) fn write_record(
    output: &mut impl Write,
    key: u64,
    vector: Stored<'_>,
) -> io::Result<()> {
    output.write_all(vector.bytes)?;
    output.write_all(&vector.scale.to_le_bytes())?;
    output.write_all(&key.to_le_bytes())
}

/// Appends a record for each of `keys` and `vectors` to the file at `path`, in one write.
pub(super) fn append(
    path: &Path,
    header: Header,
    keys: impl Iterator<Item = u64>,
    vectors: &[Vec<f32>],
) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    // Readers have the file mapped, so a torn last record is filled up with zeros and not cut off.
    let written = (file.metadata()?.len() as usize).saturating_sub(HEADER_BYTES);
    let mut bytes = vec![0; written.next_multiple_of(header.record_bytes()) - written];
    for (key, vector) in keys.zip(vectors) {
        write_record(&mut bytes, key, Quantised::new(vector).as_stored())?;
    }
    file.write_all(&bytes)
}
