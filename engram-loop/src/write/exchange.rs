//! Keeps a git-backed domain in step with its upstream.

use engram_store::{Lock, disk};

use super::git::Checkout;
use crate::{Error, Memory};

impl Memory {
    /// Commits what an earlier commit failed on, rebases onto the domain's upstream, and pushes. A rebase that
    /// conflicts is aborted, so the commits stay. With no upstream, or with `autopush` false, it only commits.
    pub fn exchange(&self, domain: &str) -> Result<(), Error> {
        let domain = self.domain(domain)?;
        if self.scope.is_agent || !self.scope.writes(&domain.name) {
            return Err(Error::Forbidden(format!(
                "{} may not push `{}`",
                self.scope.actor, domain.name
            )));
        }
        let Some(checkout) = self
            .commits_in(domain)
            .then(|| Checkout::of(domain).ok())
            .flatten()
        else {
            return Ok(());
        };
        let run = |args: &[&str]| {
            checkout
                .run(args)
                .map_err(|why| Error::Delivery(format!("git {}: {why}", args[0])))
        };
        if checkout.is_busy() {
            return Err(Error::Delivery(
                "a rebase or merge is under way in the checkout; writes are refused until it has ended"
                    .into(),
            ));
        }
        self.commit_leftovers(&checkout)?;
        if domain.settings.autopush == Some(false)
            || run(&["rev-parse", "--verify", "--quiet", "@{upstream}"]).is_err()
        {
            return Ok(());
        }
        let has = |range| {
            run(&["rev-list", "--max-count=1", range]).map(|commit| !commit.trim().is_empty())
        };
        run(&["fetch", "--quiet"])?;
        if has("HEAD..@{upstream}")? {
            self.rebase(&checkout)?;
        }
        if has("@{upstream}..HEAD")? {
            run(&["push", "--quiet"])?;
        }
        Ok(())
    }

    /// The pages go along, since a run that works in a worktree leaves them uncommitted in the checkout.
    fn commit_leftovers(&self, checkout: &Checkout<'_>) -> Result<(), Error> {
        let failed = |why| Error::Delivery(format!("changes are saved, and not committed: {why}"));
        let leftovers = || {
            let noted = String::from_utf8_lossy(
                &disk::read_if_present(&checkout.uncommitted())?.unwrap_or_default(),
            )
            .into_owned();
            let changed = checkout
                .run(&[
                    "diff",
                    "--name-only",
                    "--no-renames",
                    "--relative",
                    "-z",
                    "HEAD",
                ])
                .map_err(failed)?;
            let new = checkout
                .run(&["ls-files", "--others", "--exclude-standard", "-z"])
                .map_err(failed)?;
            let has_pages = checkout.domain.manifest().0.is_on("reflection");
            let is_ours = |path: &&str| {
                (has_pages && path.starts_with(engram_reflect::FOLDER))
                    || noted.split_inclusive('\0').any(|own| own == *path)
            };
            Ok::<String, Error>(
                (changed + &new)
                    .split_inclusive('\0')
                    .filter(is_ours)
                    .collect(),
            )
        };
        if leftovers()?.is_empty() && !checkout.uncommitted().exists() {
            return Ok(());
        }
        let _lock = Lock::acquire(
            &[(&checkout.domain.name, &checkout.domain.folder)],
            &self.shared.history,
        )?;
        if let Some(paths) = Some(leftovers()?).filter(|paths| !paths.is_empty()) {
            checkout
                .commit(&paths, "Commit changes that were left uncommitted")
                .map_err(failed)?;
        }
        Ok(disk::remove_if_present(&checkout.uncommitted())?)
    }

    /// A rebase and its abort reset the whole repository, so every domain in it is locked.
    fn rebase(&self, checkout: &Checkout<'_>) -> Result<(), Error> {
        let within = self.domains.iter().filter(|other| {
            Checkout::of(other).is_ok_and(|other| other.git_dir == checkout.git_dir)
        });
        let folders: Vec<_> = within
            .map(|domain| (domain.name.as_str(), &domain.folder))
            .collect();
        let _lock = Lock::acquire(&folders, &self.shared.history)?;
        if checkout.is_busy()
            || checkout
                .signed(&["rebase", "--quiet", "--no-autostash", "@{upstream}"], "")
                .is_ok()
        {
            return Ok(());
        }
        // git's own words may name files of another domain, which the reader has no right to.
        let files = checkout
            .run(&["diff", "--name-only", "--relative", "--diff-filter=U"])
            .unwrap_or_default();
        let why = match files.lines().take(10).collect::<Vec<_>>().join(", ") {
            _ if !checkout.is_busy() => "the checkout has uncommitted files in the way".into(),
            files if files.is_empty() => "both sides changed a file outside this domain".into(),
            files => format!("both sides changed {files}"),
        };
        if checkout.is_busy() {
            checkout
                .run(&["rebase", "--abort"])
                .map_err(Error::Delivery)?;
        }
        Err(Error::Delivery(format!(
            "the commits here are kept and not pushed, as {why}; run `git pull --rebase` in the checkout"
        )))
    }
}
