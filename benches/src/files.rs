//! Reads the benchmarks' input files, and measures folders.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use flate2::read::GzDecoder;
use serde::de::DeserializeOwned;

use crate::Outcome;

/// The first two bytes of every gzip file.
const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

/// Reads a text file, which may be gzipped.
pub(crate) fn read_text(path: &Path) -> Outcome<String> {
    let bytes = read_unpacked(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(engram_model::text::decode(&bytes))
}

fn read_unpacked(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    GzDecoder::new(bytes.as_slice()).read_to_end(&mut unpacked)?;
    Ok(unpacked)
}

/// Reads one JSON value from each line that is not blank.
pub(crate) fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Outcome<Vec<T>> {
    let mut values = Vec::new();
    for (line, number) in read_text(path)?.lines().zip(1..) {
        if line.trim().is_empty() {
            continue;
        }
        let value = serde_json::from_str(line)
            .map_err(|error| format!("{}:{number}: {error}", path.display()))?;
        values.push(value);
    }
    Ok(values)
}

/// Returns the size in bytes of a file, or of all files under a folder.
pub(crate) fn total_size(path: &Path) -> io::Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    let mut total = 0;
    for entry in fs::read_dir(path)? {
        total += total_size(&entry?.path())?;
    }
    Ok(total)
}
