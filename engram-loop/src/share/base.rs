//! Finds the last version of a domain's notes that both this branch and the team's have.
//!
//! All of it is read from the two histories. A record beside them would be wrong after the user
//! switches or resets their branch, and the team's notes would then look deleted.

use std::collections::HashSet;

use engram_store::plumbing::{GitError, Repository};

use super::{marks::Mark, messages, site::Site};

/// Returns the commit, or the empty tree, from which the notes of `head` and `tip` both come.
///
/// It is the latest of three of the team's commits: the one that git has merged, the one whose
/// notes this branch has taken in without the code around them, and the one that was made from this
/// branch's notes.
pub(super) fn find(
    repository: &Repository,
    head: Option<&str>,
    tip: &str,
) -> Result<String, GitError> {
    let Some(head) = head else {
        return repository.empty_tree();
    };
    let mut base = repository.common_ancestor(head, tip);
    if base.as_deref() == Some(tip) {
        return Ok(tip.to_owned());
    }
    let prefix = repository.prefix();
    let only_here = repository.commits(head, &[tip])?;
    let last_taken_in = only_here
        .iter()
        .filter_map(|commit| messages::taken_in(commit, prefix))
        .find(|taken| repository.is_ancestor(taken, tip));

    let ids_here: HashSet<&str> = only_here.iter().map(|commit| commit.id.as_str()).collect();
    let sent = repository.commits_saying(messages::SENT_TRAILER, tip, &[head])?;
    let last_sent = sent
        .iter()
        .find(|commit| messages::sender(commit, prefix).is_some_and(|id| ids_here.contains(id)))
        .map(|commit| commit.id.as_str());

    for candidate in last_taken_in.into_iter().chain(last_sent) {
        if base
            .as_ref()
            .is_none_or(|base| repository.is_ancestor(base, candidate))
        {
            base = Some(candidate.to_owned());
        }
    }
    base.map_or_else(|| repository.empty_tree(), Ok)
}

/// Returns the base that `head` had with the team's branch, if a forced push has dropped that from
/// its history. From an earlier base, what the team took out would look like news from here.
pub(super) fn dropped_by_a_forced_push(
    site: &Site<'_>,
    head: Option<&str>,
    tip: &str,
) -> Result<Option<String>, GitError> {
    let repository = &site.repository;
    let tracked = || repository.resolve(&site.upstream.tracking_reference());
    let Some(former_tip) = Mark::Taken.get(site).or_else(tracked) else {
        return Ok(None);
    };
    if former_tip == tip || repository.is_ancestor(&former_tip, tip) {
        return Ok(None);
    }
    let base = find(repository, head, &former_tip)?;
    let is_dropped = base != repository.empty_tree()? && !repository.is_ancestor(&base, tip);
    Ok(is_dropped.then_some(base))
}
