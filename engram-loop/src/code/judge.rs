//! Works out the verdicts that the cache lacks.

use std::collections::HashSet;

use engram_code::{
    Drift,
    plumbing::{Claim, Comparison, Suspicion, rank_and_dedup},
};
use engram_model::{Engram, Summary};
use rayon::prelude::*;

use super::{
    baselines::{Baselines, Note, baselines},
    culprit::explain,
    project::Project,
    record::Record,
    revisions::Revisions,
    verdicts::{Verdict, Verdicts, hash_of_key},
};
use crate::{Error, caller::Caller, domain::Domain};

/// The notes that say what was, in a domain at the top of a repository.
const CHANGELOG_NAMES: [&str; 4] = ["CHANGELOG", "CHANGES", "HISTORY", "NEWS"];

/// Returns whether `summary` is that of a note that claims to hold now, and so can drift.
pub(super) fn describes_code(caller: &Caller, summary: &Summary) -> bool {
    let is_note = !summary.is_template() && !summary.is_listing() && !summary.is_journal();
    let is_changelog = CHANGELOG_NAMES.contains(&summary.stem());
    is_note && !is_changelog && summary.is_current(caller.today())
}

/// Makes sure that `verdicts` are for the present head, and cover `engrams`.
pub(super) fn update(
    caller: &Caller,
    domain: &Domain,
    project: &Project,
    verdicts: &mut Verdicts,
    engrams: &[&Engram],
) -> Result<(), Error> {
    let _span = tracing::debug_span!("drift", domain = domain.name).entered();
    let has_moved = !verdicts.is_current(project);
    if has_moved {
        verdicts.follow_head(project)?;
    }
    let mut unknown = engrams.to_vec();
    unknown.retain(|engram| !verdicts.covers(engram.summary().checksum));
    if let Some(head) = verdicts.head.clone().filter(|_| !unknown.is_empty()) {
        judge(caller, domain, project, &head, verdicts, &unknown)?;
    }
    if has_moved || !unknown.is_empty() {
        verdicts.save(&Verdicts::file(domain, project));
    }
    Ok(())
}

fn judge(
    caller: &Caller,
    domain: &Domain,
    project: &Project,
    head: &str,
    verdicts: &mut Verdicts,
    engrams: &[&Engram],
) -> Result<(), Error> {
    let files = project.repository.files_at(head)?;
    verdicts.has_code = Some(files.iter().any(|(path, _)| project.has_as_code(path)));
    if verdicts.has_code == Some(false) {
        return Ok(());
    }
    let notes: Vec<Note<'_>> = engrams.par_iter().map(|engram| Note::of(engram)).collect();
    let baselines = baselines(project, head, domain, &Record::of(caller, domain), &notes)?;
    let (mut suspicions, common) = compare(project, head, &files, &notes, &baselines)?;

    let mut unexplained = Vec::new();
    for (note, suspicions) in notes.iter().zip(&mut suspicions) {
        for suspicion in suspicions {
            unexplained.push((baselines.commits[&suspicion.claim].as_str(), suspicion));
        }
        let mut claims = note.claims.iter();
        if claims.any(|claim| baselines.lost.contains(&claim.fingerprint)) {
            verdicts.lost.insert(note.engram.summary().checksum);
        }
    }
    explain(project, head, unexplained)?;
    for (note, suspicions) in notes.iter().zip(suspicions) {
        let checksum = note.engram.summary().checksum;
        verdicts
            .by_note
            .insert(checksum, verdict(note, suspicions, &baselines, &common));
    }
    Ok(())
}

/// Holds each claim against the change from its baseline to `head`. Also returns the claims' keys
/// that are common in the code.
fn compare<'a>(
    project: &Project,
    head: &str,
    files: &[(String, String)],
    notes: &'a [Note<'_>],
    baselines: &Baselines,
) -> Result<(Vec<Vec<Suspicion>>, HashSet<&'a str>), Error> {
    let baseline_of = |claim: &Claim| {
        let baseline = baselines.commits.get(&claim.fingerprint)?;
        (baseline != head).then_some(baseline.as_str())
    };
    let claims = notes.iter().flat_map(|note| &note.claims);
    let claims: Vec<&Claim> = claims
        .filter(|claim| baseline_of(claim).is_some())
        .collect();
    if claims.is_empty() {
        return Ok((vec![Vec::new(); notes.len()], HashSet::new()));
    }
    let commits: HashSet<&str> = claims
        .iter()
        .filter_map(|claim| baseline_of(claim))
        .collect();
    let revisions = Revisions::read(project, head, files, &Vec::from_iter(commits))?;
    Ok(revisions.with_codebase(&claims, |codebase| {
        let suspicions_of = |note: &Note<'_>| {
            let mut suspicions = Vec::new();
            for claim in &note.claims {
                if let Some(baseline) = baseline_of(claim) {
                    let comparison = Comparison {
                        codebase,
                        old: revisions.at(baseline),
                        new: revisions.at(head),
                    };
                    suspicions.extend(comparison.suspicions(claim));
                }
            }
            rank_and_dedup(&mut suspicions);
            suspicions
        };
        let mut common: HashSet<&str> = claims.iter().flat_map(|claim| claim.keys()).collect();
        common.retain(|key| codebase.is_common(key, revisions.at(head)));
        (notes.par_iter().map(suspicions_of).collect(), common)
    }))
}

fn verdict(
    note: &Note<'_>,
    suspicions: Vec<Suspicion>,
    baselines: &Baselines,
    common: &HashSet<&str>,
) -> Verdict {
    let drifts: Vec<Drift> = suspicions.into_iter().map(|found| found.drift).collect();
    let claims = || note.claims.iter();
    let commits: HashSet<&String> = claims()
        .filter_map(|claim| baselines.commits.get(&claim.fingerprint))
        .collect();
    let (common_keys, mut keys): (HashSet<&str>, HashSet<&str>) = claims()
        .flat_map(Claim::keys)
        .partition(|key| common.contains(key));
    keys.extend(claims().flat_map(Claim::owners));
    Verdict {
        drifts,
        baselines: commits.into_iter().cloned().collect(),
        keys: keys.into_iter().map(hash_of_key).collect(),
        common_keys: common_keys.into_iter().map(hash_of_key).collect(),
    }
}
