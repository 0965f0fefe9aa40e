//! A watched listing must always equal a scan, whatever happens to the folder or to the events.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use notify::{Event, EventKind, event::Flag};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{Difference, Listing, Watcher};
use crate::{Folder, Scan};

const NAMES: &[&str] = &[
    "a.md",
    "b.md",
    "picture.png",
    ".a.md.swp",
    "a (conflicted copy 2031-04-05).md",
    "MANIFEST.md",
    ".engramignore",
    "one",
    "one/a.md",
    "one/CACHEDIR.TAG",
    "one/two",
    "one/two/b.md",
    "other",
    "other/a.md",
    "other/two/a.md",
    "../outside",
];

struct World {
    scratch: tempfile::TempDir,
    folder: Folder,
    watcher: Arc<Watcher>,
    listing: Listing,
}

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str),
    Remove(&'static str),
    Rename(&'static str, &'static str),
    Symlink(&'static str),
    /// The events so far are dropped, as the system does when its queue overflows.
    Overflow,
    Refresh,
}

impl World {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("parent/notes");
        fs::create_dir_all(&root).unwrap();
        let folder = Folder::open(root).unwrap();
        let watcher = Arc::new(Watcher::start(&scratch.path().join("markers")).unwrap());
        let mut world = Self {
            listing: Listing::new(folder.clone(), Some(Arc::clone(&watcher))),
            scratch,
            folder,
            watcher,
        };
        world.refresh();
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.root().join(path)
    }

    /// Refreshes the listing, and holds it against a scan.
    fn refresh(&mut self) -> Difference {
        self.watcher.catch_up();
        let difference = self.listing.refresh().unwrap();
        assert!(self.listing.is_watched());
        let listed = sorted(self.listing.scan().clone());
        let scanned = sorted(self.folder.scan().unwrap());
        assert_eq!(listed.files, scanned.files);
        assert_eq!(listed.conflict_copies, scanned.conflict_copies);
        assert_eq!(listed.unread, scanned.unread);
        difference
    }

    /// Takes one step. Many random steps make no sense, such as a write through a file, and fail.
    fn take(&mut self, step: &Step) -> std::io::Result<()> {
        match *step {
            Step::Write(name) => write(&self.path(name)),
            Step::Remove(name) if self.path(name).is_dir() => fs::remove_dir_all(self.path(name)),
            Step::Remove(name) => fs::remove_file(self.path(name)),
            Step::Rename(from, to) => fs::rename(self.path(from), self.path(to)),
            Step::Symlink(name) => std::os::unix::fs::symlink("/dev/null/none", self.path(name)),
            Step::Overflow => {
                self.watcher.catch_up();
                self.watcher.events.take(self.folder.root());
                let overflow = Event::new(EventKind::Other).set_flag(Flag::Rescan);
                self.watcher.events.add(Ok(overflow));
                Ok(())
            }
            Step::Refresh => {
                self.refresh();
                Ok(())
            }
        }
    }
}

/// Writes a text that, in the ignore file, leaves out every `b.md`.
fn write(path: &Path) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap())?;
    fs::write(path, "b.md\n")
}

fn sorted(mut scan: Scan) -> Scan {
    scan.files
        .sort_by(|first, second| first.path.cmp(&second.path));
    scan
}

#[test]
fn an_edit_is_taken_in_without_a_scan() {
    let mut world = World::new();
    write(&world.path("one/a.md")).unwrap();
    assert_eq!(world.refresh(), Difference::Anything);
    assert_eq!(world.refresh(), Difference::Nothing);

    write(&world.path("one/a.md")).unwrap();

    assert_eq!(world.refresh(), Difference::Notes(vec!["one/a.md".into()]));
}

#[test]
fn a_root_that_is_replaced_from_above_is_watched_again() {
    let mut world = World::new();
    let parent = world.scratch.path().join("parent");
    fs::rename(&parent, parent.with_extension("old")).unwrap();
    write(&world.path("a.md")).unwrap();
    assert_eq!(world.refresh(), Difference::Anything);

    write(&world.path("b.md")).unwrap();

    assert_eq!(world.refresh(), Difference::Notes(vec!["b.md".into()]));
}

#[test]
fn watching_goes_on_after_the_markers_are_deleted() {
    let mut world = World::new();
    fs::remove_dir_all(world.scratch.path().join("markers")).unwrap();
    write(&world.path("a.md")).unwrap();
    assert_eq!(world.refresh(), Difference::Anything);

    write(&world.path("b.md")).unwrap();

    assert_eq!(world.refresh(), Difference::Notes(vec!["b.md".into()]));
}

#[test]
fn a_flood_of_new_files_causes_a_scan() {
    let mut world = World::new();
    for number in 0..2100 {
        write(&world.path(&format!("{number}.md"))).unwrap();
    }

    assert_eq!(world.refresh(), Difference::Anything);
}

#[test]
fn an_edit_through_a_hard_link_is_found_by_a_rescan() {
    let mut world = World::new();
    write(&world.path("a.md")).unwrap();
    fs::hard_link(world.path("a.md"), world.path("../link")).unwrap();
    world.refresh();

    fs::write(world.path("../link"), "a longer text").unwrap();

    assert_eq!(world.listing.rescan().unwrap(), Difference::Anything);
    world.refresh();
}

fn any_step() -> impl Strategy<Value = Step> {
    let name = || prop::sample::select(NAMES);
    prop_oneof![
        8 => name().prop_map(Step::Write),
        3 => name().prop_map(Step::Remove),
        6 => (name(), name()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => name().prop_map(Step::Symlink),
        1 => Just(Step::Overflow),
        8 => Just(Step::Refresh),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_watched_listing_equals_a_scan(steps in prop::collection::vec(any_step(), 1..80)) {
        let mut world = World::new();
        for step in &steps {
            let _outcome = world.take(step);
        }
        world.refresh();
    }
}
