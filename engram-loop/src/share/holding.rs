//! Holds back the notes that are not fit to leave, and says why.

use std::collections::HashSet;

use engram_model::text::{count, decode};
use engram_store::plumbing::{Commit, GitError};

use super::{
    command_for, messages,
    outgoing::unsent_commits,
    report::Exchanged,
    site::{Notes, Occasion, Site, has_conflict_markers},
};
use crate::credentials;

/// Takes out of `notes` those that must stay, and returns how many. `tree` is that of `head`, or
/// comes from it.
pub(super) fn hold_back(
    site: &Site<'_>,
    head: &str,
    tree: &str,
    tip: Option<&str>,
    notes: &mut Notes,
    report: &mut Exchanged,
) -> Result<usize, GitError> {
    let total = notes.len();
    let command = command_for(site.domain());
    if site.occasion == Occasion::Automatic {
        let by_hand = paths_edited_by_hand(site, head, tip)?;
        notes.retain(|full_path, _| !by_hand.contains(full_path));
        if notes.len() < total {
            let held = count(total - notes.len(), "note");
            report.warn(format!(
                "not pushed: {held} with edits made by hand; `{command}` sends those"
            ));
        }
    }

    let full_paths: Vec<&str> = notes.keys().map(String::as_str).collect();
    let ours = site.repository.read_files(tree, &full_paths)?;
    for (full_path, bytes) in &ours {
        let path = site.path_in_domain(full_path).unwrap_or(full_path);
        if has_conflict_markers(bytes) {
            report.warn(format!(
                "{path} is not sent until its conflict markers are removed"
            ));
        } else if let Some(kind) = new_credential(site, tip, full_path, bytes)? {
            report.warn(format!(
                "{path} is not sent, since it holds what looks like {kind}; remove that, or run \
                 `{command} --force` if it is none"
            ));
        } else {
            continue;
        }
        notes.remove(full_path);
    }
    Ok(total - notes.len())
}

/// Returns the kind of the first credential in `bytes` that the team's version of the note lacks.
/// A server sends only what has passed the guard on writing.
fn new_credential(
    site: &Site<'_>,
    tip: Option<&str>,
    full_path: &str,
    bytes: &[u8],
) -> Result<Option<&'static str>, GitError> {
    let text = decode(bytes);
    let is_checked = !site.allows_credentials && !site.caller.shared.options.commit_in_git;
    if !is_checked || credentials::find(&text).next().is_none() {
        return Ok(None);
    }
    let theirs = site
        .repository
        .read_files(&site.or_empty(tip)?, &[full_path])?;
    let known: String = theirs.values().map(|bytes| decode(bytes)).collect();
    let new = credentials::find(&text).find(|credential| !known.contains(credential.text));
    Ok(new.map(|credential| credential.kind))
}

fn paths_edited_by_hand(
    site: &Site<'_>,
    head: &str,
    tip: Option<&str>,
) -> Result<HashSet<String>, GitError> {
    let commits = unsent_commits(site, head, tip)?;
    let by_hand: Vec<&Commit> = commits
        .iter()
        .filter(|commit| messages::has_hand_edits(commit))
        .collect();
    let changes = site.repository.changes_in(&by_hand)?;
    Ok(changes.into_iter().map(|change| change.full_path).collect())
}
