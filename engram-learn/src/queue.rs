//! The keep-or-revert queue: how a pass's results enter it, and how often people keep them.

use engram_model::Date;
use serde::Serialize;

use crate::{
    candidate::Candidate,
    names::short_id,
    pass::Demotion,
    queued::{ChangeKind, Queued},
    record::Record,
};

/// A kind of change is trusted only after people have made this many decisions on it.
const MIN_DECISIONS: usize = 10;
/// Trust depends on at most this many of the latest decisions.
const MAX_DECISIONS: usize = 20;
/// The percentage of those decisions that must have kept the change.
const TRUSTED_PERCENT: usize = 90;

/// How people decided on one kind of change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeepRate {
    /// The kind of change.
    pub kind: ChangeKind,
    /// How many they kept.
    pub kept: usize,
    /// How many they reverted.
    pub reverted: usize,
    /// How many were kept without asking. These do not count towards `strong`.
    pub automatic: usize,
    /// Whether the kind is low-risk, and people kept nine in ten of its last 10 to 20 changes.
    pub strong: bool,
}

impl KeepRate {
    /// Returns the rate of `changes`, which are all of this kind and oldest first.
    fn new(kind: ChangeKind, changes: &[&Queued]) -> Self {
        let decisions: Vec<bool> = changes
            .iter()
            .filter(|change| !change.automatic)
            .filter_map(|change| change.kept)
            .collect();
        let latest = &decisions[decisions.len().saturating_sub(MAX_DECISIONS)..];
        let count_kept = |decisions: &[bool]| decisions.iter().filter(|&&kept| kept).count();
        let kept = count_kept(&decisions);
        Self {
            kind,
            kept,
            reverted: decisions.len() - kept,
            automatic: changes.iter().filter(|change| change.automatic).count(),
            strong: kind != ChangeKind::Contested
                && latest.len() >= MIN_DECISIONS
                && 100 * count_kept(latest) >= TRUSTED_PERCENT * latest.len(),
        }
    }
}

impl Record {
    /// Returns the keep rate of each kind of change that has occurred.
    pub fn keep_rates(&self) -> Vec<KeepRate> {
        let mut rates = Vec::new();
        for kind in [
            ChangeKind::Promotion,
            ChangeKind::Contested,
            ChangeKind::Demotion,
        ] {
            let changes: Vec<_> = self
                .changes
                .iter()
                .filter(|change| change.kind == kind)
                .collect();
            if !changes.is_empty() {
                rates.push(KeepRate::new(kind, &changes));
            }
        }
        rates
    }
}

impl Queued {
    /// Returns the undecided change for a candidate whose draft `body` was written to `path`.
    pub fn promotion(candidate: &Candidate, day: Date, path: String, body: String) -> Self {
        let kind = if candidate.conflicts.is_empty() {
            ChangeKind::Promotion
        } else {
            ChangeKind::Contested
        };
        let why = candidate.judgment.to_string();
        Self {
            text: candidate.text.clone(),
            body,
            ..Self::undecided(candidate.id.clone(), kind, day, path, why)
        }
    }
}

impl Record {
    /// Returns the undecided change for a demotion, with an id that no change so far has.
    pub fn queue_demotion(&self, demotion: Demotion, day: Date) -> Queued {
        let id = short_id(&[&demotion.path, &self.changes.len().to_string()]);
        Queued::undecided(id, ChangeKind::Demotion, day, demotion.path, demotion.why)
    }
}

#[cfg(test)]
mod tests {
    use crate::{ChangeKind, KeepRate, plumbing::Record, testing::promotion};

    /// Returns the keep rate after people reverted some changes of `kind` and then kept some.
    fn rate(kind: ChangeKind, reverted: usize, kept: usize, automatic: bool) -> KeepRate {
        let mut record = Record::default();
        for position in 0..reverted + kept {
            let mut change = promotion("Drain the queue");
            change.kind = kind;
            change.kept = Some(position >= reverted);
            change.automatic = automatic;
            record.changes.push(change);
        }
        record.keep_rates().remove(0)
    }

    #[test]
    fn nine_kept_in_ten_is_a_strong_record() {
        assert!(rate(ChangeKind::Promotion, 1, 9, false).strong);
        assert!(!rate(ChangeKind::Promotion, 2, 8, false).strong);
    }

    #[test]
    fn nine_decisions_are_too_few() {
        assert!(!rate(ChangeKind::Demotion, 0, 9, false).strong);
    }

    #[test]
    fn only_the_last_twenty_decisions_count() {
        assert!(rate(ChangeKind::Demotion, 30, 18, false).strong);
    }

    #[test]
    fn contested_changes_are_never_trusted() {
        assert!(!rate(ChangeKind::Contested, 0, 20, false).strong);
    }

    #[test]
    fn automatic_decisions_count_for_nothing() {
        let rate = rate(ChangeKind::Promotion, 0, 20, true);
        assert_eq!(rate.kept, 0);
        assert_eq!(rate.automatic, 20);
        assert!(!rate.strong);
    }
}
