//! Remembers why background work last failed, for the maintenance page.

use std::{collections::BTreeMap, fmt, sync::Mutex};

use crate::sync::lock;

/// The background work that failed the last time it was tried, by the name of its domain.
#[derive(Default)]
pub(crate) struct Troubles {
    by_domain: Mutex<BTreeMap<String, BTreeMap<Chore, String>>>,
}

/// Work that the server does for a domain without being asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Chore {
    Git,
    Webhook,
}

impl Troubles {
    /// Records how a chore ended. A success clears its earlier failure.
    pub(crate) fn record(&self, domain: &str, chore: Chore, outcome: Result<(), String>) {
        let mut by_domain = lock(&self.by_domain);
        let failures = by_domain.entry(domain.to_owned()).or_default();
        match outcome {
            Ok(()) => {
                failures.remove(&chore);
            }
            Err(reason) => {
                // git's message can quote a note or a remote's address, so it stays on the page.
                if failures.insert(chore, reason).is_none() {
                    tracing::warn!(domain, %chore, "background work failed; see Maintenance");
                }
            }
        }
    }

    /// Returns the chores that are failing in `domain`, each with the reason.
    pub(crate) fn in_domain(&self, domain: &str) -> BTreeMap<Chore, String> {
        lock(&self.by_domain)
            .get(domain)
            .cloned()
            .unwrap_or_default()
    }
}

impl fmt::Display for Chore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Git => "git",
            Self::Webhook => "webhook",
        })
    }
}
