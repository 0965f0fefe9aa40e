//! The log of changes to accounts and rights.
//!
//! Its entries come from comparing the accounts before and after a change, so no way of making one
//! can forget to log it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use engram_loop::Home;
use engram_store::{StoreError, plumbing::DataDir};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Account, RightsByFolder, Stored};
use crate::error::WebError;

/// One change to an account or a right. It holds no secret.
#[derive(Serialize, Deserialize)]
pub(crate) struct AccountEvent {
    /// When it was made, in RFC 3339.
    pub(crate) at: String,
    pub(crate) actor: String,
    /// What was done, as a phrase that follows the actor.
    pub(crate) description: String,
    /// The folder of the domain, if a right was changed.
    pub(crate) folder: Option<PathBuf>,
}

impl AccountEvent {
    /// Returns the events about the domain at `folder`, or with none those about the accounts
    /// themselves. The newest come first.
    pub(crate) fn about(home: &Home, folder: Option<&Path>) -> Result<Vec<Self>, WebError> {
        let data = home.data_dir();
        let mut events: Vec<Self> = data.ledger(&data.account_log()).read()?;
        match folder {
            Some(folder) => {
                let is_its_place = data.places_of(folder)?;
                events.retain(|event| event.folder.as_deref().is_some_and(&is_its_place));
            }
            None => events.retain(|event| event.folder.is_none()),
        }
        events.reverse();
        Ok(events)
    }
}

/// Logs each difference between `before` and `after` as done by `actor`.
pub(super) fn record(
    data: &DataDir,
    actor: &str,
    before: &Stored,
    after: &Stored,
) -> Result<(), StoreError> {
    let mut descriptions = changes_of_rights("every account", &before.shared, &after.shared);
    let nobody = Account::default();
    for name in BTreeSet::from_iter(before.accounts.keys().chain(after.accounts.keys())) {
        let old = before.accounts.get(name);
        let new = after.accounts.get(name);
        descriptions.extend(
            changes_of_account(name, old, new)
                .into_iter()
                .map(|description| (description, None)),
        );
        descriptions.extend(changes_of_rights(
            name,
            &old.unwrap_or(&nobody).rights,
            &new.unwrap_or(&nobody).rights,
        ));
    }
    if descriptions.is_empty() {
        return Ok(());
    }
    let at = Timestamp::now().to_string();
    let events = descriptions
        .into_iter()
        .map(|(description, folder)| AccountEvent {
            at: at.clone(),
            actor: actor.to_owned(),
            description,
            folder,
        });
    data.ledger(&data.account_log())
        .append(&Vec::from_iter(events))
}

fn changes_of_rights(
    holder: &str,
    old: &RightsByFolder,
    new: &RightsByFolder,
) -> Vec<(String, Option<PathBuf>)> {
    let mut descriptions = Vec::new();
    for folder in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let description = match (old.get(folder), new.get(folder)) {
            (None, Some(given)) => format!("gave {holder} the right {given}"),
            (Some(taken), None) => format!("took the right {taken} from {holder}"),
            (Some(taken), Some(given)) if taken != given => {
                format!("changed the right of {holder} from {taken} to {given}")
            }
            _ => continue,
        };
        descriptions.push((description, Some(folder.clone())));
    }
    descriptions
}

fn changes_of_account(name: &str, old: Option<&Account>, new: Option<&Account>) -> Vec<String> {
    let Some(new) = new else {
        return vec![format!("removed {name}")];
    };
    let mut descriptions = Vec::new();
    match old {
        None if new.password_hash.is_none() => descriptions.push(format!("added the agent {name}")),
        None => descriptions.push(format!("added the person {name}")),
        Some(old) if old.password_hash != new.password_hash => {
            descriptions.push(format!("set the password of {name}"))
        }
        Some(_) => {}
    }
    let nobody = Account::default();
    let old = old.unwrap_or(&nobody);
    match (old.is_administrator, new.is_administrator) {
        (false, true) => descriptions.push(format!("made {name} an administrator")),
        (true, false) => descriptions.push(format!("ended the role of {name} as an administrator")),
        _ => {}
    }
    match (old.is_disabled, new.is_disabled) {
        (false, true) => descriptions.push(format!("disabled {name}")),
        (true, false) => descriptions.push(format!("enabled {name}")),
        _ => {}
    }
    if new.invitation.is_some() && old.invitation != new.invitation {
        descriptions.push(format!("made a link with which {name} chooses a password"));
    }
    if old.token_digest != new.token_digest {
        let verb = if new.token_digest.is_some() {
            "made"
        } else {
            "revoked"
        };
        descriptions.push(format!("{verb} the command line's token of {name}"));
    }
    let id_of = |account: &Account| account.github.as_ref().map(|user| user.id);
    if id_of(old) != id_of(new) {
        descriptions.push(match &new.github {
            Some(user) => format!("linked {name} to {} on GitHub", user.login),
            None => format!("unlinked {name} from GitHub"),
        });
    }
    for (verb, has, lacks) in [("connected", new, old), ("disconnected", old, new)] {
        let connections = has
            .connections
            .iter()
            .filter(|(id, _)| !lacks.connections.contains_key(*id));
        descriptions.extend(connections.map(|(_, connection)| {
            format!("{verb} the agent \"{}\" of {name}", connection.client_name)
        }));
    }
    for (verb, has, lacks) in [("made", new, old), ("revoked", old, new)] {
        let tokens = has
            .named_tokens
            .keys()
            .filter(|token| !lacks.named_tokens.contains_key(*token));
        descriptions.extend(tokens.map(|token| format!("{verb} the token \"{token}\" of {name}")));
    }
    descriptions
}
