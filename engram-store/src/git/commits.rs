//! Reads a repository's history, and adds to it without touching the checkout.

use engram_model::text::without_controls;

use super::{call::GitError, repository::Repository, trees::Entry};

/// One commit.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Its id.
    pub id: String,
    /// The id of its tree.
    pub tree: String,
    /// The ids of its parents.
    pub parents: Vec<String>,
    /// When its author wrote it, in seconds since 1970. A rebase keeps this.
    pub written_at: String,
    /// Its whole message.
    pub message: String,
}

/// What one commit did to one file.
#[derive(Clone, Debug)]
pub struct CommittedFile {
    /// The commit's id.
    pub commit: String,
    /// The file's path from the top of the checkout.
    pub full_path: String,
    /// What the commit has there.
    pub new: Option<Entry>,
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
            written_at: ids.next()?,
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

    /// Like [`commits`](Self::commits), for those whose message holds `text`.
    pub fn commits_saying(
        &self,
        text: &str,
        tip: &str,
        known: &[&str],
    ) -> Result<Vec<Commit>, GitError> {
        self.log(tip, known, &["--fixed-strings", "--grep", text, "--"])
    }

    /// Returns the files that `commits` change. A merge changes what no parent of it has.
    pub fn changes_in(&self, commits: &[&Commit]) -> Result<Vec<CommittedFile>, GitError> {
        let mut changes = Vec::new();
        if commits.is_empty() {
            return Ok(changes);
        }
        let arguments = [
            "diff-tree",
            "--stdin",
            "-r",
            "-c",
            "-z",
            "--root",
            "--raw",
            "--no-renames",
        ];
        let ids: String = commits
            .iter()
            .flat_map(|commit| [&commit.id, "\n"])
            .collect();
        let mut items = self
            .git_at_top(&arguments)
            .with_input(ids)
            .items()?
            .into_iter();
        let mut commit = String::new();
        while let Some(item) = items.next() {
            // A file's line has a colon for each parent, then the modes, the ids and a status. Both
            // lists end with the commit's own.
            let fields: Vec<&str> = item.trim_start_matches(':').split(' ').collect();
            let versions = fields.len() / 2;
            if !item.starts_with(':') {
                commit = item;
            } else if let Some(full_path) = items.next().filter(|_| versions > 0) {
                changes.push(CommittedFile {
                    commit: commit.clone(),
                    full_path,
                    new: Entry::read(fields[versions - 1], fields[2 * versions - 1]),
                });
            }
        }
        Ok(changes)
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
            "--format=%H %T %at %P%n%B",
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
