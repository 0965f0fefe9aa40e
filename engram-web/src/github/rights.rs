//! Reads each repository's collaborators on an interval, and keeps them in `github-rights.json`.
//!
//! No request waits for GitHub. Each reads the file, whose rights carry the time at which they end,
//! so they fail closed by themselves if nothing renews them.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use engram_loop::{Memory, plumbing::GitHubSettings};
use engram_store::{
    StoreError,
    plumbing::{Collaborators, DataDir, DomainId, GitHub, GitHubUser, Permission, json},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{accounts::Right, app::App, error::WebError, troubles::Chore};

/// The content of `github-rights.json`. Times are milliseconds since 1970.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    domains: BTreeMap<DomainId, RepositoryRights>,
    /// When a server last began to read the rights.
    read_at: i64,
    /// When the rate limit ends that GitHub has last reported.
    limited_until: i64,
}

/// What GitHub last said of the repository from which one domain takes rights.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RepositoryRights {
    /// The repository, as `owner/name`.
    pub(crate) repository: String,
    host: String,
    /// The domain's folder at the time.
    folder: PathBuf,
    collaborators: Collaborators,
    ends: i64,
}

impl RepositoryRights {
    /// Returns the rights that are on record, by the present folder of each domain.
    pub(crate) fn load(data: &DataDir) -> Result<BTreeMap<PathBuf, Self>, StoreError> {
        let Some(Stored { domains, .. }) = json::load(&data.github_rights())? else {
            return Ok(BTreeMap::new());
        };
        let places: Vec<_> = domains
            .iter()
            .map(|(id, rights)| (*id, rights.folder.as_path()))
            .collect();
        let folders = data.certain_roots(&places)?.into_iter();
        Ok(folders
            .zip(domains.into_values())
            .filter_map(|(folder, rights)| Some((folder?, rights)))
            .collect())
    }

    /// Returns the right of `user`, unless GitHub has not confirmed it for too long.
    pub(crate) fn right_of(&self, user: &GitHubUser) -> Option<Right> {
        if self.has_ended() || user.host != self.host {
            return None;
        }
        let (_, permission) = self.collaborators.users().find(|(id, _)| *id == user.id)?;
        Some(match permission {
            Permission::Read => Right::Read,
            Permission::Write => Right::Curate,
            Permission::Admin => Right::Admin,
        })
    }

    /// Whether each collaborator here is known to be one of `other` too.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        let others: BTreeMap<u64, Permission> = other.collaborators.users().collect();
        !self.has_ended()
            && !other.has_ended()
            && self
                .collaborators
                .users()
                .all(|(id, _)| others.contains_key(&id))
    }

    fn has_ended(&self) -> bool {
        now() >= self.ends
    }
}

/// Keeps the rights of a shared instance in step with GitHub, until the server stops.
pub(crate) fn follow_rights(app: &App) {
    if !app.is_shared {
        return;
    }
    loop {
        let outcome = app
            .host
            .memory()
            .map_err(WebError::from)
            .and_then(|memory| read_if_due(app, &memory));
        if let Err(WebError::Memory(error)) = outcome {
            tracing::warn!(kind = ?error.kind(), "rights can't be read from GitHub");
        }
        if !app.sleep(app.options.github_interval) {
            return;
        }
    }
}

/// Reads every repository's collaborators, unless another server is at it or has just done so.
fn read_if_due(app: &App, memory: &Memory) -> Result<(), WebError> {
    let data = &app.data;
    let file = data.github_rights();
    let sources = memory.config().sources_of_rights();
    if sources.is_empty() && !file.exists() {
        return Ok(());
    }
    let Some(_lock) = data.try_lock(&file.with_extension("lock"), Duration::ZERO)? else {
        return Ok(());
    };
    if sources.is_empty() {
        return Ok(data.remove(&file)?);
    }
    let mut stored: Stored = json::load(&file)?.unwrap_or_default();
    let is_fresh =
        (0..milliseconds(app.options.github_interval) / 2).contains(&(now() - stored.read_at));
    if is_fresh && data.replica().is_some() {
        return Ok(());
    }
    stored.read_at = now();

    let settings = memory.config().github();
    let host = settings.url().unwrap_or_default();
    let mut earlier = std::mem::take(&mut stored.domains);
    for (domain, folder, repository) in sources {
        let id = data.id_for(&folder)?;
        let known = earlier
            .remove(&id)
            .filter(|known| known.repository == repository && known.host == host);
        let mut rights = known.unwrap_or_else(|| RepositoryRights {
            repository,
            host: host.clone(),
            folder,
            collaborators: Collaborators::default(),
            ends: 0,
        });
        if now() >= stored.limited_until {
            let outcome = renew(&mut rights, settings, &mut stored.limited_until);
            app.troubles.record(
                &domain,
                Chore::Rights,
                outcome.map_err(|cause| describe(&cause, &rights)),
            );
        }
        stored.domains.insert(id, rights);
    }
    Ok(data.save(&file, &stored)?)
}

/// Replaces `rights` by what GitHub says now. A failure leaves them to run out.
fn renew(
    rights: &mut RepositoryRights,
    settings: &GitHubSettings,
    limited_until: &mut i64,
) -> Result<(), String> {
    settings.url().map_err(|error| error.to_string())?;
    if !is_repository_name(&rights.repository) {
        return Err("the setting `rights_from` must be a repository's owner/name".into());
    }
    let github = GitHub {
        api: settings.api(),
        repository: rights.repository.clone(),
        token: settings.token()?,
    };
    let asked = now();
    rights.collaborators = github
        .collaborators(&rights.collaborators)
        .map_err(|error| {
            if let Some(wait) = error.wait {
                *limited_until = now().saturating_add(milliseconds(wait));
            }
            error.to_string()
        })?;
    rights.ends = asked.saturating_add(milliseconds(settings.rights_timeout()));
    Ok(())
}

fn describe(cause: &str, rights: &RepositoryRights) -> String {
    match Timestamp::from_millisecond(rights.ends) {
        Ok(end) if !rights.has_ended() => {
            format!("{cause}. The rights from GitHub end at {end:.0}")
        }
        _ => format!("{cause}. Nobody has a right from GitHub until it answers"),
    }
}

fn is_repository_name(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    text.split_once('/')
        .is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}
