//! Durable JSON files and lines, each of which carries a format version.

use std::path::Path;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{StoreError, disk};

/// The version of every durable JSON format.
const VERSION: u64 = 1;
/// How a line of this version starts. Such a line need not be parsed twice to learn its version.
const CURRENT_PREFIX: &[u8] = b"{\"version\":1,";

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

/// Writes a versioned JSON file in one step.
pub fn save<T: Serialize>(path: &Path, content: &T) -> Result<(), StoreError> {
    disk::replace(path, &to_line(path, content)?)
}

/// Reads a file that [`save`] wrote, or returns `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    match disk::read_if_present(path)? {
        Some(bytes) => from_line(path, &bytes).map(Some),
        None => Ok(None),
    }
}

/// Returns `content` as one line of JSON. `path` is only for the error.
pub(crate) fn to_line<T: Serialize>(path: &Path, content: &T) -> Result<Vec<u8>, StoreError> {
    let versioned = Versioned {
        version: VERSION,
        content,
    };
    let mut line = serde_json::to_vec(&versioned).map_err(damaged(path))?;
    line.push(b'\n');
    Ok(line)
}

/// Reads what [`to_line`] wrote, and refuses a newer version.
pub(crate) fn from_line<T: DeserializeOwned>(path: &Path, line: &[u8]) -> Result<T, StoreError> {
    if !line.starts_with(CURRENT_PREFIX) {
        let header: Header = serde_json::from_slice(line).map_err(damaged(path))?;
        if header.version > VERSION {
            return Err(StoreError::NewerFormat {
                path: path.to_owned(),
                found: header.version,
                known: VERSION,
            });
        }
    }
    serde_json::from_slice(line).map_err(damaged(path))
}

fn damaged(path: &Path) -> impl FnOnce(serde_json::Error) -> StoreError {
    move |cause| StoreError::Damaged {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}
