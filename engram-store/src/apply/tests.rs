//! Applies changes to real folders, and interrupts them at every step.

use std::{
    collections::BTreeMap,
    fs, io,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::PathBuf,
};

use engram_model::{ChangeSet, FileChange};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{Change, Folder, History, Lock, StoreError, disk};

/// The step of [`move_across_domains`] before which `edit.md` has just been swapped in.
const STEP_AFTER_FIRST_EDIT: usize = 10;

/// The domains `source` and `target`, and their history.
struct World {
    scratch: tempfile::TempDir,
    source: Folder,
    target: Folder,
    history: History,
}

/// Every path, with the bytes and permissions of those that are files.
type Tree = BTreeMap<PathBuf, Option<(Vec<u8>, fs::Permissions)>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The step returns an error, so the writer rolls back.
    DiskFull,
    /// The writer unwinds without cleaning up, so the next writer has to.
    Killed,
}

impl World {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let folder_with = |name: &str, files: &[(&str, &str)]| {
            let root = scratch.path().join("domains").join(name);
            fs::create_dir_all(&root).unwrap();
            for (path, text) in files {
                fs::write(root.join(path), text).unwrap();
            }
            Folder::open(root).unwrap()
        };
        Self {
            source: folder_with("source", &[("edit.md", "old"), ("move.md", "moved")]),
            target: folder_with("target", &[("link.md", "[[move]]")]),
            history: History::new(scratch.path().join("history")),
            scratch,
        }
    }

    fn domains(&self) -> [(&str, &Folder); 2] {
        [("source", &self.source), ("target", &self.target)]
    }

    fn lock(&self) -> Lock {
        Lock::acquire(&self.domains(), &self.history).unwrap()
    }

    fn undo(&self, change: &Change) {
        let inverse = change.inverse(&self.domains(), "human:test").unwrap();
        self.lock().undo(change, &inverse).unwrap();
    }

    fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        let mut unvisited = vec![self.scratch.path().join("domains")];
        while let Some(path) = unvisited.pop() {
            if path.ends_with(".engram") {
                continue;
            }
            unvisited.extend(disk::entries(&path));
            let permissions = path.metadata().unwrap().permissions();
            let file = fs::read(&path).ok().map(|bytes| (bytes, permissions));
            tree.insert(path.strip_prefix(&self.scratch).unwrap().into(), file);
        }
        tree
    }

    /// Applies the move with a fault at one step, and returns whether it has that many steps.
    fn interrupt(&self, faulty_step: usize, fault: Fault) -> bool {
        let mut steps = 0;
        let mut before_step = || {
            steps += 1;
            if steps != faulty_step + 1 {
                return Ok(());
            }
            match fault {
                Fault::DiskFull => Err(io::ErrorKind::StorageFull.into()),
                Fault::Killed => resume_unwind(Box::new("killed")),
            }
        };
        let _outcome = catch_unwind(AssertUnwindSafe(|| {
            self.lock()
                .apply_stepwise(&move_across_domains(), None, &mut before_step)
        }));
        steps > faulty_step
    }
}

fn move_across_domains() -> ChangeSet {
    let mut changes = ChangeSet::new("move", "human:test");
    let files = [
        ("source", "edit.md", Some("old"), Some("new")),
        ("source", "move.md", Some("moved"), None),
        ("target", "deep/er/move.md", None, Some("moved")),
        (
            "target",
            "link.md",
            Some("[[move]]"),
            Some("[[deep/er/move]]"),
        ),
    ];
    for (domain, path, before, after) in files {
        let before = before.map(Vec::from);
        let after = after.map(Vec::from);
        changes.push(FileChange::new(domain, path, before, after));
    }
    changes
}

fn assert_whole_or_absent_at_every_step(fault: Fault) {
    let reference = World::new();
    let absent = reference.tree();
    reference.lock().apply(&move_across_domains()).unwrap();
    let whole = reference.tree();

    let mut outcomes = Vec::new();
    for step in 0.. {
        let world = World::new();
        if !world.interrupt(step, fault) {
            break;
        }
        if fault == Fault::Killed {
            // The next writer wants only one of the two domains.
            Lock::acquire(&[("target", &world.target)], &world.history).unwrap();
        }
        let is_whole = world.tree() == whole;
        if !is_whole {
            assert_eq!(world.tree(), absent, "step {step}");
        }
        let recorded = world.history.changes().unwrap().count();
        assert_eq!(recorded, usize::from(is_whole), "step {step}");
        outcomes.push(is_whole);
    }
    assert!(outcomes.len() > 12, "{outcomes:?}");
    assert!(outcomes.contains(&true), "{outcomes:?}");
    assert!(outcomes.contains(&false), "{outcomes:?}");
}

#[test]
fn an_error_at_any_step_leaves_the_change_whole_or_absent() {
    assert_whole_or_absent_at_every_step(Fault::DiskFull);
}

#[test]
fn a_kill_at_any_step_leaves_the_change_whole_or_absent() {
    assert_whole_or_absent_at_every_step(Fault::Killed);
}

#[test]
fn recovery_leaves_a_file_alone_that_was_edited_since() {
    let world = World::new();
    world.interrupt(STEP_AFTER_FIRST_EDIT, Fault::Killed);
    assert_eq!(world.source.read("edit.md").unwrap().unwrap(), b"new");

    fs::write(world.source.root().join("edit.md"), "mine").unwrap();

    assert_eq!(world.lock().recovered()[0].left_alone, ["edit.md"]);
    assert_eq!(world.source.read("edit.md").unwrap().unwrap(), b"mine");
    assert!(!world.target.holds("deep"));
}

#[test]
fn a_plan_that_is_out_of_date_is_refused() {
    let world = World::new();
    world.lock().apply(&move_across_domains()).unwrap();

    let second = world.lock().apply(&move_across_domains());

    assert!(matches!(second, Err(StoreError::Exists(_))), "{second:?}");
}

#[test]
fn an_undo_is_refused_once_a_file_has_been_edited() {
    let world = World::new();
    let change = world.lock().apply(&move_across_domains()).unwrap();
    fs::write(world.source.root().join("edit.md"), "mine").unwrap();

    let undo = change.inverse(&world.domains(), "human:test");

    assert!(matches!(undo, Err(StoreError::EditedSince { path, .. }) if path == "edit.md"));
}

#[cfg(unix)]
#[test]
fn permissions_survive_a_change_and_its_undo() {
    use std::os::unix::fs::PermissionsExt;

    let world = World::new();
    for name in ["edit.md", "move.md"] {
        let path = world.source.root().join(name);
        fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap();
    }
    let before = world.tree();

    let change = world.lock().apply(&move_across_domains()).unwrap();
    let edited = world.source.root().join("edit.md").metadata().unwrap();
    assert_eq!(edited.permissions().mode() & 0o777, 0o640);

    world.undo(&change);
    assert_eq!(world.tree(), before);
}

/// Generates a path with its new bytes, which need not be valid UTF-8, or with none to delete it.
fn any_write() -> impl Strategy<Value = (&'static str, Option<Vec<u8>>)> {
    let path = prop::sample::select(&["edit.md", "x.md", "d/x.md", "d/e/x.md"][..]);
    let byte = prop::sample::select(&b"ab\n\xc3\xa9\xff"[..]);
    (path, prop::option::of(prop::collection::vec(byte, 0..8)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn undo_restores_a_folder_exactly(writes in prop::collection::vec(any_write(), 1..6)) {
        let world = World::new();
        let mut applied = Vec::new();
        for (path, bytes) in writes {
            let mut changes = ChangeSet::new("write", "human:test");
            changes.push(FileChange::new("source", path, world.source.read(path).unwrap(), bytes));
            let before = world.tree();
            applied.push((before, world.lock().apply(&changes).unwrap().id));
        }
        for (before, id) in applied.into_iter().rev() {
            world.undo(&world.history.get(&id).unwrap().unwrap());
            prop_assert_eq!(world.tree(), before);
        }
    }
}
