//! Joins a team's domains: clones a repository, and finds the domains that a checkout holds.

use std::path::{Path, PathBuf};

use engram_model::{Manifest, text::slug};
use engram_store::{
    Folder,
    plumbing::{Repository, clone},
};

use super::{config::Config, home::Home, registry::Registration};
use crate::Error;

/// The folder in engram's data that takes the clones for which the user names no place.
const CLONES_FOLDER: &str = "clones";

impl Config {
    /// Whether `source` names a repository to clone, rather than a folder of notes.
    pub fn is_repository_url(source: &Path) -> bool {
        if source.exists() {
            let is_bare = source.join("HEAD").is_file() && source.join("objects").is_dir();
            return is_bare;
        }
        // A single letter before the colon is a drive.
        let text = source.to_string_lossy();
        let before_colon = text.split_once(':').map(|(before, _)| before);
        before_colon.is_some_and(|host| host.len() > 1 && !host.contains('/'))
    }

    /// Clones the repository at `url` and registers the domains that it holds. If it has no
    /// manifest, the whole of it is one domain. Returns a diff of the config too.
    ///
    /// The clone is made at `into`, or else in engram's data folder. A failure leaves none.
    pub fn join(
        home: &Home,
        url: &str,
        into: Option<&Path>,
        name: Option<&str>,
        dry_run: bool,
    ) -> Result<(Vec<Registration>, String), Error> {
        // A database gets a copy of the files, so its clone is needed only for a moment.
        let is_temporary = home.replica.is_some() && into.is_none();
        let clones = if is_temporary {
            &home.cache
        } else {
            &home.data
        };
        let target = match into {
            Some(folder) => std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()),
            None => clones
                .join(CLONES_FOLDER)
                .join(slug(name.unwrap_or(last_name_in(url)))),
        };
        if target.exists() {
            return Err(Error::Invalid(format!(
                "{} exists already; register it with `engram domain add`, or name another place \
                 with --into",
                target.display()
            )));
        }
        if dry_run {
            let (domain, diff) = Self::update(home, true, |config| config.register(&target, name))?;
            return Ok((vec![domain], diff));
        }

        clone(url, &target).map_err(|error| {
            Error::Delivery(format!(
                "nothing was cloned ({}); check the URL, and that `git clone` works with it",
                error.cause
            ))
        })?;
        let joined = Self::update(home, false, |config| {
            let mut roots = domains_in_checkout(&target);
            if roots.is_empty() {
                roots.push(target.clone());
            }
            let name = name.filter(|_| roots.len() == 1);
            roots
                .iter()
                .map(|root| config.add_domain(root, name))
                .collect()
        });
        if (joined.is_err() || is_temporary)
            && let Err(error) = std::fs::remove_dir_all(&target)
        {
            tracing::warn!(%error, "a clone that was not registered stays");
        }
        joined
    }
}

/// Returns the domains in the checkout around `folder`. Other programs have files named
/// `MANIFEST.md` too, so only one that names its domain or says when to use it counts.
pub(crate) fn domains_in_checkout(folder: &Path) -> Vec<PathBuf> {
    let Ok(Some(repository)) = Repository::find(folder) else {
        return Vec::new();
    };
    let mut manifests = repository.files_named(Manifest::PATH).unwrap_or_default();
    manifests.sort_by_key(String::len);
    let mut roots: Vec<PathBuf> = Vec::new();
    for full_path in manifests {
        let file = repository.top().join(full_path);
        if let Some(Ok(folder)) = file.parent().map(Folder::open)
            && let Ok(manifest) = folder.manifest()
            && (manifest.name().is_some() || !manifest.routing().is_empty())
            && !roots.iter().any(|outer| folder.root().starts_with(outer))
        {
            roots.push(folder.root().to_owned());
        }
    }
    roots
}

/// Returns the repository's own name, with which its URL ends.
fn last_name_in(url: &str) -> &str {
    let path = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/');
    path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
}
