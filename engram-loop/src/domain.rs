//! One open domain: its folder, and its part of the cache.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use engram_index::{File, Index, Language, Snapshot, VectorStore};
use engram_model::{Checksum, Manifest, text::fold};
use engram_store::{Folder, Scan, Unread};

use crate::{Error, Home, setup::DomainSettings};

pub(crate) struct Domain {
    pub(crate) name: String,
    pub(crate) folder: Folder,
    /// Where `reflections/` is: the same folder, except in a run that works in a worktree.
    pub(crate) pages: Folder,
    pub(crate) settings: DomainSettings,
    pub(crate) cache: PathBuf,
    pub(crate) index: Index,
    pub(crate) vectors: VectorStore,
}

/// A domain as its files are now.
pub(crate) struct Fresh<'a> {
    pub(crate) domain: &'a Domain,
    pub(crate) manifest: Manifest,
    pub(crate) snapshot: Snapshot,
    pub(crate) notices: Vec<String>,
}

impl Domain {
    pub(crate) fn new(
        name: String,
        folder: Folder,
        settings: DomainSettings,
        home: &Home,
        model: &str,
        patience: Duration,
    ) -> Self {
        let cache = home
            .cache
            .join("domains")
            .join(Checksum::of(folder.root().as_os_str().as_encoded_bytes()).to_string());
        let (index, vectors) = (
            Index::new(&cache).with_patience(patience),
            VectorStore::new(&cache, model),
        );
        Self {
            name,
            pages: folder.clone(),
            folder,
            settings,
            cache,
            index,
            vectors,
        }
    }

    /// The manifest, or an empty one and the reason.
    pub(crate) fn manifest(&self) -> (Manifest, Option<Unread>) {
        match self.folder.manifest() {
            Ok(manifest) => (manifest, None),
            Err(error) => (
                Manifest::default(),
                Some(Unread::new(Manifest::PATH, &error)),
            ),
        }
    }

    /// The manifest and the notes. Pages for people are no notes.
    pub(crate) fn scan(&self) -> Result<(Manifest, Scan), Error> {
        let ((manifest, unread), mut scan) = (self.manifest(), self.folder.scan()?);
        scan.unread.extend(unread);
        if manifest.is_on("reflection") {
            scan.files
                .retain(|file| !file.path.starts_with(engram_reflect::FOLDER));
        }
        Ok((manifest, scan))
    }

    /// Checks the folder against the index, and catches up on what changed.
    pub(crate) fn refresh(&self) -> Result<Fresh<'_>, Error> {
        let (manifest, scan) = self.scan()?;
        let files: Vec<_> = scan
            .files
            .iter()
            .map(|file| File::new(&file.path, file.stamp, file.settled))
            .collect();
        let unread = Mutex::new(scan.unread.clone());
        let read = |path: &str| {
            let note = |error| {
                unread
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(Unread::new(path, &error))
            };
            self.folder.read_listed(path).map_err(note).ok().flatten()
        };
        let named = manifest
            .setting("language")
            .map(|name| Language::parse(name).ok_or(name));
        let snapshot = self.index.refresh(
            &files,
            scan.started,
            named.and_then(Result::ok).unwrap_or_default(),
            &read,
        )?;
        let mut notices = self.notices(unread.into_inner().unwrap_or_else(PoisonError::into_inner));
        if let Some(Err(name)) = named {
            notices.push(format!("{}: there is no stemmer for `{name}`, so English is used; set `language: none` for no stemming", self.name));
        }
        Ok(Fresh {
            domain: self,
            manifest,
            snapshot,
            notices,
        })
    }

    pub(crate) fn notices(&self, mut unread: Vec<Unread>) -> Vec<String> {
        unread.sort();
        unread.dedup();
        unread
            .iter()
            .map(|file| format!("{}/{} was not read: {}", self.name, file.path, file.reason))
            .collect()
    }
}

/// The manifest's name, else the registered one, else the folder's.
pub(crate) fn name_of(folder: &Folder, registered: Option<&str>) -> String {
    let manifest = folder.manifest().unwrap_or_default();
    let own = folder
        .root()
        .file_name()
        .unwrap_or("root".as_ref())
        .to_string_lossy();
    usable_name(manifest.name().or(registered).unwrap_or(&own))
}

/// A name can't hold what would end it in an address or a link.
pub(crate) fn usable_name(name: &str) -> String {
    name.trim()
        .replace(|c: char| c.is_control() || "/:#[]|".contains(c), "-")
}

pub(crate) fn refuse_clash(first: (&str, &Path), second: (&str, &Path)) -> Result<(), Error> {
    let clash = if first.1.starts_with(second.1) || second.1.starts_with(first.1) {
        "lie one inside the other; keep one of them".to_owned()
    } else if fold(first.0) == fold(second.0) {
        format!(
            "are both named `{}`; give one another name, with --name or domain_name in its MANIFEST.md",
            first.0
        )
    } else {
        return Ok(());
    };
    Err(Error::DomainClash {
        first: first.1.to_owned(),
        second: second.1.to_owned(),
        clash,
    })
}
