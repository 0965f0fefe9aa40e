//! Sends the notes that the team lacks, and nothing else.

use std::collections::HashSet;

use engram_model::text::count;
use engram_store::plumbing::{Commit, GitError};

use super::{
    branch_label, command_for, messages, policy,
    report::Exchanged,
    request,
    site::{Notes, Occasion, Site, has_conflict_markers},
};
use crate::Error;

/// What came of sending.
pub(super) enum Sent {
    Nothing,
    /// The team's branch now ends in this commit.
    Pushed(String),
    /// The notes are on a branch of their own.
    Proposed,
    /// The push failed, perhaps because another came first.
    Refused(GitError),
}

/// The notes of one commit of ours that are to leave.
pub(super) struct Parcel<'a> {
    site: &'a Site<'a>,
    head: &'a str,
    pub(super) tip: &'a str,
    pub(super) notes: Notes,
}

/// Sends the notes of `head`, which has taken in those of the team's `tip`.
pub(super) fn send(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
    report: &mut Exchanged,
) -> Result<Sent, Error> {
    let mut notes = site.notes_to_send(&site.or_empty(tip)?, head)?;
    if notes.is_empty() {
        request::forget_proposal(site)?;
        mark_as_sent(site, head)?;
        return Ok(Sent::Nothing);
    }
    report.is_pull_request = policy::needs_pull_request(site, tip)?;
    let is_whole = hold_back(site, head, tip, &mut notes, report)?;
    // A pull request is replaced whole, so a part of the notes would take back the rest.
    if notes.is_empty() || (report.is_pull_request && !is_whole) {
        return Ok(Sent::Nothing);
    }

    let can_go_as_it_is = is_whole && !report.is_pull_request && is_all_own(site, head, tip)?;
    let commit = match tip {
        _ if can_go_as_it_is => head.to_owned(),
        Some(tip) => {
            let parcel = Parcel {
                site,
                head,
                tip,
                notes: notes.clone(),
            };
            if report.is_pull_request {
                request::propose(site, &parcel, report)?;
                report.set_outgoing(site, &notes);
                return Ok(Sent::Proposed);
            }
            parcel.commit(&parcel.message()?)?
        }
        None => {
            return Err(Error::Delivery(format!(
                "there is no {} yet, and engram does not publish your commits; run `git push \
                 --set-upstream {} HEAD` first",
                site.upstream, site.upstream.remote
            )));
        }
    };
    if let Err(error) = site.repository.push(&commit, &site.upstream) {
        return Ok(Sent::Refused(error));
    }
    report.set_outgoing(site, &notes);
    if is_whole {
        mark_as_sent(site, head)?;
    }
    Ok(Sent::Pushed(commit))
}

impl Parcel<'_> {
    /// Returns a message that names engram's commits in the parcel.
    pub(super) fn message(&self) -> Result<String, GitError> {
        let site = self.site;
        let sent = site.repository.resolve(&sent_reference(site));
        let known: Vec<&str> = sent.as_deref().into_iter().chain([self.tip]).collect();
        let commits = site.repository.commits_in_folder(self.head, &known)?;
        Ok(messages::for_sending(
            &commits,
            self.notes.len(),
            &site.caller.scope().actor,
        ))
    }

    /// Makes one commit of the notes on top of the team's branch.
    pub(super) fn commit(&self, message: &str) -> Result<String, GitError> {
        let repository = &self.site.repository;
        let notes = self.notes.iter();
        let entries = notes
            .map(|(path, note)| (path.clone(), note.new.clone()))
            .collect();
        let tree = repository.tree_with(self.tip, &entries)?;
        let message = messages::with_sender(message, self.head, &tree, repository.prefix());
        repository.commit_tree(&tree, &[self.tip], &message)
    }
}

/// Takes out of `notes` those that must not leave, and says why. Returns whether there were none.
fn hold_back(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
    notes: &mut Notes,
    report: &mut Exchanged,
) -> Result<bool, GitError> {
    let total = notes.len();
    if site.occasion == Occasion::Automatic {
        let by_user = paths_in_commits_of_the_user(site, head, tip)?;
        notes.retain(|full_path, _| !by_user.contains(full_path));
        if notes.len() < total {
            report.warn(format!(
                "not pushed: {} that commits made by hand have changed; `{}` sends them",
                count(total - notes.len(), "note"),
                command_for(site.domain())
            ));
        }
    }
    let full_paths: Vec<&str> = notes.keys().map(String::as_str).collect();
    for (full_path, bytes) in site.repository.read_files(head, &full_paths)? {
        if has_conflict_markers(&bytes) {
            let path = site.path_in_domain(&full_path).unwrap_or(&full_path);
            report.warn(format!(
                "{path} is not sent until its conflict markers are removed"
            ));
            notes.remove(&full_path);
        }
    }
    Ok(notes.len() == total)
}

fn paths_in_commits_of_the_user(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
) -> Result<HashSet<String>, GitError> {
    let sent = site.repository.resolve(&sent_reference(site));
    let known: Vec<&str> = sent.as_deref().into_iter().chain(tip).collect();
    let commits = site.repository.commits(head, &known)?;
    let by_user: Vec<&Commit> = commits
        .iter()
        .filter(|commit| !messages::is_own(commit))
        .collect();
    Ok(site
        .repository
        .paths_changed_by(&by_user)?
        .into_iter()
        .collect())
}

/// Whether `head` only adds a straight line of engram's commits of this domain's notes to `tip`.
fn is_all_own(site: &Site<'_>, head: &str, tip: Option<&str>) -> Result<bool, GitError> {
    let repository = &site.repository;
    if tip.is_some_and(|tip| !repository.is_ancestor(tip, head)) {
        return Ok(false);
    }
    let commits = repository.commits(head, tip.as_slice())?;
    let commits: Vec<&Commit> = commits.iter().collect();
    if !commits
        .iter()
        .all(|commit| messages::is_own(commit) && commit.parents.len() <= 1)
    {
        return Ok(false);
    }
    let full_paths = repository.paths_changed_by(&commits)?;
    Ok(full_paths.iter().all(|full_path| site.may_leave(full_path)))
}

/// Remembers that the team has all notes of `head`, so its commits need not be looked at again.
fn mark_as_sent(site: &Site<'_>, head: &str) -> Result<(), GitError> {
    site.repository.set_reference(&sent_reference(site), head)
}

fn sent_reference(site: &Site<'_>) -> String {
    format!("refs/engram/sent/{}", branch_label(&site.domain().name))
}
