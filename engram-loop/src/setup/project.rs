//! A project's own domain: how it is made and accepted, and which copy of it a checkout uses.

use std::path::{Path, PathBuf};

use engram_model::text::{fold, slug};
use engram_store::{
    Folder,
    plumbing::{Checkout, Repository},
};

use super::{
    config::Config, home::Home, joining::domains_in_checkout, registry::Registration,
    settings::DomainSettings,
};
use crate::Error;

/// The folder, at the top of a repository, in which a project's domain is made.
const PROJECT_FOLDER: &str = "engrams";

const NOT_ON_BRANCH: &str =
    "this checkout's branch does not have it; commit it in the first checkout, and merge that here";
const NOT_ACCEPTED: &str = "this checkout has a copy of its own; accept that with `engram init`";

/// What a checkout has of a registered domain.
pub(crate) enum CheckedOut {
    /// The domain is used where it is registered.
    Registered,
    /// The checkout has a copy of its own.
    Own(Folder),
    /// The domain is the project's, and the checkout may not use this folder, for this reason.
    Unusable(PathBuf, &'static str),
}

impl Config {
    /// Makes and registers the domain of the git repository around `dir`, in its folder `engrams`.
    /// If the repository came with a domain, that is registered. Returns a diff too.
    pub fn init_project(
        home: &Home,
        dir: &Path,
        name: Option<&str>,
        actor: &str,
        dry_run: bool,
    ) -> Result<(Registration, String), Error> {
        let Some(checkout) = Checkout::around(dir) else {
            return Err(Error::invalid(
                "this folder is in no git repository; run `engram init` inside a project, or name \
                 a folder for the notes, as in `engram init notes`",
            ));
        };
        let usual = checkout.top().join(PROJECT_FOLDER);
        let mut present = domains_in_checkout(checkout.top());
        present.sort_by_key(|root| !is_of_project(root));
        let root = present.into_iter().next().unwrap_or(usual);

        let taken = Self::load(home)?.domains();
        let folder_name = checkout.main_top().file_name().unwrap_or_default();
        let own_name = free_name(
            &slug(&folder_name.to_string_lossy()),
            &taken,
            &home_of(&root),
        );
        let has_name = Folder::open(&root).is_ok_and(|folder| {
            folder
                .manifest()
                .is_ok_and(|manifest| manifest.name().is_some())
        });
        let name = name.or(Some(&*own_name).filter(|name| !has_name && !name.is_empty()));
        Self::init_as(home, &root, name, actor, dry_run, true)
    }

    /// If `root` is another clone's copy of the project's domain `name`, lets that clone use its
    /// copy, and returns true. It takes the place of a registered folder that is gone.
    pub(super) fn accept_clone(&mut self, root: &Path, name: &str) -> Result<bool, Error> {
        let listed = self.listed();
        let mut namesakes = listed
            .iter()
            .filter(|known| fold(&known.name) == fold(name));
        let Some(known) = namesakes.next() else {
            return Ok(false);
        };
        // The checkout has been moved, or the first of several has been removed.
        if known.root.parent().is_some_and(|parent| !parent.exists()) {
            let key = format!("domains.{}.path", known.key);
            self.set(&key, &root.to_string_lossy())?;
            return Ok(true);
        }
        if !is_of_project(&known.root) {
            return Ok(false);
        }
        let (Some(first), Some(second)) = (Checkout::around(&known.root), Checkout::around(root))
        else {
            return Ok(false);
        };
        if first.prefix_of(&known.root) != second.prefix_of(root) || !share_history(&first, &second)
        {
            return Ok(false);
        }
        let key = known.key.to_owned();
        let mut clones = self.settings.domains[&key].project_folders();
        if !first.shares_repository_with(&second) && !clones.contains(&second.top().to_owned()) {
            clones.push(second.top().to_owned());
            let clones: Vec<_> = clones.iter().map(|top| top.to_string_lossy()).collect();
            self.set(&format!("domains.{key}.projects"), &clones.join(","))?;
        }
        Ok(true)
    }
}

/// Returns which folder `checkout` uses for the domain that is registered at `root`.
pub(crate) fn copy_in(checkout: &Checkout, root: &Path, settings: &DomainSettings) -> CheckedOut {
    let Some(own) = Checkout::around(root).filter(|own| own != checkout) else {
        return CheckedOut::Registered;
    };
    let is_accepted_clone = || {
        let mut clones = settings.project_folders().into_iter();
        clones.any(|top| {
            Checkout::around(&top).is_some_and(|clone| clone.shares_repository_with(checkout))
        }) && is_of_project(root)
    };
    let prefix = own.prefix_of(root).unwrap_or_default();
    let copy = checkout.top().join(prefix.trim_end_matches('/'));
    if !own.shares_repository_with(checkout) && !is_accepted_clone() {
        let name = project_domain_name(&copy);
        if name.is_some() && name == project_domain_name(root) {
            return CheckedOut::Unusable(copy, NOT_ACCEPTED);
        }
        return CheckedOut::Registered;
    }
    // A branch could have a link there, to any folder of the user's.
    match Folder::open(&copy) {
        Ok(folder) if folder.root() == copy => CheckedOut::Own(folder),
        _ if is_of_project(root) => CheckedOut::Unusable(copy, NOT_ON_BRANCH),
        _ => CheckedOut::Registered,
    }
}

/// Returns the place of `root` in its repository's first checkout. A project's domain is registered
/// there, since worktrees come and go.
pub(crate) fn home_of(root: &Path) -> PathBuf {
    let home = Checkout::around(root).and_then(|checkout| {
        let prefix = checkout.prefix_of(root)?;
        Some(checkout.main_top().join(prefix).components().collect())
    });
    home.unwrap_or_else(|| root.to_owned())
}

pub(super) fn is_of_project(root: &Path) -> bool {
    let manifest = Folder::open(root).and_then(|folder| folder.manifest());
    manifest.is_ok_and(|manifest| manifest.is_of_project())
}

fn project_domain_name(root: &Path) -> Option<String> {
    let manifest = Folder::open(root).ok()?.manifest().ok()?;
    manifest
        .name()
        .filter(|_| manifest.is_of_project())
        .map(fold)
}

/// Whether either repository has the commit with which the other's branch starts.
fn share_history(first: &Checkout, second: &Checkout) -> bool {
    let has_start_of = |own: &Checkout, other: &Checkout| {
        let main_line = Repository::of(other).main_line("HEAD").unwrap_or_default();
        let start = main_line
            .last()
            .map(|(commit, _)| Repository::of(own).commit_named(commit));
        matches!(start, Some(Ok(Some(_))))
    };
    has_start_of(first, second) || has_start_of(second, first)
}

/// Returns `name`, with a number added if a domain other than the one at `root` has it.
fn free_name(name: &str, domains: &[Registration], root: &Path) -> String {
    if let Some(known) = domains.iter().find(|domain| domain.root == root) {
        return known.name.clone();
    }
    let mut free = name.to_owned();
    let mut number = 1;
    while domains
        .iter()
        .any(|domain| fold(&domain.name) == fold(&free))
    {
        number += 1;
        free = format!("{name}-{number}");
    }
    free
}
