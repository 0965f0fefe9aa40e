//! One cause is one finding, and a dismissed finding stays away until its evidence changes.

use engram_loop::{Class, Evolve, Evolved, Finding, Rule};

use crate::world::{World, assert_contains};

fn sweep(world: &World, rules: &[&str]) -> Evolved {
    let mut evolve = Evolve::default();
    evolve.rules = rules
        .iter()
        .map(|name| Rule::named(name).unwrap())
        .collect();
    world.open().evolve(&evolve).unwrap()
}

fn dismiss(world: &World, finding: &Finding) {
    let rule = Rule::named(finding.rule).unwrap();
    let memory = world.open();
    let writer = memory.writer();
    writer
        .ack(
            &finding.path,
            rule,
            Some(&finding.scope),
            Some("It is meant"),
        )
        .unwrap();
}

/// Returns notes with links as Dendron writes them, in a folder that has no marker.
fn misread_world() -> World {
    let world = World::new(&[("slip.md", "[[Harbuor]]"), ("Harbour.md", "")]);
    for number in 0..10 {
        let next = (number + 1) % 10;
        world.put(
            &format!("boat.{number}.md"),
            &format!("[[Vessel {next}|boat.{next}]]"),
        );
    }
    world
}

#[test]
fn a_misread_domain_is_said_once_and_gets_no_link_fix() {
    let world = misread_world();

    let findings = sweep(&world, &[]).report.findings;

    assert_eq!(findings.len(), 1, "{findings:#?}");
    assert_eq!(
        (findings[0].count, findings[0].class),
        (11, Class::Judgment)
    );
    assert_contains(&findings[0].action, "dialect: dendron");
    let each = sweep(&world, &["unresolved-link"]);
    assert_eq!((each.total, each.mechanical), (11, 0));
    let fixed = world.open().writer().fix(&Evolve::default()).unwrap();
    assert_eq!(fixed.diff, "");
}

#[test]
fn dismissing_a_cause_dismisses_its_cases_until_there_is_another() {
    let world = misread_world();

    dismiss(&world, &sweep(&world, &[]).report.findings[0]);

    assert_eq!(sweep(&world, &[]).total, 0);
    assert_eq!(sweep(&world, &["unresolved-link"]).report.acknowledged, 11);
    world.put("new.md", "[[Nowhere]]");
    assert_eq!(sweep(&world, &[]).report.findings[0].count, 12);
}

#[test]
fn one_case_of_a_cause_can_be_dismissed_alone() {
    let world = misread_world();

    dismiss(
        &world,
        &sweep(&world, &["unresolved-link"]).report.findings[4],
    );

    assert_eq!(sweep(&world, &[]).report.findings[0].count, 10);
}

#[test]
fn a_check_lists_each_error_that_the_queue_gathers() {
    let world = World::new(&[]);
    for number in 0..5 {
        world.put(
            &format!("{number}.md"),
            &format!("---\nvalid_to: soon {number}\n---\n"),
        );
    }

    assert_eq!(sweep(&world, &[]).total, 1);
    let memory = world.open();
    assert_eq!(memory.check(&[], false).unwrap().errors, 5);

    let rule = Rule::named("malformed").unwrap();
    memory.writer().ack("0.md", rule, None, None).unwrap();
    assert_eq!(memory.check(&[], false).unwrap().errors, 4);
}

#[test]
fn a_finding_on_a_file_that_is_no_engram_is_dismissed_in_the_manifest() {
    let world = World::new(&[("a.md", "One."), ("a (conflicted copy).md", "Two.")]);

    dismiss(&world, &sweep(&world, &[]).report.findings[0]);

    assert_eq!(sweep(&world, &[]).total, 0);
    assert_contains(&world.get("MANIFEST.md"), "It is meant");
}
