//! Picks the engrams to review on a day.

use std::cmp::Reverse;

use engram_model::{Date, Summary};

use crate::{policy::Policy, record::Record};

/// Returns what is left of today's batch of reviews.
///
/// Reviews that have an answer but no grade come first, then the most overdue, and then the most
/// salient of the engrams that were never reviewed.
pub fn batch<'a>(
    policy: &Policy,
    record: &Record,
    engrams: &[&'a Summary],
    today: Date,
) -> Vec<&'a Summary> {
    let due_day = |summary: &Summary| {
        record
            .schedules
            .get(&summary.path)
            .map(|schedule| schedule.due)
    };
    let mut batch = Vec::new();
    for &summary in engrams {
        let is_knowledge = !summary.is_template()
            && !summary.is_handover()
            && !summary.is_house_rule()
            && summary.is_current(today);
        let is_due = due_day(summary).is_none_or(|due| due <= today);
        if is_knowledge && is_due && policy.is_high_stakes(summary) {
            batch.push(summary);
        }
    }
    batch.sort_by_cached_key(|&summary| Priority {
        is_unanswered: !record.answered.contains(&summary.path),
        due: due_day(summary).unwrap_or(today.plus_days(1)),
        salience_tenths: Reverse((summary.salience.unwrap_or(0.0) * 10.0) as i32),
        path: &summary.path,
    });

    let done_today = record
        .schedules
        .values()
        .filter(|schedule| schedule.last == today)
        .count();
    batch.truncate(policy.reviews_per_day.saturating_sub(done_today));
    batch
}

/// The order of reviews: the fields are compared from the top, and the least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority<'a> {
    is_unanswered: bool,
    /// An engram that was never reviewed counts as due tomorrow, so it follows all that are due.
    due: Date,
    salience_tenths: Reverse<i32>,
    path: &'a str,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Grade,
        plumbing::Happening,
        testing::{apply, day, policy, summary},
    };

    fn reviews(settings: &str, record: &Record, today: Date) -> Vec<String> {
        let engrams = [
            summary("decision.md", "type: decision"),
            summary("minor.md", "salience: 7"),
            summary("old.md", "type: decision\nstatus: superseded"),
            summary("salient.md", "salience: 8"),
            summary("templates/decision.md", "type: decision"),
        ];
        let engrams: Vec<_> = engrams.iter().collect();
        let batch = batch(&policy(settings), record, &engrams, today);
        batch.iter().map(|summary| summary.path.clone()).collect()
    }

    #[test]
    fn the_batch_holds_current_high_stakes_engrams_with_the_most_salient_first() {
        let batch = reviews("learn: on", &Record::default(), day(0));
        assert_eq!(batch, ["salient.md", "decision.md"]);
    }

    #[test]
    fn an_answered_review_comes_first() {
        let mut record = Record::default();
        record.answered.insert("decision.md".into());
        assert_eq!(reviews("learn: on", &record, day(0))[0], "decision.md");
    }

    #[test]
    fn a_graded_review_uses_up_the_day_and_returns_when_due() {
        let mut record = Record::default();
        apply(
            &mut record,
            Happening::Graded {
                path: "decision.md".into(),
                grade: Grade::Pass,
            },
        );
        let settings = "learn_reviews_per_day: 1";
        assert_eq!(reviews(settings, &record, day(0)), Vec::<String>::new());
        assert_eq!(reviews(settings, &record, day(1)), ["salient.md"]);
        assert_eq!(reviews(settings, &record, day(2)), ["decision.md"]);
    }
}
