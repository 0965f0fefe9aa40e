//! Reads the history of changes, as far as the actor may see it.

use std::{collections::HashSet, path::Path};

use engram_model::text::split_path;
use engram_reflect::is_pact;
use engram_store::{Change, ChangedFile, Folder};
use serde::Serialize;

use super::find::find;
use crate::{Action, Error, StoreError, caller::Caller};

/// Stands in for the reason of a change that touches a hidden domain, since a reason names engrams.
const HIDDEN_REASON: &str = "a change that reaches beyond these domains";

/// A past change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// The change's id.
    pub change: String,
    /// When it was made, in RFC 3339.
    pub at: String,
    /// Who made it.
    pub actor: String,
    /// Why it was made.
    pub reason: String,
    /// Whether a later change reverted it.
    pub undone: bool,
    /// What it did to each file.
    pub files: Vec<LogFile>,
}

/// One file of a past change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LogFile {
    /// The present name of the file's domain.
    pub domain: String,
    /// The file's path at the time.
    pub path: String,
    /// `created`, `edited` or `deleted`.
    pub action: &'static str,
    /// A unified diff; empty once purged.
    pub diff: String,
}

/// A change of the history, and whether it stands reverted.
pub(crate) struct PastChange {
    pub(crate) change: Change,
    pub(crate) is_undone: bool,
}

/// The present name of a domain, and a path in it.
type Place = (String, String);

pub(crate) fn log(
    caller: &Caller,
    domains: &[String],
    id: Option<&str>,
    limit: usize,
) -> Result<Vec<LogEntry>, Error> {
    let folders = folders_of(caller, domains)?;
    // With an id, these are the places that the engram has had, as far back as the log has gone.
    let mut places = match id {
        Some(id) => Some(HashSet::from([place_of(caller, id, domains)?])),
        None => None,
    };
    let mut entries = Vec::new();
    for past in past_changes(caller)? {
        if entries.len() >= limit {
            break;
        }
        let PastChange { change, is_undone } = match past {
            Err(Error::Store(StoreError::Damaged { path, .. })) => {
                // Nobody knows which domain it was in, so it is for those who may see them all.
                if id.is_none() && caller.scope().read.is_none() {
                    entries.push(damaged_entry(&path));
                }
                continue;
            }
            past => past?,
        };
        let mut files = files_to_show(&change, &folders, places.as_mut());
        files.retain(|file| may_see(caller, file));
        if files.is_empty() {
            continue;
        }
        entries.push(LogEntry {
            reason: if sees_all_of(caller, &change) {
                change.reason
            } else {
                HIDDEN_REASON.into()
            },
            change: change.id,
            at: change.at,
            actor: change.actor,
            undone: is_undone,
            files,
        });
    }
    Ok(entries)
}

/// Whether the actor may see a file of a readable domain. The pact and the copy that is kept of it
/// are only for those who curate.
fn may_see(caller: &Caller, file: &LogFile) -> bool {
    let (_, name) = split_path(&file.path);
    let is_the_pact = file.path.starts_with(engram_reflect::FOLDER) && is_pact(name);
    !is_the_pact || caller.domain_for(Action::Curate, &file.domain).is_ok()
}

/// Returns what stands in the log for the damaged record at `path`, whose name ends in its id.
fn damaged_entry(path: &Path) -> LogEntry {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    LogEntry {
        change: name.rsplit('-').next().unwrap_or_default().to_owned(),
        at: String::new(),
        actor: String::new(),
        reason: format!(
            "(this record is damaged, and can be deleted: {})",
            path.display()
        ),
        undone: false,
        files: Vec::new(),
    }
}

/// Returns every change, newest first.
pub(crate) fn past_changes(
    caller: &Caller,
) -> Result<impl Iterator<Item = Result<PastChange, Error>>, Error> {
    let mut reverted = HashSet::new();
    Ok(caller.shared.history.changes()?.map(move |change| {
        let change = change?;
        let is_undone = reverted.contains(&change.id);
        // An undo that is undone itself reverts nothing.
        if !is_undone && let Some(earlier) = &change.undoes {
            reverted.insert(earlier.clone());
        }
        Ok(PastChange { change, is_undone })
    }))
}

/// Returns the name and folder of the named readable domains, or of all.
pub(crate) fn folders_of<'a>(
    caller: &'a Caller,
    domains: &[String],
) -> Result<Vec<(&'a str, &'a Folder)>, Error> {
    let selected = caller.select(domains)?.into_iter();
    Ok(selected
        .map(|domain| (domain.name.as_str(), &domain.folder))
        .collect())
}

/// Whether no file of `change` lies in a domain that is hidden from the actor.
pub(crate) fn sees_all_of(caller: &Caller, change: &Change) -> bool {
    let folders = folders_of(caller, &[]).unwrap_or_default();
    let mut files = change.files.iter();
    caller.scope().read.is_none() || files.all(|file| file.home(&folders).is_some())
}

fn place_of(caller: &Caller, id: &str, domains: &[String]) -> Result<Place, Error> {
    caller.with_graph(|graph| {
        let node = find(caller, graph, id, domains)?;
        Ok((
            graph.domain(node).to_owned(),
            graph.summary(node).path.clone(),
        ))
    })
}

/// Returns the files of `change` that lie in `folders`, and at `places` if those are given. The
/// place that such a file was moved from is added to `places`.
fn files_to_show(
    change: &Change,
    folders: &[(&str, &Folder)],
    mut places: Option<&mut HashSet<Place>>,
) -> Vec<LogFile> {
    let present_place = |file: &ChangedFile| {
        let (domain, _) = file.home(folders)?;
        Some((domain.to_owned(), file.path.clone()))
    };
    let mut shown = Vec::new();
    for file in &change.files {
        let Some(place) = present_place(file) else {
            continue;
        };
        if let Some(places) = &mut places {
            if !places.contains(&place) {
                continue;
            }
            places.extend(change.origin(file).and_then(present_place));
        }
        let (domain, path) = place;
        shown.push(LogFile {
            domain,
            path,
            action: match (file.before, file.after) {
                (None, _) => "created",
                (Some(_), Some(_)) => "edited",
                (Some(_), None) => "deleted",
            },
            diff: file.diff.clone(),
        });
    }
    shown
}
