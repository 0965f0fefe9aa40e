//! The messages of the commits that sharing makes, and the trailers that it reads back.
//!
//! The trailers record merges that git's own history can't: those of one folder alone.

use engram_model::text::{count, distinct, excerpt};
use engram_store::plumbing::Commit;

/// Names who made a change. It also marks a commit as engram's own.
pub(crate) const ACTOR_TRAILER: &str = "Engram-Actor";
/// `COMMIT /FOLDER`: this branch has taken in the folder's notes as of the remote's commit.
const TAKEN_TRAILER: &str = "Engram-Taken";
/// `COMMIT TREE /FOLDER`: the sender's commit has everything that this one has in the folder. That
/// holds only while this commit has the tree, which a rebase or an amendment changes.
pub(super) const SENT_TRAILER: &str = "Engram-Sent";
/// Marks a commit of engram's that holds edits which the user had made by hand and not committed.
pub(crate) const HAND_EDITS_TRAILER: &str = "Engram-Hand-Edits";
const MAX_ACTOR_LENGTH: usize = 100;
const MAX_LISTED_CHANGES: usize = 200;

pub(super) fn is_own(commit: &Commit) -> bool {
    commit.trailers(ACTOR_TRAILER).next().is_some()
}

pub(super) fn has_hand_edits(commit: &Commit) -> bool {
    !is_own(commit) || commit.trailers(HAND_EDITS_TRAILER).next().is_some()
}

pub(super) fn is_taking_in(commit: &Commit) -> bool {
    commit.trailers(TAKEN_TRAILER).next().is_some()
}

/// Returns the message of a commit of the notes at `paths`.
pub(super) fn for_files(paths: &[String], actor: &str) -> String {
    let subject = match paths {
        [path] => format!("Update {}", excerpt(path, usize::MAX)),
        _ => format!("Update {}", count(paths.len(), "note")),
    };
    format!("{subject}\n\n{}", actor_line(actor))
}

/// Returns the message of a commit that takes in the folder `prefix` as of `tip`.
pub(super) fn for_taking_in(tip: &str, prefix: &str, actor: &str) -> String {
    let actor = actor_line(actor);
    format!("Take in the team's notes\n\n{actor}\n{TAKEN_TRAILER}: {tip} /{prefix}")
}

/// Returns the remote's commit as of which `commit` took in the folder `prefix`.
pub(super) fn taken_in<'a>(commit: &'a Commit, prefix: &str) -> Option<&'a str> {
    let (tip, folder) = commit.trailers(TAKEN_TRAILER).last()?.split_once(" /")?;
    (folder == prefix).then_some(tip)
}

/// Returns the message of one commit that stands for engram's `commits`, which are newest first.
pub(super) fn for_sending(commits: &[Commit], notes: usize, actor: &str) -> String {
    let is_change = |commit: &&Commit| is_own(commit) && !is_taking_in(commit);
    let changes = commits.iter().rev().filter(is_change);
    for_changes(
        &Vec::from_iter(changes.map(|change| change.message.clone())),
        notes,
        actor,
    )
}

/// Returns the message of one commit that stands for changes with these `messages`, oldest first.
pub(super) fn for_changes(messages: &[String], notes: usize, actor: &str) -> String {
    if let [only] = messages {
        return only.clone();
    }
    let mut message = format!("Update {}\n", count(notes, "note"));
    for change in messages.iter().take(MAX_LISTED_CHANGES) {
        message += &format!("\n- {}", change.lines().next().unwrap_or_default());
    }
    let trailers = messages.iter().flat_map(|change| change.lines().skip(1));
    let actors = trailers.filter_map(|line| line.strip_prefix(ACTOR_TRAILER)?.strip_prefix(": "));
    let mut actors = distinct(actors.map(actor_line));
    if actors.is_empty() {
        actors.push(actor_line(actor));
    }
    format!("{}\n\n{}", message.trim_end(), actors.join("\n"))
}

/// Adds to `message` that the commit with `tree` is made from the folder `prefix` of `head`.
pub(super) fn with_sender(message: &str, head: &str, tree: &str, prefix: &str) -> String {
    format!("{message}\n{SENT_TRAILER}: {head} {tree} /{prefix}")
}

/// Returns the commit from whose folder `prefix` the `commit` was made, if it is still as made.
pub(super) fn sender<'a>(commit: &'a Commit, prefix: &str) -> Option<&'a str> {
    let (ids, folder) = commit.trailers(SENT_TRAILER).last()?.split_once(" /")?;
    let (head, tree) = ids.split_once(' ')?;
    (folder == prefix && tree == commit.tree).then_some(head)
}

fn actor_line(actor: &str) -> String {
    format!("{ACTOR_TRAILER}: {}", excerpt(actor, MAX_ACTOR_LENGTH))
}
