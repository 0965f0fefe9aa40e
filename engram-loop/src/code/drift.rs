//! Finds the drifts of a domain's notes, for a sweep and for the marks on what is read.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, mpsc},
    time::Duration,
};

use engram_code::{
    Drift,
    plumbing::{Claim, Comparison, Suspicion, keep_telling},
};
use engram_model::{Checksum, Engram, Level, Summary, text::count};
use engram_sweep::{Corpus, Rule};
use rayon::prelude::*;

use super::{
    baselines::{Baselines, Note, baselines},
    culprit::explain,
    project::{Project, projects_of},
    record::Record,
    revisions::Revisions,
    verdicts::{Verdict, Verdicts, hash_of_key},
};
use crate::{Error, caller::Caller, domain::Domain, error::without_paths, sync::lock};

/// How long a search or a reading waits for marks that are not cached.
pub(crate) const MARK_TIMEOUT: Duration = Duration::from_millis(1500);
/// The same for a prompt's hook, which has under a second in all.
pub(crate) const UNASKED_MARK_TIMEOUT: Duration = Duration::from_millis(350);

/// Returns whether `summary` is that of a note that claims to hold now, and so can drift.
pub(crate) fn describes_code(caller: &Caller, summary: &Summary) -> bool {
    let is_note = !summary.is_template() && !summary.is_listing() && !summary.is_journal();
    is_note && summary.is_current(caller.today())
}

/// Adds the drifts of the corpus's notes. Returns one notice for each thing that stood in the way.
pub(crate) fn add_to_corpus(caller: &Caller, domain: &Domain, corpus: &mut Corpus) -> Vec<String> {
    let (projects, missing) = projects_of(caller, domain);
    let engrams = corpus.engrams.iter();
    let engrams: Vec<&Engram> = engrams
        .filter(|engram| describes_code(caller, engram.summary()))
        .collect();
    let mut notices = Vec::new();
    if let Some(folder) = missing.first()
        && engrams
            .iter()
            .any(|engram| !Note::of(engram).claims.is_empty())
    {
        notices.push(format!(
            "{} is not in a git repository, so no note was held against its code; correct \
             domains.{}.projects",
            folder.display(),
            domain.name
        ));
    }
    for project in &projects {
        let judged = with_verdicts(domain, project, |verdicts| {
            let present: HashSet<Checksum> = engrams
                .iter()
                .map(|engram| engram.summary().checksum)
                .collect();
            verdicts.by_note.retain(|note, _| present.contains(note));
            update(caller, domain, project, verdicts, &engrams)?;
            for summary in engrams.iter().map(|engram| engram.summary()) {
                let drifts = verdicts
                    .by_note
                    .get(&summary.checksum)
                    .map(|verdict| &verdict.drifts);
                corpus.drifts.extend(
                    drifts
                        .into_iter()
                        .flatten()
                        .map(|drift| (summary.path.clone(), drift.clone())),
                );
            }
            Ok::<_, Error>(doubt(verdicts))
        });
        notices.extend(
            judged.unwrap_or_else(|error| {
                Some(format!("no note was held against the code: {error}"))
            }),
        );
    }
    // An account of a shared instance has no business with the server's folders.
    let is_account = caller.scope().read.is_some();
    let worded = notices.iter().map(|notice| match is_account {
        true => format!("{}: {}", domain.name, without_paths(notice)),
        false => format!("{}: {notice}", domain.name),
    });
    worded.collect()
}

/// Says so if the history lacks the code against which some notes were written.
fn doubt(verdicts: &Verdicts) -> Option<String> {
    let is_cut_off = |verdict: &&Verdict| {
        let mut baselines = verdict.baselines.iter();
        baselines.any(|baseline| verdicts.cut_off_at.contains(baseline))
    };
    let cut_off = verdicts.by_note.values().filter(is_cut_off).count();
    if cut_off > 0 {
        return Some(format!(
            "the repository is a shallow clone, so code-drift sees no change from before its \
             oldest commit ({}); run `git fetch --unshallow`",
            count(cut_off, "note")
        ));
    }
    (!verdicts.lost.is_empty()).then(|| {
        format!(
            "the repository's history was rewritten, so code-drift may miss a change from before \
             that ({}); there is nothing to repair",
            count(verdicts.lost.len(), "note")
        )
    })
}

/// Returns the drifts that nobody has acknowledged, by the checksum of each of `notes`.
///
/// What is not cached is worked out on a thread, and left out if it takes longer than `timeout`.
/// A sweep has no such limit, and the briefing of each session runs one.
pub(crate) fn marks(
    caller: &Caller,
    domain: &Arc<Domain>,
    notes: &[&Summary],
    timeout: Duration,
) -> HashMap<Checksum, Vec<Drift>> {
    let notes: Vec<(String, Checksum)> = notes
        .iter()
        .filter(|summary| describes_code(caller, summary))
        .map(|summary| (summary.path.clone(), summary.checksum))
        .collect();
    if notes.is_empty() || timeout.is_zero() {
        return HashMap::new();
    }
    let (projects, _) = projects_of(caller, domain);
    if projects.is_empty() || Rule::CODE_DRIFT.level(&domain.manifest()) == Level::Off {
        return HashMap::new();
    }

    let (sender, receiver) = mpsc::channel();
    let caller = caller.clone();
    let domain = Arc::clone(domain);
    std::thread::spawn(move || {
        let mut marks = HashMap::new();
        for project in &projects {
            let marked = with_verdicts(&domain, project, |verdicts| {
                add_marks(&caller, &domain, project, verdicts, &notes, &mut marks)
            });
            if let Err(error) = marked {
                tracing::debug!(kind = ?error.kind(), "drifted notes are not marked");
            }
        }
        sender.send(marks).ok();
    });
    receiver.recv_timeout(timeout).unwrap_or_default()
}

fn add_marks(
    caller: &Caller,
    domain: &Domain,
    project: &Project,
    verdicts: &mut Verdicts,
    notes: &[(String, Checksum)],
    marks: &mut HashMap<Checksum, Vec<Drift>>,
) -> Result<(), Error> {
    if !verdicts.is_current(project) || !notes.iter().all(|(_, note)| verdicts.covers(*note)) {
        let mut engrams = Vec::new();
        for (path, _) in notes {
            engrams.extend(domain.engram(path)?);
        }
        update(caller, domain, project, verdicts, &Vec::from_iter(&engrams))?;
    }
    for (_, note) in notes {
        let verdict = verdicts.by_note.get(note);
        if let Some(verdict) = verdict.filter(|verdict| !verdict.is_acknowledged) {
            marks
                .entry(*note)
                .or_default()
                .extend(verdict.drifts.iter().cloned());
        }
    }
    Ok(())
}

fn with_verdicts<T>(
    domain: &Domain,
    project: &Project,
    work: impl FnOnce(&mut Verdicts) -> T,
) -> T {
    let mut kept = lock(&domain.verdicts);
    let file = Verdicts::file(domain, project);
    work(
        kept.entry(file)
            .or_insert_with_key(|file| Verdicts::load(file)),
    )
}

/// Makes sure that `verdicts` are for the present head, and cover `engrams`.
fn update(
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
            keep_telling(&mut suspicions);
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
        is_acknowledged: engram_sweep::acknowledges_drifts(note.engram, &drifts),
        drifts,
        baselines: commits.into_iter().cloned().collect(),
        keys: keys.into_iter().map(hash_of_key).collect(),
        common_keys: common_keys.into_iter().map(hash_of_key).collect(),
    }
}
