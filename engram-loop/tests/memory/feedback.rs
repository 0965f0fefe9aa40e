//! Reports on engrams and reviews of them, and what follows from those.

use std::fs;

use engram_loop::{Feedback, Grade, NewEngram, Search, Strength, Verdict};

use crate::world::{DECISION, LEARNING, World, learning, read, to_path};

const NO_FINDINGS: [&str; 0] = [];

/// Returns a world with two equal notes that take feedback, and one that does not.
fn twins() -> World {
    World::new(&[
        LEARNING,
        ("a.md", DECISION),
        ("b.md", DECISION),
        ("plain.md", "A teapot."),
    ])
}

fn strength(world: &World, days: i32, id: &str) -> Option<Strength> {
    read(&world.open_on_day(days), id).strength
}

fn contradicted_twice() -> World {
    let world = World::new(&[LEARNING, ("a.md", DECISION)]);
    world.report("one", "a", Verdict::Contradicted);
    world.report("two", "a", Verdict::Contradicted);
    world
}

#[test]
fn searching_is_recorded_without_its_words_and_moves_no_score() {
    let world = twins();
    let order = world.find("vents");

    for _ in 0..20 {
        assert_eq!(world.find("secretive vents"), order);
    }

    let retrievals = fs::read_to_string(world.ledger("retrievals.jsonl")).unwrap();
    assert!(!retrievals.contains("secretive"), "{retrievals}");
    assert_eq!(world.open().learner().activity().unwrap().len(), 4);
    assert_eq!(strength(&world, 0, "a").unwrap().factor, 1.0);
}

#[test]
fn an_engram_of_another_type_takes_no_feedback() {
    let world = twins();

    let reported = world
        .open()
        .learner()
        .report("plain", &Feedback::new(Verdict::Helped));

    assert!(reported.is_err());
    assert_eq!(strength(&world, 0, "plain"), None);
}

#[test]
fn help_counts_once_lifts_the_engram_and_fades() {
    let world = twins();
    let second = world.find("vents").remove(1);

    for _ in 0..5 {
        assert_eq!(world.report("one", &second, Verdict::Helped).helped, 1);
    }

    assert_eq!(world.find("vents")[0], second);
    for (days, recent_help) in [(0, 1.0), (3, 0.5), (99, 0.1)] {
        assert_eq!(
            strength(&world, days, &second).unwrap().recent_help,
            recent_help
        );
    }
}

#[test]
fn reports_survive_a_torn_line_and_concurrent_writers_and_lift_within_bounds() {
    let world = twins();
    world.report("first", "a", Verdict::Helped);
    let events = world.ledger("events.jsonl");
    fs::write(
        &events,
        fs::read_to_string(&events).unwrap() + "{\"version\":1,\"day",
    )
    .unwrap();

    std::thread::scope(|threads| {
        for thread in 0..8 {
            let world = &world;
            threads.spawn(move || {
                for session in 0..10 {
                    world.report(&format!("{thread}-{session}"), "a", Verdict::Helped);
                }
            });
        }
    });

    let strength = strength(&world, 0, "a").unwrap();
    assert_eq!(strength.helped, 81);
    assert!((1.1..1.15).contains(&strength.factor), "{strength}");
}

#[test]
fn one_session_counts_at_most_five_times_for_one_engram() {
    let world = twins();
    let memory = world.open();
    let mut feedback = Feedback::new(Verdict::Helped);

    for number in 0..140 {
        feedback.query = format!("query {}", number % 70);
        memory.learner().report("a", &feedback).unwrap();
    }

    assert_eq!(strength(&world, 0, "a").unwrap().helped, 5);
}

#[test]
fn strength_follows_a_move_of_the_engram_and_a_new_name_of_the_domain() {
    let world = twins();
    let before = world.report("one", "a", Verdict::Helped);

    world
        .open()
        .writer()
        .relocate("a", &to_path("moved.md"))
        .unwrap();
    world.put("MANIFEST.md", "---\nlearn: on\ndomain_name: renamed\n---\n");

    assert_eq!(strength(&world, 0, "moved.md"), Some(before));
}

#[test]
fn strength_stops_counting_when_the_type_no_longer_takes_feedback() {
    let world = twins();
    world.report("one", "a", Verdict::Helped);
    world.put("MANIFEST.md", "---\nlearn: on\nlearn_types: client\n---\n");
    let mut search = Search::new("vents");
    search.explain = true;

    let hits = world.open().search(&search).unwrap().hits;

    let strengths: Vec<_> = hits
        .iter()
        .map(|hit| hit.explain.unwrap().strength)
        .collect();
    assert_eq!(strengths, [1.0, 1.0]);
}

#[test]
fn contradiction_is_a_finding_only_from_a_second_session() {
    let world = World::new(&[LEARNING, ("a.md", DECISION)]);
    for _ in 0..3 {
        world.report("one", "a", Verdict::Contradicted);
    }
    assert_eq!(world.usage_findings(), NO_FINDINGS);

    let strength = world.report("two", "a", Verdict::Contradicted);

    assert!(strength.confidence < 0.3, "{strength}");
    assert_eq!(world.usage_findings(), ["contradicted"]);
}

#[test]
fn a_verification_answers_contradictions_until_it_is_undone() {
    let world = contradicted_twice();

    world.open().writer().verify("a").unwrap();
    assert_eq!(world.usage_findings(), NO_FINDINGS);

    world.open().writer().undo(None).unwrap();
    assert_eq!(world.usage_findings(), ["contradicted"]);
}

#[test]
fn a_new_engram_at_an_old_path_inherits_nothing() {
    let world = contradicted_twice();
    let memory = world.open();

    memory.writer().delete("a", false).unwrap();
    memory
        .writer()
        .write("kb", &NewEngram::new("A", DECISION))
        .unwrap();

    assert_eq!(world.usage_findings(), NO_FINDINGS);
}

fn one_review_a_day() -> World {
    World::new(&[
        (
            "MANIFEST.md",
            "---\nlearn: review\nlearn_reviews_per_day: 1\n---\n",
        ),
        ("a.md", DECISION),
        ("b.md", "---\nsalience: 9\n---\nKey"),
        ("c.md", "Plain"),
    ])
}

fn due_on_day(world: &World, days: i32) -> Vec<String> {
    let reviews = learning(&world.open_on_day(days)).reviews;
    reviews.into_iter().map(|review| review.title).collect()
}

#[test]
fn only_a_review_that_is_due_is_answered_and_only_an_answer_is_graded() {
    let world = one_review_a_day();
    let memory = world.open();

    assert_eq!(due_on_day(&world, 0), ["b"]);
    assert!(memory.learner().answer("a", "x").is_err());
    assert!(memory.learner().grade("b", Grade::Pass).is_err());
}

#[test]
fn reviews_are_spaced_by_their_grades_and_a_miss_is_a_finding() {
    let world = one_review_a_day();
    let grades = [
        (Grade::Pass, 2),
        (Grade::Pass, 4),
        (Grade::Partial, 5),
        (Grade::Miss, 1),
    ];

    let mut day = 0;
    for (grade, gap) in grades {
        let memory = world.open_on_day(day);
        let reading = memory.learner().answer("b", "A key").unwrap();
        assert!(reading.content.ends_with("Key"), "{}", reading.content);
        assert_eq!(memory.learner().grade("b", grade).unwrap().gap, gap);
        assert_eq!(due_on_day(&world, day).len(), 0);
        if gap > 1 {
            assert_eq!(due_on_day(&world, day + 1), ["a"]);
        }
        day += gap;
    }

    assert_eq!(world.usage_findings(), ["missed-review"]);
}
