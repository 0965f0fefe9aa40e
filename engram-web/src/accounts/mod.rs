//! Stores the accounts of a shared instance, with their credentials and rights.
//!
//! Rights are stored by a domain's folder and not by its name. So they outlast a new name, and
//! never pass to the next domain that takes the old one. [`moves`] has them follow the folder.

mod administration;
mod connections;
mod credentials;
mod github;
mod log;
mod moves;
mod password;
mod right;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

pub(crate) use connections::{Connection, Consent, Redemption};
use credentials::{Invitation, NamedToken};
use engram_loop::{Home, Memory};
use engram_model::text::{excerpt, fold};
use engram_store::{
    StoreError,
    plumbing::{DataDir, GitHubUser, json},
};
pub(crate) use log::AccountEvent;
use moves::DomainIds;
pub use right::Right;
use serde::{Deserialize, Serialize};

use crate::{error::WebError, github::RepositoryRights};

/// Stands in the log for a program that has not said who it is.
const UNNAMED_ACTOR: &str = "process:library";
const MAX_NAME_LENGTH: usize = 60;
/// The characters that a name can have beside ASCII letters and digits.
const NAME_PUNCTUATION: &str = "-_.@";

/// The accounts of a shared instance, and which domains all of them can reach.
#[derive(Clone, Default)]
pub struct Accounts {
    stored: Stored,
    /// What GitHub last said of each domain that takes rights from there, by the domain's folder.
    repositories: BTreeMap<PathBuf, RepositoryRights>,
}

/// The content of `accounts.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    /// The accounts, by their names in lowercase.
    accounts: BTreeMap<String, Account>,
    /// The rights that every account has.
    shared: RightsByFolder,
    /// Which domain was at each of those folders when the file was saved.
    #[serde(default, skip_serializing_if = "DomainIds::is_empty")]
    domains: DomainIds,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Account {
    /// An agent has no password.
    #[serde(rename = "password")]
    password_hash: Option<String>,
    #[serde(rename = "token")]
    token_digest: Option<String>,
    rights: RightsByFolder,
    /// Whether this person adds, disables and removes accounts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_administrator: bool,
    /// Whether neither the password nor any token opens the account.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_disabled: bool,
    /// Changes whenever the account is disabled, so that no earlier sign-in ever works again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    sign_in_salt: String,
    /// The tokens that were made on the pages, by their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    named_tokens: BTreeMap<String, NamedToken>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    invitation: Option<Invitation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    github: Option<GitHubUser>,
    /// Whether a sign-in with GitHub made the account, and no administrator has vouched for it since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_from_github: bool,
    /// The hosted agents that the person has let in, by their ids.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    connections: BTreeMap<String, Connection>,
}

type RightsByFolder = BTreeMap<PathBuf, Right>;

/// An account, without its secrets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccountInfo {
    /// The account's name.
    pub name: String,
    /// Whether the account is an agent's, which has no password.
    pub agent: bool,
    /// Whether the account has a token.
    pub has_token: bool,
    /// The account's right in each domain, including those from sharing and from GitHub.
    pub rights: BTreeMap<String, Right>,
    /// Whether this person administers the instance's accounts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_administrator: bool,
    /// Whether the account is disabled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_disabled: bool,
    /// The name of the GitHub user that the account is linked to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub github: Option<String>,
}

impl Accounts {
    /// Reads the accounts from the data folder of `home`. There are none if it has no such file.
    ///
    /// Rights follow a domain that is certain to have moved. Open the [`Memory`] first, since that
    /// is what notices a move.
    pub fn load(home: &Home) -> Result<Self, WebError> {
        let data = home.data_dir();
        let mut stored: Stored = json::load(&data.accounts())?.unwrap_or_default();
        stored.follow_moves(&data)?;
        Ok(Self {
            stored,
            repositories: RepositoryRights::load(&data)?,
        })
    }

    /// Changes the accounts under a lock. A running server follows with its next request.
    pub fn update<T>(
        home: &Home,
        change: impl FnOnce(&mut Self) -> Result<T, WebError>,
    ) -> Result<T, WebError> {
        Self::update_as(home, UNNAMED_ACTOR, change)
    }

    /// Like [`update`](Self::update), and names `actor` in the log of changes to accounts and rights.
    pub fn update_as<T>(
        home: &Home,
        actor: &str,
        change: impl FnOnce(&mut Self) -> Result<T, WebError>,
    ) -> Result<T, WebError> {
        let data = home.data_dir();
        let file = data.accounts();
        let _lock = data.lock(&file.with_extension("lock"))?;
        let mut accounts = Self::load(home)?;
        let before = accounts.stored.clone();
        let result = change(&mut accounts)?;
        accounts.stored.domains = moves::identify(&data, &accounts.stored.folders())?;
        // The log comes first, so that no change is in force that it lacks.
        log::record(&data, actor, &before, &accounts.stored)?;
        data.save(&file, &accounts.stored)?;
        Ok(result)
    }

    /// Adds a person, or with no password an agent. At first it has rights only in shared domains.
    pub fn add(&mut self, name: &str, password: Option<&str>) -> Result<(), WebError> {
        validate_name(name)?;
        let key = name.to_lowercase();
        if self.stored.accounts.contains_key(&key) {
            return Err(WebError::Invalid(format!(
                "the account `{name}` exists; choose another name"
            )));
        }
        let account = Account {
            password_hash: password.map(password::hash).transpose()?,
            ..Account::default()
        };
        self.stored.accounts.insert(key, account);
        Ok(())
    }

    /// Removes an account.
    pub fn remove(&mut self, name: &str) -> Result<(), WebError> {
        match self.stored.accounts.remove(&name.to_lowercase()) {
            Some(_) => Ok(()),
            None => Err(no_such_account(name)),
        }
    }

    /// Sets an account's own right in the domain at `folder`, as [`Memory::root`] gives it.
    /// `None` takes the right away.
    pub fn grant(
        &mut self,
        name: &str,
        folder: &Path,
        right: Option<Right>,
    ) -> Result<(), WebError> {
        set_right(&mut self.account_mut(name)?.rights, folder, right);
        Ok(())
    }

    /// Gives every account at least `right` in the domain at `folder`. `None` makes the domain
    /// private, as it is at first.
    pub fn share(&mut self, folder: &Path, right: Option<Right>) {
        set_right(&mut self.stored.shared, folder, right);
    }

    /// Returns the right that every account has in the domain at `folder`, or `None` if the
    /// domain is private.
    pub fn shared(&self, folder: &Path) -> Option<Right> {
        self.stored.shared.get(folder).copied()
    }

    /// Returns every account, with its rights in the domains of `memory`.
    pub fn list(&self, memory: &Memory) -> Vec<AccountInfo> {
        self.stored
            .accounts
            .iter()
            .map(|(name, account)| AccountInfo {
                name: name.clone(),
                agent: account.password_hash.is_none(),
                has_token: account.token_digest.is_some() || !account.named_tokens.is_empty(),
                is_administrator: account.is_administrator,
                is_disabled: account.is_disabled,
                github: account.github.as_ref().map(|user| user.login.clone()),
                rights: self.rights(name, memory),
            })
            .collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stored.accounts.is_empty()
    }

    /// Returns the right that was granted to this account, leaving out what is shared with all.
    pub(crate) fn granted_right(&self, name: &str, folder: &Path) -> Option<Right> {
        self.stored.accounts.get(name)?.rights.get(folder).copied()
    }

    /// Returns the account's right in each domain of `memory` where it has one, by domain name.
    pub(crate) fn rights(&self, name: &str, memory: &Memory) -> BTreeMap<String, Right> {
        let mut rights = BTreeMap::new();
        // A domain whose folder is missing counts too, so that its readers are told what is wrong.
        // A scope goes by names, so its rights must not reach an open domain of the same name.
        let is_open = |domain: &str| memory.roots().any(|(open, _)| fold(open) == fold(domain));
        let missing = (memory.unavailable_domains())
            .filter(|(domain, _)| !is_open(domain))
            .filter_map(|(domain, folder)| Some((domain, folder?)));
        for (domain, folder) in memory.roots().chain(missing) {
            if let Some(right) = self.right(name, folder) {
                rights.insert(domain.to_owned(), right);
            }
        }
        rights
    }

    /// Returns whether everyone who can see the pages of the domain at `folder` may read the
    /// domain at `source`. That includes an account that is added later.
    pub(crate) fn may_draw_on(&self, folder: &Path, source: &Path) -> bool {
        if folder == source {
            return true;
        }
        let can_read = |right: Option<Right>| right >= Some(Right::Read);
        if self.shared(folder).is_some() && !can_read(self.shared(source)) {
            return false;
        }
        let is_open_to_all = can_read(self.shared(source));
        if !is_open_to_all && !self.collaborators_may_read(folder, source) {
            return false;
        }
        self.stored
            .accounts
            .keys()
            .filter(|name| self.right(name, folder).is_some())
            .all(|name| can_read(self.right(name, source)))
    }

    /// Returns the greatest of the account's own right, the one that all accounts share, and the
    /// one from GitHub.
    pub(crate) fn right(&self, name: &str, folder: &Path) -> Option<Right> {
        let shared = self
            .shared(folder)
            .filter(|_| !self.has_left_the_team(name));
        self.granted_right(name, folder)
            .max(shared)
            .max(self.right_from_github(name, folder))
    }

    fn account_mut(&mut self, name: &str) -> Result<&mut Account, WebError> {
        self.stored
            .accounts
            .get_mut(&name.to_lowercase())
            .ok_or_else(|| no_such_account(name))
    }
}

impl Stored {
    /// Returns every folder in which anyone has a right.
    fn folders(&self) -> Vec<&Path> {
        let mut folders = BTreeSet::from_iter(self.shared.keys());
        for account in self.accounts.values() {
            folders.extend(account.rights.keys());
        }
        folders.into_iter().map(PathBuf::as_path).collect()
    }

    /// Moves each right to the folder that its domain has today, and drops it if there is none.
    fn follow_moves(&mut self, data: &DataDir) -> Result<(), StoreError> {
        let present_folders = moves::present_folders(data, &self.folders(), &self.domains)?;
        let follow = |rights: &mut RightsByFolder| {
            for (folder, right) in std::mem::take(rights) {
                if let Some(present_folder) = present_folders.get(&folder) {
                    rights.insert(present_folder.clone(), right);
                }
            }
        };
        follow(&mut self.shared);
        for account in self.accounts.values_mut() {
            follow(&mut account.rights);
        }
        Ok(())
    }
}

/// Leaves out the hashes of passwords and tokens.
impl fmt::Debug for Accounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Accounts")
            .field("names", &self.stored.accounts.keys())
            .finish_non_exhaustive()
    }
}

fn set_right(rights: &mut RightsByFolder, folder: &Path, right: Option<Right>) {
    match right {
        Some(right) => rights.insert(folder.to_owned(), right),
        None => rights.remove(folder),
    };
}

fn validate_name(name: &str) -> Result<(), WebError> {
    if name.is_empty() || name.len() > MAX_NAME_LENGTH || !name.chars().all(is_name_character) {
        return Err(WebError::Invalid(format!(
            "a name has 1 to {MAX_NAME_LENGTH} letters, digits or any of - _ . @; choose another"
        )));
    }
    Ok(())
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || NAME_PUNCTUATION.contains(character)
}

fn no_such_account(name: &str) -> WebError {
    WebError::Invalid(format!(
        "there is no account `{}`; `engram users list` shows them",
        excerpt(name, MAX_NAME_LENGTH)
    ))
}
