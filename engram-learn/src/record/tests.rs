//! Tests of how events fold into a record, and of the form in which a record is cached.

use engram_model::Checksum;
use serde_json::json;

use crate::{
    Demotion, Grade, Strength, Verdict,
    plumbing::{Canary, Happening, Record},
    testing::{apply, approval, assert_close, day, policy, promotion, record_with_lines, report},
};

fn strength(record: &Record, path: &str) -> Strength {
    record.tallies[path].strength(day(0))
}

/// Returns a record in which `a.md` was contradicted and missed in review, and then verified.
fn verified_record() -> Record {
    let mut record = Record::default();
    report(&mut record, "a.md", "session", Verdict::Contradicted);
    apply(
        &mut record,
        Happening::Graded {
            path: "a.md".into(),
            grade: Grade::Miss,
        },
    );
    apply(
        &mut record,
        Happening::Verified {
            path: "a.md".into(),
            change: Some("c1".into()),
        },
    );
    record
}

fn moved(from: &str, to: Option<&str>) -> Happening {
    Happening::Moved {
        from: from.into(),
        to: to.map(String::from),
    }
}

fn decided(id: &str, kept: bool) -> Happening {
    Happening::Decided {
        id: id.into(),
        kept,
        automatic: false,
        change: Some("c1".into()),
    }
}

#[test]
fn verifying_answers_contradictions_and_a_missed_review() {
    let record = verified_record();
    assert_eq!(strength(&record, "a.md").contradicted, 0);
    assert!(!record.schedules["a.md"].flagged);
}

#[test]
fn undoing_a_verification_brings_back_what_it_answered() {
    let mut record = verified_record();
    apply(
        &mut record,
        Happening::Undone {
            change: "c1".into(),
        },
    );
    assert_eq!(strength(&record, "a.md").contradicted, 1);
    assert!(record.schedules["a.md"].flagged);
}

#[test]
fn what_was_learned_follows_a_move() {
    let mut record = Record::default();
    report(&mut record, "lesson.md", "session", Verdict::Helped);
    apply(
        &mut record,
        Happening::Queued {
            change: promotion("Drain the queue"),
        },
    );
    apply(&mut record, moved("lesson.md", Some("b.md")));
    assert_eq!(strength(&record, "b.md").helped, 1);
    assert_eq!(record.changes[0].path, "b.md");
    assert!(!record.knows("lesson.md"));
}

#[test]
fn a_change_is_gone_once_its_engram_leaves_the_domain() {
    let mut record = Record::default();
    apply(
        &mut record,
        Happening::Queued {
            change: promotion("Drain the queue"),
        },
    );
    apply(&mut record, moved("lesson.md", None));
    assert!(record.changes[0].gone);
}

#[test]
fn another_engram_at_a_known_path_inherits_nothing() {
    let mut record = verified_record();
    apply(
        &mut record,
        Happening::Arrived {
            path: "a.md".into(),
            tally: None,
            schedule: None,
        },
    );
    assert!(!record.knows("a.md"));
}

#[test]
fn reverting_a_demotion_ends_the_weakening() {
    let mut record = Record::default();
    let demotion = Demotion {
        path: "a.md".into(),
        why: String::new(),
    };
    let change = record.queue_demotion(demotion, day(0));
    let revert = decided(&change.id, false);
    apply(&mut record, Happening::Queued { change });
    assert!(strength(&record, "a.md").weakened);

    apply(&mut record, revert);

    assert!(!strength(&record, "a.md").weakened);
}

#[test]
fn the_first_decision_stands_until_it_is_undone() {
    let mut record = Record::default();
    let change = promotion("Drain the queue");
    let id = change.id.clone();
    apply(&mut record, Happening::Queued { change });
    apply(&mut record, decided(&id, true));
    apply(&mut record, decided(&id, false));
    assert_eq!(record.changes[0].kept, Some(true));

    apply(
        &mut record,
        Happening::Undone {
            change: "c1".into(),
        },
    );

    assert_eq!(record.changes[0].kept, None);
}

#[test]
fn discarding_a_held_pass_drops_its_lines() {
    let mut record = record_with_lines(&["Drain the queue"]);
    let held = [record.lines(day(0))[0].id.clone()].into();
    apply(
        &mut record,
        Happening::Tripped {
            canary: Canary {
                why: String::new(),
                held,
            },
        },
    );
    apply(&mut record, Happening::Cleared { apply: false });
    assert_eq!(record.lines(day(0)).len(), 0);
    assert!(record.canary.is_none());
}

#[test]
fn a_report_or_another_policy_gives_the_next_pass_work() {
    let default = policy("learn: on");
    let mut record = verified_record();
    apply(
        &mut record,
        Happening::Passed {
            inputs: default.checksum(),
        },
    );
    assert!(record.has_seen(&default));
    assert!(!record.has_seen(&policy("learn: on\nlearn_gate: 0.9")));

    report(&mut record, "b.md", "session", Verdict::Helped);

    assert!(!record.has_seen(&default));
}

#[test]
fn the_edit_rate_is_the_share_of_drafts_that_were_not_kept() {
    let mut record = Record::default();
    for (id, approved) in [("1", Some("Hello")), ("2", Some("Goodbye")), ("3", None)] {
        apply(
            &mut record,
            Happening::Approved {
                approval: approval(id, "email", "Hello", approved),
            },
        );
    }
    assert_close(record.edit_rates()[0].rate, 2.0 / 3.0);
}

#[test]
fn a_checkpoint_keeps_its_stored_form() {
    let mut record = verified_record();
    apply(&mut record, moved("a.md", Some("b.md")));
    apply(
        &mut record,
        Happening::Passed {
            inputs: Checksum::of(""),
        },
    );

    let stored = serde_json::to_value(&record).unwrap();

    // The numbers are the first four bytes of the SHA-256 of `session` and of `query`.
    let report = json!([
        0x3f3a_f1ec_u32,
        0xa8b7_7192_u32,
        "2026-06-01",
        "contradicted"
    ]);
    let tally = json!({
        "recent": [report], "helped_before": 0, "contradicted_before": 0, "weakened": null
    });
    assert_eq!(stored["verified"], json!([["c1", "a.md", tally, true]]));
    assert_eq!(stored["moves"], json!([["2026-06-01", "a.md", "b.md"]]));
    assert_eq!(stored["seen"], json!(["e3b0c44298fc1c14", 1]));
    let read: Record = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), stored);
}
