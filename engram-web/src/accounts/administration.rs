//! Who administers the instance and its domains, and the rule that somebody always does.

use std::path::Path;

use super::{Account, Accounts, Right};
use crate::{error::WebError, secret};

/// Who administers a domain, from the worst case to the best.
#[derive(PartialEq, PartialOrd)]
enum Administration {
    Nobody,
    /// Only people who are disabled, and can be enabled again.
    Disabled,
    Active,
}

impl Accounts {
    /// Lets a person add, disable and remove accounts on the pages, or with `false` ends that. It
    /// gives no right in any domain.
    pub fn set_administrator(
        &mut self,
        name: &str,
        is_administrator: bool,
    ) -> Result<(), WebError> {
        self.person_mut(name)?.is_administrator = is_administrator;
        Ok(())
    }

    /// Keeps an account from being used, or with `false` lets it be used again. It keeps its rights
    /// and its tokens. Its sign-ins and its invitation end for good.
    pub fn set_disabled(&mut self, name: &str, is_disabled: bool) -> Result<(), WebError> {
        let account = self.account_mut(name)?;
        account.is_disabled = is_disabled;
        if is_disabled {
            account.sign_in_salt = secret::random();
            account.invitation = None;
        }
        Ok(())
    }

    pub(crate) fn is_person(&self, name: &str) -> bool {
        self.stored
            .accounts
            .get(name)
            .is_some_and(|account| account.password_hash.is_some())
    }

    pub(crate) fn is_administrator(&self, name: &str) -> bool {
        self.stored
            .accounts
            .get(name)
            .is_some_and(|account| account.is_administrator)
    }

    /// Makes `change`, and refuses it if it takes away the last administrator of a domain.
    ///
    /// The pages ask for this, since nobody there could give the right back. The command line can.
    pub(crate) fn keeping_domains_administered(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), WebError>,
    ) -> Result<(), WebError> {
        let before = self.clone();
        change(self)?;
        let folders = before.stored.folders();
        let loses_its_last =
            |folder: &&Path| self.administration_of(folder) < before.administration_of(folder);
        if folders.iter().any(loses_its_last) {
            return Err(WebError::Invalid(
                "that would leave a domain with no administrator; give another person the right admin there first".into(),
            ));
        }
        Ok(())
    }

    /// Refuses accounts among which nobody can administer the instance.
    pub(crate) fn require_an_administrator(&self) -> Result<(), WebError> {
        if self
            .people_who_can_sign_in()
            .any(|(_, account)| account.is_administrator)
        {
            return Ok(());
        }
        Err(WebError::Invalid(
            "that would leave the instance with no administrator; make another person one first"
                .into(),
        ))
    }

    fn administration_of(&self, folder: &Path) -> Administration {
        let administers =
            |name: &str| self.is_person(name) && self.right(name, folder) == Some(Right::Admin);
        if self
            .people_who_can_sign_in()
            .any(|(name, _)| administers(name))
        {
            Administration::Active
        } else if self.stored.accounts.keys().any(|name| administers(name)) {
            Administration::Disabled
        } else {
            Administration::Nobody
        }
    }

    fn people_who_can_sign_in(&self) -> impl Iterator<Item = (&String, &Account)> {
        let accounts = self.stored.accounts.iter();
        accounts.filter(|(_, account)| account.password_hash.is_some() && !account.is_disabled)
    }
}
