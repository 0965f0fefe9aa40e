use std::{
    collections::BTreeMap,
    fs, io,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::{Path, PathBuf},
};

use engram_model::{ChangeSet, FileChange};
use engram_store::{Folder, History, Lock, StoreError};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::folder_with;

struct World {
    dir: tempfile::TempDir,
    a: Folder,
    b: Folder,
    history: History,
}

type Tree = BTreeMap<PathBuf, Option<(Vec<u8>, String)>>;

impl World {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let a = folder_with(
            &dir.path().join("kb/a"),
            &[("edit.md", "old"), ("move.md", "moved")],
        );
        let b = folder_with(&dir.path().join("kb/b"), &[("link.md", "[[move]]")]);
        let history = History::new(dir.path().join("history"));
        Self { dir, a, b, history }
    }

    fn lock(&self) -> Lock {
        Lock::acquire(&[("a", &self.a), ("b", &self.b)], &self.history).unwrap()
    }

    /// Every file and folder, with bytes and permissions.
    fn tree(&self) -> Tree {
        fn walk(dir: &Path, root: &Path, tree: &mut Tree) {
            for path in fs::read_dir(dir)
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .filter(|p| !p.ends_with(".engram"))
            {
                let permissions = format!("{:?}", path.metadata().unwrap().permissions());
                tree.insert(
                    path.strip_prefix(root).unwrap().into(),
                    fs::read(&path).ok().map(|bytes| (bytes, permissions)),
                );
                if path.is_dir() {
                    walk(&path, root, tree);
                }
            }
        }
        let mut tree = Tree::new();
        walk(&self.dir.path().join("kb"), self.dir.path(), &mut tree);
        tree
    }

    /// Applies the big change, and fails or dies at one step. Says whether that step was reached.
    fn interrupt(&self, at: usize, die: bool) -> bool {
        let mut steps = 0;
        _ = catch_unwind(AssertUnwindSafe(|| {
            self.lock().apply_stepwise(&big_change(), None, &mut || {
                steps += 1;
                match (steps == at + 1, die) {
                    (true, true) => resume_unwind(Box::new("killed")),
                    (true, false) => Err(io::ErrorKind::StorageFull.into()),
                    _ => Ok(()),
                }
            })
        }));
        steps > at
    }
}

fn big_change() -> ChangeSet {
    let mut changes = ChangeSet::new("move", "human:test");
    let files = [
        ("a", "edit.md", Some("old"), Some("new")),
        ("a", "move.md", Some("moved"), None),
        ("b", "deep/er/move.md", None, Some("moved")),
        ("b", "link.md", Some("[[move]]"), Some("[[deep/er/move]]")),
    ];
    for (domain, path, before, after) in files {
        changes.push(FileChange::new(
            domain,
            path,
            before.map(Vec::from),
            after.map(Vec::from),
        ));
    }
    changes
}

#[test]
fn a_fault_at_any_step_leaves_the_change_whole_or_absent() {
    let reference = World::new();
    let absent = reference.tree();
    reference.lock().apply(&big_change()).unwrap();
    let whole = reference.tree();
    for die in [false, true] {
        let mut outcomes = Vec::new();
        for at in 0.. {
            let world = World::new();
            if !world.interrupt(at, die) {
                break;
            }
            if die {
                // The next writer wants only one of the two domains.
                Lock::acquire(&[("b", &world.b)], &world.history).unwrap();
            }
            let is_whole = world.tree() == whole;
            assert!(is_whole || world.tree() == absent, "step {at}, die {die}");
            assert_eq!(
                world.history.changes().unwrap().count(),
                usize::from(is_whole),
                "step {at}, die {die}"
            );
            outcomes.push(is_whole);
        }
        assert!(outcomes.len() > 12 && outcomes.contains(&true) && outcomes.contains(&false));
    }
}

#[test]
fn recovery_leaves_a_file_alone_that_was_edited_since() {
    let world = World::new();
    world.interrupt(10, true);
    assert_eq!(world.a.read("edit.md").unwrap().unwrap(), b"new");
    fs::write(world.a.root().join("edit.md"), "mine").unwrap();
    assert_eq!(world.lock().recovered()[0].left_alone, ["edit.md"]);
    assert_eq!(world.a.read("edit.md").unwrap().unwrap(), b"mine");
    assert!(!world.b.holds("deep"));
}

#[test]
fn a_stale_plan_and_a_late_undo_are_refused() {
    let world = World::new();
    let change = world.lock().apply(&big_change()).unwrap();
    assert!(matches!(
        world.lock().apply(&big_change()),
        Err(StoreError::Exists(_))
    ));
    fs::write(world.a.root().join("edit.md"), "mine").unwrap();
    let undo = change.inverse(&[("a", &world.a), ("b", &world.b)], "human:test");
    assert!(matches!(undo, Err(StoreError::EditedSince { path, .. }) if path == "edit.md"));
}

#[cfg(unix)]
#[test]
fn permissions_survive_a_change_and_its_undo() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    for name in ["edit.md", "move.md"] {
        fs::set_permissions(world.a.root().join(name), fs::Permissions::from_mode(0o640)).unwrap();
    }
    let before = world.tree();
    let change = world.lock().apply(&big_change()).unwrap();
    assert_eq!(
        world
            .a
            .root()
            .join("edit.md")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    world
        .lock()
        .undo(
            &change,
            &change
                .inverse(&[("a", &world.a), ("b", &world.b)], "x")
                .unwrap(),
        )
        .unwrap();
    assert_eq!(world.tree(), before);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn undo_restores_a_folder_exactly(
        writes in prop::collection::vec(
            (prop::sample::select(&["edit.md", "x.md", "d/x.md", "d/e/x.md"][..]),
             prop::option::of(prop::collection::vec(prop::sample::select(&b"ab\n\xc3\xa9\xff"[..]), 0..8))),
            1..6,
        )
    ) {
        let world = World::new();
        let mut done = Vec::new();
        for (path, bytes) in writes {
            let mut changes = ChangeSet::new("write", "human:test");
            changes.push(FileChange::new("a", path, world.a.read(path).unwrap(), bytes));
            done.push((world.tree(), world.lock().apply(&changes).unwrap().id));
        }
        for (before, id) in done.into_iter().rev() {
            let change = world.history.get(&id).unwrap().unwrap();
            world.lock().undo(&change, &change.inverse(&[("a", &world.a)], "x").unwrap()).unwrap();
            prop_assert_eq!(world.tree(), before);
        }
    }
}
