//! Finds the commit in which each claim first appears in a domain that git tracks.

use std::collections::{HashMap, HashSet};

use engram_code::plumbing::claims;
use engram_model::{Checksum, Conventions, Engram, MAX_NOTE_BYTES, text::is_note_file};
use engram_store::plumbing::{Repository, Step};
use rayon::prelude::*;

use crate::{Error, domain::Domain};

/// How many versions of notes are in memory at a time.
const VERSIONS_PER_BATCH: usize = 5000;
/// How many times a domain's folder is followed to where it was before.
const MAX_FOLDER_MOVES: usize = 5;

/// The commit that first has a claim.
#[derive(Clone)]
pub(super) struct Appearance {
    pub(super) commit: String,
    /// When its author wrote it, in seconds since 1970.
    pub(super) written_at: i64,
}

/// Returns where each of the `wanted` claims first appears under `prefix`, in the history of `tip`.
/// It is the claim that is followed and not its file, so a move or a split changes nothing.
pub(super) fn first_appearances(
    repository: &Repository,
    tip: &str,
    prefix: &str,
    domain: &Domain,
    wanted: HashSet<Checksum>,
) -> Result<HashMap<Checksum, Appearance>, Error> {
    let mut steps = steps_of_folder(repository, tip, prefix)?;
    for step in &mut steps {
        step.edits.retain(|edit| is_note_file(&edit.path));
    }
    appearances_in(
        repository,
        &steps,
        prefix,
        &domain.tracker.conventions()?,
        wanted,
    )
}

/// Returns where each of the `wanted` claims first appears in the files that `steps` edit.
pub(super) fn appearances_in(
    repository: &Repository,
    steps: &[Step],
    prefix: &str,
    conventions: &Conventions,
    mut wanted: HashSet<Checksum>,
) -> Result<HashMap<Checksum, Appearance>, Error> {
    let mut found = HashMap::new();
    let mut versions = Vec::new();
    for step in steps {
        let edits = step.edits.iter();
        versions.extend(edits.filter_map(|edit| Some((step, &edit.path, edit.new.as_deref()?))));
    }
    for batch in versions.chunks(VERSIONS_PER_BATCH) {
        let ids: Vec<&str> = batch.iter().map(|&(_, _, id)| id).collect();
        let contents = repository.contents(&ids, MAX_NOTE_BYTES)?;
        let claims_of = |&(_, path, id): &(&Step, &String, &str)| {
            let path = path.strip_prefix(prefix).unwrap_or(path);
            let bytes = contents.get(id).unwrap_or_default();
            claims(&Engram::parse_as(path, bytes, conventions))
        };
        let claims_by_version: Vec<_> = batch.par_iter().map(claims_of).collect();
        for ((step, ..), claims) in batch.iter().zip(claims_by_version) {
            for claim in claims
                .iter()
                .filter(|claim| wanted.remove(&claim.fingerprint))
            {
                let appearance = Appearance {
                    commit: step.commit.clone(),
                    written_at: step.written_at,
                };
                found.insert(claim.fingerprint, appearance);
            }
        }
        if wanted.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// Returns the commits that changed the folder `prefix`, oldest first, under its earlier names too.
fn steps_of_folder(repository: &Repository, tip: &str, prefix: &str) -> Result<Vec<Step>, Error> {
    let mut steps = repository.steps_in(tip, &[prefix])?;
    let mut prefix = prefix.to_owned();
    for _ in 0..MAX_FOLDER_MOVES {
        let Some(first) = steps.first().filter(|_| !prefix.is_empty()) else {
            break;
        };
        // The first commit of a repository has no parent, and git then fails to compare.
        let renames = repository.renames_in(&first.commit).unwrap_or_default();
        let former = renames.iter().find_map(|(old, new)| {
            let within = new
                .strip_prefix(&prefix)
                .filter(|path| is_note_file(path))?;
            old.strip_suffix(within)
        });
        let Some(former) = former else {
            break;
        };
        let earlier = repository.steps_in(&format!("{}^", first.commit), &[former])?;
        prefix = former.to_owned();
        steps.splice(..0, earlier);
    }
    Ok(steps)
}
