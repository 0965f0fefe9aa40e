//! `autocommit` and `autopush`. A failure of git never fails the change, which has landed by then.

use std::path::{Path, PathBuf};

use engram_model::{ChangeSet, text::excerpt};
use engram_store::{Change, disk};

use crate::{Error, Memory, domain::Domain, process};

/// A domain's folder within a git repository.
pub(super) struct Checkout<'a> {
    pub(super) domain: &'a Domain,
    pub(super) git_dir: PathBuf,
}

impl<'a> Checkout<'a> {
    pub(super) fn of(domain: &'a Domain) -> Result<Self, String> {
        let dir = git(
            domain.folder.root(),
            &["rev-parse", "--absolute-git-dir"],
            "",
        )?;
        Ok(Self {
            domain,
            git_dir: dir.trim_end_matches(['\r', '\n']).into(),
        })
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<String, String> {
        git(self.domain.folder.root(), args, "")
    }

    /// As [`run`](Self::run), under the name engram where git has no identity of its own.
    pub(super) fn signed(&self, args: &[&str], input: &str) -> Result<String, String> {
        let identity = if self.run(&["var", "GIT_COMMITTER_IDENT"]).is_ok() {
            &[][..]
        } else {
            &process::GIT_IDENTITY
        };
        git(self.domain.folder.root(), &[identity, args].concat(), input)
    }

    /// Whether a rebase or merge is under way, whose abort would take a change with it.
    pub(super) fn is_busy(&self) -> bool {
        ["rebase-merge", "rebase-apply", "MERGE_HEAD"]
            .iter()
            .any(|name| self.git_dir.join(name).exists())
    }

    /// The file of the paths whose commit failed.
    pub(super) fn uncommitted(&self) -> PathBuf {
        self.git_dir.join(format!(
            "engram-uncommitted-{}",
            self.domain.cache.file_name().unwrap_or_default().display()
        ))
    }

    /// Commits exactly `paths`, each of which ends in a NUL. The domains of one repository take turns.
    pub(super) fn commit(&self, paths: &str, message: &str) -> Result<(), String> {
        let _turn = disk::lock(&self.git_dir.join("engram.lock")).map_err(|why| why.to_string())?;
        let (from, message) = (
            ["--pathspec-from-file=-", "--pathspec-file-nul"],
            format!("--message={message}"),
        );
        git(
            self.domain.folder.root(),
            &[&["add", "--all"], &from[..]].concat(),
            paths,
        )?;
        self.signed(
            &[&["commit", "--quiet", "--only", &message], &from[..]].concat(),
            paths,
        )
        .map(drop)
    }
}

impl Memory {
    /// Whether the domain's changes are committed. A folder that its repository does not track is not git-backed.
    pub(super) fn commits_in(&self, domain: &Domain) -> bool {
        let is_tracked = || {
            git(
                domain.folder.root(),
                &["ls-tree", "--name-only", "HEAD"],
                "",
            )
            .is_ok_and(|files| !files.is_empty())
        };
        domain.settings.autocommit.unwrap_or_else(|| {
            self.shared.config.settings.autocommit
                || (self.shared.options.commit_in_git && is_tracked())
        })
    }

    /// The checkouts that a change is to be committed in, or why one can't be used. A server refuses to write into a
    /// rebase, since the person at the checkout does not know of its writes.
    pub(super) fn checkouts(
        &self,
        changes: &ChangeSet,
    ) -> Result<Vec<Result<Checkout<'_>, String>>, Error> {
        let touched = self.domains.iter().filter(|domain| {
            changes
                .files()
                .iter()
                .any(|file| file.domain == domain.name)
        });
        let open = |domain| Checkout::of(domain).map_err(|why| not_committed(domain, &why));
        let all: Vec<_> = touched
            .map(|domain| &**domain)
            .filter(|domain| self.commits_in(domain))
            .map(open)
            .collect();
        match all
            .iter()
            .flatten()
            .find(|own| self.shared.options.commit_in_git && own.is_busy())
        {
            Some(own) => Err(Error::Invalid(format!(
                "a git rebase or merge is under way in `{}`; try again once it has ended",
                own.domain.name
            ))),
            None => Ok(all),
        }
    }
}

fn not_committed(domain: &Domain, why: &str) -> String {
    format!(
        "{}: the change is saved, and not committed: {why}",
        domain.name
    )
}

/// Commits the change's own paths. Gives the checkout if it is to be pushed, or a warning.
pub(super) fn commit<'a>(
    memory: &Memory,
    checkout: Checkout<'a>,
    change: &Change,
) -> Result<Option<Checkout<'a>>, String> {
    let domain = checkout.domain;
    // git refuses a path that it has never seen and that is gone.
    let is_known = |path: &str| {
        checkout
            .run(&["cat-file", "-e", &format!("HEAD:./{path}")])
            .is_ok()
    };
    let files = change.files.iter().filter(|file| {
        file.domain == domain.name && (file.after.is_some() || is_known(&file.path))
    });
    let paths: String = files.map(|file| format!("{}\0", file.path)).collect();
    let message = format!(
        "{}\n\nEngram-Change: {}\nEngram-Actor: {}",
        excerpt(&change.reason, 200),
        change.id,
        excerpt(&change.actor, 100)
    );
    if paths.is_empty() {
        return Ok(None);
    } else if let Err(why) = checkout.commit(&paths, &message) {
        let earlier = std::fs::read(checkout.uncommitted()).unwrap_or_default();
        _ = memory
            .shared
            .options
            .commit_in_git
            .then(|| disk::replace(&checkout.uncommitted(), &[earlier, paths.into()].concat()));
        return Err(not_committed(domain, &why));
    }
    Ok(domain
        .settings
        .autopush
        .unwrap_or(memory.shared.config.settings.autopush)
        .then_some(checkout))
}

/// Gives a warning if the push fails.
pub(super) fn push(checkout: Checkout<'_>) -> Option<String> {
    checkout
        .run(&["push", "--quiet"])
        .err()
        .map(|why| format!("the change is committed, and not pushed: {why}"))
}

fn git(root: &Path, args: &[&str], input: &str) -> Result<String, String> {
    let mut command = process::git(root);
    command.args(args);
    process::succeed(command, input)
}
