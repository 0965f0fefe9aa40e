//! A team domain gets a run's changes only as a pull request, made in a worktree of the run's own.

use std::path::{Path, PathBuf};

use engram_model::Checksum;
use engram_store::disk;

use super::{Heartbeat, github::GitHub};
use crate::{Error, process};

pub(super) struct Team {
    github: GitHub,
    checkout: PathBuf,
    worktree: PathBuf,
    /// The domain's folder within the repository, ending in `/`.
    prefix: String,
    base: String,
    branch: String,
    /// Stands for the domain in branch names.
    label: String,
}

fn git(dir: &Path, args: &[&str]) -> Result<String, Error> {
    git_with(dir, args, None)
}

fn git_with(dir: &Path, args: &[&str], index: Option<&Path>) -> Result<String, Error> {
    let mut command = process::git(dir);
    command
        .args(process::GIT_IDENTITY)
        .args(args)
        .envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    process::succeed(command, "")
        .map(|output| output.trim_end().to_owned())
        .map_err(|why| Error::Delivery(format!("git {}: {why}", args[0])))
}

impl Team {
    pub(super) fn new(beat: &Heartbeat<'_>) -> Result<Self, Error> {
        let (name, own, settings) = (
            &beat.domain.name,
            &beat.domain.settings,
            &beat.memory.shared.config.settings.github,
        );
        let needs = |what: String| {
            Error::Invalid(format!(
                "`{name}` is a team domain, whose runs open pull requests; {what}"
            ))
        };
        if !own.pull_requests {
            return Err(needs(format!(
                "allow that with `engram config set domains.{name}.pull_requests true`"
            )));
        }
        let checkout = beat.domain.folder.root().to_owned();
        let remote = git(&checkout, &["remote", "get-url", "origin"]).map_err(|_| {
            needs("it must lie in a git checkout with a remote named origin".into())
        })?;
        let parts: Vec<_> = remote
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':'])
            .take(2)
            .collect();
        let repository = own
            .repository
            .clone()
            .unwrap_or_else(|| parts.into_iter().rev().collect::<Vec<_>>().join("/"));
        let variable = settings.token_env.as_deref().unwrap_or("GITHUB_TOKEN");
        let token = std::env::var(variable)
            .map_err(|_| needs(format!("set {variable} to a token that may")))?;
        let default = git(
            &checkout,
            &["symbolic-ref", "--short", "refs/remotes/origin/HEAD"],
        )
        .or_else(|_| git(&checkout, &["symbolic-ref", "--short", "HEAD"]))?;
        let label = Some(engram_model::text::slug(name))
            .filter(|slug| slug.is_ascii() && !slug.is_empty())
            .unwrap_or_else(|| Checksum::of(name).to_string());
        Ok(Self {
            github: GitHub {
                api: settings
                    .api
                    .clone()
                    .unwrap_or("https://api.github.com".into()),
                repository,
                token,
            },
            prefix: git(&checkout, &["rev-parse", "--show-prefix"])?,
            worktree: beat.dir.join("worktree"),
            base: default.trim_start_matches("origin/").to_owned(),
            branch: format!("engram/{}-{label}", beat.kind),
            checkout,
            label,
        })
    }

    pub(super) fn has_open_request(&self) -> Result<bool, Error> {
        Ok(self.github.open_request(&self.branch)?.is_some())
    }

    /// Resets the worktree to the open request, or else to the shared branch. Gives the domain's folder
    /// in it, and the files in which the checkout has work that is not shared.
    pub(super) fn prepare(&self, request_is_open: bool) -> Result<(PathBuf, Vec<String>), Error> {
        let wanted = [&self.base, &self.branch]
            .into_iter()
            .take(1 + usize::from(request_is_open));
        for branch in wanted {
            git(
                &self.checkout,
                &[
                    "fetch",
                    "--quiet",
                    "origin",
                    &format!("+refs/heads/{branch}:refs/remotes/origin/{branch}"),
                ],
            )?;
        }
        let start = format!(
            "origin/{}",
            if request_is_open {
                &self.branch
            } else {
                &self.base
            }
        );
        if git(&self.worktree, &["rev-parse", "--verify", "HEAD"]).is_err()
            || !self.worktree.join(".git").exists()
        {
            _ = std::fs::remove_dir_all(&self.worktree);
            disk::remove_if_present(&self.unsent())?;
            git(
                &self.checkout,
                &[
                    "worktree",
                    "add",
                    "--force",
                    "--detach",
                    &self.worktree.to_string_lossy(),
                    &start,
                ],
            )?;
        }
        // What an earlier run changed and could not deliver stays, and goes out with this one.
        if !self.unsent().exists() && git(&self.worktree, &["status", "--porcelain"])?.is_empty() {
            git(
                &self.worktree,
                &[
                    "checkout",
                    "--quiet",
                    "--force",
                    "--ignore-other-worktrees",
                    "--no-track",
                    "-B",
                    &self.branch,
                    &start,
                ],
            )?;

            if request_is_open
                && git(
                    &self.worktree,
                    &[
                        "merge",
                        "--quiet",
                        "--no-edit",
                        &format!("origin/{}", self.base),
                    ],
                )
                .is_err()
            {
                git(&self.worktree, &["reset", "--quiet", "--hard"])?;
            }
        }
        let shared = git(
            &self.checkout,
            &["merge-base", "HEAD", &format!("origin/{}", self.base)],
        )?;
        let changed = git(
            &self.checkout,
            &[
                "diff",
                "--name-only",
                "--no-renames",
                "--relative",
                "-z",
                &shared,
            ],
        )?;
        let new = git(
            &self.checkout,
            &["ls-files", "--others", "--exclude-standard", "-z"],
        )?;
        Ok((
            self.worktree.join(&self.prefix),
            changed
                .split('\0')
                .chain(new.split('\0'))
                .filter(|path| !path.is_empty())
                .map(str::to_owned)
                .collect(),
        ))
    }

    /// Commits and proposes what changed in the worktree. Gives the request's URL, if anything did.
    pub(super) fn deliver(&self, title: &str, summary: &str) -> Result<Option<String>, Error> {
        git(&self.worktree.join(&self.prefix), &["add", "--all", "."])?;
        if !git(&self.worktree, &["diff", "--cached", "--name-only"])?.is_empty() {
            disk::replace(&self.unsent(), b"")?;
            git(
                &self.worktree,
                &[
                    "commit",
                    "--quiet",
                    "--no-verify",
                    "--message",
                    title,
                    "--message",
                    summary,
                ],
            )?;
        } else if !self.unsent().exists() {
            return Ok(None);
        }
        // The branch of a request that has ended starts afresh; an open one is only added to.
        let force = if self.has_open_request()? { "" } else { "+" };
        git(
            &self.worktree,
            &[
                "push",
                "--quiet",
                "origin",
                &format!("{force}HEAD:refs/heads/{}", self.branch),
            ],
        )?;
        let url = self
            .github
            .propose(&self.branch, &self.base, title, summary)?;
        disk::remove_if_present(&self.unsent())?;
        Ok(Some(url))
    }

    /// This file is there while the worktree has a commit that no request holds.
    fn unsent(&self) -> PathBuf {
        self.worktree.with_extension("unsent")
    }

    /// Commits `reflections/` to a branch of its own, without touching the checkout's index or files.
    pub(super) fn back_up_pages(&self) -> Result<(), Error> {
        let (index, branch) = (
            self.worktree.with_extension("index"),
            format!("refs/heads/engram/reflections-{}", self.label),
        );
        _ = std::fs::remove_file(&index);
        git_with(
            &self.checkout,
            &["add", "--force", "reflections"],
            Some(&index),
        )?;
        let tree = git_with(&self.checkout, &["write-tree"], Some(&index))?;
        _ = git(
            &self.checkout,
            &["fetch", "--quiet", "origin", &format!("{branch}:{branch}")],
        );
        let parent = git(&self.checkout, &["rev-parse", "--verify", &branch]).ok();
        if git(
            &self.checkout,
            &["rev-parse", "--verify", &format!("{branch}^{{tree}}")],
        )
        .ok()
        .as_ref()
            != Some(&tree)
        {
            let mut args = vec!["commit-tree", &tree, "-m", "Back up the reflections"];
            args.extend(parent.iter().flat_map(|parent| ["-p", parent]));
            git(
                &self.checkout,
                &["update-ref", &branch, &git(&self.checkout, &args)?],
            )?;
        }
        git(&self.checkout, &["push", "--quiet", "origin", &branch]).map(drop)
    }
}
