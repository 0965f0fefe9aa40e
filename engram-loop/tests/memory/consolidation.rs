//! What a consolidation pass promotes and weakens, and what a person decides on that.

use std::fs;

use engram_loop::{ChangeKind, Decision, Fate, Memory, Queued, Scope, Search, Suggestion, Verdict};

use crate::world::{DECISION, LEARNING, World, assert_contains, assert_refused, learning, read};

const GLAZE: &str = "The glaze cracks when the kiln cools quickly.";
const CLAY: &str = "Wedge the clay twice for large bowls.";

/// Returns a world in whose journal a new lesson, a known one and a contested one recur, and the
/// memory on the last day of that journal.
fn journal_of_three_days() -> (World, Memory) {
    let world = World::new(&[LEARNING, ("a.md", DECISION)]);
    world.journal_lesson(-40, GLAZE);
    for day in 0..3 {
        for lesson in [GLAZE, "Open the kiln vents first.", CLAY] {
            world.journal_lesson(day, lesson);
        }
    }
    world.journal_lesson(2, "The courier came late.");
    world.journal_lesson(2, "Never wedge the clay twice for large bowls.");
    let memory = world.open_on_day(2);
    (world, memory)
}

/// Makes a pass, and returns the change of this kind that it leaves for a person.
fn promote(memory: &Memory, kind: ChangeKind) -> Queued {
    memory.learner().consolidate().unwrap();
    let mut changes = learning(memory)
        .changes
        .into_iter()
        .map(|waiting| waiting.change);
    changes.find(|change| change.kind == kind).unwrap()
}

#[test]
fn what_recurs_is_promoted_once() {
    let (world, memory) = journal_of_three_days();

    let pass = memory.learner().consolidate().unwrap();

    let fates: Vec<_> = pass
        .candidates
        .iter()
        .map(|candidate| candidate.fate)
        .collect();
    assert_eq!(pass.ingested, 11);
    assert_eq!(
        fates,
        [
            Fate::Promoted,
            Fate::Promoted,
            Fate::Waits,
            Fate::Waits,
            Fate::Known
        ]
    );

    let tree = world.tree();
    let ledger = fs::read(world.ledger("events.jsonl")).unwrap();
    memory.learner().consolidate().unwrap();
    assert_eq!(world.tree(), tree);
    assert_eq!(fs::read(world.ledger("events.jsonl")).unwrap(), ledger);
}

#[test]
fn only_a_persons_decision_approves_a_draft() {
    let (world, memory) = journal_of_three_days();
    let glaze = promote(&memory, ChangeKind::Promotion);
    assert_contains(&world.get(&glaze.path), "status: draft");

    let agent = memory.narrowed(Scope::agent("human:test"));
    assert_refused(
        agent.learner().decide(&glaze.id, &Decision::Keep),
        "only a person",
    );
    world.replace_in(&glaze.path, "status: draft", "status: stable");
    assert_eq!(learning(&memory).changes.len(), 2);

    memory.learner().decide(&glaze.id, &Decision::Keep).unwrap();
    assert_eq!(learning(&memory).changes.len(), 1);
    assert_eq!(learning(&memory).edit_rates[0].kept, 1);
}

#[test]
fn a_reverted_draft_is_deleted_and_is_not_promoted_again() {
    let (world, memory) = journal_of_three_days();
    let clay = promote(&memory, ChangeKind::Contested);
    assert_contains(&world.get(&clay.path), "May contradict");

    memory
        .learner()
        .decide(&clay.id, &Decision::Revert)
        .unwrap();

    assert!(!world.path(&clay.path).exists());
    assert!(memory.learner().decide(&clay.id, &Decision::Keep).is_err());
    assert_eq!(learning(&memory).edit_rates[0].rejected, 1);
    for day in 3..6 {
        world.journal_lesson(day, CLAY);
    }
    let pass = world.open_on_day(6).learner().consolidate().unwrap();
    assert!(
        pass.candidates
            .iter()
            .any(|candidate| candidate.fate == Fate::Declined)
    );
}

#[test]
fn an_undone_decision_waits_again() {
    let (_world, memory) = journal_of_three_days();
    let glaze = promote(&memory, ChangeKind::Promotion);
    memory.learner().decide(&glaze.id, &Decision::Keep).unwrap();

    memory.writer().undo(None).unwrap();

    assert_eq!(learning(&memory).changes.len(), 2);
}

#[test]
fn a_reverted_draft_that_someone_has_edited_is_archived() {
    let (world, memory) = journal_of_three_days();
    let glaze = promote(&memory, ChangeKind::Promotion);
    world.replace_in(&glaze.path, "status:", "description: Mine\nstatus:");

    memory
        .learner()
        .decide(&glaze.id, &Decision::Revert)
        .unwrap();

    assert_contains(&world.get(&glaze.path), "status: archived");
}

/// Returns a world in which an agent has suggested a lesson, citing two journal lines twice each.
fn world_with_a_suggestion() -> World {
    let world = World::new(&[LEARNING]);
    world.journal_lesson(0, "Shelf three sagged.");
    world.journal_lesson(1, "A board warped overnight.");
    let agent = world.open_on_day(1).narrowed(Scope::agent("tool/1"));
    let mut suggestion = Suggestion::default();
    suggestion.text = "Support long shelves in the middle.".into();
    suggestion.importance = Some(0.8);
    suggestion.certainty = Some(0.8);
    for entry in agent.learner().activity().unwrap() {
        suggestion.cites.extend([entry.id.clone(), entry.id]);
    }
    agent.learner().suggest(&suggestion).unwrap();
    world
}

fn best_candidate(world: &World) -> Result<engram_loop::Candidate, engram_loop::Error> {
    let memory = world.open_on_day(1);
    let mut learner = memory.learner();
    learner.dry_run = true;
    Ok(learner.consolidate()?.candidates.remove(0))
}

#[test]
fn a_suggestion_must_cite_what_exists() {
    let world = World::new(&[LEARNING]);
    let mut suggestion = Suggestion::default();
    suggestion.text = "Support long shelves in the middle.".into();
    suggestion.cites = vec!["0123456789".into()];

    assert_refused(
        world.open().learner().suggest(&suggestion),
        "does not exist",
    );
}

#[test]
fn what_an_agent_cites_is_counted_by_the_code() {
    let candidate = best_candidate(&world_with_a_suggestion()).unwrap();

    let signals = candidate.judgment.signals.iter();
    let measures: Vec<_> = signals.map(|signal| signal.measure).collect();
    assert_eq!(measures, [2.0, 2.0, 2.0, 0.8, 0.8]);
}

#[test]
fn the_gate_follows_the_manifest() {
    let world = world_with_a_suggestion();
    let cases = [
        ("", Fate::Waits),
        ("learn_gate: 2 of 5", Fate::Promoted),
        ("learn_gate: 2 of days, certainty", Fate::Waits),
        ("learn_weights: { importance: 0.5 }", Fate::Promoted),
    ];

    for (setting, fate) in cases {
        world.put("MANIFEST.md", &format!("---\nlearn: on\n{setting}\n---\n"));
        assert_eq!(best_candidate(&world).unwrap().fate, fate, "{setting}");
    }
    world.put("MANIFEST.md", "---\nlearn: on\nlearn_gate: 9 of 5\n---\n");
    assert_refused(best_candidate(&world), "learn_gate");
}

#[test]
fn what_is_no_help_is_weakened_and_after_ten_decisions_that_is_kept_unasked() {
    let world = World::new(&[LEARNING]);
    for number in 0..11 {
        world.put(
            &format!("n{number}.md"),
            &format!("---\ntype: research\n---\nword{number}\n"),
        );
    }
    let config = format!(
        "[domains.kb]\npath = {:?}\nauto_keep = true\n",
        world.path("")
    );
    fs::create_dir(world.outside("home")).unwrap();
    fs::write(world.outside("home/config.toml"), config).unwrap();
    let memory = world.open();
    let demotions = || memory.learner().consolidate().unwrap().demotions.len();
    let before = world.tree();

    for number in 0..11 {
        let id = format!("n{number}");
        for session in ["a", "b", "c", "d", "e"] {
            assert_eq!(demotions(), 0);
            let search = Search::new(format!("word{number}"));
            world.open_in_session(session).search(&search).unwrap();
            world.report(session, &id, Verdict::Unhelpful);
        }
        assert_eq!(demotions(), 1);
        let waiting = learning(&memory).changes;
        assert_eq!(waiting.len(), usize::from(number < 10));
        let decision = if number == 0 {
            Decision::Revert
        } else {
            Decision::Keep
        };
        for waiting in waiting {
            memory
                .learner()
                .decide(&waiting.change.id, &decision)
                .unwrap();
        }
        assert_eq!(read(&memory, &id).strength.unwrap().weakened, number > 0);
    }

    let rate = learning(&memory).keep_rates.remove(0);
    assert_eq!((rate.kept, rate.reverted, rate.automatic), (9, 1, 1));
    assert_eq!(world.tree(), before);
}

#[test]
fn a_changed_fact_is_contested_and_neither_script_nor_ticket_numbers_mislead() {
    let known = "The staging database runs on Postgres. We install with npm ci.";
    let world = World::new(&[LEARNING, ("db.md", known)]);
    let one_offs = [
        "客户发票要在月底之前寄出",
        "部署之前必须先运行数据库迁移",
        "周五之前不要更新证书",
    ];
    for (index, one_off) in one_offs.iter().enumerate() {
        let entry = format!(
            "## 09:00 tool/1\n\n\
             - Learned: The staging database runs on MySQL.\n\
             - **Learned:** Tests fail unless fixtures load first (PR 41{index})\n\
             - Learned: {one_off}\n"
        );
        world.put(&format!("journal/2026-06-0{}.md", index + 1), &entry);
    }

    let pass = world.open_with_model().learner().consolidate().unwrap();

    let promoted: Vec<_> = (pass.candidates.iter())
        .filter(|candidate| candidate.fate == Fate::Promoted)
        .map(|candidate| (&candidate.text[..5], candidate.conflicts.len()))
        .collect();
    assert_eq!(promoted, [("The s", 1), ("Tests", 0)]);
}
