//! A domain keeps its history, its ledgers and its runs when it moves or takes a new name.

use std::fs;

use engram_loop::{Config, Error, Loop, Memory, RunOptions, Search, SearchMode, Verdict};

use crate::world::{
    DECISION, LEARNING, World, append, assert_contains, paths, read, to_path, tree_of,
};

const RENAMED: &str = "---\nlearn: on\ndomain_name: studio\n---\n";

/// Returns a world whose registered domain `kb` has two changes, a report, a run and a pause.
fn world_with_records() -> World {
    let world = World::new(&[LEARNING, ("first.md", DECISION), ("b.md", "[[Nowhere]]")]);
    configure(&world, |config| {
        config.add_domain(&world.outside("kb"), None)
    });
    let memory = open_registered(&world);
    memory.writer().relocate("first", &to_path("a.md")).unwrap();
    memory.writer().edit("a", &append("Secret")).unwrap();
    world.report("one", "a", Verdict::Helped);
    let heartbeat = memory.heartbeat(Loop::Evolve, None).unwrap();
    heartbeat.run(&RunOptions::new("engram")).unwrap();
    heartbeat.pause("for the move").unwrap();
    world
}

fn configure<T>(world: &World, change: impl FnOnce(&mut Config) -> Result<T, Error>) {
    Config::update(&world.options().home, false, change).unwrap();
}

fn open_registered(world: &World) -> Memory {
    open_folders(world, &[])
}

fn open_folders(world: &World, folders: &[&str]) -> Memory {
    let mut options = world.options();
    options.roots = folders.iter().map(|folder| world.outside(folder)).collect();
    Memory::open(options).unwrap()
}

/// Copies `kb` to another folder, as a move to another disk or a fresh clone does.
fn copy_kb(world: &World, folder: &str) {
    fs::create_dir_all(world.outside(folder)).unwrap();
    for name in ["MANIFEST.md", "a.md", "b.md"] {
        fs::copy(world.path(name), world.outside(folder).join(name)).unwrap();
    }
}

#[track_caller]
fn assert_has_records(memory: &Memory) {
    let status = memory
        .heartbeat(Loop::Evolve, None)
        .unwrap()
        .status()
        .unwrap();
    assert_contains(&status.paused.unwrap(), "for the move");
    assert!(status.last.is_some());
    assert_eq!(read(memory, "a").strength.unwrap().helped, 1);
    assert_eq!(memory.log(&[], Some("a"), 10).unwrap().len(), 2);
    memory.writer().undo(None).unwrap();
    assert_eq!(read(memory, "a").content, DECISION);
}

#[track_caller]
fn assert_has_no_records(memory: &Memory) {
    let status = memory
        .heartbeat(Loop::Evolve, None)
        .unwrap()
        .status()
        .unwrap();
    assert_eq!(status.paused, None);
    assert_eq!(memory.log(&[], None, 10).unwrap().len(), 0);
}

#[test]
fn records_follow_a_new_name() {
    let world = world_with_records();

    world.put("MANIFEST.md", RENAMED);

    assert_has_records(&open_registered(&world));
}

#[test]
fn records_follow_a_folder_that_is_moved_and_renamed_at_once() {
    let world = world_with_records();

    world.put("MANIFEST.md", RENAMED);
    fs::rename(world.outside("kb"), world.outside("moved")).unwrap();

    assert_has_records(&open_folders(&world, &["moved"]));
}

#[test]
fn records_follow_a_copy_of_the_same_name_once_the_old_folder_is_gone() {
    let world = world_with_records();

    copy_kb(&world, "elsewhere/kb");
    fs::remove_dir_all(world.outside("kb")).unwrap();

    assert_has_records(&open_folders(&world, &["elsewhere/kb"]));
}

#[test]
fn records_follow_a_new_path_in_the_config_whatever_the_name() {
    let world = world_with_records();
    world.put("MANIFEST.md", RENAMED);
    copy_kb(&world, "clone");
    fs::remove_dir_all(world.outside("kb")).unwrap();

    let path = world.outside("clone");
    configure(&world, |config| {
        config.set("domains.kb.path", path.to_str().unwrap())
    });

    assert_has_records(&open_registered(&world));
}

#[test]
fn an_unrelated_folder_of_the_same_name_inherits_nothing() {
    let world = world_with_records();
    fs::create_dir_all(world.outside("elsewhere/kb")).unwrap();
    fs::write(world.outside("elsewhere/kb/recipes.md"), "# Recipes\n").unwrap();

    fs::remove_dir_all(world.outside("kb")).unwrap();

    assert_has_no_records(&open_folders(&world, &["elsewhere/kb"]));
}

#[test]
fn a_copy_beside_the_original_is_another_domain() {
    let world = world_with_records();

    copy_kb(&world, "elsewhere/kb");

    assert_has_no_records(&open_folders(&world, &["elsewhere/kb"]));
    assert_has_records(&open_registered(&world));
}

#[test]
fn a_new_domain_in_the_folder_that_another_has_left_inherits_nothing() {
    let world = world_with_records();
    fs::rename(world.outside("kb"), world.outside("moved")).unwrap();
    let moved = open_folders(&world, &["moved"]);

    world.put("a.md", "# Another\n");
    let newcomer = open_folders(&world, &["kb"]);
    assert_has_no_records(&newcomer);
    newcomer.writer().edit("a", &append("x")).unwrap();

    assert_eq!(newcomer.log(&[], None, 10).unwrap().len(), 1);
    assert_has_records(&moved);
}

#[test]
fn a_purge_reaches_the_changes_from_before_a_move() {
    let world = world_with_records();
    fs::rename(world.outside("kb"), world.outside("moved")).unwrap();

    open_folders(&world, &["moved"])
        .writer()
        .delete("a", true)
        .unwrap();

    for (path, (bytes, _)) in tree_of(world.outside("home/data/history")) {
        let text = String::from_utf8(bytes.unwrap_or_default()).unwrap();
        assert!(!text.contains("Secret"), "{path:?}");
    }
}

#[test]
fn records_from_before_there_were_identities_follow_a_move() {
    let world = world_with_records();
    fs::remove_file(world.outside("home/data/domains.json")).unwrap();

    fs::create_dir(world.outside("elsewhere")).unwrap();
    fs::rename(world.outside("kb"), world.outside("elsewhere/kb")).unwrap();

    assert_has_records(&open_folders(&world, &["elsewhere/kb"]));
}

#[test]
fn reading_a_folder_that_is_not_registered_leaves_no_record() {
    let world = World::new(&[("a.md", "amber")]);

    assert_eq!(world.find("amber"), ["a.md"]);

    assert!(!world.outside("home/data").exists());
}

#[test]
fn a_folder_that_was_away_gets_its_records_back_from_a_namesake() {
    let world = world_with_records();
    copy_kb(&world, "elsewhere/kb");
    fs::rename(world.outside("kb"), world.outside("unmounted")).unwrap();
    open_folders(&world, &["elsewhere/kb"])
        .check(&[], false)
        .unwrap();

    fs::rename(world.outside("unmounted"), world.outside("kb")).unwrap();

    assert_has_records(&open_registered(&world));
    assert_has_no_records(&open_folders(&world, &["elsewhere/kb"]));
}

#[test]
fn records_follow_a_new_path_in_the_config_when_the_old_folder_goes_only_later() {
    let world = world_with_records();
    copy_kb(&world, "clone");
    let path = world.outside("clone");
    configure(&world, |config| {
        config.set("domains.kb.path", path.to_str().unwrap())
    });
    assert_has_no_records(&open_registered(&world));
    let mut search = Search::new("a");
    search.mode = SearchMode::Text;
    assert_eq!(paths(&open_registered(&world), &search)[0], "a.md");

    fs::remove_dir_all(world.outside("kb")).unwrap();

    assert_has_records(&open_registered(&world));
}

#[test]
fn a_domain_that_moves_into_the_folder_of_a_deleted_one_sees_none_of_its_history() {
    let world = world_with_records();
    world.put("other/own.md", "# Own\n");
    open_folders(&world, &["other"])
        .writer()
        .edit("own", &append("x"))
        .unwrap();

    fs::remove_dir_all(world.outside("kb")).unwrap();
    fs::rename(world.outside("other"), world.outside("kb")).unwrap();

    let log = open_folders(&world, &["kb"]).log(&[], None, 10).unwrap();
    let reasons: Vec<_> = log.iter().map(|entry| &entry.reason).collect();
    assert_eq!(reasons, ["edit Own"]);
}
