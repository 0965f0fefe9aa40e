//! Where each durable record lies in the user's data folder.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use engram_model::Manifest;
use serde::Deserialize;

use super::{
    identity::{DomainId, Identified},
    registry::Registry,
};
use crate::{History, Ledger, StoreError, database::Replica, disk, json};

const LEARN_FOLDER: &str = "learn";
const RUNS_FOLDER: &str = "runs";
/// How many of the latest changes tell whether a folder is a domain that has moved.
const MAX_CHANGES_COMPARED: usize = 1000;

/// The user's data folder. Every record in it that is about a domain hangs on a [`DomainId`].
#[derive(Clone, Debug)]
pub struct DataDir {
    root: PathBuf,
    /// The database whose copy this folder is a part of.
    pub(super) replica: Option<Arc<Replica>>,
}

/// The part of a domain's `owner.json` that says whose ledgers lie beside it.
#[derive(Deserialize)]
struct LedgerOwner {
    name: String,
    root: PathBuf,
}

impl DataDir {
    /// The ledger of reports and decisions, in the folder of a domain's ledgers.
    pub const EVENTS_FILE: &str = "events.jsonl";

    /// Opens the data folder at `root`, which the first record creates.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            replica: None,
        }
    }

    /// Opens the data folder in the copy of a database.
    pub fn in_database(replica: &Arc<Replica>) -> Self {
        Self {
            root: replica.root().join("data"),
            replica: Some(Arc::clone(replica)),
        }
    }

    /// Returns the folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the database that holds the records, if one does.
    pub fn replica(&self) -> Option<&Arc<Replica>> {
        self.replica.as_ref()
    }

    /// Returns the folder of the change history.
    pub(crate) fn history(&self) -> PathBuf {
        self.root.join("history")
    }

    /// Returns the file of a shared instance's accounts.
    pub fn accounts(&self) -> PathBuf {
        self.root.join("accounts.json")
    }

    /// Returns the ledger of the changes to those accounts and their rights.
    pub fn account_log(&self) -> PathBuf {
        self.root.join("account-log.jsonl")
    }

    /// Returns the file that says who is signed in to the server.
    pub fn sign_ins(&self) -> PathBuf {
        self.root.join("sign-ins.json")
    }

    /// Returns the file of the rights that were last read from GitHub.
    pub fn github_rights(&self) -> PathBuf {
        self.root.join("github-rights.json")
    }

    /// Returns the file that says how far a domain in a database is in step with its git remote.
    pub fn exchange(&self, domain: DomainId) -> PathBuf {
        self.root.join("exchanges").join(format!("{domain}.json"))
    }

    /// Returns the file that changes with each purge in a domain, so that other servers hear of it.
    pub fn purge_marker(&self, domain: DomainId) -> PathBuf {
        self.root.join("purges").join(domain.to_string())
    }

    /// Returns the ledger of what the agents of unattended runs have cost.
    pub fn costs(&self) -> PathBuf {
        self.root.join("costs.jsonl")
    }

    /// Returns the folder of a domain's learning ledgers.
    pub fn ledgers(&self, domain: DomainId) -> PathBuf {
        self.root.join(LEARN_FOLDER).join(domain.to_string())
    }

    /// Returns the folders of the learning ledgers of all domains, open or not.
    pub fn all_ledgers(&self) -> Vec<PathBuf> {
        disk::entries(&self.root.join(LEARN_FOLDER))
    }

    /// Returns the ledger that says at which commit each of a domain's claims was written.
    pub fn baselines(&self, domain: DomainId) -> PathBuf {
        self.root.join("baselines").join(format!("{domain}.jsonl"))
    }

    /// Returns the folder of a domain's runs, which has one folder for each loop.
    pub fn runs(&self, domain: DomainId) -> PathBuf {
        self.root.join(RUNS_FOLDER).join(domain.to_string())
    }

    /// Returns the folders of the runs of all domains, open or not.
    pub fn all_runs(&self) -> Vec<PathBuf> {
        disk::entries(&self.root.join(RUNS_FOLDER))
    }

    /// Says which domain each of these names and folders is, and records any move or new name. A
    /// folder that is no known domain leaves no trace.
    pub fn identify(&self, domains: &[(&str, &Path)]) -> Result<Vec<Identified>, StoreError> {
        self.update(|registry| registry.identify(domains, self))
    }

    /// Like [`identify`](Self::identify), and puts the unknown folders on record, so that they are
    /// recognised after a move. A folder may be gone already.
    pub fn enroll(&self, domains: &[(&str, &Path)]) -> Result<(), StoreError> {
        self.update(|registry| {
            registry.identify(domains, self);
            for (name, root) in domains {
                registry.enroll(name, root);
            }
        })
    }

    /// Records the user's word that the domain at `from` is to be at `to`, unless that is another
    /// known domain. The move takes effect once the old folder is gone.
    pub fn declare_move(&self, from: &Path, to: &Path) -> Result<(), StoreError> {
        self.update(|registry| registry.declare_move(from, to))
    }

    /// Returns the id of the domain that is on record at each of `roots`.
    pub fn ids_at(&self, roots: &[&Path]) -> Result<Vec<Option<DomainId>>, StoreError> {
        let registry = self.registry()?;
        Ok(roots.iter().map(|root| registry.id_at(root)).collect())
    }

    /// Returns the present folder of each domain, given its id and a folder that it once had. It
    /// is `None` for a domain that is not on record, or that was only guessed to have moved.
    pub fn certain_roots(
        &self,
        domains: &[(DomainId, &Path)],
    ) -> Result<Vec<Option<PathBuf>>, StoreError> {
        let registry = self.registry()?;
        let roots = domains
            .iter()
            .map(|&(id, former_root)| registry.certain_root_of(id, former_root));
        Ok(roots.collect())
    }

    /// Returns a test of whether a folder is one that the domain at `root` has, or is certain to
    /// have had.
    pub fn places_of(&self, root: &Path) -> Result<impl Fn(&Path) -> bool, StoreError> {
        let registry = self.registry()?;
        let id = registry.id_at(root);
        Ok(move |folder: &Path| {
            folder == root || id.is_some_and(|id| registry.certain_root_of(id, folder).is_some())
        })
    }

    /// Whether the domain has reports or decisions. A search leaves neither.
    pub(super) fn has_learned(&self, domain: DomainId) -> bool {
        self.ledgers(domain).join(Self::EVENTS_FILE).exists()
    }

    /// Whether the folder `root` has at least half of the notes that the domain's ledger and its
    /// latest changes are about, or those are about none.
    pub(super) fn fits_records(&self, domain: DomainId, root: &Path) -> bool {
        let mut is_expected: HashMap<String, bool> = HashMap::new();
        let history = History::new(self.history());
        for change in history
            .changes()
            .into_iter()
            .flatten()
            .flatten()
            .take(MAX_CHANGES_COMPARED)
        {
            for file in change.files {
                if file
                    .domain_id
                    .unwrap_or_else(|| DomainId::of_folder(&file.root))
                    == domain
                {
                    is_expected.entry(file.path).or_insert(file.after.is_some());
                }
            }
        }
        let events = Ledger::<serde_json::Value>::new(self.ledgers(domain).join(Self::EVENTS_FILE));
        for event in events.read().unwrap_or_default() {
            if let Some(path) = event["path"].as_str() {
                is_expected.entry(path.to_owned()).or_insert(true);
            }
        }
        // Any domain has a manifest.
        is_expected.retain(|path, is_expected| *is_expected && path != Manifest::PATH);
        let present = is_expected.keys().filter(|path| root.join(path).is_file());
        2 * present.count() >= is_expected.len()
    }

    /// Reads `domains.json`. A data folder that has none yet knows the owners of its ledgers.
    pub(crate) fn registry(&self) -> Result<Registry, StoreError> {
        if let Some(mut registry) = json::load::<Registry>(&self.registry_path())? {
            match (&self.replica, self.root().parent()) {
                (Some(replica), _) => registry.place_under(replica.root()),
                (None, Some(home)) => registry.place_beside_data(home),
                (None, None) => {}
            }
            return Ok(registry);
        }
        let mut registry = Registry::default();
        for folder in self.all_ledgers() {
            let id = folder
                .file_name()
                .and_then(|name| DomainId::parse(name.to_str()?));
            let owner = json::load::<LedgerOwner>(&folder.join("owner.json"));
            if let (Some(id), Ok(Some(owner))) = (id, owner) {
                registry.adopt(id, &owner.name, &owner.root);
            }
        }
        Ok(registry)
    }

    /// Applies `change`, and takes the lock and writes only if that changes anything.
    fn update<T>(&self, change: impl Fn(&mut Registry) -> T) -> Result<T, StoreError> {
        let before = self.registry()?;
        let mut after = before.clone();
        let result = change(&mut after);
        // No domain ever moves within a database, and only taking one in puts it on record.
        if after == before || self.replica.is_some() {
            return Ok(result);
        }
        let path = self.registry_path();
        let saved = disk::lock(&path.with_extension("lock")).and_then(|_lock| {
            let mut registry = self.registry()?;
            let result = change(&mut registry);
            json::save(&path, &registry)?;
            Ok(result)
        });
        // Reading must work with a data folder that can't be written. The same entry is then
        // worked out again the next time.
        Ok(saved.unwrap_or_else(|error| {
            tracing::warn!(%error, "the list of domain identities was not saved");
            result
        }))
    }

    pub(super) fn registry_path(&self) -> PathBuf {
        self.root.join("domains.json")
    }
}
