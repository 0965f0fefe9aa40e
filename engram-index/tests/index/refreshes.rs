//! Refreshes of the index on disk.

use std::{fs::File, time::Duration};

use engram_index::Index;

use crate::world::{World, paths};

/// Enough notes to be indexed as whole segments, on several threads.
const MANY: usize = 1100;

fn write_many(world: &mut World, text: &str) {
    for number in 0..MANY {
        world.write(&format!("{number:04}.md"), text);
    }
}

#[test]
fn a_refresh_after_many_edits_holds_each_note_once() {
    let mut world = World::new(&[]);
    write_many(&mut world, "amber");
    world.refresh();
    write_many(&mut world, "umber");

    let snapshot = world.refresh();

    assert_eq!(snapshot.engrams(), MANY);
    assert_eq!(snapshot.unsaved(), 0);
    assert_eq!(paths(&snapshot, "amber"), Vec::<String>::new());
}

#[test]
fn the_summaries_of_a_first_index_are_sorted_by_path() {
    let mut world = World::new(&[]);
    write_many(&mut world, "amber");
    let snapshot = world.refresh();

    let summaries = snapshot.summaries().unwrap();

    let paths: Vec<_> = summaries
        .iter()
        .map(|summary| summary.path.clone())
        .collect();
    let expected: Vec<_> = (0..MANY).map(|number| format!("{number:04}.md")).collect();
    assert_eq!(paths, expected);
}

#[test]
fn a_refresh_of_a_busy_cache_is_made_in_memory() {
    let mut world = World::new(&[("a.md", "amber")]);
    world.refresh();
    world.write("a.md", "umber");
    world.index = Index::new(world.cache.path()).with_patience(Duration::ZERO);
    let lock = File::open(world.cache.path().join("text.lock")).unwrap();
    lock.lock().unwrap();

    let snapshot = world.refresh();

    assert_eq!(paths(&snapshot, "umber"), ["a.md"]);
    assert_eq!(snapshot.unsaved(), 1);
}
