//! What opens an account: its password, its tokens, and an invitation to choose a password.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Account, Accounts, password};
use crate::{error::WebError, secret, sessions::Login};

const INVITATION_LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
const MAX_TOKEN_NAME_LENGTH: usize = 60;
const MAX_NAMED_TOKENS: usize = 50;
/// What the one token that `engram users` makes is called among the named ones.
const UNNAMED_TOKEN: &str = "command line";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct NamedToken {
    digest: String,
    /// When it was made, in RFC 3339.
    made_at: String,
}

/// A link with which a person chooses their password.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Invitation {
    digest: String,
    /// When it ends, in seconds since 1970.
    ends: i64,
}

impl Accounts {
    /// Gives a person a new password, which signs them out everywhere and ends their invitation.
    pub fn set_password(&mut self, name: &str, password: &str) -> Result<(), WebError> {
        let password_hash = password::hash(password)?;
        let account = self.person_mut(name)?;
        account.password_hash = Some(password_hash);
        account.invitation = None;
        account.is_from_github = false;
        Ok(())
    }

    /// Returns a new token, which replaces the one that this method last made. Only its hash is kept.
    pub fn new_token(&mut self, name: &str) -> Result<String, WebError> {
        let token = secret::random_token();
        self.account_mut(name)?.token_digest = Some(secret::digest(&token));
        Ok(token)
    }

    /// Revokes every token of the account, and disconnects its hosted agents.
    pub fn revoke_token(&mut self, name: &str) -> Result<(), WebError> {
        let account = self.account_mut(name)?;
        account.token_digest = None;
        account.named_tokens.clear();
        account.connections.clear();
        Ok(())
    }

    /// Returns a further token for the account, which is known by `token_name`.
    pub(crate) fn add_named_token(
        &mut self,
        name: &str,
        token_name: &str,
    ) -> Result<String, WebError> {
        let tokens = &mut self.account_mut(name)?.named_tokens;
        let length = token_name.chars().count();
        if !(1..=MAX_TOKEN_NAME_LENGTH).contains(&length) || token_name.contains(char::is_control) {
            return Err(WebError::Invalid(format!(
                "a token's name has 1 to {MAX_TOKEN_NAME_LENGTH} characters; name it after where it is used"
            )));
        }
        if token_name == UNNAMED_TOKEN || tokens.contains_key(token_name) {
            return Err(WebError::Invalid(
                "that name is taken; choose another, or revoke that token first".into(),
            ));
        }
        if tokens.len() >= MAX_NAMED_TOKENS {
            return Err(WebError::Invalid(format!(
                "an account can have {MAX_NAMED_TOKENS} tokens; revoke one first"
            )));
        }
        let token = secret::random_token();
        let stored = NamedToken {
            digest: secret::digest(&token),
            made_at: Timestamp::now().to_string(),
        };
        tokens.insert(token_name.to_owned(), stored);
        Ok(token)
    }

    pub(crate) fn revoke_named_token(
        &mut self,
        name: &str,
        token_name: &str,
    ) -> Result<(), WebError> {
        let account = self.account_mut(name)?;
        if token_name == UNNAMED_TOKEN {
            account.token_digest = None;
        }
        account.named_tokens.remove(token_name);
        Ok(())
    }

    /// Returns the name of each of the account's tokens, and when it was made if that is known.
    pub(crate) fn tokens(&self, name: &str) -> Vec<(&str, &str)> {
        let Some(account) = self.stored.accounts.get(name) else {
            return Vec::new();
        };
        let unnamed = account.token_digest.iter().map(|_| (UNNAMED_TOKEN, ""));
        let named = account.named_tokens.iter();
        unnamed
            .chain(named.map(|(name, token)| (name.as_str(), token.made_at.as_str())))
            .collect()
    }

    /// Returns the name of the enabled account that has a token with this digest.
    pub(crate) fn owner_of_token(&self, digest: &str) -> Option<&str> {
        self.find_enabled(|account| {
            let named = account.named_tokens.values().map(|token| &token.digest);
            let mut digests = account.token_digest.iter().chain(named);
            digests.any(|stored| secret::is_same(stored, digest))
        })
    }

    /// Returns the code of a link with which the person chooses a password. It replaces any earlier
    /// link, and their present password works until it is used.
    pub(crate) fn invite(&mut self, name: &str) -> Result<String, WebError> {
        let code = secret::random();
        self.person_mut(name)?.invitation = Some(Invitation {
            digest: secret::digest(&code),
            ends: Timestamp::now().as_second() + INVITATION_LIFETIME.as_secs(),
        });
        Ok(code)
    }

    /// Returns the name of the enabled account that `code` invites to, unless its time is over.
    pub(crate) fn invited_by(&self, code: &str) -> Option<&str> {
        let digest = secret::digest(code);
        self.find_enabled(|account| {
            account
                .open_invitation()
                .is_some_and(|invitation| secret::is_same(&invitation.digest, &digest))
        })
    }

    pub(crate) fn is_invited(&self, name: &str) -> bool {
        self.stored
            .accounts
            .get(name)
            .and_then(Account::open_invitation)
            .is_some()
    }

    /// Returns what a session of this person holds, unless they can't sign in.
    pub(crate) fn login(&self, name: &str) -> Option<Login> {
        let salt = &self.stored.accounts.get(name)?.sign_in_salt;
        Some(Login::new(
            name,
            &format!("{}{salt}", self.password_hash(name)?),
        ))
    }

    /// Returns the login if the person can sign in, and `password` is theirs.
    pub(crate) fn verify_password(&self, name: &str, password: &str) -> Option<Login> {
        let is_right = password::verify(password, self.password_hash(name));
        self.login(name).filter(|_| is_right)
    }

    fn password_hash(&self, name: &str) -> Option<&str> {
        let account = self.stored.accounts.get(name)?;
        account
            .password_hash
            .as_deref()
            .filter(|_| !account.is_disabled)
    }

    fn find_enabled(&self, matches: impl Fn(&Account) -> bool) -> Option<&str> {
        let mut accounts = self.stored.accounts.iter();
        let (name, _) = accounts.find(|(_, account)| !account.is_disabled && matches(account))?;
        Some(name)
    }

    pub(super) fn person_mut(&mut self, name: &str) -> Result<&mut Account, WebError> {
        let account = self.account_mut(name)?;
        if account.password_hash.is_none() {
            return Err(WebError::Invalid(format!(
                "`{name}` is an agent, which has a token and no password"
            )));
        }
        Ok(account)
    }
}

impl Account {
    fn open_invitation(&self) -> Option<&Invitation> {
        self.invitation
            .as_ref()
            .filter(|invitation| Timestamp::now().as_second() < invitation.ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invitation_whose_time_is_over_opens_nothing() {
        let mut accounts = Accounts::default();
        accounts.add("new", Some("correct horse")).unwrap();
        let code = accounts.invite("new").unwrap();
        assert_eq!(accounts.invited_by(&code), Some("new"));

        let invitation = accounts
            .account_mut("new")
            .unwrap()
            .invitation
            .as_mut()
            .unwrap();
        invitation.ends -= INVITATION_LIFETIME.as_secs();

        assert_eq!(accounts.invited_by(&code), None);
    }
}
