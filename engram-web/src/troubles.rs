//! Remembers why background work last failed, for the maintenance page.

use std::{collections::BTreeMap, fmt, time::Duration};

use engram_store::plumbing::Board;
use serde::{Deserialize, Serialize};

use crate::secret;

/// How long a failure is shown if its chore is never tried again.
const LIFETIME: Duration = Duration::from_hours(24);

/// The background work that failed the last time it was tried, on whatever server.
pub(crate) struct Troubles(pub(crate) Board);

/// Work that the server does for a domain without being asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Chore {
    Git,
    Webhook,
    Rights,
}

impl Troubles {
    /// Records how a chore ended. A success clears its earlier failure.
    pub(crate) fn record(&self, domain: &str, chore: Chore, outcome: Result<(), String>) {
        let key = format!("{}{chore}", prefix_for(domain));
        let recorded = match outcome {
            Ok(()) => self.0.remove(&key),
            Err(reason) => {
                // git's message can quote a note or a remote's address, so it stays on the page.
                if !self.in_domain(domain).contains_key(&chore) {
                    tracing::warn!(domain, %chore, "background work failed; see Maintenance");
                }
                self.0.put(&key, &(chore, reason), LIFETIME)
            }
        };
        if let Err(error) = recorded {
            tracing::debug!(%error, "the outcome of background work is not on record");
        }
    }

    /// Returns the chores that are failing in `domain`, each with the reason.
    pub(crate) fn in_domain(&self, domain: &str) -> BTreeMap<Chore, String> {
        let failures = self.0.list(&prefix_for(domain)).unwrap_or_default();
        failures.into_iter().map(|(_, failure)| failure).collect()
    }
}

fn prefix_for(domain: &str) -> String {
    format!("trouble/{}/", secret::digest(domain))
}

impl fmt::Display for Chore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Git => "git",
            Self::Webhook => "webhook",
            Self::Rights => "rights",
        })
    }
}
