//! Builders that the unit tests share.

use engram_model::{Date, Engram, Manifest, Summary};

use crate::{
    Activity, Approval, Candidate, Draft, JournalEntry, Queued, RecordedEntry, Verdict,
    plumbing::{Event, Happening, Policy, Record, Space, activity, gather, ingest},
};

/// Returns the day that is `offset` days after 1 June 2026.
pub(crate) fn day(offset: i32) -> Date {
    Date::new(2026, 6, 1).unwrap().plus_days(offset)
}

/// Returns the policy of a manifest with this frontmatter.
pub(crate) fn policy(frontmatter: &str) -> Policy {
    let text = format!("---\n{frontmatter}\n---\n");
    Policy::of(&Manifest::parse(text.as_bytes()))
}

/// Returns the summary of an engram with this frontmatter.
pub(crate) fn summary(path: &str, frontmatter: &str) -> Summary {
    let text = format!("---\n{frontmatter}\n---\n");
    Engram::parse(path, text.as_bytes()).into()
}

/// Applies an event of day 0 to `record`.
pub(crate) fn apply(record: &mut Record, what: Happening) {
    record.apply(Event {
        day: day(0),
        by: "human:ada".into(),
        what,
    });
}

/// Records one session's verdict on the engram at `path`.
pub(crate) fn report(record: &mut Record, path: &str, session: &str, verdict: Verdict) {
    let feedback = Happening::Feedback {
        path: path.into(),
        session: session.into(),
        query: "query".into(),
        verdict,
        note: String::new(),
    };
    apply(record, feedback);
}

/// Returns a journal entry that has only a Learned line.
pub(crate) fn learned(offset: i32, text: &str) -> RecordedEntry {
    let entry = JournalEntry {
        learned: text.into(),
        ..JournalEntry::default()
    };
    RecordedEntry {
        day: day(offset),
        heading: "09:30 tool/1".into(),
        entry,
    }
}

/// Returns the activity of a journal with one of `lines` on each day up to day 0.
pub(crate) fn journal_activity(lines: &[&str]) -> Vec<Activity> {
    let offsets = 1 - lines.len() as i32..;
    let journal: Vec<_> = offsets
        .zip(lines)
        .map(|(offset, line)| learned(offset, line))
        .collect();
    activity(&Record::default(), &journal, &[], day(0))
}

/// Returns a record in which one of `lines` was staged for each day up to day 0.
pub(crate) fn record_with_lines(lines: &[&str]) -> Record {
    let mut record = Record::default();
    for staged in ingest(&record, &journal_activity(lines)) {
        apply(&mut record, Happening::Staged { staged });
    }
    record
}

/// Returns the candidates of `record` under the default policy, with no model.
pub(crate) fn candidates(record: &Record) -> Vec<Candidate> {
    gather(&policy("learn: on"), record, &Space::default(), day(0))
}

/// Returns a candidate that passes the gate.
pub(crate) fn candidate(text: &str) -> Candidate {
    candidates(&record_with_lines(&[text; 3])).remove(0)
}

/// Returns the promotion of `text` to `lesson.md`.
pub(crate) fn promotion(text: &str) -> Queued {
    Queued::promotion(&candidate(text), day(0), "lesson.md".into(), String::new())
}

/// Returns the approval of a draft that a person changed from `text` to `approved`.
pub(crate) fn approval(id: &str, kind: &str, text: &str, approved: Option<&str>) -> Approval {
    let draft = Draft {
        kind: kind.into(),
        text: text.into(),
        approved: approved.map(String::from),
        ..Draft::default()
    };
    Approval::new(id.into(), day(0), &draft)
}

/// Asserts that two numbers are equal but for rounding.
#[track_caller]
pub(crate) fn assert_close(actual: f32, expected: f32) {
    assert!(
        (actual - expected).abs() < 1e-4,
        "{actual} is not {expected}"
    );
}
