//! What a purge takes out of the learning ledgers.

use engram_loop::{Decision, Destination, Feedback, NewEngram, Scope, Verdict};

use crate::world::{World, learning, to_path, tree_of};

const LESSON: &str = "The zircon glaze cracks when the kiln cools quickly.";

/// Returns the files of the home that hold `word`.
fn files_with(world: &World, word: &str) -> Vec<String> {
    let files = tree_of(world.outside("home")).into_iter();
    let holding = files.filter(|(_, (bytes, _))| {
        String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).contains(word)
    });
    holding
        .map(|(path, _)| path.display().to_string())
        .collect()
}

fn learning_world() -> World {
    let world = World::new(&[
        ("MANIFEST.md", "---\njournal: on\n---\n"),
        ("kiln.md", "---\ntype: engram\n---\nA kiln."),
    ]);
    world.open().writer().start_learning(Some("kb")).unwrap();
    world
}

#[test]
fn a_purge_reaches_reports_and_corrections_from_before_a_move_and_spares_other_engrams() {
    let world = learning_world();
    let memory = world.open();
    let agent = memory.narrowed(Scope::agent("tool/1"));
    agent
        .writer()
        .write("kb", &NewEngram::new("Safe", "The code is zircon"))
        .unwrap();
    world.replace_in("safe.md", "zircon", "beryl");
    for (id, note) in [
        ("Safe", "zircon did not open it"),
        ("kiln", "It is an anagama"),
    ] {
        let mut feedback = Feedback::new(Verdict::Contradicted);
        feedback.note = note.into();
        memory.learner().report(id, &feedback).unwrap();
    }
    memory
        .writer()
        .relocate("Safe", &to_path("vault.md"))
        .unwrap();

    let mut elsewhere = Destination::default();
    elsewhere.domain = Some("other".into());
    memory.writer().relocate("Safe", &elsewhere).unwrap();

    memory.writer().delete("Safe", true).unwrap();

    assert_eq!(files_with(&world, "zircon"), [""; 0]);
    assert_eq!(files_with(&world, "beryl"), [""; 0]);
    assert_eq!(files_with(&world, "anagama").len(), 1);
    assert_eq!(learning(&memory).edit_rates[0].edited, 1);
}

#[test]
fn a_purged_lesson_leaves_the_ledger_and_is_not_promoted_again() {
    let world = learning_world();
    (0..3).for_each(|day| world.journal_lesson(day, &format!("Today again. {LESSON}")));
    let memory = world.open_on_day(2);
    memory.learner().consolidate().unwrap();
    let change = learning(&memory).changes.remove(0).change;
    memory
        .learner()
        .decide(&change.id, &Decision::Keep)
        .unwrap();
    memory
        .learner()
        .report(&change.path, &Feedback::new(Verdict::Helped))
        .unwrap();

    memory.writer().delete(&change.path, true).unwrap();

    assert!(
        memory
            .learner()
            .consolidate()
            .unwrap()
            .candidates
            .is_empty()
    );
    let ledger = std::fs::read_to_string(world.ledger("events.jsonl")).unwrap();
    assert!(!ledger.contains("zircon"), "{ledger}");
}
