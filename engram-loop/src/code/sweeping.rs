//! Gives a sweep the drifts of a domain's notes, and says what stood in the way.

use std::collections::HashSet;

use engram_code::plumbing::claims;
use engram_model::{Checksum, Engram, text::count};
use engram_sweep::Corpus;

use super::{
    judge::{describes_code, update},
    marks::resume_judging,
    project::projects_of,
    verdicts::{Verdict, Verdicts, with_verdicts},
};
use crate::{Error, caller::Caller, domain::Domain, error::without_paths};

/// Adds the drifts of the corpus's notes. Returns one notice for each thing that stood in the way.
pub(crate) fn add_to_corpus(caller: &Caller, domain: &Domain, corpus: &mut Corpus) -> Vec<String> {
    let (projects, missing) = projects_of(caller, domain);
    let mut engrams: Vec<&Engram> = corpus.engrams.iter().collect();
    engrams.retain(|engram| describes_code(caller, engram.summary()));
    let mut notices = Vec::new();
    if let Some(folder) = missing.first()
        && engrams.iter().any(|engram| !claims(engram).is_empty())
    {
        notices.push(format!(
            "code-drift does not look at {}, which is in no git repository; name a repository in \
             domains.{}.projects, or switch the rule off in MANIFEST.md",
            folder.display(),
            domain.name
        ));
    }
    for project in &projects {
        let judged = with_verdicts(domain, project, |verdicts| {
            let summaries = || engrams.iter().map(|engram| engram.summary());
            let present: HashSet<Checksum> = summaries().map(|summary| summary.checksum).collect();
            verdicts.by_note.retain(|note, _| present.contains(note));
            update(caller, domain, project, verdicts, &engrams)?;
            for summary in summaries() {
                for drift in verdicts.drifts_of(summary.checksum) {
                    corpus.drifts.push((summary.path.clone(), drift.clone()));
                }
            }
            resume_judging(domain);
            Ok::<_, Error>(history_notice(verdicts))
        });
        match judged {
            Ok(notice) => notices.extend(notice),
            Err(error) => notices.push(format!("no note was held against the code: {error}")),
        }
    }
    // An account of a shared instance has no business with the server's folders.
    if caller.scope().read.is_some() {
        notices = notices.iter().map(|notice| without_paths(notice)).collect();
    }
    notices
        .iter()
        .map(|notice| format!("{}: {notice}", domain.name))
        .collect()
}

/// Says so if the history lacks the code against which some notes were written.
fn history_notice(verdicts: &Verdicts) -> Option<String> {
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
