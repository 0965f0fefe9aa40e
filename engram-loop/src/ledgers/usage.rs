//! Hands what use has shown to search, to reading and to the sweep.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

use engram_index::{Facet, Source};
use engram_learn::{
    Strength, Verdict,
    plumbing::{Policy, Process, Record},
};
use engram_model::{Date, Summary};
use engram_sweep::Corpus;

use super::files::Ledgers;
use crate::{Action, Error, caller::Caller, domain::Domain, view::Member};

/// The strengths of one domain's engrams.
pub(crate) struct Strengths {
    policy: Policy,
    /// `None` if the domain takes no feedback, or its ledger can't be read.
    record: Option<Record>,
    today: Date,
}

impl Strengths {
    pub(crate) fn of(caller: &Caller, domain: &Domain) -> Self {
        let policy = domain.policy();
        let mut record = None;
        if policy.has(Process::Feedback) {
            match Ledgers::of(caller, domain).record() {
                Ok(read) => record = Some(read),
                Err(error) => tracing::warn!(%error, "strengths are left out"),
            }
        }
        Self {
            policy,
            record,
            today: caller.today(),
        }
    }

    /// Returns the engram's strength, if feedback applies to it.
    pub(crate) fn get(&self, engram: &Summary) -> Option<Strength> {
        let record = self.record.as_ref()?;
        if !self.policy.takes_feedback(engram) {
            return None;
        }
        let tally = record
            .tallies
            .get(&engram.path)
            .cloned()
            .unwrap_or_default();
        Some(tally.strength(self.today))
    }
}

/// Tells which engrams have been reported as contradicted, for whatever shows an engram.
pub(crate) struct Doubts<'a> {
    caller: &'a Caller,
    /// The contradicted paths of each domain that has been asked about.
    known: RefCell<HashMap<String, BTreeSet<String>>>,
}

impl<'a> Doubts<'a> {
    pub(crate) fn new(caller: &'a Caller) -> Self {
        Self {
            caller,
            known: RefCell::default(),
        }
    }

    pub(crate) fn is_contradicted(&self, domain: &str, path: &str) -> bool {
        let mut known = self.known.borrow_mut();
        let read = || {
            let domain = self.caller.domain(domain).ok()?;
            let standings = Ledgers::of(self.caller, domain).standings().ok()?;
            let is_shown =
                !standings.contradicted.is_empty() && domain.policy().has(Process::Feedback);
            is_shown.then_some(standings.contradicted)
        };
        let paths = known
            .entry(domain.to_owned())
            .or_insert_with(|| read().unwrap_or_default());
        paths.contains(path)
    }
}

/// Gives `source` the factors by which feedback lifts or lowers the engrams of `member`.
pub(crate) fn add_strengths(
    caller: &Caller,
    member: &Member,
    source: &mut Source<'_>,
) -> Result<(), Error> {
    let policy = Policy::of(&member.indexed.manifest);
    if policy.has(Process::Feedback) {
        let factors = Ledgers::of(caller, &member.domain).standings()?.factors;
        let types = policy.types.into_iter().map(Facet::Type).collect();
        source.set_strengths(factors, types);
    }
    Ok(())
}

/// Records that a search for `query` returned these engrams of `member`. Anyone who may search may
/// leave this trace. An unattended run leaves none, since its searches say nothing about use.
pub(crate) fn note_retrieval<'a>(
    caller: &Caller,
    member: &Member,
    query: &str,
    engrams: impl Iterator<Item = &'a Summary>,
) -> Result<(), Error> {
    let policy = Policy::of(&member.indexed.manifest);
    let paths: Vec<String> = engrams
        .filter(|engram| policy.takes_feedback(engram))
        .map(|engram| engram.path.clone())
        .collect();
    if paths.is_empty() || query.trim().is_empty() || caller.access.run().is_some() {
        return Ok(());
    }
    let permit = caller.access.permit(Action::Read, &member.domain)?;
    Ledgers::append_retrieval(caller, permit, query, paths)
}

/// Tells the sweep which engrams were contradicted or missed in a review. What came before an
/// engram's last verification no longer counts.
pub(crate) fn add_to_corpus(
    caller: &Caller,
    domain: &Domain,
    corpus: &mut Corpus,
) -> Result<(), Error> {
    let policy = Policy::of(&corpus.manifest);
    if policy.processes.is_empty() {
        return Ok(());
    }
    let record = Ledgers::of(caller, domain).record()?;
    for engram in &corpus.engrams {
        let path = &engram.summary().path;
        let still_counts = |day| engram.verified_at().is_none_or(|verified| verified <= day);
        if let Some(tally) = record.tallies.get(path)
            && policy.takes_feedback(engram.summary())
        {
            let sessions = tally.sessions(Verdict::Contradicted, still_counts);
            corpus.contradicted.push((path.clone(), sessions));
        }
        if let Some(schedule) = record.schedules.get(path)
            && policy.has(Process::Review)
            && schedule.flagged
            && still_counts(schedule.last)
        {
            corpus.missed_reviews.push((path.clone(), schedule.last));
        }
    }
    Ok(())
}
