//! Finds the notes on which a diff bears, or one file. Unlike a sweep, this reads the checkout as
//! it is, with its uncommitted work.

use std::{collections::HashSet, sync::Arc};

use engram_code::{
    Drift, DriftKind,
    plumbing::{Claim, Comparison, Suspicion, keys_of_path, new_name, rank_and_dedup, tokens},
};
use engram_model::{Engram, text::decode};
use rayon::prelude::*;

use super::{
    baselines::{Note, baselines},
    culprit::explain,
    judge::describes_code,
    marks::{MARK_TIMEOUT, marks},
    project::Project,
    record::Record,
    revisions::Revisions,
};
use crate::{Anchor, Error, caller::Caller, domain::Domain};

/// How some code bears on one note.
pub(crate) struct Bearing<'a> {
    pub(crate) engram: &'a Engram,
    /// The line that is most concerned.
    pub(crate) line: usize,
    pub(crate) anchors: Vec<Anchor>,
    pub(crate) drifts: Vec<Drift>,
}

/// Returns the notes that the change since `base` bears on. That change starts where the branch
/// left `base`. It is `None` if the project has no such revision.
pub(crate) fn of_change<'a>(
    caller: &Caller,
    domain: &Domain,
    project: &Project,
    engrams: &'a [Engram],
    base: &str,
) -> Result<Option<Vec<Bearing<'a>>>, Error> {
    let repository = &project.repository;
    let Some(head) = repository.commit_named("HEAD")? else {
        return Ok((base == "HEAD").then(Vec::new));
    };
    let base = repository.commit_named(base)?;
    let Some(fork) = base.and_then(|base| repository.common_ancestor(&base, &head)) else {
        return Ok(None);
    };
    let notes = notes_of(caller, engrams);
    let baselines = baselines(project, &head, domain, &Record::of(caller, domain), &notes)?;
    let commits: HashSet<&str> = baselines.commits.values().map(String::as_str).collect();
    let within_change = repository.out_of_reach(&Vec::from_iter(commits), &fork)?;
    // A claim that was written in the course of the change answers only for what came after it.
    let start_of = |claim: &Claim| {
        if baselines.ahead.contains(&claim.fingerprint) {
            return None;
        }
        let baseline = baselines.commits.get(&claim.fingerprint)?.as_str();
        Some(if within_change.contains(baseline) {
            baseline
        } else {
            &fork
        })
    };

    let mut starts = within_change.clone();
    starts.insert(&fork);
    let files = repository.files_at(&head)?;
    let revisions = Revisions::read(project, &head, &files, &Vec::from_iter(starts))?;
    let revisions = revisions.with_checkout(&head)?;
    let mut found: Vec<_> = revisions.with_codebase(&claims_of(&notes), |codebase| {
        let since = |commit: &str| Comparison {
            codebase,
            old: revisions.at(commit),
            new: revisions.checked_out(),
        };
        let judge = |note: &Note<'a>| {
            let mut suspicions = Vec::new();
            for claim in &note.claims {
                if let Some(start) = start_of(claim) {
                    suspicions.extend(since(start).suspicions(claim));
                }
            }
            rank_and_dedup(&mut suspicions);
            (touched(note, since(&fork), &revisions), suspicions)
        };
        notes.par_iter().map(judge).collect()
    });

    let suspicions = found.iter_mut().flat_map(|(_, suspicions)| suspicions);
    attribute(project, &revisions, &fork, &head, suspicions)?;
    let bearings = found.into_iter().filter_map(|(mut bearing, suspicions)| {
        bearing.drifts = suspicions.into_iter().map(|found| found.drift).collect();
        if engram_sweep::acknowledges_drifts(bearing.engram, &bearing.drifts) {
            bearing.drifts.clear();
        }
        bearing.line = bearing
            .drifts
            .first()
            .map_or(bearing.line, |drift| drift.line);
        (!bearing.drifts.is_empty() || !bearing.anchors.is_empty()).then_some(bearing)
    });
    Ok(Some(bearings.collect()))
}

/// Returns the notes that name a file or a folder, or something that it defines. `prefix` is its
/// path with a `/` added. The result is `None` if the project has nothing there.
pub(crate) fn of_path<'a>(
    caller: &Caller,
    domain: &Arc<Domain>,
    project: &Project,
    engrams: &'a [Engram],
    prefix: &str,
) -> Result<Option<Vec<Bearing<'a>>>, Error> {
    let repository = &project.repository;
    // A hook asks this for each file that an agent opens, and most files concern no note.
    let mut notes = notes_of(caller, engrams);
    let path = prefix.trim_end_matches('/');
    if let Some(bytes) = project.read(path) {
        let text = decode(&bytes);
        let keys: HashSet<&str> = tokens(&text).chain(keys_of_path(path)).collect();
        notes.retain(|note| {
            note.claims
                .iter()
                .flat_map(Claim::keys)
                .any(|key| keys.contains(key))
        });
        if notes.is_empty() {
            return Ok(Some(Vec::new()));
        }
    }
    let head = match repository.commit_named("HEAD")? {
        Some(head) => head,
        None => repository.empty_tree()?,
    };
    let files = repository.files_at(&head)?;
    let revisions = Revisions::read(project, &head, &files, &[])?.with_checkout(&head)?;
    let is_meant = |path: &str| path.starts_with(prefix) || prefix.strip_suffix('/') == Some(path);
    // A file that has just been deleted is looked up as it was committed.
    let mut candidates = [revisions.checked_out(), revisions.at(&head)].into_iter();
    let with_file = candidates.find(|revision| revisions.paths_in(revision).any(is_meant));
    let Some(with_file) = with_file else {
        return Ok(project
            .checkout
            .top()
            .join(prefix.trim_end_matches('/'))
            .exists()
            .then(Vec::new));
    };

    // What a file bears on is what its arrival would touch.
    let without_file = revisions.without(with_file, is_meant);
    let mut bearings: Vec<_> = revisions.with_codebase(&claims_of(&notes), |codebase| {
        let arrival = Comparison {
            codebase,
            old: &without_file,
            new: with_file,
        };
        notes
            .par_iter()
            .map(|note| touched(note, arrival, &revisions))
            .collect()
    });
    bearings.retain(|bearing| !bearing.anchors.is_empty());
    let summaries = Vec::from_iter(bearings.iter().map(|bearing| bearing.engram.summary()));
    let marks = marks(caller, domain, &summaries, MARK_TIMEOUT);
    for bearing in &mut bearings {
        let drifts = marks.get(&bearing.engram.summary().checksum);
        bearing.drifts = drifts.cloned().unwrap_or_default();
    }
    Ok(Some(bearings))
}

fn notes_of<'a>(caller: &Caller, engrams: &'a [Engram]) -> Vec<Note<'a>> {
    let current = engrams
        .par_iter()
        .filter(|engram| describes_code(caller, engram.summary()));
    current.map(Note::of).collect()
}

fn claims_of<'a>(notes: &'a [Note<'_>]) -> Vec<&'a Claim> {
    notes.iter().flat_map(|note| &note.claims).collect()
}

/// Returns the anchors of `note` that `comparison` touches, with the first line that has one.
fn touched<'a>(
    note: &Note<'a>,
    comparison: Comparison<'_>,
    revisions: &Revisions<'_>,
) -> Bearing<'a> {
    let mut first_line = None;
    let mut anchors = Vec::new();
    for claim in &note.claims {
        for touch in comparison.touches(claim) {
            first_line.get_or_insert(claim.line);
            anchors.push(Anchor {
                name: touch.anchor,
                file: revisions.path(touch.version).to_owned(),
                line: touch.line.filter(|_| comparison.new.has(touch.version)),
            });
        }
    }
    Bearing {
        engram: note.engram,
        line: first_line.unwrap_or(1),
        anchors,
        drifts: Vec::new(),
    }
}

/// Finds for each suspicion the commit from `fork` to `head` that raised it, unless it was the
/// uncommitted work.
fn attribute<'a>(
    project: &Project,
    revisions: &Revisions<'_>,
    fork: &str,
    head: &str,
    suspicions: impl Iterator<Item = &'a mut Suspicion>,
) -> Result<(), Error> {
    let mut committed = Vec::new();
    for suspicion in suspicions {
        let at_head = revisions.file_in(revisions.at(head), &suspicion.drift.file);
        if fork != head && suspicion.shows_in(at_head.as_deref()) {
            committed.push((fork, suspicion));
        } else if let Some(at_head) = at_head {
            name_uncommitted_successor(suspicion, &at_head, revisions, head);
        }
    }
    explain(project, head, committed)
}

/// Fills in what the uncommitted work has made of an anchor that is gone.
fn name_uncommitted_successor(
    suspicion: &mut Suspicion,
    at_head: &[u8],
    revisions: &Revisions<'_>,
    head: &str,
) {
    let drift = &mut suspicion.drift;
    if drift.kind != DriftKind::Gone {
        return;
    }
    drift.now = match &suspicion.spelling {
        Some(name) => {
            let checked_out = revisions.file_in(revisions.checked_out(), &drift.file);
            checked_out.and_then(|after| new_name(name, &drift.file, at_head, &after))
        }
        None => revisions
            .uncommitted_copy_of(at_head, head)
            .map(str::to_owned),
    };
}
