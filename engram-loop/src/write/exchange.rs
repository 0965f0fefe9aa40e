//! Keeps a git-backed domain in step with its upstream.

use engram_store::Lock;

use super::git::{git, signed};
use crate::{Error, Memory};

impl Memory {
    /// Rebases the domain's commits onto its upstream, and pushes them. A rebase that conflicts is aborted, so
    /// the commits stay. It leaves alone a domain with no upstream, or whose `autopush` is false.
    pub fn exchange(&self, domain: &str) -> Result<(), Error> {
        let domain = self.domain(domain)?;
        let root = domain.folder.root();
        if self.scope.is_agent || !self.scope.writes(&domain.name) {
            return Err(Error::Forbidden(format!("{} may not push `{}`", self.scope.actor, domain.name)));
        }
        let run = |args: &[&str]| {
            git(root, args, "").map_err(|why| Error::Delivery(format!("git {}: {why}", args[0])))
        };
        let is_rebasing = || {
            let exists = |name| {
                run(&["rev-parse", "--git-path", name]).is_ok_and(|dir| root.join(dir.trim()).exists())
            };
            exists("rebase-merge") || exists("rebase-apply")
        };
        if domain.settings.autopush == Some(false) {
            return Ok(());
        } else if is_rebasing() {
            return Err(Error::Delivery(
                "a rebase is under way in the checkout; finish or abort it there".into(),
            ));
        } else if run(&["rev-parse", "--verify", "--quiet", "@{upstream}"]).is_err() {
            return Ok(());
        }
        let has = |range| run(&["rev-list", "--max-count=1", range]).map(|commit| !commit.trim().is_empty());
        run(&["fetch", "--quiet"])?;
        if has("HEAD..@{upstream}")? {
            let _lock = Lock::acquire(&[(&domain.name, &domain.folder)], &self.shared.history)?;
            if let Err(why) = signed(root, &["rebase", "--quiet", "--no-autostash", "@{upstream}"], "") {
                let files =
                    run(&["diff", "--name-only", "--relative", "--diff-filter=U"]).unwrap_or_default();
                if is_rebasing() {
                    run(&["rebase", "--abort"])?;
                }
                let why = if files.trim().is_empty() {
                    why
                } else {
                    format!("both sides changed {}", files.lines().take(10).collect::<Vec<_>>().join(", "))
                };
                return Err(Error::Delivery(format!(
                    "the commits here are kept and not pushed, as the rebase failed: {why}; run `git pull --rebase` in the checkout"
                )));
            }
        }
        if has("@{upstream}..HEAD")? {
            run(&["push", "--quiet"])?;
        }
        Ok(())
    }
}
