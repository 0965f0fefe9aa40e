//! Reads a repository's history, and adds to it without touching the checkout.

use engram_model::text::without_controls;

use super::{call::GitError, repository::Repository};

/// One commit.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Its id.
    pub id: String,
    /// The id of its tree.
    pub tree: String,
    /// The ids of its parents.
    pub parents: Vec<String>,
    /// Its whole message.
    pub message: String,
}

impl Commit {
    /// Returns the first line of the message.
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Returns the value of each line `key: value` below the subject.
    pub fn trailers<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.message.lines().skip(1);
        lines.filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    fn read(record: &str) -> Option<Self> {
        let (ids, message) = record.split_once('\n')?;
        let mut ids = ids.split_whitespace().map(str::to_owned);
        Some(Self {
            id: ids.next()?,
            tree: ids.next()?,
            parents: ids.collect(),
            message: message.trim_end().to_owned(),
        })
    }
}

impl Repository {
    /// Returns the id of the commit or tree that `name` stands for, if there is one.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", name])
            .line()
            .ok()
    }

    /// Returns the latest commit that both `first` and `second` come from.
    pub fn common_ancestor(&self, first: &str, second: &str) -> Option<String> {
        self.git(&["merge-base", first, second]).line().ok()
    }

    /// Whether `later` is the commit `earlier`, or comes from it.
    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        self.git(&[
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            earlier,
            later,
        ])
        .succeeds()
    }

    /// Returns the commit with this id.
    pub fn commit_at(&self, id: &str) -> Result<Commit, GitError> {
        let commit = self.log(id, &[], &["--max-count=1", "--"])?.pop();
        commit.ok_or_else(|| GitError::new("log", format!("there is no commit {id}")))
    }

    /// Returns the commits that lead to `tip` and to none of `known`, newest first.
    pub fn commits(&self, tip: &str, known: &[&str]) -> Result<Vec<Commit>, GitError> {
        self.log(tip, known, &["--"])
    }

    /// Like [`commits`](Self::commits), for those that change this folder and are no merges.
    pub fn commits_in_folder(&self, tip: &str, known: &[&str]) -> Result<Vec<Commit>, GitError> {
        self.log(tip, known, &["--no-merges", "--full-history", "--", "."])
    }

    /// Like [`commits`](Self::commits), for those whose message holds `text`.
    pub fn commits_saying(
        &self,
        text: &str,
        tip: &str,
        known: &[&str],
    ) -> Result<Vec<Commit>, GitError> {
        self.log(tip, known, &["--fixed-strings", "--grep", text, "--"])
    }

    /// Returns the full paths that `commits` change. A merge changes what no parent of it has.
    pub fn paths_changed_by(&self, commits: &[&Commit]) -> Result<Vec<String>, GitError> {
        let arguments = [
            "diff-tree",
            "--stdin",
            "-r",
            "-c",
            "-z",
            "--root",
            "--name-only",
            "--no-commit-id",
            "--no-renames",
        ];
        let ids: String = commits
            .iter()
            .flat_map(|commit| [&commit.id, "\n"])
            .collect();
        self.git_at_top(&arguments).with_input(ids).items()
    }

    /// Makes a commit that no branch holds yet. It is signed if the user's commits are.
    pub fn commit_tree(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String, GitError> {
        let mut arguments = vec!["commit-tree", tree];
        for parent in parents {
            arguments.extend(["-p", parent]);
        }
        let signs = self
            .git(&["config", "--type=bool", "commit.gpgsign"])
            .line();
        if signs.is_ok_and(|signs| signs == "true") {
            arguments.push("--gpg-sign");
        }
        let message = without_controls(message) + "\n";
        self.git_as_user(&arguments).with_input(message).line()
    }

    /// Moves `branch` to the commit `new`, unless someone has moved it from `old` meanwhile.
    pub fn move_branch(&self, branch: &str, old: Option<&str>, new: &str) -> Result<(), GitError> {
        let reference = format!("refs/heads/{branch}");
        let old = old.unwrap_or_default();
        self.git_as_user(&["update-ref", "-m", "engram share", &reference, new, old])
            .run()
    }

    /// Points `reference`, which is no branch, at `commit`.
    pub fn set_reference(&self, reference: &str, commit: &str) -> Result<(), GitError> {
        self.git_as_user(&["update-ref", reference, commit]).run()
    }

    /// Removes `reference`, which is no branch.
    pub fn remove_reference(&self, reference: &str) -> Result<(), GitError> {
        self.git_as_user(&["update-ref", "-d", reference]).run()
    }

    fn log(&self, tip: &str, known: &[&str], limits: &[&str]) -> Result<Vec<Commit>, GitError> {
        let mut arguments = vec![
            "log",
            "-z",
            "--topo-order",
            "--no-show-signature",
            "--no-follow",
            "--encoding=UTF-8",
            "--format=%H %T %P%n%B",
            tip,
            "--not",
        ];
        arguments.extend(known);
        arguments.extend(limits);
        let records = self.git(&arguments).items()?;
        Ok(records
            .iter()
            .filter_map(|record| Commit::read(record))
            .collect())
    }
}
