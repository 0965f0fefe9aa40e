//! What a share did, or would do.

use engram_model::{ChangeSet, text::count};
use serde::Serialize;

use super::site::{Notes, Site};
use crate::domain::Domain;

/// What came in and went out when one domain was shared.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Exchanged {
    /// The domain's name.
    pub domain: String,
    /// The team's branch, such as `origin/main`, once it has been fetched.
    pub remote: Option<String>,
    /// The notes that the team's changes altered here.
    pub incoming: Vec<SharedFile>,
    /// What those changes are, as a unified diff.
    pub diff: String,
    /// Their id in the log, which `undo` takes.
    pub change: Option<String>,
    /// What both sides changed, and a person has to settle.
    pub conflicts: Vec<SharedConflict>,
    /// How many other files the team has changed that did not come in, since they lie outside the
    /// domain or meet a change of the user's. `git pull` brings them.
    pub left_for_git: usize,
    /// The notes that were sent.
    pub outgoing: Vec<SharedFile>,
    /// Whether they go to a branch of their own, to be reviewed.
    pub is_pull_request: bool,
    /// That branch.
    pub branch: Option<String>,
    /// The URL of its pull request, if the remote is on GitHub.
    pub pull_request: Option<String>,
    /// Whether this only shows what would happen.
    pub dry_run: bool,
    /// What was left undone, each with its remedy.
    pub warnings: Vec<String>,
    /// Why the share stopped, and what to do. What the other fields list has happened.
    pub failure: Option<String>,
}

/// A note that came in or went out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SharedFile {
    /// Its path in the domain.
    pub path: String,
    /// What happened to it.
    pub action: FileAction,
}

/// What happened to a [`SharedFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileAction {
    /// The file is new.
    Added,
    /// Its text is different.
    Changed,
    /// It is gone.
    Removed,
}

/// Something in a note that both sides changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SharedConflict {
    /// The note's path in the domain.
    pub path: String,
    /// The two versions, in words.
    pub description: String,
}

impl Exchanged {
    pub(super) fn new(domain: &Domain, dry_run: bool) -> Self {
        Self {
            domain: domain.name.clone(),
            dry_run,
            ..Self::default()
        }
    }

    pub(super) fn add_incoming(&mut self, changes: &ChangeSet, conflicts: Vec<SharedConflict>) {
        for file in changes.files() {
            let has_versions = (file.before.is_some(), file.after.is_some());
            self.incoming
                .push(SharedFile::new(&file.path, has_versions));
        }
        // A note may come in twice, when a push has to be tried again.
        self.incoming
            .sort_by(|first, second| first.path.cmp(&second.path));
        self.incoming
            .dedup_by(|later, earlier| later.path == earlier.path);
        self.diff += &changes.diff();
        self.conflicts.extend(conflicts);
    }

    pub(super) fn set_outgoing(&mut self, site: &Site<'_>, notes: &Notes) {
        let files = notes.iter().filter_map(|(full_path, note)| {
            let has_versions = (note.old.is_some(), note.new.is_some());
            Some(SharedFile::new(
                site.path_in_domain(full_path)?,
                has_versions,
            ))
        });
        self.outgoing = files.collect();
    }

    /// Adds a warning, unless an earlier attempt has.
    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Returns what someone who did not ask for the share should hear of it.
    pub(super) fn remarks(self) -> Vec<String> {
        let mut remarks = self.warnings;
        if let Some(change) = self.change {
            let notes = count(self.incoming.len(), "note");
            remarks.push(format!(
                "the team's changes to {notes} came in, as change {change}"
            ));
        }
        for SharedConflict { path, description } in self.conflicts {
            remarks.push(format!(
                "{path}: {description}; `engram evolve` says how to settle it"
            ));
        }
        remarks.extend(
            self.pull_request
                .map(|url| format!("the change waits for review at {url}")),
        );
        remarks
    }
}

impl SharedFile {
    fn new(path: &str, (had_one, has_one): (bool, bool)) -> Self {
        let action = match (had_one, has_one) {
            (false, _) => FileAction::Added,
            (true, true) => FileAction::Changed,
            (true, false) => FileAction::Removed,
        };
        Self {
            path: path.to_owned(),
            action,
        }
    }
}

impl SharedConflict {
    pub(super) fn new(path: &str, description: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            description: description.to_string(),
        }
    }
}
