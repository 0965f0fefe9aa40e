//! Who may do what. Rights are tied to a domain's folder, so they outlast a new name and never pass to its next owner.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use engram_loop::{Home, Memory};
use engram_model::text::excerpt;
use engram_store::disk;
use serde::{Deserialize, Serialize};

use crate::{WebError, secret};

/// What an account may do in a domain. Each right includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Right {
    /// Read reflections and comment on them.
    Comment,
    /// Read the engrams.
    Read,
    /// Change engrams and sections, and start an evolve or learn run.
    Write,
    /// Change the pact, work the reflect queue, start a reflect run, and decide on rules.
    Curate,
    /// Give and take rights, and clear the canary.
    Admin,
}

/// The accounts of a shared instance, and which domains all of them can reach.
#[derive(Clone, Default)]
pub struct Accounts(Stored);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    accounts: BTreeMap<String, Account>,
    shared: BTreeMap<PathBuf, Right>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Account {
    /// In PHC form. An agent has none.
    password: Option<String>,
    /// The SHA-256 of its token.
    token: Option<String>,
    rights: BTreeMap<PathBuf, Right>,
}

/// An account, without its secrets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccountInfo {
    /// Its name.
    pub name: String,
    /// Whether it has no password.
    pub agent: bool,
    /// Whether it has a token.
    pub has_token: bool,
    /// Its right in each domain, through sharing too.
    pub rights: BTreeMap<String, Right>,
}

impl Right {
    pub(crate) const ALL: [Self; 5] = [
        Self::Comment,
        Self::Read,
        Self::Write,
        Self::Curate,
        Self::Admin,
    ];
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Right {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL
            .into_iter()
            .find(|right| right.to_string().eq_ignore_ascii_case(text.trim()));
        known.ok_or("the rights are comment, read, write, curate and admin")
    }
}

fn file(home: &Home) -> PathBuf {
    home.data.join("accounts.json")
}

fn set(rights: &mut BTreeMap<PathBuf, Right>, folder: &Path, right: Option<Right>) {
    rights.remove(folder);
    rights.extend(right.map(|right| (folder.to_owned(), right)));
}

fn hash(password: &str) -> Result<String, WebError> {
    if !(10..=1000).contains(&password.chars().count()) {
        return Err(WebError::Invalid(
            "a password has 10 to 1,000 characters; choose another".into(),
        ));
    }
    let hashed = Argon2::default().hash_password(password.as_bytes());
    hashed
        .map(|hash| hash.to_string())
        .map_err(|why| WebError::Invalid(format!("the password can't be hashed: {why}")))
}

impl Accounts {
    /// Reads them from the data folder of `home`; none if there is no file.
    pub fn load(home: &Home) -> Result<Self, WebError> {
        Ok(Self(disk::load(&file(home))?.unwrap_or_default()))
    }

    /// Changes them under a lock. A running server follows with its next request.
    pub fn update<T>(
        home: &Home,
        change: impl FnOnce(&mut Self) -> Result<T, WebError>,
    ) -> Result<T, WebError> {
        let _lock = disk::lock(&file(home).with_extension("lock"))?;
        let mut accounts = Self::load(home)?;
        let result = change(&mut accounts)?;
        disk::save(&file(home), &accounts.0)?;
        Ok(result)
    }

    /// Adds a person, or with no password an agent. It has no rights yet but in shared domains.
    pub fn add(&mut self, name: &str, password: Option<&str>) -> Result<(), WebError> {
        if !(1..=60).contains(&name.len())
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c))
        {
            return Err(WebError::Invalid(
                "a name has 1 to 60 letters, digits or any of - _ . @; choose another".into(),
            ));
        } else if self.account(name).is_ok() {
            return Err(WebError::Invalid(format!(
                "the account `{name}` exists; choose another name"
            )));
        }
        let account = Account {
            password: password.map(hash).transpose()?,
            ..Account::default()
        };
        self.0.accounts.insert(name.to_lowercase(), account);
        Ok(())
    }

    /// Removes an account.
    pub fn remove(&mut self, name: &str) -> Result<(), WebError> {
        self.account(name)?;
        self.0.accounts.remove(&name.to_lowercase());
        Ok(())
    }

    /// Gives a person a new password, which signs them out everywhere.
    pub fn set_password(&mut self, name: &str, password: &str) -> Result<(), WebError> {
        let is_agent = || {
            WebError::Invalid(format!(
                "`{name}` is an agent, which has a token and no password"
            ))
        };
        *self.account(name)?.password.as_mut().ok_or_else(is_agent)? = hash(password)?;
        Ok(())
    }

    /// Gives a new token in place of the account's old one. Only its hash is kept.
    pub fn new_token(&mut self, name: &str) -> Result<String, WebError> {
        let token = format!("engram_{}", secret::random());
        self.account(name)?.token = Some(secret::digest(&token));
        Ok(token)
    }

    /// Revokes the account's token.
    pub fn revoke_token(&mut self, name: &str) -> Result<(), WebError> {
        self.account(name).map(|account| account.token = None)
    }

    /// Sets an account's own right in the domain at `folder`, as [`Memory::root`] gives it, or takes it away.
    pub fn grant(
        &mut self,
        name: &str,
        folder: &Path,
        right: Option<Right>,
    ) -> Result<(), WebError> {
        self.account(name)
            .map(|account| set(&mut account.rights, folder, right))
    }

    /// Gives every account at least `right` in the domain at `folder`, or makes the domain private, as it is at first.
    pub fn share(&mut self, folder: &Path, right: Option<Right>) {
        set(&mut self.0.shared, folder, right);
    }

    /// The right that every account has in the domain at `folder`; none if it is private.
    pub fn shared(&self, folder: &Path) -> Option<Right> {
        self.0.shared.get(folder).copied()
    }

    /// Every account, with its rights in the domains of `memory`.
    pub fn list(&self, memory: &Memory) -> Vec<AccountInfo> {
        let info = |(name, account): (&String, &Account)| AccountInfo {
            name: name.clone(),
            agent: account.password.is_none(),
            has_token: account.token.is_some(),
            rights: self.rights(name, memory),
        };
        self.0.accounts.iter().map(info).collect()
    }

    fn account(&mut self, name: &str) -> Result<&mut Account, WebError> {
        let missing = || {
            WebError::Invalid(format!(
                "there is no account `{}`; `engram users list` shows them",
                excerpt(name, 60)
            ))
        };
        self.0
            .accounts
            .get_mut(&name.to_lowercase())
            .ok_or_else(missing)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.accounts.is_empty()
    }

    pub(crate) fn own_right(&self, name: &str, folder: &Path) -> Option<Right> {
        self.0.accounts.get(name)?.rights.get(folder).copied()
    }

    fn right(&self, name: &str, folder: &Path) -> Option<Right> {
        self.own_right(name, folder).max(self.shared(folder))
    }

    pub(crate) fn rights(&self, name: &str, memory: &Memory) -> BTreeMap<String, Right> {
        memory
            .roots()
            .filter_map(|(domain, folder)| Some((domain.to_owned(), self.right(name, folder)?)))
            .collect()
    }

    /// Whether all who can see the pages of the domain at `own`, now or as a new account, may read the one at `other`.
    pub(crate) fn may_draw_on(&self, own: &Path, other: &Path) -> bool {
        let mut pairs = self
            .0
            .accounts
            .keys()
            .map(|name| (self.right(name, own), self.right(name, other)))
            .chain([(self.shared(own), self.shared(other))]);
        own == other || pairs.all(|(own, other)| own.is_none() || other >= Some(Right::Read))
    }

    pub(crate) fn with_token(&self, digest: &str) -> Option<&str> {
        let has_it = |account: &Account| {
            account
                .token
                .as_ref()
                .is_some_and(|own| secret::is_same(own, digest))
        };
        self.0
            .accounts
            .iter()
            .find(|(_, account)| has_it(account))
            .map(|(name, _)| &**name)
    }

    pub(crate) fn password(&self, name: &str) -> Option<&str> {
        self.0.accounts.get(name)?.password.as_deref()
    }

    /// It takes as long for a name that has no password.
    pub(crate) fn verify(&self, name: &str, password: &str) -> bool {
        match self
            .password(name)
            .and_then(|stored| PasswordHash::new(stored).ok())
        {
            Some(stored) => Argon2::default()
                .verify_password(password.as_bytes(), &stored)
                .is_ok(),
            None => hash("no such account").is_ok_and(|_| false),
        }
    }
}
