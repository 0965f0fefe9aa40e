//! Corrections that are captured with no command.

use std::fs;

use engram_loop::{Edit, Memory, NewEngram, Scope, Successor};

use crate::world::{LEARNING, World, append, learning, read, to_path};

const TEXT: &str = "- [fact] Basically, the vents open at dawn";

fn agent(memory: &Memory) -> Memory {
    memory.narrowed(Scope::agent("tool/1"))
}

/// Returns a world in which an agent has written `vents.md`, and the id of that change.
fn written_by_agent() -> (World, String) {
    let world = World::new(&[LEARNING]);
    let written = agent(&world.open())
        .writer()
        .write("kb", &NewEngram::new("Vents", TEXT));
    (world, written.unwrap().change.unwrap())
}

/// Returns how many drafts were kept, edited and rejected.
fn counts(world: &World) -> [usize; 3] {
    let rate = learning(&world.open()).edit_rates.pop().unwrap_or_default();
    [rate.kept, rate.edited, rate.rejected]
}

#[test]
fn a_draft_counts_once_a_person_has_seen_it_and_a_later_edit_takes_that_place() {
    let (world, _) = written_by_agent();
    read(&agent(&world.open()), "Vents");
    assert_eq!(counts(&world), [0, 0, 0]);

    read(&world.open(), "Vents");
    assert_eq!(counts(&world), [1, 0, 0]);

    world.replace_in("vents.md", "Basically, the", "The");
    assert_eq!(counts(&world), [0, 1, 0]);
}

#[test]
fn each_way_in_which_a_person_deals_with_a_draft_is_captured() {
    type Deed = fn(&World, &str);
    let deeds: [(Deed, [usize; 3]); 8] = [
        (
            |world, _| drop(world.open().writer().verify("Vents").unwrap()),
            [1, 0, 0],
        ),
        (
            |world, _| {
                drop(
                    world
                        .open()
                        .writer()
                        .edit("Vents", &append("- [fact] Not in May"))
                        .unwrap(),
                )
            },
            [0, 1, 0],
        ),
        (
            |world, _| drop(world.open().writer().delete("Vents", false).unwrap()),
            [0, 0, 1],
        ),
        (
            |world, change| drop(world.open().writer().undo(Some(change)).unwrap()),
            [0, 0, 1],
        ),
        (
            |world, _| fs::remove_file(world.path("vents.md")).unwrap(),
            [0, 0, 1],
        ),
        (
            |world, _| fs::rename(world.path("vents.md"), world.path("air.md")).unwrap(),
            [0, 0, 0],
        ),
        (
            |world, _| {
                drop(
                    world
                        .open()
                        .writer()
                        .relocate("Vents", &to_path("air.md"))
                        .unwrap(),
                )
            },
            [0, 0, 0],
        ),
        (
            |world, _| {
                let successor =
                    Successor::New(NewEngram::new("Vents", "- [fact] They open at noon"));
                world
                    .open_on_day(1)
                    .writer()
                    .supersede("Vents", &successor, None, &[])
                    .unwrap();
            },
            [0, 0, 0],
        ),
    ];
    for (number, (deed, expected)) in deeds.into_iter().enumerate() {
        let (world, change) = written_by_agent();
        deed(&world, &change);
        assert_eq!(counts(&world), expected, "deed {number}");
    }
}

#[test]
fn an_agents_own_changes_are_no_correction_and_hide_none() {
    let (world, _) = written_by_agent();
    let agent = agent(&world.open());
    let extend = |text| agent.writer().edit("Vents", &[Edit::Append(text)]).unwrap();
    extend("- [fact] They close at dusk".into());
    assert_eq!(counts(&world), [0, 0, 0]);

    world.replace_in("vents.md", "dawn", "noon");
    extend("- [fact] They squeak".into());
    agent.writer().delete("Vents", false).unwrap();

    assert_eq!(counts(&world), [0, 1, 0]);
}

#[test]
fn a_note_that_is_missing_on_another_branch_was_not_deleted() {
    let world = World::new(&[LEARNING, (".git/HEAD", "ref: refs/heads/feature\n")]);
    agent(&world.open())
        .writer()
        .write("kb", &NewEngram::new("Vents", TEXT))
        .unwrap();

    world.put(".git/HEAD", "ref: refs/heads/main\n");
    world.put("vents.md", "An older text.");
    world.open().writer().verify("vents").unwrap();
    fs::remove_file(world.path("vents.md")).unwrap();

    assert_eq!(counts(&world), [0, 0, 0]);
}

#[test]
fn five_like_edits_in_an_editor_give_a_proposal_and_show_by_week() {
    let world = World::new(&[LEARNING]);
    for (day, name) in (0..)
        .step_by(2)
        .zip(["kiln", "clay", "glaze", "wheel", "shelf"])
    {
        let new = NewEngram::new(name, format!("It is worth noting that we have a {name}."));
        agent(&world.open_on_day(day))
            .writer()
            .write("kb", &new)
            .unwrap();
        world.replace_in(&format!("{name}.md"), "It is worth noting that ", "");
    }

    let rules = world.open_on_day(9).learner().mine().unwrap();

    assert_eq!(rules.len(), 1);
    let weeks = learning(&world.open()).weekly_edit_rates.into_iter();
    let weeks = Vec::from_iter(
        weeks.map(|week| format!("{} {}/{}", week.week, week.corrected, week.drafts)),
    );
    assert_eq!(weeks, ["2026-06-08 3/3", "2026-06-15 2/2"]);
}

#[test]
fn undoing_an_agents_replacement_rejects_it() {
    let world = World::new(&[LEARNING, ("vents.md", "They open at dawn.\n")]);
    let replacement = [Edit::Replace("dawn".into(), "noon".into())];
    let change = agent(&world.open())
        .writer()
        .edit("vents", &replacement)
        .unwrap()
        .change;

    world.open().writer().undo(change.as_deref()).unwrap();

    assert_eq!(counts(&world), [0, 0, 1]);
}
