//! Reads the files of one domain, and never a file outside it.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
};

use engram_model::{
    Conventions, Engram, MAX_NOTE_BYTES, Manifest,
    text::{excerpt, fold},
};
use rayon::prelude::*;

use crate::{
    Scan, StoreError, Unread, disk,
    error::io_error,
    scan::{self, Filter},
};

/// The folders that belong to engram and to git, in which no change may land.
const RESERVED_FOLDERS: [&str; 2] = [".engram", ".git"];
/// The longest file name that the common file systems take.
const MAX_NAME_BYTES: usize = 255;
/// How much of a refused path an error repeats.
const SHOWN_PATH_LENGTH: usize = 200;
/// Most notes fit in a buffer of this size, which saves asking for the size of each.
const READ_BUFFER_BYTES: usize = 4096;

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
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                Err(io_error("open", root)(error))
            }
            _ => Err(StoreError::NotAFolder(root.to_owned())),
        }
    }

    /// Returns the folder's absolute path, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lists the notes without reading them.
    pub fn scan(&self) -> Result<Scan, StoreError> {
        scan::scan(&self.root, &|_| ())
    }

    /// Whether a scan would list a note at `path`, if there were one.
    pub fn would_list(&self, path: &str) -> bool {
        Filter::new(&self.root).would_list(path)
    }

    /// Returns the bytes of the file at `path`, or `None` if there is none.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        read_file(&self.locate(path)?, path)
    }

    /// Like [`read`](Self::read), for a path that a scan of this folder has just listed. It is
    /// quicker, because it does not check again that the path stays inside the folder.
    pub fn read_listed(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        read_file(&self.root.join(path), path)
    }

    /// Returns the note at `path`, parsed, or `None` if there is none.
    pub fn engram(&self, path: &str) -> Result<Option<Engram>, StoreError> {
        Ok(self.read(path)?.map(|bytes| Engram::parse(path, &bytes)))
    }

    /// Parses every note of `scan`, in path order. Files that can't be read are added to its
    /// `unread`.
    pub fn read_all(&self, scan: &mut Scan) -> Vec<Engram> {
        self.read_all_as(scan, &Conventions::default())
    }

    /// Like [`read_all`](Self::read_all), by the [`conventions`](Self::conventions) of a tool.
    pub fn read_all_as(&self, scan: &mut Scan, conventions: &Conventions) -> Vec<Engram> {
        scan.files
            .par_sort_unstable_by(|first, second| first.path.cmp(&second.path));
        let results: Vec<Result<Option<Engram>, Unread>> = scan
            .files
            .par_iter()
            .map(|file| match self.read_listed(&file.path) {
                Ok(bytes) => {
                    Ok(bytes.map(|bytes| Engram::parse_as(&file.path, &bytes, conventions)))
                }
                Err(error) => Err(Unread::new(&file.path, &error)),
            })
            .collect();
        // Collecting straight from `results` reuses its memory, where a loop would hold every note
        // in two lists at once.
        results
            .into_iter()
            .filter_map(|result| {
                result.unwrap_or_else(|unread| {
                    scan.unread.push(unread);
                    None
                })
            })
            .collect()
    }

    /// Returns the manifest, or an empty one if the folder has none.
    pub fn manifest(&self) -> Result<Manifest, StoreError> {
        match self.read(Manifest::PATH)? {
            Some(bytes) => Ok(Manifest::parse(&bytes)),
            None => Ok(Manifest::default()),
        }
    }

    /// Whether anything is at `path`, a note or not.
    pub fn holds(&self, path: &str) -> bool {
        check_path(path).is_ok() && fs::symlink_metadata(self.root.join(path)).is_ok()
    }

    /// Returns the path `folder` with each part spelled as a folder that is there already, if one
    /// differs from it only in letter case or in the form of its accents. Many file systems can't
    /// hold both.
    #[doc(hidden)]
    pub fn spelling_of(&self, folder: &str) -> String {
        let mut parts = Vec::new();
        let mut parent = self.root.clone();
        for part in folder.split('/') {
            let siblings = disk::entries(&parent);
            let twins = siblings.iter().filter_map(|sibling| {
                let name = sibling.file_name()?.to_str()?;
                (fold(name) == fold(part) && sibling.is_dir()).then_some(name)
            });
            let name = twins.min_by_key(|&name| (name != part, name));
            parent.push(name.unwrap_or(part));
            parts.push(name.unwrap_or(part).to_owned());
        }
        parts.join("/")
    }

    /// Returns where `path` is on disk, provided that this is inside the domain and behind no
    /// symlink.
    pub(crate) fn locate(&self, path: &str) -> Result<PathBuf, StoreError> {
        check_path(path)?;
        let bad_path = |reason| StoreError::BadPath {
            path: path.to_owned(),
            reason,
        };
        let mut on_disk = self.root.clone();
        for part in path.split('/') {
            if on_disk.is_file() {
                return Err(bad_path("leads through a file"));
            }
            on_disk.push(part);
            if on_disk.is_symlink() {
                return Err(bad_path("leads through a symlink"));
            }
        }
        Ok(on_disk)
    }
}

fn check_path(path: &str) -> Result<(), StoreError> {
    match path.split('/').find_map(fault_of_name) {
        Some(reason) => Err(StoreError::BadPath {
            path: excerpt(path, SHOWN_PATH_LENGTH),
            reason,
        }),
        None => Ok(()),
    }
}

/// Says what keeps `name` from being one part of a path in a domain.
fn fault_of_name(name: &str) -> Option<&'static str> {
    let is_reserved = RESERVED_FOLDERS
        .iter()
        .any(|reserved| name.eq_ignore_ascii_case(reserved));
    if matches!(name, "" | "." | "..") {
        Some("leaves the domain or has an empty part")
    } else if is_reserved {
        Some("is reserved")
    } else if name.len() > MAX_NAME_BYTES {
        Some("has a part longer than 255 bytes")
    } else if name.contains('\0') {
        Some("is not a file name")
    } else if cfg!(windows) && name.contains(['\\', ':', '*', '?', '"', '<', '>', '|']) {
        Some("is no file name on Windows, and must be renamed on another system")
    } else {
        None
    }
}

/// Reads the file `on_disk`, which errors call `path`.
fn read_file(on_disk: &Path, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
    let file = match File::open(on_disk) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(io_error("read", on_disk)(error)),
    };
    let mut bytes = Vec::with_capacity(READ_BUFFER_BYTES);
    file.take(MAX_NOTE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(io_error("read", on_disk))?;
    if bytes.len() > MAX_NOTE_BYTES {
        return Err(StoreError::TooLarge(path.to_owned()));
    }
    Ok(Some(bytes))
}
