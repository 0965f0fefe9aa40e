//! Finds the commit at which a drift began, and the new name or place that this commit shows.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use engram_code::{
    DriftKind,
    plumbing::{Suspicion, new_name},
};
use engram_store::plumbing::{Contents, FileEdit, Step};
use rayon::prelude::*;

use super::project::{MAX_SOURCE_BYTES, Project};
use crate::Error;

/// Renames are looked for in no more commits than this, since each takes a run of git.
const MAX_COMMITS_WITH_RENAMES: usize = 50;

/// A binary search through the history of one file.
struct Bisection<'a> {
    suspicion: &'a mut Suspicion,
    /// The commits that changed the file since the baseline, oldest first.
    history: &'a [(&'a str, &'a FileEdit)],
    /// The part of the history that holds the culprit.
    suspects: Range<usize>,
}

/// Fills in the commit of each suspicion, which is given with its baseline, and the anchor's new
/// name or place. `head` is where the history ends.
pub(crate) fn explain(
    project: &Project,
    head: &str,
    suspicions: Vec<(&str, &mut Suspicion)>,
) -> Result<(), Error> {
    if suspicions.is_empty() {
        return Ok(());
    }
    let steps = steps_since_baselines(project, head, &suspicions)?;
    let mut histories: HashMap<&str, Vec<(&str, &FileEdit)>> = HashMap::new();
    for step in &steps {
        for edit in &step.edits {
            histories
                .entry(&edit.path)
                .or_default()
                .push((&step.commit, edit));
        }
    }
    let names: Vec<String> = suspicions
        .iter()
        .map(|(baseline, suspicion)| format!("{baseline}:{}", suspicion.drift.file))
        .collect();
    let ids_at_baselines = project.repository.ids_of(&names)?;

    let mut bisections = Vec::new();
    for ((_, suspicion), id) in suspicions.into_iter().zip(ids_at_baselines) {
        let Some(history) = histories.get(&*suspicion.drift.file) else {
            continue;
        };
        let start = history.iter().rposition(|(_, edit)| edit.old == id);
        bisections.push(Bisection {
            suspects: start.unwrap_or(0)..history.len(),
            suspicion,
            history,
        });
    }
    while bisections
        .iter()
        .any(|bisection| bisection.middle().is_some())
    {
        let ids = bisections
            .iter()
            .filter_map(|bisection| bisection.history[bisection.middle()?].1.new.as_deref());
        let contents = read(project, ids)?;
        bisections
            .par_iter_mut()
            .for_each(|bisection| bisection.halve(&contents));
    }
    name_successors(project, &mut bisections)
}

/// Returns the commits that changed the files of `suspicions`, from the oldest baseline on.
fn steps_since_baselines(
    project: &Project,
    head: &str,
    suspicions: &[(&str, &mut Suspicion)],
) -> Result<Vec<Step>, Error> {
    let baselines: HashSet<&str> = suspicions.iter().map(|&(baseline, _)| baseline).collect();
    let baselines = project
        .repository
        .newest_first(&Vec::from_iter(baselines))?;
    let range = format!("{}..{head}", baselines.last().map_or(head, String::as_str));
    let files: HashSet<&str> = suspicions
        .iter()
        .map(|(_, found)| &*found.drift.file)
        .collect();
    Ok(project
        .repository
        .main_line_steps(&range, &Vec::from_iter(files))?)
}

/// Records each culprit, and what it has made of the anchor.
fn name_successors(project: &Project, bisections: &mut [Bisection<'_>]) -> Result<(), Error> {
    let deleting: HashSet<&str> = bisections
        .iter()
        .map(Bisection::culprit)
        .filter(|(_, edit)| edit.new.is_none())
        .map(|(commit, _)| commit)
        .collect();
    let mut new_paths = HashMap::new();
    for commit in deleting.into_iter().take(MAX_COMMITS_WITH_RENAMES) {
        new_paths.extend(project.repository.renames_in(commit)?);
    }
    let gone = bisections
        .iter()
        .filter(|bisection| bisection.suspicion.drift.kind == DriftKind::Gone);
    let edits = gone.map(|bisection| bisection.culprit().1);
    let contents = read(
        project,
        edits
            .flat_map(|edit| [&edit.old, &edit.new])
            .flatten()
            .map(String::as_str),
    )?;

    bisections.par_iter_mut().for_each(|bisection| {
        let (commit, edit) = bisection.culprit();
        let Suspicion {
            drift, spelling, ..
        } = &mut *bisection.suspicion;
        drift.commit = Some(commit.to_owned());
        if drift.kind != DriftKind::Gone {
            return;
        }
        let content = |id: &Option<String>| contents.get(id.as_deref()?);
        drift.now = match (spelling, content(&edit.old), content(&edit.new)) {
            (Some(name), Some(before), Some(after)) => new_name(name, &edit.path, before, after),
            (Some(_), ..) => None,
            (None, ..) => new_paths
                .get(&edit.path)
                .map(|new| new_place(&drift.anchor, &edit.path, new)),
        };
    });
    Ok(())
}

/// Returns what has become of `anchor`, a file or a folder, given the move of a file that it means.
fn new_place(anchor: &str, old_path: &str, new_path: &str) -> String {
    let within = old_path.split_once(anchor).map_or("", |(_, within)| within);
    new_path.strip_suffix(within).unwrap_or(new_path).to_owned()
}

fn read<'a>(project: &Project, ids: impl Iterator<Item = &'a str>) -> Result<Contents, Error> {
    let ids = Vec::from_iter(ids.collect::<HashSet<_>>());
    Ok(project.repository.contents(&ids, MAX_SOURCE_BYTES)?)
}

impl<'a> Bisection<'a> {
    /// Returns the suspect to try next, unless only one is left.
    fn middle(&self) -> Option<usize> {
        let Range { start, end } = self.suspects;
        (end - start > 1).then(|| (start + end - 1) / 2)
    }

    fn halve(&mut self, contents: &Contents) {
        let Some(middle) = self.middle() else {
            return;
        };
        let id = self.history[middle].1.new.as_deref();
        let content = id.and_then(|id| contents.get(id));
        if self.suspicion.shows_in(content) {
            self.suspects.end = middle + 1;
        } else {
            self.suspects.start = middle + 1;
        }
    }

    fn culprit(&self) -> (&'a str, &'a FileEdit) {
        self.history[self.suspects.start]
    }
}
