//! Records the baselines of the claims that a change writes.

use std::{collections::HashMap, time::SystemTime};

use engram_code::plumbing::{Claim, claims};
use engram_model::{ChangeSet, Checksum};

use super::{
    project::{Project, projects_of},
    record::{Record, Writing, modified_at, seconds, stamped_at},
    uncommitted::UncommittedWork,
};
use crate::{Error, caller::Caller, domain::Domain};

/// The claims in the files that a change replaces, each with the second by which it was written.
/// They are taken before the change lands, since that overwrites the times of those files.
pub(crate) struct OldClaims(HashMap<Checksum, i64>);

impl OldClaims {
    pub(crate) fn of(caller: &Caller, changes: &ChangeSet) -> Self {
        let mut times = HashMap::new();
        let domains = domains_with_code(caller, changes);
        for file in changes.files().iter().filter(|_| !domains.is_empty()) {
            if let Ok(domain) = caller.domain(&file.domain)
                && let Some(bytes) = &file.before
                && let Ok(note) = domain.parse(&file.path, bytes)
            {
                let modified = seconds(modified_at(&domain.folder.root().join(&file.path)));
                let at = stamped_at(&note).map_or(modified, |stamped| stamped.min(modified));
                times.extend(claims(&note).iter().map(|claim| (claim.fingerprint, at)));
            }
        }
        Self(times)
    }

    /// Records the present commit for each claim that `changes` have added, and the old time for
    /// each that they only carry along.
    pub(crate) fn record_after(&self, caller: &Caller, changes: &ChangeSet) {
        for (domain, projects) in domains_with_code(caller, changes) {
            let mut writings = Vec::new();
            let mut added_by_path = Vec::new();
            for file in changes
                .files()
                .iter()
                .filter(|file| file.domain == domain.name)
            {
                let Some(Ok(note)) = file
                    .after
                    .as_ref()
                    .map(|bytes| domain.parse(&file.path, bytes))
                else {
                    continue;
                };
                let is_old = |claim: &Claim| self.0.contains_key(&claim.fingerprint);
                let (carried, added): (Vec<_>, Vec<_>) =
                    claims(&note).into_iter().partition(is_old);
                if let Some(first) = carried.first() {
                    writings.push(Writing::new(
                        &file.path,
                        &carried,
                        self.0[&first.fingerprint],
                    ));
                }
                if !added.is_empty() {
                    added_by_path.push((file.path.as_str(), added));
                }
            }
            for project in projects.iter().filter(|_| !added_by_path.is_empty()) {
                match written_now(project, &added_by_path) {
                    Ok(written) => writings.extend(written),
                    Err(error) => tracing::debug!(kind = ?error.kind(), "git gives no baseline"),
                }
            }
            Record::of(caller, domain).add(&writings);
        }
    }
}

/// Returns the domains that `changes` touch and that describe some code.
fn domains_with_code<'a>(
    caller: &'a Caller,
    changes: &ChangeSet,
) -> Vec<(&'a Domain, Vec<Project>)> {
    let mut domains = Vec::new();
    for domain in caller.readable() {
        if changes
            .files()
            .iter()
            .any(|file| file.domain == domain.name)
        {
            let (projects, _) = projects_of(caller, domain);
            domains.extend((!projects.is_empty()).then_some((&**domain, projects)));
        }
    }
    domains
}

fn written_now(project: &Project, notes: &[(&str, Vec<Claim>)]) -> Result<Vec<Writing>, Error> {
    let Some(head) = project.repository.commit_named("HEAD")? else {
        return Ok(Vec::new());
    };
    let work = UncommittedWork::of(project, &head)?;
    let now = SystemTime::now();
    let writings = notes.iter().map(|(path, claims)| Writing {
        commit: Some(head.clone()),
        pending: work.files_described_by(&Vec::from_iter(claims), now),
        ..Writing::new(path, claims, seconds(now))
    });
    Ok(writings.collect())
}
