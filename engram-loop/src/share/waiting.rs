//! Counts what waits to be shared in each direction, from what was last fetched. It writes nothing
//! and uses no network.

use std::collections::BTreeSet;

use engram_store::plumbing::Repository;
use serde::Serialize;

use super::{
    base,
    site::{Occasion, Site, is_kept_in, refuse_if_busy},
};
use crate::{Action, Error, caller::Caller, domain::Domain};

/// What waits to be shared in a domain, as of the last fetch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unshared {
    /// The team's branch, such as `origin/main`.
    pub remote: String,
    /// How many notes the team has changed.
    pub incoming: usize,
    /// How many notes were changed here.
    pub outgoing: usize,
}

/// Returns what waits in `domain`, or `None` if no branch that the remote has is checked out.
pub(crate) fn unshared(caller: &Caller, domain: &Domain) -> Result<Option<Unshared>, Error> {
    let permit = caller.access.permit(Action::Read, domain)?;
    let Some(repository) = Repository::find(domain.folder.root())?.filter(is_kept_in) else {
        return Ok(None);
    };
    refuse_if_busy(domain)?;
    let Some(site) = Site::in_repository(caller, permit, Occasion::Asked, repository) else {
        return Ok(None);
    };
    let repository = &site.repository;
    let head = site.head();
    let Some(tip) = repository.last_fetched(&site.upstream) else {
        return Ok(None);
    };
    let base = base::find(repository, head.as_deref(), &tip)?;
    let theirs = site.changed_notes(&base, &tip)?;
    let ours = site.notes_to_send(&base, &site.or_empty(head.as_deref())?)?;

    let incoming = theirs
        .iter()
        .filter(|(path, change)| ours.get(*path) != Some(change));
    let committed = ours
        .iter()
        .filter(|(path, change)| theirs.get(*path) != Some(change));
    let mut outgoing: BTreeSet<String> = committed.map(|(path, _)| path.clone()).collect();
    outgoing.extend(
        site.uncommitted_notes()?
            .iter()
            .map(|path| site.full_path(path)),
    );
    Ok(Some(Unshared {
        remote: site.upstream.to_string(),
        incoming: incoming.count(),
        outgoing: outgoing.len(),
    }))
}
