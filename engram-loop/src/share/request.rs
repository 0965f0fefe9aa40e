//! Sends a team domain's notes as a pull request. Each clone has one branch for a domain, with one
//! commit that each share replaces.

use std::path::PathBuf;

use engram_model::Checksum;
use engram_store::plumbing::{Commit, GitError, RemoteBranch, disk};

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
        Some(old) => notes_in(site, old)? != parcel.notes,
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

/// Returns the notes that this branch last proposed.
pub(super) fn last_proposed(site: &Site<'_>) -> Result<Notes, GitError> {
    let repository = &site.repository;
    let id = known_branch(site).and_then(|branch| repository.resolve(&branch.fetched_reference()));
    let Some(proposal) = id.map(|id| repository.commit_at(&id)).transpose()? else {
        return Ok(Notes::new());
    };
    match messages::sender(&proposal, repository.prefix()) {
        Some(sender) if repository.is_ancestor(sender, "HEAD") => notes_in(site, &proposal),
        _ => Ok(Notes::new()),
    }
}

/// Forgets what was last proposed, once the team has all of it.
pub(super) fn forget_proposal(site: &Site<'_>) -> Result<(), GitError> {
    match known_branch(site) {
        Some(branch) => site
            .repository
            .remove_reference(&branch.fetched_reference()),
        None => Ok(()),
    }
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
    disk::replace(&branch_file(site), name.as_bytes())?;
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

/// Returns the file that names this clone's branch for the domain.
fn branch_file(site: &Site<'_>) -> PathBuf {
    let label = branch_label(&site.domain().name);
    site.repository
        .git_dir()
        .join(format!("engram-branch-{label}"))
}
