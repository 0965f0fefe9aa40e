//! Finds the differences from the team's notes that git has made, and no person.
//!
//! git does not know what was shared folder by folder. A pull merges from an older base, or replays
//! commits that have gone out long since, and can so bring back what the team has removed. Sending
//! that would revert the team's work.

use std::collections::{BTreeMap, HashSet};

use engram_model::text::decode;
use engram_store::plumbing::{Commit, Entry, GitError};

use super::{marks::Mark, messages, site::Site};

/// Returns the team's version of each note in which `tree` differs from `tip` although nobody here
/// has changed it since it was last in step, and it has no line that the team has never had.
pub(super) fn corrections(
    site: &Site<'_>,
    head: &str,
    tree: &str,
    tip: &str,
) -> Result<BTreeMap<String, Option<Entry>>, GitError> {
    let mut corrections = BTreeMap::new();
    let mut suspects = site.notes_to_send(tip, tree)?;
    if suspects.is_empty() {
        return Ok(corrections);
    }
    let (Some(sent), Some(sent_to)) = (Mark::Sent.get(site), Mark::SentTo.get(site)) else {
        return Ok(corrections);
    };
    let changed_here = paths_changed_since(site, &sent, head, tip)?;
    suspects.retain(|full_path, _| !changed_here.contains(full_path));
    if suspects.is_empty() {
        return Ok(corrections);
    }

    let repository = &site.repository;
    let never_sent = repository.differences(&sent_to, &sent)?;
    suspects.retain(|full_path, _| !never_sent.contains_key(full_path));
    let full_paths: Vec<&str> = suspects.keys().map(String::as_str).collect();
    let ours = repository.read_files(tree, &full_paths)?;
    let theirs_now = repository.read_files(tip, &full_paths)?;
    let theirs_then = repository.read_files(&sent_to, &full_paths)?;
    for (full_path, change) in suspects {
        let text_in = |files: &BTreeMap<String, Vec<u8>>| {
            files
                .get(&full_path)
                .map(|bytes| decode(bytes))
                .unwrap_or_default()
        };
        let known = text_in(&theirs_now) + "\n" + &text_in(&theirs_then);
        let known: HashSet<&str> = known.lines().collect();
        if text_in(&ours).lines().all(|line| known.contains(line)) {
            corrections.insert(full_path, change.old);
        }
    }
    Ok(corrections)
}

/// Returns the full paths that were changed here after the commit `sent`. A rebase gives an old
/// commit a new id, and keeps the time at which it was written and its message.
fn paths_changed_since(
    site: &Site<'_>,
    sent: &str,
    head: &str,
    tip: &str,
) -> Result<HashSet<String>, GitError> {
    let repository = &site.repository;
    let old = repository.commits(sent, &[head])?;
    let old: HashSet<_> = old
        .iter()
        .map(|commit| (&commit.written_at, &commit.message))
        .collect();
    let commits = repository.commits(head, &[tip, sent])?;
    let is_new_work = |commit: &&Commit| {
        commit.parents.len() <= 1
            && !messages::is_taking_in(commit)
            && !old.contains(&(&commit.written_at, &commit.message))
    };
    let new: Vec<&Commit> = commits.iter().filter(is_new_work).collect();
    let changes = repository.changes_in(&new)?;
    Ok(changes.into_iter().map(|change| change.full_path).collect())
}
