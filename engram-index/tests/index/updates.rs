//! Updates in memory, measured against a refresh.

use engram_index::Snapshot;
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use crate::world::{World, hits, paths};

const WORDS: [&str; 8] = [
    "kiln",
    "glaze",
    "vent",
    "clay",
    "max_ramp",
    "cone",
    "\n\n# Firing\n\n",
    "\n- [fact] wax\n",
];

/// Writes a note, or removes it if there is no text.
#[derive(Clone, Debug)]
struct Edit {
    path: String,
    text: Option<String>,
}

fn edit() -> impl Strategy<Value = Edit> {
    let text = vec(select(&WORDS[..]), 0..12).prop_map(|words| words.join(" "));
    (0..12, option::weighted(0.8, text)).prop_map(|(number, text)| Edit {
        path: format!("{number}.md"),
        text,
    })
}

fn sorted_paths(snapshot: &Snapshot) -> Vec<&str> {
    let summaries = snapshot.summaries().unwrap();
    let mut paths: Vec<_> = summaries.iter().map(|note| note.path.as_str()).collect();
    paths.sort_unstable();
    paths
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn updates_rank_as_a_refresh_does(steps in vec(vec(edit(), 1..4), 1..16)) {
        let mut world = World::new(&[("0.md", "vent the kiln"), ("1.md", "clay and glaze")]);
        let mut updated = world.refresh();
        for (step, edits) in steps.iter().enumerate() {
            let mut changed = Vec::new();
            let mut removed = Vec::new();
            for Edit { path, text } in edits {
                if let Some(text) = text {
                    world.write(path, text);
                    changed.push(path.as_str());
                } else {
                    world.remove(path);
                    removed.push(path.as_str());
                }
            }
            updated = world.update(&updated, &changed, &removed);
            // Some steps leave passages without a vector.
            if step % 3 == 0 {
                world.fill(&updated);
            }
            let refreshed = world.refresh();
            let vectors = world.store.open();

            prop_assert_eq!(sorted_paths(&updated), sorted_paths(&refreshed));
            prop_assert_eq!(updated.engrams(), refreshed.engrams());
            prop_assert_eq!(updated.passages(), refreshed.passages());
            prop_assert_eq!(vectors.backlog(&updated), vectors.backlog(&refreshed));
            for text in ["", "kiln", "vent clay wax", "max_ramp firing"] {
                for vectors in [None, Some(&*vectors)] {
                    prop_assert_eq!(hits(&updated, vectors, text), hits(&refreshed, vectors, text));
                }
            }
        }
    }
}

#[test]
fn an_update_leaves_the_earlier_snapshot_as_it_was() {
    let mut world = World::new(&[("a.md", "amber")]);
    let before = world.refresh();
    world.write("a.md", "umber");

    let after = world.update(&before, &["a.md"], &[]);

    assert_eq!(paths(&before, "amber"), ["a.md"]);
    assert_eq!(paths(&after, "amber"), Vec::<String>::new());
}

#[test]
fn an_update_writes_nothing_to_the_cache() {
    let world = World::new(&[("a.md", "amber")]);

    let snapshot = world.update(&Snapshot::default(), &["a.md"], &[]);

    assert_eq!(paths(&snapshot, "amber"), ["a.md"]);
    assert_eq!(std::fs::read_dir(world.cache.path()).unwrap().count(), 0);
}

#[test]
fn a_file_with_the_indexed_bytes_is_no_change() {
    let mut world = World::new(&[("a.md", "amber")]);
    let snapshot = world.refresh();
    world.write("a.md", "amber");

    assert_eq!(world.update(&snapshot, &["a.md"], &[]).unsaved(), 0);
}

#[test]
fn a_changed_file_that_cannot_be_read_is_removed() {
    let mut world = World::new(&[("a.md", "amber")]);
    let snapshot = world.refresh();
    world.remove("a.md");

    assert_eq!(world.update(&snapshot, &["a.md"], &[]).engrams(), 0);
}

#[test]
fn each_note_is_unsaved_once_until_a_refresh() {
    let mut world = World::new(&[("edited.md", "amber"), ("gone.md", "ochre")]);
    let mut snapshot = world.refresh();
    world.remove("gone.md");
    for text in ["umber", "sienna"] {
        world.write("edited.md", text);
        world.write("added.md", text);
        snapshot = world.update(&snapshot, &["edited.md", "added.md"], &["gone.md"]);
    }

    assert_eq!(snapshot.unsaved(), 3);
    assert_eq!(world.refresh().unsaved(), 0);
}
