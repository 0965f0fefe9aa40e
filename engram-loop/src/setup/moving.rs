//! Moves a whole instance into a database, and out of one.
//!
//! Each domain keeps its identity, so no record has to be rewritten: the history, the ledgers and
//! the rights follow it as they follow any move.

use std::path::{Path, PathBuf};

use engram_model::text::slug;
use engram_store::{
    Folder, Lock, StoreError,
    plumbing::{DataDir, DomainId, Replica, Tree, Write, disk},
};
use serde::Serialize;
use toml_edit::{Item, value};

use super::{Config, Home, keys::put_item, transfer::Arrival};
use crate::{Error, Memory, access::Attempt, caller::Caller, models::Builtin};

/// The two records that a move writes in its own way. The accounts arrive last, with the config,
/// so that no server starts on half of an instance.
const ACCOUNTS: &str = "accounts.json";
const IDENTITIES: &str = "domains.json";

/// What was moved into or out of a database. Every file has been read back and compared.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Moved {
    /// The domains.
    pub domains: Vec<MovedDomain>,
    /// How many files of records there are: of the history, the ledgers, the runs and the accounts.
    pub records: usize,
    /// Each file that was not moved, with the reason.
    pub left_out: Vec<String>,
}

/// One domain of a move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MovedDomain {
    /// The domain's name.
    pub name: String,
    /// How many files it has.
    pub files: usize,
}

impl Memory {
    /// Copies the config, the records and the open domains into the empty PostgreSQL database at
    /// `url`. Their files stay as they are. After a failure, it can be called again.
    pub fn copy_to_database(&self, url: &str) -> Result<Moved, Error> {
        let caller = &self.caller;
        caller.operate("copy_to_database", || {
            caller.access.require(Attempt::OwnEverything, None)?;
            if let Some(domain) = caller.shared.unavailable.first() {
                return Err(Error::Invalid(format!(
                    "`{}` can't be moved: {}",
                    domain.name, domain.reason
                )));
            }
            if caller.shared.domains.is_empty() {
                return Err(Error::Invalid(format!(
                    "{} lists no domain, so there is nothing to import; set ENGRAM_HOME to the instance's home",
                    self.home().config.display()
                )));
            }
            import(caller, &self.home().in_database(url)?)
        })
    }
}

impl Home {
    /// Writes everything in the database at `url` to the empty `folder`, as it is at one moment.
    /// The folder is then a home of plain files, for [`Home::at`].
    pub fn export_database(url: &str, folder: &Path) -> Result<Moved, Error> {
        if folder.is_file() || !disk::entries(folder).is_empty() {
            return Err(Error::Invalid(format!(
                "{} is not an empty folder; name a new one",
                folder.display()
            )));
        }
        disk::create_private_dir(folder)?;
        let target = Self::at(Folder::open(folder)?.root());
        // A copy of its own is fresh from the database, and can stand still while servers write.
        let scratch = tempfile::tempdir_in(folder).map_err(|source| StoreError::Io {
            action: "write in",
            path: folder.to_owned(),
            source,
        })?;
        let source = Self::at(scratch.path()).in_database(url)?;
        replica_of(&source).while_frozen(|| export(&source, &target))
    }
}

fn import(caller: &Caller, target: &Home) -> Result<Moved, Error> {
    let shared = &caller.shared;
    let data = target.data_dir();
    let replica = replica_of(target);
    let _config_lock = data.lock(&target.config.with_extension("lock"))?;
    if target.config.exists() || data.accounts().exists() {
        return Err(Error::invalid(
            "that database holds an instance already; name an empty one, or add a single domain with \
             `engram domain add`",
        ));
    }
    let leftovers = Tree::of_records(replica.root())?.files;
    data.remove_all(&Vec::from_iter(
        leftovers.iter().map(|path| replica.root().join(path)),
    ))?;

    let folders: Vec<_> = shared
        .domains
        .iter()
        .map(|domain| (domain.name.as_str(), &domain.folder))
        .collect();
    let _domain_locks = Lock::acquire(&folders, &shared.history)?;
    let mut config = shared.config.clone();
    if config.settings.embedding.model.is_none() {
        config.set(
            "embedding.model",
            Builtin::usual_model_name(&shared.options.home),
        )?;
    }
    let mut moved = Moved::default();
    let mut new_places = Vec::new();
    let mut unmoved = config.settings.domains.clone();
    for domain in &shared.domains {
        domain.enroll(&shared.data)?;
        let listed = shared
            .config
            .listed()
            .into_iter()
            .find(|listed| listed.name == domain.name);
        let key = listed.map_or(domain.name.as_str(), |listed| listed.key);
        unmoved.remove(key);
        let arrival = Arrival {
            id: domain.id,
            key,
            folder: &domain.folder,
            settings: &domain.settings,
        };
        moved.add(&domain.name, arrival.upload(&data, replica, &mut config)?);
        new_places.push((domain.id, PathBuf::from(domain.id.path_in_database())));
    }
    for key in unmoved.keys() {
        put_item(&mut config.document, &["domains", key], Item::None);
        moved.left_out.push(format!(
            "the domain `{key}` is not among those that are open"
        ));
    }

    let mut records = Tree::of_records(shared.data.root())?;
    moved.records = records.files.len();
    moved.left_out.append(&mut records.left_out);
    records
        .files
        .retain(|path| path != ACCOUNTS && path != IDENTITIES);
    records.upload(replica, data.root())?;
    records.compare_with(data.root())?;
    records.end_torn_lines(replica, data.root())?;
    shared.data.copy_identities(&data, &new_places)?;
    let last_files = [
        (
            data.accounts(),
            disk::read_if_present(&shared.data.accounts())?,
        ),
        (target.config.clone(), Some(config.text().into_bytes())),
    ];
    replica.commit(
        &last_files
            .clone()
            .map(|(path, content)| Write::set(path, content)),
    )?;
    for (path, content) in last_files {
        if disk::read_if_present(&path)? != content {
            return Err(StoreError::Conflict(path.display().to_string()).into());
        }
    }
    Ok(moved)
}

fn export(source: &Home, target: &Home) -> Result<Moved, Error> {
    let data = source.data_dir();
    let top = target.single_folder().expect("an export is one folder");
    let mut config = Config::load(source)?;
    let keys_by_folder: Vec<(PathBuf, String)> = config
        .listed()
        .into_iter()
        .map(|listed| (listed.root, listed.key.to_owned()))
        .collect();
    let mut moved = Moved::default();
    let mut new_places = Vec::new();
    // A domain that was taken off the list is written too, under its id.
    let mut folders = disk::entries(&replica_of(source).root().join("domains"));
    folders.sort();
    for folder in folders {
        let id = folder.file_name().unwrap_or_default().to_string_lossy();
        let key = keys_by_folder
            .iter()
            .find(|(root, _)| *root == folder)
            .map(|(_, key)| key.as_str());
        let path = key
            .map(|key| format!("domains/{}", slug(key)))
            .filter(|path| !top.join(path).exists() && !path.ends_with('/'))
            .unwrap_or_else(|| format!("domains/{id}"));
        let place = top.join(&path);
        let tree = Tree::of_domain(&folder)?;
        tree.copy_to(&place)?;
        tree.compare_with(&place)?;
        if let Some(key) = key {
            put_item(
                &mut config.document,
                &["domains", key, "path"],
                value(&path),
            );
        }
        moved.add(key.unwrap_or(&id), tree);
        new_places.extend(DomainId::parse(&id).map(|id| (id, PathBuf::from(path))));
    }

    let records = Tree::of_records(data.root())?;
    records.copy_to(&target.data)?;
    records.compare_with(&target.data)?;
    moved.records = records.files.len();
    data.copy_identities(&DataDir::new(&target.data), &new_places)?;
    disk::replace(&target.config, config.text().as_bytes())?;
    Ok(moved)
}

fn replica_of(home: &Home) -> &Replica {
    home.replica
        .as_ref()
        .expect("the home was opened in a database")
}

impl Moved {
    fn add(&mut self, name: &str, mut tree: Tree) {
        self.domains.push(MovedDomain {
            name: name.to_owned(),
            files: tree.files.len(),
        });
        self.left_out.append(&mut tree.left_out);
    }
}
