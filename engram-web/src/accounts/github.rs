//! Links accounts to GitHub users, and gives them the rights that those have there.

use std::path::Path;

use engram_store::plumbing::GitHubUser;

use super::{Accounts, MAX_NAME_LENGTH, Right, is_name_character};
use crate::{error::WebError, secret};

/// Leaves room in a new account's name for the number that tells it from another.
const MAX_LOGIN_LENGTH: usize = MAX_NAME_LENGTH - 10;

impl Accounts {
    /// Takes an account's link to GitHub away, and the rights that came with it. Its sign-ins and
    /// tokens end, so that their holder gets nothing from a later link.
    pub fn unlink_github(&mut self, name: &str) -> Result<(), WebError> {
        let account = self.account_mut(name)?;
        if account.github.take().is_some() {
            account.sign_in_salt = secret::random();
            self.revoke_token(name)?;
        }
        Ok(())
    }

    /// Links the account to `user`, unless another account has that user.
    pub(crate) fn link_github(&mut self, name: &str, user: GitHubUser) -> Result<(), WebError> {
        match self.account_of(&user) {
            Some(other) if other != name.to_lowercase() => {
                return Err(WebError::Invalid(format!(
                    "the user {} on GitHub is linked to the account `{other}`; an administrator can unlink or remove that",
                    user.login
                )));
            }
            Some(_) => {}
            None => self.unlink_github(name)?,
        }
        self.account_mut(name)?.github = Some(user);
        Ok(())
    }

    /// Returns the account of a `user` who has just signed in with GitHub. One who has none gets
    /// one if a repository gives them a right. It is never an account that merely has their name.
    pub(crate) fn admit_github_user(&mut self, user: GitHubUser) -> Result<String, WebError> {
        let name = match self.account_of(&user) {
            Some(name) => name.to_owned(),
            None if self.is_collaborator(&user) => {
                let name = self.free_name_like(&user.login);
                // Nobody knows this password, so the account opens only through GitHub.
                self.add(&name, Some(&secret::random()))?;
                self.account_mut(&name)?.is_from_github = true;
                name
            }
            None => {
                return Err(WebError::Invalid(format!(
                    "the user {} on GitHub has no account here, and no right in a repository that gives one; ask an \
                     administrator, or sign in with your password and link GitHub on your account's page",
                    user.login
                )));
            }
        };
        self.account_mut(&name)?.github = Some(user);
        Ok(name)
    }

    pub(crate) fn github_user(&self, name: &str) -> Option<&GitHubUser> {
        self.stored.accounts.get(name)?.github.as_ref()
    }

    pub(crate) fn is_from_github(&self, name: &str) -> bool {
        self.stored
            .accounts
            .get(name)
            .is_some_and(|account| account.is_from_github)
    }

    /// Returns the repository from which the domain at `folder` takes rights.
    pub(crate) fn repository_of(&self, folder: &Path) -> Option<&str> {
        Some(&self.repositories.get(folder)?.repository)
    }

    pub(crate) fn right_from_github(&self, name: &str, folder: &Path) -> Option<Right> {
        self.repositories
            .get(folder)?
            .right_of(self.github_user(name)?)
    }

    /// Whether the account came from GitHub, and has no right there any more. It then no longer
    /// gets what is shared with every account.
    pub(super) fn has_left_the_team(&self, name: &str) -> bool {
        self.is_from_github(name)
            && !self
                .github_user(name)
                .is_some_and(|user| self.is_collaborator(user))
    }

    /// Whether everyone to whom GitHub opens the domain at `folder` may read the one at `source`
    /// through GitHub too. That includes those who have not signed in yet.
    pub(super) fn collaborators_may_read(&self, folder: &Path, source: &Path) -> bool {
        self.repositories.get(folder).is_none_or(|rights| {
            self.repositories
                .get(source)
                .is_some_and(|source| rights.is_within(source))
        })
    }

    fn is_collaborator(&self, user: &GitHubUser) -> bool {
        self.repositories
            .values()
            .any(|rights| rights.right_of(user).is_some())
    }

    fn account_of(&self, user: &GitHubUser) -> Option<&str> {
        let is_user = |linked: &GitHubUser| linked.id == user.id && linked.host == user.host;
        let mut accounts = self.stored.accounts.iter();
        let (name, _) =
            accounts.find(|(_, account)| account.github.as_ref().is_some_and(is_user))?;
        Some(name)
    }

    fn free_name_like(&self, login: &str) -> String {
        let characters = login
            .chars()
            .filter(|&character| is_name_character(character));
        let wanted = characters
            .take(MAX_LOGIN_LENGTH)
            .collect::<String>()
            .to_lowercase();
        let mut name = wanted.clone();
        let mut number = 1;
        while name.is_empty() || self.stored.accounts.contains_key(&name) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }
}
