use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use engram_model::{Engram, MAX_NOTE_BYTES, Manifest};
use rayon::prelude::*;

use crate::{Scan, StoreError, Unread, error::io, scan};

/// The folder of one domain. Reading never writes there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Folder {
    root: PathBuf,
}

impl Folder {
    /// Opens an existing folder.
    pub fn open(root: impl AsRef<Path>) -> Result<Self, StoreError> {
        let root = root.as_ref();
        match dunce::canonicalize(root) {
            Ok(root) if root.is_dir() => Ok(Self { root }),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(io("open", root)(error))
            }
            _ => Err(StoreError::NotAFolder(root.to_owned())),
        }
    }

    /// Its absolute path, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lists the notes without reading them.
    pub fn scan(&self) -> Result<Scan, StoreError> {
        scan::scan(&self.root)
    }

    /// Whether a scan would list a note at `path`.
    #[doc(hidden)]
    pub fn would_list(&self, path: &str) -> bool {
        scan::would_list(&self.root, path)
    }

    /// The bytes of the file at `path`, or `None` if there is none.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        read(&self.locate(path)?, path)
    }

    /// The bytes of a file that a scan has just listed, which needs no check of its path.
    #[doc(hidden)]
    pub fn read_listed(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        read(&self.root.join(path), path)
    }

    /// The note at `path`, parsed, or `None` if there is none.
    pub fn engram(&self, path: &str) -> Result<Option<Engram>, StoreError> {
        Ok(self.read(path)?.map(|bytes| Engram::parse(path, &bytes)))
    }

    /// Parses every note of `scan`, in path order. Files that can't be read are added to its `unread`.
    pub fn read_all(&self, scan: &mut Scan) -> Vec<Engram> {
        let parse = |path: &str| match self.read_listed(path) {
            Ok(bytes) => bytes.map(|bytes| Ok(Engram::parse(path, &bytes))),
            Err(error) => Some(Err(Unread::new(path, &error))),
        };
        scan.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let parsed: Vec<_> = scan
            .files
            .par_iter()
            .map(|file| parse(&file.path))
            .collect();
        parsed
            .into_iter()
            .flatten()
            .filter_map(|result| result.map_err(|unread| scan.unread.push(unread)).ok())
            .collect()
    }

    /// The manifest; an empty one if there is none.
    pub fn manifest(&self) -> Result<Manifest, StoreError> {
        Ok(self
            .read(Manifest::PATH)?
            .map(|bytes| Manifest::parse(&bytes))
            .unwrap_or_default())
    }

    /// Whether anything is at `path`, a note or not.
    pub fn holds(&self, path: &str) -> bool {
        check_path(path).is_ok() && fs::symlink_metadata(self.root.join(path)).is_ok()
    }

    /// Where `path` is on disk, provided that this is inside the domain and behind no symlink.
    pub(crate) fn locate(&self, path: &str) -> Result<PathBuf, StoreError> {
        check_path(path)?;
        let mut full = self.root.clone();
        for part in path.split('/') {
            if full.is_file() {
                return Err(StoreError::BadPath {
                    path: path.to_owned(),
                    reason: "leads through a file",
                });
            }
            full.push(part);
            if full.is_symlink() {
                return Err(StoreError::BadPath {
                    path: path.to_owned(),
                    reason: "leads through a symlink",
                });
            }
        }
        Ok(full)
    }
}

fn check_path(path: &str) -> Result<(), StoreError> {
    let fault = |part: &str| match part {
        "" | "." | ".." => Some("leaves the domain or has an empty part"),
        _ if [".engram", ".git"]
            .iter()
            .any(|own| part.eq_ignore_ascii_case(own)) =>
        {
            Some("is reserved")
        }
        _ if part.len() > 255 => Some("has a part longer than 255 bytes"),
        _ if part.contains('\0') || (cfg!(windows) && part.contains(['\\', ':'])) => {
            Some("is not a file name")
        }
        _ => None,
    };
    match path.split('/').find_map(fault) {
        Some(reason) => Err(StoreError::BadPath {
            path: engram_model::text::excerpt(path, 200),
            reason,
        }),
        None => Ok(()),
    }
}

fn read(full: &Path, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let file = match File::open(full) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        other => other.map_err(io("read", full))?,
    };
    let mut bytes = Vec::with_capacity(4096);
    file.take(MAX_NOTE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(io("read", full))?;
    if bytes.len() > MAX_NOTE_BYTES {
        return Err(StoreError::TooLarge(path.to_owned()));
    }
    Ok(Some(bytes))
}
