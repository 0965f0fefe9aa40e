//! One open domain: its identity, its folder, and its part of the cache.

mod contents;
mod side_files;
mod tracker;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub(crate) use contents::describe_unread;
use engram_index::{Index, VectorStore};
use engram_learn::{RecordedEntry, plumbing::Policy};
use engram_model::{Engram, Manifest};
use engram_reflect::Reflections;
use engram_store::{
    Folder, Lock,
    plumbing::{Checkout, DataDir, DomainId, Watcher, disk},
};
pub(crate) use tracker::{Freshness, Indexed, Tracker};

use crate::{
    Error, Home, Options,
    code::KeptVerdicts,
    setup::{DomainSettings, home_of, usable_name},
};

/// The file in a domain's cache that names the last purge which the cache has followed.
const FOLLOWED_PURGE_FILE: &str = "followed-purge";

/// A folder of engrams that is open.
pub(crate) struct Domain {
    pub(crate) id: DomainId,
    pub(crate) name: String,
    /// The name that the manifest gave when the domain was opened.
    declared_name: Option<String>,
    pub(crate) folder: Folder,
    /// Where `reflections/` is: the same folder, except in a run that works in a worktree.
    pub(crate) pages: Folder,
    pub(crate) settings: DomainSettings,
    pub(crate) cache: PathBuf,
    pub(crate) tracker: Tracker,
    pub(crate) vectors: VectorStore,
    pub(crate) verdicts: KeptVerdicts,
    is_enrolled: AtomicBool,
}

/// What all domains of one memory are opened with.
#[derive(Clone, Copy)]
pub(crate) struct Equipment<'a> {
    pub(crate) options: &'a Options,
    /// The id of the embedder.
    pub(crate) model: &'a str,
    pub(crate) watcher: Option<&'a Arc<Watcher>>,
}

impl Domain {
    pub(crate) fn new(
        id: DomainId,
        name: String,
        folder: Folder,
        settings: DomainSettings,
        equipment: Equipment<'_>,
    ) -> Self {
        let cache = cache_folder(&equipment.options.home, folder.root());
        let index = Index::new(&cache).with_patience(equipment.options.patience);
        let watcher = equipment.watcher.cloned();
        Self {
            id,
            tracker: Tracker::new(&name, &folder, settings.dialect, index, watcher),
            vectors: VectorStore::new(&cache, equipment.model),
            name,
            declared_name: declared_name(&folder),
            pages: folder.clone(),
            folder,
            settings,
            cache,
            verdicts: KeptVerdicts::default(),
            is_enrolled: AtomicBool::new(false),
        }
    }

    /// Returns this domain with its engrams in a run's `worktree`. Its pages stay where they are,
    /// and the run commits its changes itself.
    pub(crate) fn in_worktree(&self, worktree: Folder, equipment: Equipment<'_>) -> Self {
        let mut settings = self.settings.clone();
        settings.autocommit = Some(false);
        Self {
            pages: self.pages.clone(),
            // The worktree is a second folder of this domain, and no domain of its own.
            is_enrolled: AtomicBool::new(true),
            ..Self::new(self.id, self.name.clone(), worktree, settings, equipment)
        }
    }

    /// Returns this domain with nothing of it in memory yet.
    pub(crate) fn reopened(&self, equipment: Equipment<'_>) -> Self {
        let folder = self.folder.clone();
        let settings = self.settings.clone();
        Self {
            pages: self.pages.clone(),
            is_enrolled: AtomicBool::new(self.is_enrolled.load(Ordering::Relaxed)),
            ..Self::new(self.id, self.name.clone(), folder, settings, equipment)
        }
    }

    /// Puts the domain on record before it gets a durable record, so that this follows a move.
    pub(crate) fn enroll(&self, data: &DataDir) -> Result<(), Error> {
        if !self.is_enrolled.load(Ordering::Relaxed) {
            data.enroll(&[(&self.name, self.folder.root())])?;
            self.is_enrolled.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Keeps a second folder of a known domain from being put on record as a domain of its own.
    pub(crate) fn mark_as_enrolled(&self) {
        self.is_enrolled.store(true, Ordering::Relaxed);
    }

    /// Rebuilds the index and the vectors from the present notes, so that they hold no other text.
    pub(crate) fn purge_caches(&self) -> Result<(), Error> {
        self.tracker.reset()?;
        let indexed = self.tracker.current(Freshness::Scan)?;
        Ok(self.vectors.purge(&indexed.snapshot)?)
    }

    /// Purges this machine's caches if another server has purged an engram since it last looked.
    pub(crate) fn follow_purges(&self, data: &DataDir) -> Result<(), Error> {
        let Some(latest) = disk::read_if_present(&data.purge_marker(self.id))? else {
            return Ok(());
        };
        let followed = self.cache.join(FOLLOWED_PURGE_FILE);
        if disk::read_if_present(&followed)?.as_ref() != Some(&latest) {
            self.purge_caches()?;
            disk::replace(&followed, &latest)?;
        }
        Ok(())
    }

    /// Whether the domain is offered only in some projects.
    pub(crate) fn is_tied(&self) -> bool {
        !self.settings.project_folders().is_empty() || self.own_checkout().is_some()
    }

    /// Whether an agent that works in `folder` is offered this domain. One that is tied to no
    /// project is offered everywhere.
    pub(crate) fn is_offered_in(&self, folder: &Path) -> bool {
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        // A folder of a worktree stands for the same folder of the first checkout.
        let in_first_checkout = home_of(&folder);
        let mut projects = self.settings.project_folders();
        projects.extend(
            self.own_checkout()
                .map(|checkout| checkout.top().to_owned()),
        );
        projects.is_empty()
            || projects.iter().any(|project| {
                folder.starts_with(project) || in_first_checkout.starts_with(project)
            })
    }

    /// Returns the checkout that the domain lies in, if it is that project's own.
    fn own_checkout(&self) -> Option<Checkout> {
        Checkout::around(self.folder.root()).filter(|_| self.manifest().is_of_project())
    }

    /// Reads the manifest. One that can't be read counts as empty, and `status` reports it.
    pub(crate) fn manifest(&self) -> Manifest {
        self.folder.manifest().unwrap_or_default()
    }

    /// Parses the `bytes` of the file at `path`. A note follows the domain's dialect, and the
    /// manifest and the pages for people are always engram's own markdown.
    pub(crate) fn parse(&self, path: &str, bytes: &[u8]) -> Result<Engram, Error> {
        if path == Manifest::PATH || (contents::is_page(path) && self.has_pages()) {
            return Ok(Engram::parse(path, bytes));
        }
        Ok(Engram::parse_as(path, bytes, &self.tracker.conventions()?))
    }

    /// Returns the note at `path`, parsed, or `None` if there is none.
    pub(crate) fn engram(&self, path: &str) -> Result<Option<Engram>, Error> {
        let bytes = self.folder.read(path)?;
        bytes.map(|bytes| self.parse(path, &bytes)).transpose()
    }

    /// Whether the manifest gives another name now than it gave when the domain was opened.
    pub(crate) fn is_renamed(&self) -> bool {
        declared_name(&self.folder) != self.declared_name
    }

    /// Says so if the domain does not go by the name in its manifest, since another has that too.
    pub(crate) fn name_notice(&self) -> Option<String> {
        let declared = usable_name(self.declared_name.as_ref()?);
        (declared != self.name).then(|| {
            format!(
                "`{}` keeps its registered name, since another domain is named `{declared}` too; \
                 change domain_name in one MANIFEST.md",
                self.name
            )
        })
    }

    /// Says so if the folder holds half of a change.
    pub(crate) fn interruption_notice(&self) -> Option<String> {
        Lock::is_interrupted(&self.folder).then(|| {
            format!(
                "{}: a change was interrupted, so some notes may be half changed; `engram undo` \
                 takes it back, and so does the next write",
                self.name
            )
        })
    }

    /// Reads what the manifest says about learning.
    pub(crate) fn policy(&self) -> Policy {
        Policy::of(&self.manifest())
    }

    /// Reads the pages for people, with their threads and the pact.
    pub(crate) fn reflections(&self) -> Result<Reflections, Error> {
        side_files::reflections(&self.name, &self.pages)
    }

    /// Reads the journal's entries of the last `days` days that have any, oldest first.
    pub(crate) fn journal(&self, days: usize) -> Result<Vec<RecordedEntry>, Error> {
        side_files::journal(&self.folder, days)
    }

    /// Whether the domain has pages for people.
    pub(crate) fn has_pages(&self) -> bool {
        contents::has_pages(&self.manifest())
    }
}

fn declared_name(folder: &Folder) -> Option<String> {
    Some(folder.manifest().ok()?.name()?.to_owned())
}

/// Returns the cache of the folder `root`. Caches go by folder and not by identity, because a
/// run's worktree is a second folder of one domain.
pub(crate) fn cache_folder(home: &Home, root: &Path) -> PathBuf {
    let key = DomainId::of_folder(root).to_string();
    home.cache.join("domains").join(key)
}
