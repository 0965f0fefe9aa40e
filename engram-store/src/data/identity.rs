//! What makes a domain the same one after it has moved or taken a new name.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use engram_model::Checksum;
use serde::{Deserialize, Serialize};

use crate::scan::{inode, nanos_since_1970};

/// The lasting identity of a domain. It starts as a checksum of the domain's first folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DomainId(Checksum);

/// The answer to the question of which domain a folder is.
#[derive(Clone, Debug)]
pub struct Identified {
    /// The domain's identity.
    pub id: DomainId,
    /// The folder that the domain had until now, if it has just been found to have moved.
    pub moved_from: Option<PathBuf>,
}

/// What is on record about one domain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    pub(super) id: DomainId,
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) place: Place,
    /// Where the domain was before each guessed move. If one of those folders comes back, as one on
    /// a drive that was not mounted does, the guess was wrong.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) before_guesses: Vec<Place>,
    /// The folder that the user has named as the domain's new one while the old one is still there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) moving_to: Option<PathBuf>,
    /// The domain's path from the folder that holds the data folder, if the two belong together, as
    /// in an export. A copy of that folder then means its own copy of the domain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) beside_data: Option<PathBuf>,
}

/// A domain's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) root: PathBuf,
    pub(super) fingerprint: Option<Fingerprint>,
    /// The folders from which the domain is certain to have come here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) former_roots: Vec<PathBuf>,
}

/// Tells a folder from every other one, and stays with it when it is moved within its file system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    inode: u64,
    /// The folder's birth time in nanoseconds. An inode alone passes to a later folder.
    created: i64,
}

/// How sure it is that a folder is a known domain in a new place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Evidence {
    /// It is the very same folder, or the user has said so.
    Certain,
    /// It has the name of a domain whose folder is gone.
    Guessed,
}

impl DomainId {
    /// Returns the id that a domain at `root` starts with. Records that name only a folder belong
    /// to this id.
    pub fn of_folder(root: &Path) -> Self {
        Self(Checksum::of(root.as_os_str().as_encoded_bytes()))
    }

    /// Returns where the domain's folder is in the tree of a database.
    pub fn path_in_database(self) -> String {
        format!("domains/{self}")
    }

    /// Reads an id as it stands in the name of a folder.
    pub fn parse(text: &str) -> Option<Self> {
        Checksum::parse(text).map(Self)
    }

    /// Returns another id, for a domain whose first choice is taken.
    pub(super) fn next(self) -> Self {
        Self(Checksum::of(self.to_string()))
    }
}

impl fmt::Display for DomainId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Identity {
    pub(super) fn new(id: DomainId, name: &str, root: &Path) -> Self {
        Self {
            id,
            name: name.to_owned(),
            place: Place::at(root),
            before_guesses: Vec::new(),
            moving_to: None,
            beside_data: None,
        }
    }

    /// Records that the domain is at `root` from now on, and returns where it was.
    pub(super) fn move_to(&mut self, root: &Path, evidence: Evidence) -> PathBuf {
        let former = std::mem::replace(&mut self.place, Place::at(root));
        let former_root = former.root.clone();
        self.moving_to = None;
        self.beside_data = None;
        match evidence {
            Evidence::Certain => {
                self.place.former_roots = former.former_roots;
                self.place.former_roots.push(former.root);
            }
            Evidence::Guessed => self.before_guesses.push(former),
        }
        former_root
    }
}

impl Place {
    fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            fingerprint: Fingerprint::of(root),
            former_roots: Vec::new(),
        }
    }
}

impl Fingerprint {
    /// Returns `None` if the folder is gone, or if its file system keeps no birth times.
    pub(super) fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        let fingerprint = Self {
            inode: inode(&metadata),
            created: nanos_since_1970(metadata.created().ok()?),
        };
        (fingerprint.created != 0).then_some(fingerprint)
    }
}
