//! The vector store, as it is appended to, compacted and damaged.

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
};

use engram_index::{Embedder, VectorStore};

use crate::world::{Letters, World, hits};

fn vector_file(world: &World) -> PathBuf {
    let entries = fs::read_dir(world.cache.path()).unwrap();
    let mut paths = entries.map(|entry| entry.unwrap().path());
    let is_vector_file = |path: &PathBuf| {
        path.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("vectors-")
    };
    paths.find(is_vector_file).unwrap()
}

/// Returns the store as another process would open it.
fn other_store(world: &World) -> VectorStore {
    VectorStore::new(world.cache.path(), Letters.id())
}

#[test]
fn vectors_opened_after_an_append_rank_as_those_opened_afresh() {
    let mut world = World::new(&[("a.md", "amber")]);
    world.fill(&world.refresh());
    world.write("b.md", "umber");
    let snapshot = world.refresh();

    assert_eq!(world.fill(&snapshot), 1);

    let extended = hits(&snapshot, Some(&world.store.open()), "ember");
    let afresh = hits(&snapshot, Some(&other_store(&world).open()), "ember");
    assert_eq!(extended.len(), 2);
    assert_eq!(extended, afresh);
}

#[test]
fn vectors_opened_before_an_append_do_not_change() {
    let mut world = World::new(&[("a.md", "amber")]);
    world.fill(&world.refresh());
    let before = world.store.open();
    world.write("b.md", "umber");
    let snapshot = world.refresh();

    world.fill(&snapshot);

    assert_eq!(world.store.open().backlog(&snapshot).passages, 0);
    assert_eq!(before.backlog(&snapshot).passages, 1);
}

#[test]
fn compacting_against_an_older_snapshot_only_costs_embedding_again() {
    let mut world = World::new(&[("a.md", "amber")]);
    let older = world.refresh();
    world.write("b.md", "umber");
    let newer = world.update(&older, &["b.md"], &[]);
    world.fill(&newer);
    let expected = hits(&newer, Some(&world.store.open()), "ember");

    other_store(&world).purge(&older).unwrap();

    assert_eq!(world.fill(&newer), 1);
    assert_eq!(hits(&newer, Some(&world.store.open()), "ember"), expected);
}

#[test]
fn a_torn_record_does_not_spoil_later_ones() {
    let mut world = World::new(&[("a.md", "amber")]);
    world.fill(&world.refresh());
    let mut file = File::options()
        .append(true)
        .open(vector_file(&world))
        .unwrap();
    file.write_all(b"torn").unwrap();
    world.write("b.md", "umber");
    let snapshot = world.refresh();

    assert_eq!(world.fill(&snapshot), 1);

    assert_eq!(world.store.open().backlog(&snapshot).passages, 0);
    assert_eq!(other_store(&world).open().backlog(&snapshot).passages, 0);
}

#[test]
fn a_note_and_its_copy_are_a_similar_pair() {
    let text = "# Kiln\n\nvent it slowly";
    let world = World::new(&[("a.md", text), ("b.md", text), ("c.md", "zzz")]);
    let snapshot = world.refresh();
    world.fill(&snapshot);

    let pairs = world
        .store
        .open()
        .similar_pairs(&snapshot, 0.99, 10)
        .unwrap();

    assert_eq!(pairs.len(), 1);
    let mut paths = [&pairs[0].a, &pairs[0].b];
    paths.sort();
    assert_eq!(paths, ["a.md", "b.md"]);
}
