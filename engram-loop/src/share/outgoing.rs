//! Sends the notes that the team lacks, and nothing else.

use std::collections::{BTreeMap, HashSet};

use engram_store::plumbing::{Commit, Entry, GitError};

use super::{
    holding::hold_back,
    marks::Mark,
    messages, policy,
    report::Exchanged,
    request,
    site::{Notes, Site},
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

/// The notes of our commit `head` that are to leave for the team's `tip`.
pub(super) struct Parcel<'a> {
    site: &'a Site<'a>,
    head: &'a str,
    tip: &'a str,
    pub(super) notes: &'a Notes,
}

/// Sends the notes of `head`, which has taken in those of the team's `tip`. `before_push` is given
/// the commit that the team's branch is to get, and can stop that.
pub(super) fn send(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
    before_push: impl FnOnce(&str) -> Result<(), Error>,
    report: &mut Exchanged,
) -> Result<Sent, Error> {
    let mut notes = site.notes_to_send(&site.or_empty(tip)?, head)?;
    if notes.is_empty() {
        if let Some(tip) = tip {
            request::withdraw(site, tip, report)?;
            mark_as_sent(site, head, tip)?;
        }
        return Ok(Sent::Nothing);
    }
    report.is_pull_request = policy::needs_pull_request(site, tip)?;
    let sends_all = hold_back(site, head, head, tip, &mut notes, report)? == 0;
    // A pull request is replaced whole, so a part of the notes would take back the rest.
    if notes.is_empty() || (report.is_pull_request && !sends_all) {
        return Ok(Sent::Nothing);
    }

    let parcel = tip.map(|tip| Parcel {
        site,
        head,
        tip,
        notes: &notes,
    });
    if report.is_pull_request
        && let Some(parcel) = &parcel
    {
        request::propose(site, parcel, report)?;
        report.set_outgoing(site, &notes);
        return Ok(Sent::Proposed);
    }
    refuse_another_branch(site)?;
    let commit = match parcel {
        _ if can_go_as_it_is(site, head, tip, &notes)? => head.to_owned(),
        Some(parcel) => parcel.commit(&parcel.message()?)?,
        None if site
            .repository
            .commits(head, &[])?
            .iter()
            .all(messages::is_own) =>
        {
            first_commit(site, &notes)?
        }
        None => {
            return Err(Error::Delivery(format!(
                "there is no {} yet, and engram does not publish your commits; run `git push \
                 --set-upstream {} HEAD` first",
                site.upstream, site.upstream.remote
            )));
        }
    };
    before_push(&commit)?;
    if let Err(error) = site.repository.push(&commit, &site.upstream) {
        return Ok(Sent::Refused(error));
    }
    report.set_outgoing(site, &notes);
    if sends_all {
        mark_as_sent(site, head, &commit)?;
    }
    Ok(Sent::Pushed(commit))
}

impl Parcel<'_> {
    /// Returns a message that names engram's commits, as far as they are about these notes alone.
    pub(super) fn message(&self) -> Result<String, GitError> {
        let site = self.site;
        let mut commits = unsent_commits(site, self.head, Some(self.tip))?;
        let changes = site.repository.changes_in(&Vec::from_iter(&commits))?;
        let (inside, outside): (Vec<_>, Vec<_>) = changes
            .iter()
            .partition(|change| self.notes.contains_key(&change.full_path));
        let mut named: HashSet<&str> = inside.iter().map(|change| change.commit.as_str()).collect();
        for change in outside {
            named.remove(change.commit.as_str());
        }
        commits.retain(|commit| named.contains(commit.id.as_str()));
        Ok(messages::for_sending(
            &commits,
            self.notes.len(),
            &site.caller.scope().actor,
        ))
    }

    /// Makes one commit of the notes on top of the team's branch.
    pub(super) fn commit(&self, message: &str) -> Result<String, GitError> {
        let repository = &self.site.repository;
        let tree = repository.tree_with(self.tip, &new_entries(self.notes))?;
        let message = messages::with_sender(message, self.head, &tree, repository.prefix());
        repository.commit_tree(&tree, &[self.tip], &message)
    }
}

/// Makes the first commit of a branch that the remote lacks.
fn first_commit(site: &Site<'_>, notes: &Notes) -> Result<String, GitError> {
    let repository = &site.repository;
    let tree = repository.tree_with(&repository.empty_tree()?, &new_entries(notes))?;
    repository.commit_tree(
        &tree,
        &[],
        &messages::for_sending(&[], notes.len(), site.actor()),
    )
}

pub(super) fn new_entries(notes: &Notes) -> BTreeMap<String, Option<Entry>> {
    notes
        .iter()
        .map(|(full_path, note)| (full_path.clone(), note.new.clone()))
        .collect()
}

/// Returns the commits of `head` that came after the team last had all of its notes.
pub(super) fn unsent_commits(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
) -> Result<Vec<Commit>, GitError> {
    let sent = Mark::Sent.get(site);
    let known: Vec<&str> = sent.as_deref().into_iter().chain(tip).collect();
    site.repository.commits(head, &known)
}

/// Whether `head` only adds a straight line of engram's commits to `tip`, which hold no text but
/// that of `notes`. A version that was replaced or deleted before it was shared must not leave.
fn can_go_as_it_is(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
    notes: &Notes,
) -> Result<bool, GitError> {
    let repository = &site.repository;
    if tip.is_some_and(|tip| !repository.is_ancestor(tip, head)) {
        return Ok(false);
    }
    let commits = repository.commits(head, tip.as_slice())?;
    if !commits
        .iter()
        .all(|commit| messages::is_own(commit) && commit.parents.len() <= 1)
    {
        return Ok(false);
    }
    let changes = repository.changes_in(&Vec::from_iter(&commits))?;
    Ok(changes.iter().all(|change| {
        notes
            .get(&change.full_path)
            .is_some_and(|note| note.new == change.new)
    }))
}

/// Refuses to push one branch's notes to a branch of another name, as git does by default.
fn refuse_another_branch(site: &Site<'_>) -> Result<(), Error> {
    if site.branch == site.upstream.branch {
        return Ok(());
    }
    Err(Error::Delivery(format!(
        "your notes are not sent from the branch {} to {}; share from a branch of that name, or run \
         `git push --set-upstream {} HEAD` first",
        site.branch, site.upstream, site.upstream.remote
    )))
}

fn mark_as_sent(site: &Site<'_>, head: &str, tip: &str) -> Result<(), GitError> {
    Mark::Sent.set(site, head)?;
    Mark::SentTo.set(site, tip)
}
