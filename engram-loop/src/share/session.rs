//! What a session should know of sharing when it starts.

use std::path::Path;

use engram_model::text::excerpt;
use engram_store::plumbing::Repository;

use super::site::is_kept_in;
use crate::{caller::Caller, setup::domains_in_checkout};

/// How many unregistered domains of one checkout are named.
const MAX_NAMED: usize = 3;
const MAX_PATH_LENGTH: usize = 200;

/// Returns a sentence for each domain in the checkout around `folder` that is not registered.
pub(crate) fn unregistered(caller: &Caller, folder: &Path) -> Vec<String> {
    let shared = &caller.shared;
    let mut known: Vec<_> = shared
        .config
        .domains()
        .into_iter()
        .map(|domain| domain.root)
        .collect();
    known.extend(
        shared
            .domains
            .iter()
            .map(|domain| domain.folder.root().to_owned()),
    );
    let mut roots = domains_in_checkout(folder);
    roots.retain(|root| {
        !known
            .iter()
            .any(|other| root.starts_with(other) || other.starts_with(root))
    });

    let sentences = roots.iter().take(MAX_NAMED).map(|root| {
        let path = excerpt(&root.to_string_lossy(), MAX_PATH_LENGTH);
        let argument = shlex::try_quote(&path).unwrap_or_default();
        format!(
            "this checkout holds a domain that is not registered; it is used once the user, who \
             must trust it, accepts it with `engram domain add {argument}`"
        )
    });
    sentences.collect()
}

/// Starts a fetch of each shared domain if the user allows that, and does not wait for it.
pub(crate) fn fetch_in_background(caller: &Caller) {
    if !caller.shared.config.settings.autofetch {
        return;
    }
    let mut started = Vec::new();
    for domain in caller.readable() {
        if let Ok(Some(repository)) = Repository::find(domain.folder.root())
            && is_kept_in(&repository)
            && !started
                .iter()
                .any(|git_dir| git_dir == repository.git_dir())
            && let Some(upstream) = repository
                .branch()
                .and_then(|name| repository.upstream(&name))
        {
            if let Err(error) = repository.start_fetch(&upstream) {
                tracing::warn!(%error, "a fetch could not be started");
            }
            started.push(repository.git_dir().to_owned());
        }
    }
}
