//! Sends a team domain's notes as a pull request. Each branch of a clone has one remote branch for
//! a domain, with one commit that each share replaces.

use std::{collections::BTreeMap, path::PathBuf};

use engram_model::Checksum;
use engram_store::plumbing::{Commit, Entry, GitError, RemoteBranch};

use super::{
    branch_label, command_for, github_for, messages,
    outgoing::Parcel,
    report::Exchanged,
    site::{Notes, Occasion, Site},
};
use crate::Error;

/// How many hexadecimal digits tell one clone's branch from another's.
const CLONE_ID_LENGTH: usize = 8;

/// Pushes `parcel` to this clone's branch, and opens a pull request for it if there is none.
pub(super) fn propose(
    site: &Site<'_>,
    parcel: &Parcel<'_>,
    report: &mut Exchanged,
) -> Result<(), Error> {
    let (target, old) = branch_to_replace(site)?;
    let message = parcel.message()?;
    let is_new = match &old {
        Some(old) => notes_in(site, old)? != *parcel.notes,
        None => true,
    };
    if is_new {
        let old = old.as_ref().map(|old| old.id.as_str());
        let pushed = site
            .repository
            .push_over(&parcel.commit(&message)?, &target, old);
        pushed.map_err(|error| {
            Error::Delivery(format!(
                "the push to {target} was refused ({}); your changes are kept, so run `{}` once \
                 you may push",
                error.cause,
                command_for(site.domain())
            ))
        })?;
    }
    report.branch = Some(target.branch.clone());
    if is_new || site.occasion == Occasion::Asked {
        open_request(site, &target, &message, is_new, report)?;
    }
    Ok(())
}

/// Returns the commit that this branch has last proposed, if it still has what that was made from.
pub(super) fn last_proposal(site: &Site<'_>) -> Result<Option<Commit>, GitError> {
    let repository = &site.repository;
    let id = known_branch(site).and_then(|branch| repository.resolve(&branch.fetched_reference()));
    let proposal = id.map(|id| repository.commit_at(&id)).transpose()?;
    Ok(proposal.filter(|proposal| {
        let sender = messages::sender(proposal, repository.prefix());
        sender.is_some_and(|sender| repository.is_ancestor(sender, "HEAD"))
    }))
}

/// Fetches the commit that any server of a database has last proposed.
pub(super) fn fetch_proposal(site: &Site<'_>) -> Result<Option<Commit>, GitError> {
    let repository = &site.repository;
    let Some(branch) = known_branch(site) else {
        return Ok(None);
    };
    // The branch of a request that was merged may be gone, and this clone may still know its commit.
    let id = repository
        .fetch(&branch)?
        .or_else(|| repository.resolve(&branch.fetched_reference()));
    let proposal = id.map(|id| repository.commit_at(&id)).transpose()?;
    Ok(proposal.filter(|proposal| messages::sender(proposal, repository.prefix()).is_some()))
}

/// Returns the proposed version of each note that has reached the team's branch since `base`. A
/// squashed request leaves no other trace, and these are what later edits on both sides come from.
pub(super) fn accepted_notes(
    site: &Site<'_>,
    base: &str,
    tip: &str,
) -> Result<BTreeMap<String, Option<Entry>>, GitError> {
    let mut accepted = BTreeMap::new();
    let Some(proposal) = &site.proposal else {
        return Ok(accepted);
    };
    let proposed = notes_in(site, proposal)?;
    let commits = site.repository.commits(tip, &[base])?;
    for change in site.repository.changes_in(&Vec::from_iter(&commits))? {
        if proposed
            .get(&change.full_path)
            .is_some_and(|note| note.new == change.new)
        {
            accepted.insert(change.full_path, change.new);
        }
    }
    Ok(accepted)
}

/// Forgets the last proposal, now that nothing here waits for the team. If it was taken back here
/// and not merged, its branch is deleted, which closes the request.
pub(super) fn withdraw(site: &Site<'_>, tip: &str, report: &mut Exchanged) -> Result<(), GitError> {
    let repository = &site.repository;
    let (Some(proposal), Some(branch)) = (&site.proposal, known_branch(site)) else {
        return Ok(());
    };
    let start = site.or_empty(proposal.parents.first().map(String::as_str))?;
    let is_merged = !accepted_notes(site, &start, tip)?.is_empty();
    if !is_merged && repository.fetch(&branch)?.as_ref() == Some(&proposal.id) {
        repository.delete_branch(&branch, &proposal.id)?;
        report.warn(format!(
            "nothing is left to review, so the branch {} is deleted",
            branch.branch
        ));
    }
    repository.remove_reference(&branch.fetched_reference())
}

/// Returns this clone's branch with its commit. A branch that someone else has added to is left to
/// them, and a new one is started.
fn branch_to_replace(site: &Site<'_>) -> Result<(RemoteBranch, Option<Commit>), Error> {
    let repository = &site.repository;
    if let Some(branch) = known_branch(site) {
        let Some(id) = repository.fetch(&branch)? else {
            return Ok((branch, None));
        };
        let commit = repository.commit_at(&id)?;
        if messages::sender(&commit, repository.prefix()).is_some() {
            return Ok((branch, Some(commit)));
        }
    }
    let unique = format!("{} {}", jiff::Timestamp::now(), std::process::id());
    let mut clone_id = Checksum::of(unique).to_string();
    clone_id.truncate(CLONE_ID_LENGTH);
    let name = format!(
        "engram/share-{}-{clone_id}",
        branch_label(&site.domain().name)
    );
    site.caller
        .shared
        .data
        .replace(&branch_file(site), name.as_bytes())?;
    Ok((site.upstream.beside(&name), None))
}

fn open_request(
    site: &Site<'_>,
    target: &RemoteBranch,
    message: &str,
    is_new: bool,
    report: &mut Exchanged,
) -> Result<(), Error> {
    let base = &site.upstream.branch;
    let url = site
        .repository
        .remote_url(&target.remote)
        .unwrap_or_default();
    let github = match github_for(site.caller, site.domain(), &url) {
        Ok(github) => github,
        Err(reason) => {
            report.warn(format!(
                "pushed the branch {}, and opened no pull request, since {reason}; ask for it to \
                 be merged into {base}",
                target.branch
            ));
            return Ok(());
        }
    };
    let title = message.lines().next().unwrap_or_default();
    // A code block keeps the titles of notes from becoming mentions, links or markup.
    let summary: String = message
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let opened = match github.open_request_url(&target.branch) {
        Ok(Some(url)) if !is_new => Ok(url),
        Ok(_) => github.propose(&target.branch, base, title, &summary),
        Err(error) => Err(error),
    };
    report.pull_request = Some(opened.map_err(|error| {
        Error::Delivery(format!(
            "the branch {} is pushed, and has no pull request yet ({error}); run `{}` again",
            target.branch,
            command_for(site.domain())
        ))
    })?);
    Ok(())
}

fn notes_in(site: &Site<'_>, proposal: &Commit) -> Result<Notes, GitError> {
    let parent = site.or_empty(proposal.parents.first().map(String::as_str))?;
    site.changed_notes(&parent, &proposal.id)
}

fn known_branch(site: &Site<'_>) -> Option<RemoteBranch> {
    let name = std::fs::read_to_string(branch_file(site)).ok()?;
    Some(site.upstream.beside(name.trim()))
}

/// Returns the file that names the remote branch for this domain and the checked-out branch.
fn branch_file(site: &Site<'_>) -> PathBuf {
    let data = &site.caller.shared.data;
    if data.replica().is_some() {
        // All servers of a database add to one pull request.
        return data.exchange(site.domain().id).with_extension("branch");
    }
    let label = Checksum::of(format!("{}\n{}", site.domain().name, site.branch));
    site.repository
        .git_dir()
        .join(format!("engram-branch-{label}"))
}
