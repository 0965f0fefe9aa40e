//! The ledger that says when each claim was written, where git can't say it.

use std::{path::Path, time::SystemTime};

use engram_code::plumbing::Claim;
use engram_model::{Checksum, Engram};
use engram_store::Ledger;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, caller::Caller, domain::Domain};

/// Says when some claims of one note were written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Writing {
    /// The note's path at the time.
    pub(super) path: String,
    /// The claims' fingerprints.
    pub(super) claims: Vec<Checksum>,
    /// The second, since 1970, by which they had been written.
    pub(super) at: i64,
    /// The commit that the code was at, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) commit: Option<String>,
    /// The files with uncommitted work on what the claims name. The claims describe that work, so
    /// their baseline is the commit in which it lands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) pending: Vec<String>,
}

/// One domain's ledger of [`Writing`]s.
pub(super) struct Record(Ledger<Writing>);

impl Record {
    pub(super) fn of(caller: &Caller, domain: &Domain) -> Self {
        let data = &caller.shared.data;
        Self(data.ledger(&data.baselines(domain.id)))
    }

    pub(super) fn read(&self) -> Result<Vec<Writing>, Error> {
        Ok(self.0.read()?)
    }

    /// Adds `writings`. Without them a baseline is only less exact, so a failure is only logged.
    pub(super) fn add(&self, writings: &[Writing]) {
        if !writings.is_empty()
            && let Err(error) = self.0.append_unsynced(writings)
        {
            tracing::warn!(%error, "the baselines of some claims were not recorded");
        }
    }
}

impl Writing {
    pub(super) fn new<'a>(
        path: &str,
        claims: impl IntoIterator<Item = &'a Claim>,
        at: i64,
    ) -> Self {
        Self {
            path: path.to_owned(),
            claims: claims.into_iter().map(|claim| claim.fingerprint).collect(),
            at,
            commit: None,
            pending: Vec::new(),
        }
    }
}

/// Returns the latest second at which the note's fields say that it was written or verified. A day
/// counts as its end.
pub(super) fn stamped_at(note: &Engram) -> Option<i64> {
    let day = note.verified_at().max(note.summary().recorded_at)?;
    let fields = ["generated", "verified"]
        .into_iter()
        .filter_map(|key| note.field(key));
    let stamps = fields.flat_map(|field| field.value.items());
    let moments = stamps.filter_map(|stamp| stamp.get("at")?.as_str());
    let moments = moments.filter(|moment| moment.starts_with(&day.to_string()));
    let latest = moments.flat_map(str::parse::<Timestamp>).max();
    let latest = latest.or_else(|| format!("{day}T23:59:59Z").parse().ok())?;
    Some(latest.as_second())
}

pub(super) fn modified_at(file: &Path) -> SystemTime {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.unwrap_or_else(|_| SystemTime::now())
}

pub(super) fn seconds(time: SystemTime) -> i64 {
    Timestamp::try_from(time).map_or(0, Timestamp::as_second)
}
