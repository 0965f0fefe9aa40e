//! Superseding an engram by one with the same title.

use engram_loop::{Memory, NewEngram, Search, SearchMode, Successor, Verdict};

use crate::world::{DECISION, LEARNING, World, finding_rules, paths, read};

const CONES: &str = "---\naliases: [Heat]\npermalink: rules/cones\n---\n# Cones\nFire at six.\n";

fn supersede(memory: &Memory, title: &str, content: &str, day: &str) {
    let successor = Successor::New(NewEngram::new(title, content));
    let day = Some(day.parse().unwrap());
    memory
        .writer()
        .supersede(title, &successor, day, &[])
        .unwrap();
}

#[test]
fn the_successor_takes_the_name_and_the_links() {
    let links = "[[Cones]], [[Heat]], [c](cones.md) and engram://kb/rules/cones";
    let world = World::new(&[("cones.md", CONES), ("plan.md", links)]);
    let memory = world.open();

    supersede(&memory, "Cones", "Fire at ten.", "2026-06-01");

    assert_eq!(world.get("plan.md"), links);
    let new = read(&memory, "Cones");
    assert!(new.content.contains("Fire at ten."), "{}", new.content);
    for link in read(&memory, "plan").links {
        assert_eq!(
            link.resolved.as_ref(),
            Some(&new.address),
            "{}",
            link.target
        );
    }
    let old = read(&memory, "Cones (until 2026-05-31)");
    assert_eq!(old.path, "cones-until-2026-05-31.md");
    assert_eq!(old.superseded_by, Some(new.address));
    assert_eq!(finding_rules(&memory), Vec::<&str>::new());
}

#[test]
fn a_second_supersession_lengthens_the_chain() {
    let world = World::new(&[("cones.md", CONES)]);
    let memory = world.open();

    supersede(&memory, "Cones", "Fire at eight.", "2026-04-01");
    supersede(&memory, "Cones", "Fire at ten.", "2026-06-01");

    let oldest = read(&memory, "Cones (until 2026-03-31)");
    assert_eq!(
        oldest.superseded_by,
        Some(read(&memory, "Cones (until 2026-05-31)").address)
    );
    let mut search = Search::new("fire");
    search.mode = SearchMode::Text;
    search.as_of = Some("2026-05-01".parse().unwrap());
    assert_eq!(paths(&memory, &search), ["cones-until-2026-05-31.md"]);
    assert_eq!(finding_rules(&memory), Vec::<&str>::new());
}

#[test]
fn one_undo_gives_the_old_file_back_with_its_reports() {
    let world = World::new(&[LEARNING, ("vents.md", DECISION)]);
    let reported = world.report("first", "vents", Verdict::Helped);
    let memory = world.open();
    supersede(&memory, "vents", "Keep them shut.", "2026-06-01");
    assert_ne!(read(&memory, "vents").strength.as_ref(), Some(&reported));

    memory.writer().undo(None).unwrap();

    assert_eq!(world.get("vents.md"), DECISION);
    assert!(!world.path("vents (until 2026-05-31).md").exists());
    assert_eq!(read(&memory, "vents").strength, Some(reported));
}
