//! A domain in a checkout, the branch that it is shared on, and which of its files are shared.

use std::collections::BTreeMap;

use engram_model::{Manifest, ProblemKind, text::is_note_file};
use engram_store::Lock;
use engram_store::plumbing::{
    Commit, EntryChange, GitError, RemoteBranch, Repository, operation_under_way,
};

use super::{command_for, policy, report::Exchanged};
use crate::{Error, access::Permit, caller::Caller, domain::Domain};

/// The folder in which the pages keep each section as the agent last left it.
const KEPT_SECTIONS: &str = "reflections/.reflected/";

/// How two trees differ in a domain's notes, by full path.
pub(super) type Notes = BTreeMap<String, EntryChange>;

/// Why a domain is being shared, which says what may leave.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// A person asked for it, so all of their changes to notes leave.
    Asked,
    /// It follows a write or a timer, so only what engram has committed leaves.
    Automatic,
}

/// A domain that is being shared.
pub(super) struct Site<'a> {
    pub(super) caller: &'a Caller,
    pub(super) permit: Permit<'a>,
    pub(super) occasion: Occasion,
    pub(super) repository: Repository,
    /// The checked-out branch.
    pub(super) branch: String,
    /// The branch that the team shares.
    pub(super) upstream: RemoteBranch,
    /// Whether text that looks like a credential may leave.
    pub(super) allows_credentials: bool,
    /// The commit that this branch has last proposed in a pull request.
    pub(super) proposal: Option<Commit>,
}

impl<'a> Site<'a> {
    /// Opens the domain that `permit` is for, or returns `None` if it has no remote.
    pub(super) fn open(
        caller: &'a Caller,
        permit: Permit<'a>,
        occasion: Occasion,
    ) -> Result<Option<Self>, Error> {
        let domain = permit.domain();
        let Some(repository) = Repository::find(domain.folder.root())? else {
            return Ok(None);
        };
        refuse_if_busy(domain)?;
        if repository.branch().is_none() && repository.has_remote() {
            let reason = "no branch is checked out; run `git switch BRANCH` first";
            return Err(Error::Delivery(reason.into()));
        }
        Ok(Self::in_repository(caller, permit, occasion, repository))
    }

    /// Returns `None` if no branch is checked out in `repository`, or it has no remote.
    pub(super) fn in_repository(
        caller: &'a Caller,
        permit: Permit<'a>,
        occasion: Occasion,
        repository: Repository,
    ) -> Option<Self> {
        let branch = repository.branch()?;
        Some(Self {
            upstream: repository.upstream(&branch)?,
            allows_credentials: false,
            proposal: None,
            caller,
            permit,
            occasion,
            repository,
            branch,
        })
    }

    pub(super) fn domain(&self) -> &'a Domain {
        self.permit.domain()
    }

    /// Returns the actor of what comes in. If it comes unasked, that is not the writer, whose plain
    /// `undo` then still finds their own change.
    pub(super) fn actor(&self) -> &'a str {
        match self.occasion {
            Occasion::Asked => &self.caller.scope().actor,
            Occasion::Automatic => "engram/share",
        }
    }

    /// Holds off the domain's writers, and reports any change that was cut short there.
    pub(super) fn lock_domain(&self, report: &mut Exchanged) -> Result<Lock, Error> {
        let domain = self.domain();
        let lock = Lock::acquire(
            &[(&domain.name, &domain.folder)],
            &self.caller.shared.history,
        )?;
        report
            .warnings
            .extend(lock.recovered().iter().map(ToString::to_string));
        Ok(lock)
    }

    /// Returns the last commit of the branch, if it has one.
    pub(super) fn head(&self) -> Option<String> {
        self.repository
            .resolve(&format!("refs/heads/{}", self.branch))
    }

    /// Returns `commit`, or the empty tree in place of none.
    pub(super) fn or_empty(&self, commit: Option<&str>) -> Result<String, GitError> {
        match commit {
            Some(commit) => Ok(commit.to_owned()),
            None => self.repository.empty_tree(),
        }
    }

    /// Fetches the team's branch, and returns its last commit if it exists. A pull request from a
    /// branch that only this clone has is for the remote's default branch.
    pub(super) fn fetch(&mut self) -> Result<Option<String>, Error> {
        let fetched = self.repository.fetch(&self.upstream);
        let tip = fetched.map_err(|error| self.unreachable(&error))?;
        if tip.is_some() || !policy::is_team_domain(self.domain())? {
            return Ok(tip);
        }
        self.upstream = self.repository.default_branch(&self.upstream.remote)?;
        Ok(self.repository.fetch(&self.upstream)?)
    }

    /// Returns the path from the top of the checkout for a `path` in the domain.
    pub(super) fn full_path(&self, path: &str) -> String {
        format!("{}{path}", self.repository.prefix())
    }

    /// Returns the path in the domain for a `full_path`, unless it lies outside.
    pub(super) fn path_in_domain<'p>(&self, full_path: &'p str) -> Option<&'p str> {
        full_path.strip_prefix(self.repository.prefix())
    }

    /// Returns how the trees or commits `old` and `new` differ in the domain's markdown files.
    pub(super) fn changed_notes(&self, old: &str, new: &str) -> Result<Notes, GitError> {
        let mut differences = self.repository.differences(old, new)?;
        differences.retain(|full_path, difference| self.is_note(full_path, difference));
        Ok(differences)
    }

    /// Whether the file is merged as a note. That goes by its name alone, so that a change to an
    /// ignore file can't make a note that was never taken in look deleted.
    pub(super) fn is_note(&self, full_path: &str, difference: &EntryChange) -> bool {
        difference.is_of_plain_file() && self.path_in_domain(full_path).is_some_and(is_markdown)
    }

    /// Returns the notes in which `ours` differs from the team's `tip`, and that may leave.
    pub(super) fn notes_to_send(&self, tip: &str, ours: &str) -> Result<Notes, GitError> {
        let mut notes = self.changed_notes(tip, ours)?;
        notes.retain(|full_path, _| self.may_leave(full_path));
        Ok(notes)
    }

    /// Whether the file is one that engram reads as part of the domain.
    pub(super) fn may_leave(&self, full_path: &str) -> bool {
        self.path_in_domain(full_path).is_some_and(|path| {
            let is_reserved = path == Manifest::PATH || path.starts_with(engram_reflect::FOLDER);
            is_markdown(path) && (is_reserved || self.domain().folder.would_list(path))
        })
    }

    /// Returns the notes with changes that are not committed, as paths in the domain. One with
    /// conflict markers is not ready for that.
    pub(super) fn uncommitted_notes(&self) -> Result<Vec<String>, GitError> {
        let is_ready = |path: &str| match self.domain().folder.read(path) {
            Ok(bytes) => !bytes.is_some_and(|bytes| has_conflict_markers(&bytes)),
            Err(_) => false,
        };
        let mut paths = self.repository.uncommitted()?;
        paths.retain(|path| self.may_leave(&self.full_path(path)) && is_ready(path));
        Ok(paths)
    }

    pub(super) fn refused(&self, error: &GitError) -> Error {
        Error::Delivery(format!(
            "the push to {} was refused ({}); your changes are kept, so run `{}` once you may \
             push, or put `sharing: pull-request` in the manifest if the branch is protected",
            self.upstream,
            error.cause,
            command_for(self.domain())
        ))
    }

    pub(super) fn outrun(&self) -> Error {
        Error::Delivery(format!(
            "other pushes to {} kept coming first; your changes are kept, so run `engram share` again",
            self.upstream
        ))
    }

    fn unreachable(&self, error: &GitError) -> Error {
        Error::Delivery(format!(
            "{} can't be fetched ({}); your changes are kept, so run `{}` once it can be reached",
            self.upstream,
            error.cause,
            command_for(self.domain())
        ))
    }
}

/// Whether `domain` is meant for a remote, so that `share` takes it unnamed. A folder that only
/// happens to lie in a checkout is not, and neither is one with `autopush` switched off.
pub(crate) fn is_published(domain: &Domain) -> bool {
    domain.settings.autopush != Some(false)
        && match Repository::find(domain.folder.root()) {
            Ok(Some(repository)) => is_kept_in(&repository) && repository.has_remote(),
            Ok(None) => false,
            // The share will report why git refuses.
            Err(_) => true,
        }
}

/// Whether the folder is the whole checkout, or a part that it tracks.
pub(super) fn is_kept_in(repository: &Repository) -> bool {
    repository.prefix().is_empty() || repository.tracks_folder()
}

pub(super) fn refuse_if_busy(domain: &Domain) -> Result<(), Error> {
    match operation_under_way(domain.folder.root()) {
        Some(operation) => Err(Error::Delivery(format!(
            "a git {operation} is under way in the checkout; nothing is written or shared until it \
             has ended"
        ))),
        None => Ok(()),
    }
}

pub(super) fn has_no_remote(domain: &Domain) -> Error {
    Error::Delivery(format!(
        "`{}` lies in no git repository with a remote; add one with `git remote add origin URL`",
        domain.name
    ))
}

pub(super) fn has_conflict_markers(bytes: &[u8]) -> bool {
    let note = engram_model::Engram::parse("", bytes);
    let mut problems = note.problems().iter();
    problems.any(|problem| problem.kind == ProblemKind::ConflictMarkers)
}

/// Whether `path` names a note or a canvas that is not hidden, or that the pages for people keep
/// hidden. A name that is not Unicode has lost characters on its way from git.
pub(crate) fn is_markdown(path: &str) -> bool {
    let path = path.strip_prefix(KEPT_SECTIONS).unwrap_or(path);
    is_note_file(path)
        && !path.split('/').any(|name| name.starts_with('.'))
        && !path.contains(char::REPLACEMENT_CHARACTER)
}
