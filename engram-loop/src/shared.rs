//! Opens the domains, and holds what every actor of one memory shares.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use engram_store::{
    Folder, History, StoreError,
    plumbing::{Checkout, DataDir, DomainId, Identified, Watcher, history_in},
};

use crate::{
    Config, Error, Home, Options,
    domain::{Domain, Equipment, cache_folder},
    models::Models,
    setup::{CheckedOut, DomainSettings, copy_in, name_of, refuse_clash},
    sweeps::Sweeps,
};

/// How often a watching memory looks whether a domain needs upkeep.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// The open domains with their set-up and caches, before any scope applies.
pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) config: Config,
    pub(crate) models: Models,
    pub(crate) data: DataDir,
    pub(crate) history: History,
    pub(crate) domains: Vec<Arc<Domain>>,
    pub(crate) unavailable: Vec<Unavailable>,
    pub(crate) watcher: Option<Arc<Watcher>>,
    pub(crate) sweeps: Sweeps,
    /// The checkout in which the actor works.
    pub(crate) checkout: Option<Checkout>,
}

/// A registered domain that could not be opened.
pub(crate) struct Unavailable {
    pub(crate) name: String,
    pub(crate) reason: String,
    /// The folder whose return would make it available.
    pub(crate) root: Option<PathBuf>,
}

/// A folder that is to be opened as a domain.
struct Chosen {
    name: String,
    folder: Folder,
    settings: Option<DomainSettings>,
    /// The registered folder, if `folder` is a checkout's own copy of that.
    copy_of: Option<PathBuf>,
}

impl Shared {
    /// Reads the config and the manifests, and no note.
    pub(crate) fn open(options: Options) -> Result<Arc<Self>, Error> {
        if options.home.replica.is_some() && !options.roots.is_empty() {
            return Err(Error::invalid(
                "a database holds its own domains, so it takes no --root; copy a folder into it with \
                 `engram domain add`",
            ));
        }
        options.home.catch_up();
        let config = Config::load(&options.home)?;
        let models = Models::new(&options, &config.settings);
        let data = options.home.data_dir();
        let checkout = options.project.as_deref().and_then(Checkout::around);
        let (chosen, unavailable) = choose_folders(&options, &config, checkout.as_ref())?;
        let identities = identify(&data, &config, &chosen)?;
        let watcher = start_watcher(&options);
        let equipment = Equipment {
            options: &options,
            model: models.id(),
            watcher: watcher.as_ref(),
        };

        let mut domains = Vec::new();
        for (chosen, identity) in chosen.into_iter().zip(identities) {
            if let Some(former_root) = &identity.moved_from {
                move_cache(&options.home, former_root, chosen.folder.root());
            }
            let settings = chosen.settings.unwrap_or_default();
            let domain = Domain::new(identity.id, chosen.name, chosen.folder, settings, equipment);
            if chosen.copy_of.is_some() {
                domain.mark_as_enrolled();
            }
            // A server's accounts, and runs that an earlier release recorded, follow a move too.
            if options.watch || data.runs(domain.id).exists() {
                domain.enroll(&data)?;
            }
            domains.push(Arc::new(domain));
        }
        let shared = Arc::new(Self {
            history: history_in(&data),
            options,
            config,
            models,
            data,
            domains,
            unavailable,
            watcher,
            sweeps: Sweeps::default(),
            checkout,
        });
        if shared.watcher.is_some() {
            let shared = Arc::downgrade(&shared);
            std::thread::spawn(move || keep_up(&shared));
        }
        Ok(shared)
    }

    /// Whether opening the same config again would give other domains, because a manifest has
    /// renamed one, or a folder has gone or come back.
    pub(crate) fn has_other_domains(&self) -> bool {
        let mut unavailable = self.unavailable.iter();
        self.domains
            .iter()
            .any(|domain| !domain.folder.root().is_dir() || domain.is_renamed())
            || unavailable.any(|domain| {
                domain
                    .root
                    .as_ref()
                    .is_some_and(|root| Folder::open(root).is_ok())
            })
    }

    /// Takes in what other machines have written to the database, if there is one. A watching memory
    /// leaves that to its host, which does it once for all operations of a request.
    pub(crate) fn follow_database(&self) {
        if !self.options.watch {
            self.options.home.catch_up();
        }
    }

    /// Returns once the watcher, if there is one, has heard of every change made so far.
    pub(crate) fn catch_up(&self) {
        if let Some(watcher) = &self.watcher {
            watcher.catch_up();
        }
    }
}

/// Returns the folders that the options name, or else the registered ones and those that are gone.
fn choose_folders(
    options: &Options,
    config: &Config,
    checkout: Option<&Checkout>,
) -> Result<(Vec<Chosen>, Vec<Unavailable>), Error> {
    let mut registered = Vec::new();
    let mut unavailable = Vec::new();
    for listed in config.listed() {
        let settings = &config.settings.domains[listed.key];
        let checkout = checkout.filter(|_| options.roots.is_empty());
        let copy = checkout.map(|checkout| copy_in(checkout, &listed.root, settings));
        match (copy, listed.folder) {
            (Some(CheckedOut::Own(folder)), _) => registered.push(Chosen {
                name: listed.name,
                folder,
                settings: Some(settings.clone()),
                copy_of: Some(listed.root),
            }),
            (Some(CheckedOut::Unusable(root, reason)), _) => unavailable.push(Unavailable {
                name: listed.name,
                reason: reason.into(),
                root: Some(root).filter(|root| !root.exists()),
            }),
            (_, Some(folder)) => registered.push(Chosen {
                name: listed.name,
                folder,
                settings: Some(settings.clone()),
                copy_of: None,
            }),
            (_, None) => unavailable.push(Unavailable {
                reason: format!(
                    "its folder {} is not there; restore it, say where it is with `engram config \
                     set domains.{name}.path FOLDER`, or run `engram domain remove {name}`",
                    listed.root.display(),
                    name = listed.name
                ),
                name: listed.name,
                root: Some(listed.root),
            }),
        }
    }
    if options.roots.is_empty() {
        return Ok((distinct(registered)?, unavailable));
    }

    let mut named = Vec::new();
    let mut missing = Vec::new();
    for root in &options.roots {
        let folder = match Folder::open(root) {
            Err(StoreError::NotAFolder(_)) if options.outlasts_missing_roots => {
                missing.push(Unavailable::missing(root));
                continue;
            }
            folder => folder?,
        };
        let position = registered.iter().position(|known| known.folder == folder);
        named.push(match position {
            Some(position) => registered.remove(position),
            None => Chosen {
                name: name_of(&folder, None),
                folder,
                settings: None,
                copy_of: None,
            },
        });
    }
    Ok((distinct(named)?, missing))
}

/// Drops each folder that is named a second time, and refuses two that clash.
fn distinct(candidates: Vec<Chosen>) -> Result<Vec<Chosen>, Error> {
    let mut chosen: Vec<Chosen> = Vec::new();
    for candidate in candidates {
        if chosen.iter().any(|other| other.folder == candidate.folder) {
            continue;
        }
        for other in &chosen {
            refuse_clash(other.place(), candidate.place())?;
        }
        chosen.push(candidate);
    }
    Ok(chosen)
}

impl Unavailable {
    /// Describes a folder that the options name, and that has gone since it was first opened.
    fn missing(root: &Path) -> Self {
        let name = root.file_name().unwrap_or_default();
        let parent = dunce::canonicalize(root.with_file_name(".")).ok();
        Self {
            name: name.to_string_lossy().into_owned(),
            reason: format!("its folder {} is not there; restore it", root.display()),
            root: Some(parent.map_or_else(|| root.to_owned(), |parent| parent.join(name))),
        }
    }
}

impl Chosen {
    /// Returns the name and the folder by which the domain is known.
    fn place(&self) -> (&str, &Path) {
        (
            &self.name,
            self.copy_of.as_deref().unwrap_or(self.folder.root()),
        )
    }
}

/// Says which domain each folder is, and puts the registered ones on record.
fn identify(data: &DataDir, config: &Config, chosen: &[Chosen]) -> Result<Vec<Identified>, Error> {
    let places: Vec<_> = chosen.iter().map(Chosen::place).collect();
    let identified = data.identify(&places).and_then(|identities| {
        let listed = config.listed();
        let registered: Vec<_> = listed.iter().map(|domain| domain.place()).collect();
        data.enroll(&registered)?;
        Ok(identities)
    });
    match identified {
        // Searching and sweeping need no records, so they work where those can't be read.
        Err(error @ StoreError::Io { .. }) => {
            tracing::warn!(%error, "each domain is known by its folder alone");
            let by_folder = places.iter().map(|(_, root)| Identified {
                id: DomainId::of_folder(root),
                moved_from: None,
            });
            Ok(by_folder.collect())
        }
        identified => Ok(identified?),
    }
}

/// Takes a moved domain's index and vectors along, which saves embedding it again.
fn move_cache(home: &Home, former_root: &Path, root: &Path) {
    let moved = std::fs::rename(cache_folder(home, former_root), cache_folder(home, root));
    if let Err(error) = moved {
        tracing::debug!(%error, "a moved domain starts with an empty cache");
    }
}

fn start_watcher(options: &Options) -> Option<Arc<Watcher>> {
    if !options.watch {
        return None;
    }
    match Watcher::start(&options.home.cache.join("watch")) {
        Ok(watcher) => Some(Arc::new(watcher)),
        Err(error) => {
            tracing::info!(%error, "files can't be watched, so each request scans them");
            None
        }
    }
}

/// Saves the indexes and runs the slow scans of a watching memory, until that is dropped.
fn keep_up(shared: &Weak<Shared>) {
    loop {
        std::thread::sleep(UPKEEP_INTERVAL);
        let Some(shared) = shared.upgrade() else {
            return;
        };
        for domain in &shared.domains {
            if let Err(error) = domain.follow_purges(&shared.data) {
                tracing::warn!(domain = domain.name, kind = ?error.kind(), "a purge has not reached the index");
            }
            if !domain.tracker.needs_upkeep() {
                continue;
            }
            shared.catch_up();
            if let Err(error) = domain.tracker.keep_up() {
                tracing::warn!(domain = domain.name, kind = ?error.kind(), "upkeep failed");
            }
        }
    }
}
