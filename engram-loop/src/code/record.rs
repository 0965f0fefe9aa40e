//! The ledger that says when each claim was written, where git can't say it.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    time::SystemTime,
};

use engram_code::plumbing::{Claim, claims, is_code, keys_of_path, tokens};
use engram_model::{ChangeSet, Checksum, Engram, text::decode};
use engram_store::Ledger;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::project::{MAX_SOURCE_BYTES, Project, projects_of};
use crate::{Error, caller::Caller, domain::Domain};

/// No more uncommitted files than this are searched for what a new claim names.
const MAX_UNCOMMITTED_FILES: usize = 500;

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
pub(crate) struct Record(Ledger<Writing>);

/// What is to be recorded of a change once it has landed.
#[derive(Default)]
pub(crate) struct NewClaims(Vec<(Record, Vec<Writing>)>);

/// The uncommitted work in a project.
pub(super) struct UncommittedWork(Vec<UncommittedFile>);

struct UncommittedFile {
    path: String,
    changed_at: Option<SystemTime>,
    /// The keys of its path, and the tokens of its text before and after.
    tokens: HashSet<String>,
}

impl Record {
    pub(crate) fn of(caller: &Caller, domain: &Domain) -> Self {
        Self(Ledger::new(caller.shared.data.baselines(domain.id)))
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

impl NewClaims {
    /// Looks at the code for the claims that `changes` add. For those that they only carry along,
    /// it notes the time of their file, which the change is about to overwrite.
    pub(crate) fn before(caller: &Caller, changes: &ChangeSet) -> Self {
        let mut found = Self::default();
        let mut old_claims = None;
        for domain in caller.readable() {
            let mut files = changes
                .files()
                .iter()
                .filter(|file| file.domain == domain.name)
                .peekable();
            if files.peek().is_none() {
                continue;
            }
            let (projects, _) = projects_of(caller, domain);
            if projects.is_empty() {
                continue;
            }
            let old_claims = old_claims.get_or_insert_with(|| times_of_old_claims(caller, changes));
            let mut writings = Vec::new();
            let mut new = Vec::new();
            for file in files {
                let Some(Ok(note)) = file
                    .after
                    .as_ref()
                    .map(|bytes| domain.parse(&file.path, bytes))
                else {
                    continue;
                };
                let (carried, added): (Vec<_>, Vec<_>) = claims(&note)
                    .into_iter()
                    .partition(|claim| old_claims.contains_key(&claim.fingerprint));
                if let Some(first) = carried.first() {
                    let at = old_claims[&first.fingerprint];
                    writings.push(Writing::new(&file.path, &carried, at));
                }
                if !added.is_empty() {
                    new.push((file.path.as_str(), added));
                }
            }
            for project in projects.iter().filter(|_| !new.is_empty()) {
                match written_now(project, &new) {
                    Ok(written) => writings.extend(written),
                    Err(error) => tracing::debug!(kind = ?error.kind(), "git gives no baseline"),
                }
            }
            found.0.push((Record::of(caller, domain), writings));
        }
        found
    }

    pub(crate) fn record(self) {
        for (record, writings) in self.0 {
            record.add(&writings);
        }
    }
}

/// Returns the claims in the files that `changes` replace, each with the time of its file.
fn times_of_old_claims(caller: &Caller, changes: &ChangeSet) -> HashMap<Checksum, i64> {
    let mut times = HashMap::new();
    for file in changes.files() {
        if let Ok(domain) = caller.domain(&file.domain)
            && let Some(bytes) = &file.before
            && let Ok(note) = domain.parse(&file.path, bytes)
        {
            let modified = seconds(modified_at(&domain.folder.root().join(&file.path)));
            let at = stamped_at(&note).map_or(modified, |stamped| stamped.min(modified));
            times.extend(claims(&note).iter().map(|claim| (claim.fingerprint, at)));
        }
    }
    times
}

fn written_now(project: &Project, notes: &[(&str, Vec<Claim>)]) -> Result<Vec<Writing>, Error> {
    let Some(head) = project.repository.commit_named("HEAD")? else {
        return Ok(Vec::new());
    };
    let work = UncommittedWork::of(project, &head)?;
    let now = SystemTime::now();
    let writings = notes.iter().map(|(path, claims)| Writing {
        commit: Some(head.clone()),
        pending: work.files_about(claims, None),
        ..Writing::new(path, claims, seconds(now))
    });
    Ok(writings.collect())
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

impl UncommittedWork {
    pub(super) fn of(project: &Project, head: &str) -> Result<Self, Error> {
        let mut paths = project.repository.uncommitted()?;
        paths.retain(|path| project.has(path) && is_code(path));
        paths.truncate(MAX_UNCOMMITTED_FILES);
        let ids: Vec<String> = paths.iter().map(|path| format!("{head}:{path}")).collect();
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        let committed = project.repository.contents(&ids, MAX_SOURCE_BYTES)?;

        let mut files = Vec::new();
        for (path, id) in paths.into_iter().zip(ids) {
            let before = decode(committed.get(id).unwrap_or_default());
            let after = decode(&project.read(&path).unwrap_or_default());
            let all = keys_of_path(&path)
                .chain(tokens(&before))
                .chain(tokens(&after));
            let tokens = all.map(str::to_owned).collect();
            // The time of a deletion is that of the folder.
            let file = project.checkout.top().join(&path);
            let changed_at = file
                .ancestors()
                .flat_map(|place| place.metadata()?.modified())
                .next();
            files.push(UncommittedFile {
                path,
                changed_at,
                tokens,
            });
        }
        Ok(Self(files))
    }

    /// Returns the files that have something which `claims` name, and were changed `by` that time.
    pub(super) fn files_about<'a>(
        &self,
        claims: impl IntoIterator<Item = &'a Claim>,
        by: Option<SystemTime>,
    ) -> Vec<String> {
        let keys: Vec<&str> = claims.into_iter().flat_map(Claim::keys).collect();
        let files = self
            .0
            .iter()
            .filter(|file| by.is_none() || file.changed_at <= by);
        files
            .filter(|file| keys.iter().any(|&key| file.tokens.contains(key)))
            .map(|file| file.path.clone())
            .collect()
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
