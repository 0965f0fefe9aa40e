//! What a ledger comes to, event by event.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize};

use crate::{
    Activity, Approval, ChangeKind, HouseRule, Queued, RuleStatus, Schedule, Verdict,
    activity::WINDOW_DAYS,
    candidate::Staged,
    event::{Event, Happening},
    strength::Tally,
};

/// So many of the latest reports can be cited.
const REPORTS: usize = 2000;
/// The first pass looks back so many days.
const LOOK_BACK: i32 = 30;

/// A pass that applied nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Canary {
    pub why: String,
    /// The staged lines and the paths of the changes that it held back.
    pub held: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Record {
    pub tallies: BTreeMap<String, Tally>,
    pub schedules: BTreeMap<String, Schedule>,
    /// The engrams whose review has an answer and no grade.
    pub answered: BTreeSet<String>,
    pub(crate) reports: VecDeque<Activity>,
    pub(crate) moves: Vec<(Date, String, String)>,
    /// The latest verifications: the change, the path, and the tally and flag before.
    verified: VecDeque<(Option<String>, String, Tally, bool)>,
    pub(crate) staged: Vec<Staged>,
    /// Every line that was staged within the window, with its day.
    pub(crate) ingested: BTreeMap<String, Date>,
    first_pass: Option<Date>,
    /// The policy and the revision that the last pass saw.
    seen: Option<(Checksum, u64)>,
    /// Counts the events that give a pass something new to look at.
    revision: u64,
    pub changes: Vec<Queued>,
    pub canary: Option<Canary>,
    /// What a person has let past the canary.
    pub(crate) allowed: BTreeSet<String>,
    pub approvals: BTreeMap<String, Approval>,
    pub rules: Vec<HouseRule>,
}

#[doc(hidden)]
impl Record {
    /// The first day whose activity counts.
    pub fn horizon(&self, today: Date) -> Date {
        self.first_pass
            .unwrap_or(today)
            .plus_days(-LOOK_BACK)
            .max(today.plus_days(-WINDOW_DAYS))
    }

    /// Whether nothing has happened since the last pass under this policy.
    pub fn has_seen(&self, policy: &crate::policy::Policy) -> bool {
        self.seen.map_or(self.revision == 0, |seen| {
            seen == (policy.checksum(), self.revision)
        })
    }

    pub fn apply(&mut self, Event { day, by, what }: Event) {
        match what {
            Happening::Feedback {
                path,
                session,
                query,
                verdict,
                note,
            } => {
                if self
                    .tallies
                    .entry(path.clone())
                    .or_default()
                    .report(&session, &query, day, verdict)
                {
                    self.reports.push_back(Activity::feedback(
                        day, path, session, &query, verdict, &note,
                    ));
                    self.reports
                        .drain(..self.reports.len().saturating_sub(REPORTS));
                    self.revision += 1;
                }
            }
            Happening::Undone { change } => self.undo(Some(change)),
            Happening::Verified { path, change } => {
                let was_flagged = self
                    .schedules
                    .get(&path)
                    .is_some_and(|schedule| schedule.flagged);
                self.verified.push_front((
                    change,
                    path.clone(),
                    self.tallies.get(&path).cloned().unwrap_or_default(),
                    was_flagged,
                ));
                self.verified.truncate(32);
                self.tallies
                    .entry(path.clone())
                    .and_modify(|tally| tally.forget(Verdict::Contradicted));
                self.schedules
                    .entry(path)
                    .and_modify(|schedule| schedule.flagged = false);
            }
            Happening::Moved { from, to } => self.follow(day, from, to),
            Happening::Arrived {
                path,
                tally,
                schedule,
            } => {
                self.abandon(&path);
                self.place(&path, tally, schedule);
            }
            Happening::Answered { path, .. } => _ = self.answered.insert(path),
            Happening::Graded { path, grade } => {
                self.answered.remove(&path);
                let schedule = Schedule::after(self.schedules.get(&path).copied(), grade, day);
                self.schedules.insert(path, schedule);
            }
            Happening::Staged { staged } => {
                if self
                    .ingested
                    .insert(staged.id.clone(), staged.day)
                    .is_none()
                {
                    self.staged.push(staged);
                    self.revision += 1;
                }
            }
            Happening::Consumed { lines } => self.consume(&lines.into_iter().collect()),
            Happening::Queued { change } => {
                if change.kind == ChangeKind::Demotion {
                    self.tallies
                        .entry(change.path.clone())
                        .or_default()
                        .set_weakened(true);
                }
                self.changes.push(change);
            }
            Happening::Decided {
                id,
                kept,
                automatic,
                change,
            } => self.decide(&id, kept, automatic, change),
            Happening::Tripped { canary } => self.canary = Some(canary),
            Happening::Cleared { apply } => self.clear(apply),
            Happening::Passed { inputs } => {
                self.first_pass.get_or_insert(day);
                let horizon = self.horizon(day);
                self.staged.retain(|staged| staged.day >= horizon);
                self.ingested.retain(|_, day| *day >= horizon);
                self.moves.retain(|(day, ..)| *day >= horizon);
                self.seen = Some((inputs, self.revision));
                self.allowed.clear();
            }
            Happening::Approved { approval } => {
                self.approvals.insert(approval.id.clone(), approval);
                self.revision += 1;
            }
            Happening::Proposed { rule } => self.rules.push(rule),
            Happening::Worded { id, text } => {
                if let Some(rule) = self
                    .rule(&id)
                    .filter(|rule| rule.status == RuleStatus::Proposed)
                {
                    (rule.text, rule.worded_by) = (text, Some(by));
                }
            }
            Happening::Ruled { id, text } => {
                let Some(rule) = self.rule(&id) else { return };
                rule.status = if text.is_some() {
                    RuleStatus::Accepted
                } else {
                    RuleStatus::Rejected
                };
                if let Some(text) = text.filter(|text| *text != rule.text) {
                    (rule.text, rule.worded_by) = (text, Some(by));
                }
            }
        }
    }

    fn rule(&mut self, id: &str) -> Option<&mut HouseRule> {
        self.rules.iter_mut().find(|rule| rule.id == id)
    }

    fn consume(&mut self, lines: &BTreeSet<String>) {
        self.staged.retain(|staged| !lines.contains(&staged.id));
    }

    /// Whether anything is recorded about the engram at `path`.
    pub fn knows(&self, path: &str) -> bool {
        self.tallies.contains_key(path)
            || self.schedules.contains_key(path)
            || self.changes.iter().any(|change| change.path == path)
    }

    fn abandon(&mut self, path: &str) {
        self.changes
            .iter_mut()
            .filter(|change| change.path == path)
            .for_each(|change| change.gone = true);
    }

    fn undo(&mut self, undone: Option<String>) {
        for change in self
            .changes
            .iter_mut()
            .filter(|change| change.change == undone)
        {
            (change.kept, change.automatic, change.change) = (None, false, None);
            self.approvals.remove(&change.id);
        }
        if let Some((_, path, before, was_flagged)) = self
            .verified
            .iter()
            .position(|own| own.0 == undone)
            .and_then(|at| self.verified.remove(at))
        {
            self.tallies
                .entry(path.clone())
                .and_modify(|tally| tally.take_contradictions(before));
            self.schedules
                .entry(path)
                .and_modify(|schedule| schedule.flagged |= was_flagged);
        }
    }

    fn place(&mut self, path: &str, tally: Option<Tally>, schedule: Option<Schedule>) {
        self.tallies.remove(path);
        self.schedules.remove(path);
        self.tallies
            .extend(tally.map(|tally| (path.to_owned(), tally)));
        self.schedules
            .extend(schedule.map(|schedule| (path.to_owned(), schedule)));
    }

    fn follow(&mut self, day: Date, from: String, to: Option<String>) {
        let (tally, schedule) = (self.tallies.remove(&from), self.schedules.remove(&from));
        let was_answered = self.answered.remove(&from);
        let Some(to) = to else {
            return self.abandon(&from);
        };
        self.abandon(&to);
        self.place(&to, tally, schedule);
        self.answered.extend(was_answered.then(|| to.clone()));
        self.changes
            .iter_mut()
            .filter(|change| change.path == from && !change.gone)
            .for_each(|change| change.path = to.clone());
        self.moves.push((day, from, to));
    }

    fn decide(&mut self, id: &str, kept: bool, automatic: bool, made: Option<String>) {
        let Some(change) = self
            .changes
            .iter_mut()
            .find(|own| own.id == id && own.kept.is_none())
        else {
            return;
        };
        (change.kept, change.automatic, change.change) = (Some(kept), automatic, made);
        if change.kind == ChangeKind::Demotion && !kept {
            self.tallies
                .entry(change.path.clone())
                .and_modify(|tally| tally.set_weakened(false));
        }
    }

    fn clear(&mut self, apply: bool) {
        let Some(Canary { held, .. }) = self.canary.take() else {
            return;
        };
        self.revision += 1;
        if apply {
            return self.allowed.extend(held);
        }
        self.consume(&held);
        for path in held {
            self.tallies
                .entry(path)
                .and_modify(|tally| tally.forget(Verdict::Unhelpful));
        }
    }
}

#[cfg(test)]
mod tests;
