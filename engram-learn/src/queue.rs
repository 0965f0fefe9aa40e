//! The keep-or-revert queue, and how often people keep each kind of change.

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize};

use crate::{Candidate, Demotion, plumbing::short_id, record::Record};

/// What consolidation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It wrote a draft engram.
    Promotion,
    /// It wrote a draft engram that may contradict something. This is never kept automatically.
    Contested,
    /// It weakened an engram in ranking.
    Demotion,
}

/// A change in the keep-or-revert queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Queued {
    /// Its id.
    pub id: String,
    /// Its kind.
    pub kind: ChangeKind,
    /// When it was made.
    pub day: Date,
    /// The engram's file.
    pub path: String,
    /// The lesson, for a promotion.
    pub text: String,
    /// The markdown that a promotion wrote.
    pub body: String,
    /// The signals behind it.
    pub why: String,
    /// Whether it was kept, once that is decided.
    pub kept: Option<bool>,
    /// Whether it was kept without asking.
    pub automatic: bool,
    /// Whether its engram has left the domain, or another has taken its path.
    pub gone: bool,
    /// The draft's version as it was written.
    pub checksum: Option<Checksum>,
    /// The change in the history that keeping or reverting made.
    pub change: Option<String>,
}

/// How people decided on one kind of change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeepRate {
    /// The kind.
    pub kind: ChangeKind,
    /// How many they kept.
    pub kept: usize,
    /// How many they reverted.
    pub reverted: usize,
    /// How many were kept without asking. These count for nothing.
    pub automatic: usize,
    /// Whether it is low-risk, and people kept nine in ten of its last 10 to 20.
    pub strong: bool,
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Queued {
    #[doc(hidden)]
    pub fn promotion(candidate: &Candidate, day: Date, path: String, body: String) -> Self {
        let kind = if candidate.conflicts.is_empty() {
            ChangeKind::Promotion
        } else {
            ChangeKind::Contested
        };
        let (id, text, why) = (
            candidate.id.clone(),
            candidate.text.clone(),
            candidate.judgment.to_string(),
        );
        Self {
            id,
            kind,
            day,
            path,
            text,
            body,
            why,
            kept: None,
            automatic: false,
            gone: false,
            checksum: None,
            change: None,
        }
    }

    #[doc(hidden)]
    pub fn demotion(Demotion { path, why }: Demotion, day: Date, record: &Record) -> Self {
        let (id, [text, body]) = (
            short_id(&[&path, &record.changes.len().to_string()]),
            Default::default(),
        );
        Self {
            id,
            kind: ChangeKind::Demotion,
            day,
            path,
            text,
            body,
            why,
            kept: None,
            automatic: false,
            gone: false,
            checksum: None,
            change: None,
        }
    }

    /// What keeping does.
    #[doc(hidden)]
    pub fn on_keep(&self) -> &'static str {
        match self.kind {
            ChangeKind::Demotion => {
                "It goes on ranking 15% lower, until it has helped in three sessions."
            }
            _ => "The draft becomes stable.",
        }
    }

    /// What reverting does.
    #[doc(hidden)]
    pub fn on_revert(&self) -> &'static str {
        match self.kind {
            ChangeKind::Demotion => "It ranks as before. Its file was never changed.",
            _ => {
                "The draft is removed, or archived if someone has edited it. The lesson is not promoted again."
            }
        }
    }
}

#[doc(hidden)]
impl Record {
    pub fn keep_rates(&self) -> Vec<KeepRate> {
        let rate = |kind| {
            let own = || {
                self.changes
                    .iter()
                    .filter(move |change| change.kind == kind)
            };
            let decided: Vec<_> = own()
                .filter(|change| !change.automatic)
                .filter_map(|change| change.kept)
                .collect();
            let kept = |decisions: &[bool]| decisions.iter().filter(|&&kept| kept).count();
            let last = &decided[decided.len().saturating_sub(20)..];
            own().next().map(|_| KeepRate {
                kind,
                kept: kept(&decided),
                reverted: decided.len() - kept(&decided),
                automatic: own().filter(|change| change.automatic).count(),
                strong: kind != ChangeKind::Contested
                    && last.len() >= 10
                    && 10 * kept(last) >= 9 * last.len(),
            })
        };
        [
            ChangeKind::Promotion,
            ChangeKind::Contested,
            ChangeKind::Demotion,
        ]
        .into_iter()
        .filter_map(rate)
        .collect()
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
