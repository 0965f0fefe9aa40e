//! One pass: gathers what the pure functions need, and applies what they decide.

use engram_learn::{
    Activity, Candidate, Fate, Pass, Queued, Suggestion,
    plumbing::{
        self, Event, Happening, Policy, Process, Record, Sizes, Space, Staged, WINDOW_DAYS, overlap,
    },
};
use engram_model::text::{excerpt, squeeze};

use super::{Learner, storable};
use crate::{
    Error, NewEngram, Search, Verb,
    domain::{Domain, Fresh},
    models::Fetch,
    remember::Effort,
};

impl Learner<'_> {
    /// What a candidate can cite: journal lines, then feedback, then retrievals, each the latest first.
    pub fn activity(&self) -> Result<Vec<Activity>, Error> {
        let domain = self.only()?;
        let mut all = self.activity_in(domain, &self.memory.ledgers(domain).record()?, true)?;
        all.sort_by_key(|own| (own.kind, std::cmp::Reverse(own.day)));
        Ok(all)
    }

    pub(super) fn activity_in(
        &self,
        domain: &Domain,
        record: &Record,
        with_retrievals: bool,
    ) -> Result<Vec<Activity>, Error> {
        let (today, mut returned) = (self.memory.today(), Vec::new());
        if with_retrievals {
            let horizon = record.horizon(today);
            let retrievals = self.memory.ledgers(domain).retrievals();
            retrievals.read_from(0, |own| {
                returned.extend((own.day >= horizon).then_some(own))
            })?;
        }
        let mut all = plumbing::activity(
            record,
            &domain.journal(WINDOW_DAYS as usize + 1)?,
            &returned,
            today,
        );
        // A journal that was written by hand has passed no check, and a ledger can't be edited.
        all.retain(|own| crate::write::credential_in(&own.text).is_none());
        Ok(all)
    }

    /// Stages a lesson for the next pass, and gives its id. Every citation must exist.
    pub fn suggest(&self, suggestion: &Suggestion) -> Result<String, Error> {
        let domain = self.only()?;
        domain.policy_for(Process::Consolidation)?;
        storable("the lesson", &suggestion.text, 4000)?;
        let staged = Staged::suggested(suggestion, &self.activity()?, self.memory.today())
            .map_err(Error::Invalid)?;
        let id = staged.id.clone();
        self.record(domain, vec![Happening::Staged { staged }])
            .map(|()| id)
    }

    /// Promotes what recurs and weakens what is no help, unless the canary trips. With `dry_run` it only explains.
    pub fn consolidate(&self) -> Result<Pass, Error> {
        let (domain, today) = (self.only()?, self.memory.today());
        let (policy, _turn) = (
            domain.policy_for(Process::Consolidation)?,
            self.turn(domain)?,
        );
        let mut record = self.memory.ledgers(domain).record()?;
        if let Some(canary) = record.canary.as_ref().filter(|_| !self.dry_run) {
            return Err(Error::Invalid(format!(
                "{}; {}",
                canary.why,
                super::decide::HOW_TO_CLEAR
            )));
        }
        let activity = self.activity_in(domain, &record, true)?;
        let ingested = plumbing::ingest(&record, &activity)
            .into_iter()
            .map(|staged| Happening::Staged { staged });
        let mut events: Vec<_> = ingested.collect();
        events.iter().for_each(|what| {
            record.apply(Event {
                day: today,
                by: String::new(),
                what: what.clone(),
            })
        });

        let (mut space, lines) = (None, record.lines(today));
        let earlier = record
            .changes
            .iter()
            .map(|change| &*change.text)
            .filter(|text| !text.is_empty() && !lines.is_empty());
        let texts: Vec<_> = lines
            .iter()
            .map(|line| &*line.text)
            .chain(earlier)
            .collect();
        let notice = self
            .embed(&mut space, &texts)
            .err()
            .map(|why| format!("lines were compared by their words only: {why}"));
        let space = space.filter(|_| notice.is_none());
        let (mut pass, canary) =
            self.memory
                .with_fresh(std::slice::from_ref(&domain.name), |fresh| {
                    let mut candidates = plumbing::gather(
                        &policy,
                        &record,
                        space.as_ref().unwrap_or(&Space::default()),
                        today,
                    );
                    let space = self.hold_against_engrams(fresh, &mut candidates, space.clone())?;
                    let engrams = fresh[0].snapshot.summaries()?;
                    let taking_part = engrams
                        .iter()
                        .filter(|own| policy.takes(own) && own.is_current(today));
                    let mut taking_part: Vec<_> = taking_part.map(|own| &*own.path).collect();
                    taking_part.sort_unstable();
                    let mut paths: Vec<_> = engrams
                        .iter()
                        .filter(|own| !own.is_handover())
                        .map(|own| &*own.path)
                        .collect();
                    paths.sort_unstable();
                    let sizes = Sizes {
                        engrams: &paths,
                        taking_part: &taking_part,
                    };
                    Ok(plumbing::decide(
                        (&policy, &record, today),
                        candidates,
                        &space,
                        &activity,
                        &sizes,
                    ))
                })?;
        (pass.ingested, pass.notices) = (events.len(), notice.into_iter().collect());
        if self.dry_run {
            return Ok(pass);
        }
        let is_idle = canary.is_none()
            && pass.demotions.is_empty()
            && pass.candidates.iter().all(|own| own.fate == Fate::Waits);
        if is_idle && record.has_seen(&policy) {
            return Ok(pass);
        }
        events.extend(canary.map(|canary| Happening::Tripped { canary }));
        self.record(domain, events)?;
        if pass.canary.is_none() {
            self.apply(domain, &record, &mut pass)?;
        }
        self.record(
            domain,
            vec![Happening::Passed {
                inputs: policy.checksum(),
            }],
        )?;
        Ok(pass)
    }

    /// Compares each candidate with the closest sentence of each of the three engrams that a search finds for it.
    fn hold_against_engrams(
        &self,
        fresh: &[Fresh<'_>],
        candidates: &mut [Candidate],
        mut space: Option<Space>,
    ) -> Result<Space, Error> {
        let embedder = self.memory.shared.models.embedder(Fetch::Never).ok();
        let mut nearest = Vec::new();
        for (at, candidate) in candidates.iter().enumerate() {
            let search = Search {
                limit: 3,
                ..Search::new(excerpt(&candidate.text, 300))
            };
            let meaning = embedder.zip(
                space
                    .as_ref()
                    .and_then(|space| space.vector(&candidate.text))
                    .map(<[f32]>::to_vec),
            );
            let effort = Effort {
                fetch: Fetch::Never,
                backlog: if at == 0 { 25_000 } else { 0 },
                only_current: true,
            };
            for hit in self
                .memory
                .rank(fresh, &search, effort, meaning.as_ref())?
                .hits
            {
                let lines = hit.passage.lines().map(statement);
                let pieces = lines
                    .flat_map(|line| line.split_inclusive(". ").chain([line]))
                    .map(squeeze);
                let scored = pieces
                    .filter(|piece| !piece.is_empty())
                    .map(|piece| (overlap(&candidate.text, &piece), piece));
                nearest.extend(
                    scored
                        .max_by(|a, b| a.0.total_cmp(&b.0))
                        .map(|(_, piece)| (at, hit.summary.path.clone(), piece)),
                );
            }
        }
        if space.is_some() {
            self.embed(
                &mut space,
                &nearest
                    .iter()
                    .map(|(.., piece)| &**piece)
                    .collect::<Vec<_>>(),
            )?;
        }
        let space = space.unwrap_or_default();
        nearest
            .iter()
            .for_each(|(at, path, piece)| candidates[*at].compare(&space, path, piece));
        Ok(space)
    }

    fn apply(&self, domain: &Domain, record: &Record, pass: &mut Pass) -> Result<(), Error> {
        let (today, mut changes, mut lines) = (self.memory.today(), Vec::new(), Vec::new());
        for candidate in pass
            .candidates
            .iter_mut()
            .filter(|own| own.fate != Fate::Waits)
        {
            match (candidate.fate == Fate::Promoted).then(|| self.promote(domain, candidate)) {
                Some(Err(
                    error @ (Error::Credential { .. } | Error::Invalid(_) | Error::Plan(_)),
                )) => {
                    pass.notices
                        .push(format!("candidate {} was dropped: {error}", candidate.id));
                    candidate.fate = Fate::Declined;
                }
                Some(promoted) => {
                    let change = promoted?;
                    candidate.path = Some(change.path.clone());
                    self.record(
                        domain,
                        vec![Happening::Queued {
                            change: change.clone(),
                        }],
                    )?;
                    changes.push(change);
                }
                None => {}
            }
            lines.extend(candidate.lines.clone());
        }
        let demotions: Vec<_> = pass
            .demotions
            .iter()
            .map(|own| Queued::demotion(own.clone(), today, record))
            .collect();
        let queued = demotions.iter().map(|change| Happening::Queued {
            change: change.clone(),
        });
        self.record(
            domain,
            queued
                .chain((!lines.is_empty()).then_some(Happening::Consumed { lines }))
                .collect(),
        )?;
        let rates = record.keep_rates();
        let is_trusted = |change: &&Queued| {
            domain.settings.auto_keep
                && rates
                    .iter()
                    .any(|rate| rate.kind == change.kind && rate.strong)
        };
        changes
            .iter()
            .chain(&demotions)
            .filter(is_trusted)
            .try_for_each(|change| self.settle(domain, change, true, true).map(drop))
    }

    fn promote(&self, domain: &Domain, candidate: &Candidate) -> Result<Queued, Error> {
        let (title, body) = candidate.draft();
        let written = self.memory.writer().plan(Verb::Learn, |plan| {
            let is_taken = !plan.graph().titled(&domain.name, &title).is_empty();
            let mut new = NewEngram::new(
                if is_taken {
                    format!("{title} ({})", candidate.id)
                } else {
                    title.clone()
                },
                &body,
            );
            (new.folder, new.fields) = (
                Some("lessons".into()),
                vec![
                    ("type".into(), "lesson".into()),
                    ("status".into(), "draft".into()),
                ],
            );
            Ok((
                Some(plan.create(&domain.name, &new)?),
                format!("promote {}", excerpt(&title, 100)),
            ))
        })?;
        let mut change = Queued::promotion(
            candidate,
            self.memory.today(),
            written.path.unwrap_or_default(),
            body,
        );
        change.checksum = written.checksum;
        Ok(change)
    }

    /// Whether a pass or the miner has anything new to look at. It loads no model.
    pub(crate) fn is_due(&self, domain: &Domain, policy: &Policy) -> Result<bool, Error> {
        let record = self.memory.ledgers(domain).record()?;
        let has_lines = policy.has(Process::Consolidation)
            && !plumbing::ingest(&record, &self.activity_in(domain, &record, false)?).is_empty();
        Ok(has_lines
            || !record.has_seen(policy)
            || !self.memory.reflection_approvals(domain)?.is_empty())
    }

    pub(crate) fn mine_if_on(
        &self,
        domain: &Domain,
    ) -> Result<Vec<engram_learn::HouseRule>, Error> {
        if domain.policy().has(Process::Corrections) {
            self.mine()
        } else {
            Ok(Vec::new())
        }
    }

    /// Either way, what has happened so far counts as seen.
    pub(crate) fn consolidate_if_on(&self, domain: &Domain) -> Result<Pass, Error> {
        let policy = domain.policy();
        if policy.has(Process::Consolidation) {
            return self.consolidate();
        }
        self.record(
            domain,
            vec![Happening::Passed {
                inputs: policy.checksum(),
            }],
        )
        .map(|()| Pass::default())
    }
}

/// A line without its bullet and category.
fn statement(line: &str) -> &str {
    let line = line.trim_start_matches(['-', '*', '#', '>', ' ', '\t']);
    line.strip_prefix('[')
        .and_then(|rest| rest.split_once("] "))
        .map_or(line, |(_, rest)| rest)
}
