//! The state that results from applying a ledger's events in order.
//!
//! `engram-loop` caches a serialised [`Record`] as a checkpoint, so its form must stay the same.

mod entries;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use engram_model::Date;
use serde::{Deserialize, Serialize};

pub(crate) use self::entries::Move;
use self::entries::{LastPass, Verification};
use crate::{
    approval::{Approval, EditRate, WeeklyEditRate},
    citation::Activity,
    event::{Canary, Event, Happening},
    house_rule::{HouseRule, RuleStatus},
    policy::Policy,
    queued::{ChangeKind, Queued},
    schedule::Schedule,
    staged::Staged,
    strength::{Tally, Verdict},
};

/// Activity and staged lines no longer count once they are more than this many days old.
pub const WINDOW_DAYS: i32 = 60;
/// The first pass looks back this many days, so that an old journal does not flood it.
const FIRST_PASS_DAYS: i32 = 30;
/// The number of latest reports that a suggestion can cite.
const MAX_CITABLE_REPORTS: usize = 2000;
/// The number of latest verifications whose effect an undo can take back.
const MAX_UNDOABLE_VERIFICATIONS: usize = 32;
/// The number of latest staged lines that a pass compares. Each is compared with all the others.
const MAX_LINES_PER_PASS: usize = 2000;

/// Everything that one domain has learned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The reports on each engram, by path.
    pub tallies: BTreeMap<String, Tally>,
    /// The review schedule of each engram that has been reviewed, by path.
    pub schedules: BTreeMap<String, Schedule>,
    /// The paths of the engrams whose review has an answer but no grade.
    pub answered: BTreeSet<String>,
    /// The latest reports, oldest first.
    pub(crate) reports: VecDeque<Activity>,
    /// The moves within the window, oldest first.
    pub(crate) moves: Vec<Move>,
    /// The latest verifications, newest first.
    verified: VecDeque<Verification>,
    /// The lines that no pass has dealt with, oldest first.
    staged: Vec<Staged>,
    /// The id and day of every line that was staged within the window, so none is staged twice.
    pub(crate) ingested: BTreeMap<String, Date>,
    first_pass: Option<Date>,
    #[serde(rename = "seen")]
    last_pass: Option<LastPass>,
    /// Counts the events that give a pass something to look at.
    revision: u64,
    /// Every promotion and demotion, decided or not, oldest first.
    pub changes: Vec<Queued>,
    /// The tripped canary, until a person clears it.
    pub canary: Option<Canary>,
    /// The line ids and paths that a person has let past the canary for the next pass.
    pub(crate) allowed: BTreeSet<String>,
    /// What people did with drafts, by id.
    pub approvals: BTreeMap<String, Approval>,
    /// Every house rule that was proposed, whatever became of it.
    pub rules: Vec<HouseRule>,
    /// The rules that have become files, each with the change that wrote it.
    #[serde(default)]
    pub filed: BTreeMap<String, Option<String>>,
}

impl Record {
    /// Returns the first day whose activity counts.
    pub fn horizon(&self, today: Date) -> Date {
        let first_day = self.first_pass.unwrap_or(today).plus_days(-FIRST_PASS_DAYS);
        first_day.max(today.plus_days(-WINDOW_DAYS))
    }

    /// Returns whether nothing has happened since the last pass, and that pass had this policy.
    pub fn has_seen(&self, policy: &Policy) -> bool {
        match self.last_pass {
            Some(pass) => pass.policy == policy.checksum() && pass.revision == self.revision,
            None => self.revision == 0,
        }
    }

    /// Returns whether anything is recorded about the engram at `path`.
    pub fn knows(&self, path: &str) -> bool {
        self.tallies.contains_key(path)
            || self.schedules.contains_key(path)
            || self.changes.iter().any(|change| change.path == path)
    }

    /// Returns the staged lines that a pass compares, oldest first.
    pub fn lines(&self, today: Date) -> Vec<&Staged> {
        let horizon = self.horizon(today);
        let mut lines: Vec<_> = self
            .staged
            .iter()
            .filter(|staged| staged.day >= horizon)
            .collect();
        lines.drain(..lines.len().saturating_sub(MAX_LINES_PER_PASS));
        lines
    }

    /// Returns how each kind of draft was received, in the order of the kinds' names.
    pub fn edit_rates(&self) -> Vec<EditRate> {
        EditRate::by_kind(self.approvals.values())
    }

    /// Returns how the drafts of each of the latest weeks were received, oldest first.
    pub fn weekly_edit_rates(&self) -> Vec<WeeklyEditRate> {
        WeeklyEditRate::latest(self.approvals.values())
    }

    /// Returns the rules with this `status` that are no file.
    pub fn unfiled_rules(&self, status: RuleStatus) -> impl Iterator<Item = &HouseRule> {
        let rules = self.rules.iter();
        rules.filter(move |rule| rule.status == status && !self.filed.contains_key(&rule.id))
    }

    /// Applies the next event of the ledger.
    pub fn apply(&mut self, event: Event) {
        let Event { day, by, what } = event;
        match what {
            Happening::Feedback {
                path,
                session,
                query,
                verdict,
                note,
            } => {
                let tally = self.tallies.entry(path.clone()).or_default();
                if tally.report(&session, &query, day, verdict) {
                    self.add_report(Activity::feedback(
                        day, path, session, &query, verdict, &note,
                    ));
                }
            }
            Happening::Verified { path, change } => self.verify(path, change),
            Happening::Undone { change } => {
                self.undo_decisions(&change);
                self.undo_verification(&change);
                self.filed
                    .retain(|_, filed_by| filed_by.as_ref() != Some(&change));
            }
            Happening::Moved { from, to } => self.follow_move(day, from, to),
            Happening::Arrived {
                path,
                tally,
                schedule,
            } => self.replace_engram(&path, tally, schedule),
            Happening::Answered { path, .. } => {
                self.answered.insert(path);
            }
            Happening::Graded { path, grade } => {
                self.answered.remove(&path);
                let previous = self.schedules.get(&path).copied();
                self.schedules
                    .insert(path, Schedule::after(previous, grade, day));
            }
            Happening::Staged { staged } => self.stage(staged),
            Happening::Consumed { lines } => self.consume(&lines.into_iter().collect()),
            Happening::Queued { change } => self.enqueue(change),
            Happening::Decided {
                id,
                kept,
                automatic,
                change,
            } => self.decide(&id, kept, automatic, change),
            Happening::Tripped { canary } => self.canary = Some(canary),
            Happening::Cleared { apply } => self.clear_canary(apply),
            Happening::Passed { inputs } => {
                self.first_pass.get_or_insert(day);
                self.forget_before(self.horizon(day));
                self.last_pass = Some(LastPass {
                    policy: inputs,
                    revision: self.revision,
                });
                self.allowed.clear();
            }
            Happening::Approved { approval } => {
                self.approvals.insert(approval.id.clone(), approval);
                self.revision += 1;
            }
            Happening::Proposed { rule } => self.rules.push(rule),
            Happening::Worded { id, text } => self.word_proposal(&id, text, by),
            Happening::Ruled { id, text } => self.accept_or_reject(&id, text, by),
            Happening::Filed { id, change } => {
                self.filed.insert(id, change);
            }
        }
    }

    fn add_report(&mut self, report: Activity) {
        self.reports.push_back(report);
        while self.reports.len() > MAX_CITABLE_REPORTS {
            self.reports.pop_front();
        }
        self.revision += 1;
    }

    /// Clears an engram's contradictions and its missed review, and keeps both for an undo.
    fn verify(&mut self, path: String, change: Option<String>) {
        let mut tally_before = Tally::default();
        if let Some(tally) = self.tallies.get_mut(&path) {
            tally_before = tally.clone();
            tally.forget(Verdict::Contradicted);
        }
        let mut was_flagged = false;
        if let Some(schedule) = self.schedules.get_mut(&path) {
            was_flagged = schedule.flagged;
            schedule.flagged = false;
        }
        self.verified.push_front(Verification {
            change,
            path,
            tally_before,
            was_flagged,
        });
        self.verified.truncate(MAX_UNDOABLE_VERIFICATIONS);
    }

    /// Puts back what the verification with this history id cleared, if there is one.
    fn undo_verification(&mut self, undone: &str) {
        let position = self
            .verified
            .iter()
            .position(|verification| verification.change.as_deref() == Some(undone));
        let Some(verification) = position.and_then(|position| self.verified.remove(position))
        else {
            return;
        };
        if let Some(tally) = self.tallies.get_mut(&verification.path) {
            tally.restore_contradictions(&verification.tally_before);
        }
        if let Some(schedule) = self.schedules.get_mut(&verification.path) {
            schedule.flagged |= verification.was_flagged;
        }
    }

    /// Reopens the queued changes whose decision made the edit with this history id.
    fn undo_decisions(&mut self, undone: &str) {
        for queued in &mut self.changes {
            if queued.change.as_deref() == Some(undone) {
                queued.kept = None;
                queued.automatic = false;
                queued.change = None;
                self.approvals.remove(&queued.id);
            }
        }
    }

    /// Carries what is known about an engram to its next path, or drops it if there is none.
    fn follow_move(&mut self, day: Date, from: String, to: Option<String>) {
        let tally = self.tallies.remove(&from);
        let schedule = self.schedules.remove(&from);
        let was_answered = self.answered.remove(&from);
        let Some(to) = to else {
            self.mark_changes_gone(&from);
            return;
        };
        self.replace_engram(&to, tally, schedule);
        if was_answered {
            self.answered.insert(to.clone());
        }
        for change in &mut self.changes {
            if change.path == from && !change.gone {
                change.path = to.clone();
            }
        }
        self.moves.push(Move { day, from, to });
    }

    /// Gives `path` to a different engram, which must inherit nothing from the former one.
    fn replace_engram(&mut self, path: &str, tally: Option<Tally>, schedule: Option<Schedule>) {
        self.mark_changes_gone(path);
        self.tallies.remove(path);
        if let Some(tally) = tally {
            self.tallies.insert(path.to_owned(), tally);
        }
        self.schedules.remove(path);
        if let Some(schedule) = schedule {
            self.schedules.insert(path.to_owned(), schedule);
        }
    }

    fn mark_changes_gone(&mut self, path: &str) {
        for change in &mut self.changes {
            if change.path == path {
                change.gone = true;
            }
        }
    }

    fn stage(&mut self, staged: Staged) {
        let is_new = self
            .ingested
            .insert(staged.id.clone(), staged.day)
            .is_none();
        if is_new {
            self.staged.push(staged);
            self.revision += 1;
        }
    }

    fn consume(&mut self, line_ids: &BTreeSet<String>) {
        self.staged.retain(|staged| !line_ids.contains(&staged.id));
    }

    fn forget_before(&mut self, horizon: Date) {
        self.staged.retain(|staged| staged.day >= horizon);
        self.ingested.retain(|_, day| *day >= horizon);
        self.moves.retain(|moved| moved.day >= horizon);
    }

    fn enqueue(&mut self, change: Queued) {
        if change.kind == ChangeKind::Demotion {
            self.tallies
                .entry(change.path.clone())
                .or_default()
                .set_weakened(true);
        }
        self.changes.push(change);
    }

    /// Records the decision on a queued change, unless it has been decided already.
    fn decide(&mut self, id: &str, kept: bool, automatic: bool, history_id: Option<String>) {
        let is_waiting = |queued: &&mut Queued| queued.id == id && queued.kept.is_none();
        let Some(queued) = self.changes.iter_mut().find(is_waiting) else {
            return;
        };
        queued.kept = Some(kept);
        queued.automatic = automatic;
        queued.change = history_id;
        if queued.kind == ChangeKind::Demotion
            && !kept
            && let Some(tally) = self.tallies.get_mut(&queued.path)
        {
            tally.set_weakened(false);
        }
    }

    /// Ends the canary's pause. The held changes are allowed, or else their evidence is dropped
    /// so that the next pass does not trip on them again.
    fn clear_canary(&mut self, apply: bool) {
        let Some(canary) = self.canary.take() else {
            return;
        };
        self.revision += 1;
        if apply {
            self.allowed.extend(canary.held);
            return;
        }
        self.consume(&canary.held);
        for path in &canary.held {
            if let Some(tally) = self.tallies.get_mut(path) {
                tally.forget(Verdict::Unhelpful);
            }
        }
    }

    fn rule_mut(&mut self, id: &str) -> Option<&mut HouseRule> {
        self.rules.iter_mut().find(|rule| rule.id == id)
    }

    fn word_proposal(&mut self, id: &str, text: String, actor: String) {
        if let Some(rule) = self.rule_mut(id)
            && rule.status == RuleStatus::Proposed
        {
            rule.text = text;
            rule.worded_by = Some(actor);
        }
    }

    fn accept_or_reject(&mut self, id: &str, accepted_text: Option<String>, actor: String) {
        let Some(rule) = self.rule_mut(id) else {
            return;
        };
        let Some(text) = accepted_text else {
            rule.status = RuleStatus::Rejected;
            return;
        };
        rule.status = RuleStatus::Accepted;
        if text != rule.text {
            rule.text = text;
            rule.worded_by = Some(actor);
        }
    }
}

#[cfg(test)]
mod tests;
