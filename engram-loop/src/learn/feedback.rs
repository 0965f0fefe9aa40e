//! Retrieval as learning: what searches returned, what was reported on it, and the strength that follows.

use engram_index::{Facet, Source};
use engram_learn::{
    Strength, Verdict,
    plumbing::{Happening, Policy, Process, Returned},
};
use engram_model::{ChangeSet, Summary, text::squeeze};
use engram_sweep::Corpus;

use super::{Learner, storable};
use crate::{
    Error, Memory,
    domain::{Domain, Fresh},
    remember::Ranking,
};

/// A report on an engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feedback {
    /// What it was found to be.
    pub verdict: Verdict,
    /// The query that returned it. Only a keyed hash of it is kept.
    pub query: String,
    /// What was seen, in a sentence.
    pub note: String,
}

impl Feedback {
    /// A report with no query or note.
    pub fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            query: String::new(),
            note: String::new(),
        }
    }
}

impl Learner<'_> {
    /// Reports on an engram, and gives its strength afterwards. One session, query and engram count once.
    pub fn report(&self, id: &str, feedback: &Feedback) -> Result<Strength, Error> {
        let (domain, summary) = self.engram(id)?;
        let (policy, today) = (domain.policy_for(Process::Feedback)?, self.memory.today());
        if !policy.takes(&summary) {
            return Err(Error::Invalid(format!(
                "feedback applies to the types {}, and {} has none of them; give it one with `engram edit ID --set type=TYPE`, or set `learn_types` in MANIFEST.md to a list that has its own",
                policy.types.join(", "),
                summary.path
            )));
        }
        storable("the note", &feedback.note, 1000)?;
        let (_turn, ledgers) = (self.turn(domain)?, self.memory.ledgers(domain));
        let (session, query, verdict) = (
            self.memory.session(),
            ledgers.hash(&feedback.query)?,
            feedback.verdict,
        );
        let mut tally = ledgers
            .record()?
            .tallies
            .remove(&summary.path)
            .unwrap_or_default();
        if tally.report(&session, &query, today, verdict) {
            let (path, note) = (summary.path, squeeze(&feedback.note));
            self.record(
                domain,
                vec![Happening::Feedback {
                    path,
                    session,
                    query,
                    verdict,
                    note,
                }],
            )?;
        }
        Ok(tally.strength(today))
    }
}

impl Memory {
    /// Gives `source` its domain's lifts and fades.
    pub(crate) fn add_strengths(
        &self,
        fresh: &Fresh<'_>,
        source: &mut Source<'_>,
    ) -> Result<(), Error> {
        let policy = Policy::of(&fresh.manifest);
        if policy.has(Process::Feedback) {
            let factors = self.ledgers(fresh.domain).factors(self.today())?;
            source.set_strengths(factors, policy.types.into_iter().map(Facet::Type).collect());
        }
        Ok(())
    }

    /// The strength of each of a domain's engrams that feedback applies to.
    pub(crate) fn strengths(
        &self,
        domain: &Domain,
    ) -> impl Fn(&Summary) -> Option<Strength> + use<> {
        let (policy, today) = (domain.policy(), self.today());
        let record = policy
            .has(Process::Feedback)
            .then(|| self.ledgers(domain).record().ok())
            .flatten();
        move |summary| {
            let tallies = &record.as_ref().filter(|_| policy.takes(summary))?.tallies;
            Some(
                tallies
                    .get(&summary.path)
                    .cloned()
                    .unwrap_or_default()
                    .strength(today),
            )
        }
    }

    /// Records the first ten hits. A failure leaves a notice, and the search stands.
    pub(crate) fn note_retrieval(&self, fresh: &[Fresh<'_>], query: &str, ranking: &mut Ranking) {
        for (index, fresh) in fresh
            .iter()
            .enumerate()
            .filter(|_| self.run.is_none() && !query.trim().is_empty())
        {
            let policy = Policy::of(&fresh.manifest);
            let hits = ranking
                .hits
                .iter()
                .take(10)
                .filter(|hit| hit.source == index && policy.takes(&hit.summary));
            let paths: Vec<_> = hits.map(|hit| hit.summary.path.clone()).collect();
            if paths.is_empty() {
                continue;
            }
            let ledgers = self.ledgers(fresh.domain);
            let returned = ledgers.hash(query).map(|query| Returned {
                day: self.today(),
                session: self.session(),
                query,
                paths,
            });
            let noted =
                returned.and_then(|returned| Ok(ledgers.retrievals().append(&[returned])?));
            ranking.notices.extend(
                noted
                    .err()
                    .map(|why| format!("the search was not recorded: {why}")),
            );
        }
    }

    /// Hands the sweep what use has shown. What came before an engram's last verification no longer counts.
    pub(crate) fn add_usage(&self, corpus: &mut Corpus) -> Result<(), Error> {
        let policy = Policy::of(&corpus.manifest);
        if policy.processes.is_empty() {
            return Ok(());
        }
        let record = self.ledgers(self.domain(&corpus.name)?).record()?;
        for engram in &corpus.engrams {
            let path = &engram.summary().path;
            let stands = |day| engram.verified_at().is_none_or(|verified| verified <= day);
            let tally = record
                .tallies
                .get(path)
                .filter(|_| policy.takes(engram.summary()));
            corpus.contradicted.extend(
                tally.map(|tally| (path.clone(), tally.sessions(Verdict::Contradicted, stands))),
            );
            let missed = record
                .schedules
                .get(path)
                .filter(|own| policy.has(Process::Review) && own.flagged && stands(own.last));
            corpus
                .missed_reviews
                .extend(missed.map(|own| (path.clone(), own.last)));
        }
        Ok(())
    }

    /// A verification answers the contradictions and the missed review before it.
    pub(crate) fn note_verified(
        &self,
        domain: &str,
        path: String,
        change: Option<String>,
    ) -> Result<(), Error> {
        let domain = self.domain(domain)?;
        if self.ledgers(domain).exist() {
            self.note(domain, vec![Happening::Verified { path, change }])
        } else {
            Ok(())
        }
    }

    /// Has the ledgers follow a change: what was learned goes with a move, is not passed on to a new engram at the same
    /// path, and comes back with an undo.
    pub(crate) fn note_change(
        &self,
        changes: &ChangeSet,
        undoes: Option<&str>,
    ) -> Result<(), Error> {
        for domain in self.domains.iter().filter(|own| {
            changes.files().iter().any(|file| file.domain == own.name) && self.ledgers(own).exist()
        }) {
            let mut events = Vec::from_iter(undoes.map(|change| Happening::Undone {
                change: change.into(),
            }));
            let new = changes.files().iter().filter(|file| {
                file.domain == domain.name && file.before.is_none() && file.moved_from.is_none()
            });
            for path in new
                .filter(|_| undoes.is_none())
                .map(|file| file.path.clone())
            {
                events.extend(self.ledgers(domain).record()?.knows(&path).then_some(
                    Happening::Arrived {
                        path,
                        tally: None,
                        schedule: None,
                    },
                ));
            }
            if !events.is_empty() {
                self.note(domain, events)?;
            }
        }
        for (file, (origin, from)) in changes
            .files()
            .iter()
            .filter_map(|file| Some((file, file.moved_from.clone()?)))
        {
            let (old, new, path) = (
                self.domain(&origin)?,
                self.domain(&file.domain)?,
                file.path.clone(),
            );
            if !self.ledgers(old).exist() {
                continue;
            } else if origin != file.domain {
                let mut record = self.ledgers(old).record()?;
                let (tally, schedule) =
                    (record.tallies.remove(&from), record.schedules.remove(&from));
                self.note(
                    new,
                    vec![Happening::Arrived {
                        path: path.clone(),
                        tally,
                        schedule,
                    }],
                )?;
            }
            self.note(
                old,
                vec![Happening::Moved {
                    from,
                    to: (origin == file.domain).then_some(path),
                }],
            )?;
        }
        Ok(())
    }
}
