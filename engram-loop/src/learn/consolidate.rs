//! One consolidation pass: gathers what the pure functions of `engram-learn` need to decide it.

use std::cmp::Reverse;

use engram_learn::{
    Activity, Candidate, Fate, Pass, Suggestion,
    plumbing::{
        self, Canary, DomainPaths, Event, Happening, Policy, Process, Record, Space, Staged,
        WINDOW_DAYS, overlap,
    },
};
use engram_model::text::{excerpt, squeeze};

use super::learner::{Learner, check_storable, policy_with};
use crate::{
    Error, Search, credentials,
    domain::Domain,
    ledgers::{Ledgers, authorship, following::page_approvals},
    models::Fetch,
    ops::{
        meaning::contradicting_pairs,
        rank::{Effort, Meaning, rank},
    },
    view::View,
};

const MAX_LESSON_BYTES: usize = 4000;
/// How many of the engrams that a search finds for a candidate it is compared with.
const ENGRAMS_COMPARED: usize = 3;
/// How much of a candidate's text is searched for.
const QUERY_LENGTH: usize = 300;

/// The sentence of an engram that is most like a candidate.
struct ClosestSentence {
    candidate: usize,
    path: String,
    text: String,
}

impl Learner<'_> {
    /// Returns what a candidate can cite: journal lines, then feedback, then retrievals, each the
    /// latest first.
    pub fn activity(&self) -> Result<Vec<Activity>, Error> {
        let domain = self.only_domain()?;
        let mut activity = self.all_activity(domain, &self.record_of(domain)?)?;
        activity.sort_by_key(|entry| (entry.kind, Reverse(entry.day)));
        Ok(activity)
    }

    /// Stages a lesson for the next pass, and returns its id. Every citation must exist.
    pub fn suggest(&self, suggestion: &Suggestion) -> Result<String, Error> {
        self.caller.operate("suggest", || {
            let domain = self.only_domain()?;
            policy_with(domain, Process::Consolidation)?;
            check_storable("the lesson", &suggestion.text, MAX_LESSON_BYTES)?;
            let staged = Staged::suggested(suggestion, &self.activity()?, self.caller.today())
                .map_err(Error::Invalid)?;
            let id = staged.id.clone();
            self.append(domain, vec![Happening::Staged { staged }])?;
            Ok(id)
        })
    }

    /// Promotes what recurs and weakens what is no help, unless the canary trips. With `dry_run` it
    /// only explains.
    pub fn consolidate(&self) -> Result<Pass, Error> {
        self.caller.operate("consolidate", || {
            let domain = self.only_domain()?;
            let policy = policy_with(domain, Process::Consolidation)?;
            let _turn = self.take_turn(domain)?;
            if !self.dry_run
                && let Some(reason) = Ledgers::of(self.caller, domain).canary()?
            {
                return Err(Error::CanaryTripped { reason });
            }

            let mut record = self.record_of(domain)?;
            let activity = self.all_activity(domain, &record)?;
            let mut happenings = self.stage_new_lines(&mut record, &activity);
            let (mut pass, canary) = self.decide_pass(domain, &policy, &record, &activity)?;
            pass.ingested = happenings.len();
            let mut candidates = pass.candidates.iter();
            let changes_nothing = canary.is_none()
                && pass.demotions.is_empty()
                && candidates.all(|candidate| candidate.fate == Fate::Waits);
            if self.dry_run || (changes_nothing && record.has_seen(&policy)) {
                return Ok(pass);
            }

            happenings.extend(canary.map(|canary| Happening::Tripped { canary }));
            self.append(domain, happenings)?;
            if pass.canary.is_none() {
                self.carry_out(domain, &record, &mut pass)?;
            }
            self.mark_as_seen(domain, &policy)?;
            Ok(pass)
        })
    }

    /// Whether a pass or the miner has anything new to look at. It loads no model.
    pub(crate) fn is_due(&self, domain: &Domain, policy: &Policy) -> Result<bool, Error> {
        let record = self.record_of(domain)?;
        if policy.has(Process::Consolidation) {
            let activity = self.activity_with(domain, &record, &[])?;
            if !plumbing::ingest(&record, &activity).is_empty() {
                return Ok(true);
            }
        }
        if policy.has(Process::Corrections) && authorship::has_news(self.caller, domain)? {
            return Ok(true);
        }
        Ok(!record.has_seen(policy) || !page_approvals(self.caller, domain)?.is_empty())
    }

    /// Records that everything that has happened so far has been looked at under `policy`.
    pub(crate) fn mark_as_seen(&self, domain: &Domain, policy: &Policy) -> Result<(), Error> {
        let inputs = policy.checksum();
        self.append(domain, vec![Happening::Passed { inputs }])
    }

    fn all_activity(&self, domain: &Domain, record: &Record) -> Result<Vec<Activity>, Error> {
        let first_day = record.horizon(self.caller.today());
        let retrievals = Ledgers::of(self.caller, domain).retrievals_since(first_day)?;
        self.activity_with(domain, record, &retrievals)
    }

    fn activity_with(
        &self,
        domain: &Domain,
        record: &Record,
        retrievals: &[plumbing::Returned],
    ) -> Result<Vec<Activity>, Error> {
        let journal = domain.journal(WINDOW_DAYS as usize + 1)?;
        let mut activity = plumbing::activity(record, &journal, retrievals, self.caller.today());
        // A journal that was written by hand has passed no check, and a ledger can't be edited.
        activity.retain(|entry| credentials::find(&entry.text).next().is_none());
        Ok(activity)
    }

    /// Adds the lines of `activity` that are new to `record`, and returns the events that say so.
    fn stage_new_lines(&self, record: &mut Record, activity: &[Activity]) -> Vec<Happening> {
        let mut happenings = Vec::new();
        for staged in plumbing::ingest(record, activity) {
            let what = Happening::Staged { staged };
            happenings.push(what.clone());
            record.apply(Event {
                day: self.caller.today(),
                by: String::new(),
                what,
            });
        }
        happenings
    }

    /// Works out the fate of each candidate, the demotions, and whether the canary trips.
    fn decide_pass(
        &self,
        domain: &Domain,
        policy: &Policy,
        record: &Record,
        activity: &[Activity],
    ) -> Result<(Pass, Option<Canary>), Error> {
        let today = self.caller.today();
        let lines = record.lines(today);
        let mut texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        if !texts.is_empty() {
            let earlier_lessons = record.changes.iter().map(|change| change.text.as_str());
            texts.extend(earlier_lessons.filter(|text| !text.is_empty()));
        }
        let mut notices = Vec::new();
        let vectors = self.embed(domain, &texts).unwrap_or_else(|error| {
            notices.push(format!("lines were compared by their words only: {error}"));
            None
        });

        let (mut pass, canary) = self.caller.with_view_of(domain, |view, indexed| {
            let mut space = vectors.clone().unwrap_or_default();
            let mut candidates = plumbing::gather(policy, record, &space, today);
            let sentences = self.closest_sentences(view, &candidates, &space)?;
            if vectors.is_some() {
                let texts: Vec<&str> = sentences.iter().map(|sentence| &*sentence.text).collect();
                self.embed_into(&mut space, &texts)?;
            }
            let texts = sentences
                .iter()
                .map(|sentence| [&*candidates[sentence.candidate].text, &*sentence.text]);
            let contradicting = contradicting_pairs(self.caller, domain, texts.collect())
                .unwrap_or_else(|error| {
                    notices.push(format!(
                        "the model did not check for contradictions: {error}"
                    ));
                    Vec::new()
                });
            for (position, sentence) in sentences.iter().enumerate() {
                let candidate = &mut candidates[sentence.candidate];
                if contradicting.contains(&position) {
                    plumbing::contest(candidate, &sentence.path, &sentence.text);
                } else {
                    plumbing::compare(candidate, &space, &sentence.path, &sentence.text);
                }
            }

            let mut summaries = indexed.snapshot.summaries()?;
            summaries.sort_by_key(|engram| &engram.path);
            let mut engrams = Vec::new();
            let mut taking_part = Vec::new();
            for engram in summaries {
                if !engram.is_handover() {
                    engrams.push(engram.path.as_str());
                }
                if policy.takes_feedback(engram) && engram.is_current(today) {
                    taking_part.push(engram.path.as_str());
                }
            }
            let sizes = DomainPaths {
                engrams: &engrams,
                taking_part: &taking_part,
            };
            Ok(plumbing::decide(
                policy, record, today, candidates, &space, activity, &sizes,
            ))
        })?;
        pass.notices = notices;
        Ok((pass, canary))
    }

    /// Searches for each candidate, and returns the closest sentence of each of the best engrams.
    fn closest_sentences(
        &self,
        view: &View,
        candidates: &[Candidate],
        space: &Space,
    ) -> Result<Vec<ClosestSentence>, Error> {
        let embedder = self.caller.shared.models.embedder(Fetch::Never).ok();
        // Missing vectors are made once, by the first search.
        let mut embed_words = Effort::FULL_EMBED_WORDS;
        let mut sentences = Vec::new();
        for (position, candidate) in candidates.iter().enumerate() {
            let mut search = Search::new(excerpt(&candidate.text, QUERY_LENGTH));
            search.limit = ENGRAMS_COMPARED;
            let meaning = embedder
                .zip(space.vector(&candidate.text))
                .map(|(embedder, vector)| Meaning {
                    embedder,
                    vector: vector.to_vec(),
                });
            let effort = Effort::unasked(std::mem::take(&mut embed_words));
            for hit in rank(self.caller, view, &search, effort, meaning.as_ref())?.hits {
                if let Some(text) = closest_sentence(&hit.passage, &candidate.text) {
                    sentences.push(ClosestSentence {
                        candidate: position,
                        path: hit.summary.path,
                        text,
                    });
                }
            }
        }
        Ok(sentences)
    }
}

/// Returns the sentence or whole line of `passage` that shares the most words with `text`.
fn closest_sentence(passage: &str, text: &str) -> Option<String> {
    let lines = passage.lines().map(without_bullet);
    let pieces = lines.flat_map(|line| line.split_inclusive(". ").chain([line]));
    let scored = pieces
        .map(squeeze)
        .filter(|piece| !piece.is_empty())
        .map(|piece| (overlap(text, &piece), piece));
    let (_, closest) = scored.max_by(|(first, _), (second, _)| first.total_cmp(second))?;
    Some(closest)
}

/// Returns a line without its bullet and its category.
fn without_bullet(line: &str) -> &str {
    let line = line.trim_start_matches(['-', '*', '#', '>', ' ', '\t']);
    match line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "))
    {
        Some((_category, statement)) => statement,
        None => line,
    }
}
