use std::fs;

use engram_store::{Folder, Ledger, StoreError};
use serde::{Deserialize, Serialize};

use crate::folder_with;

fn notes(folder: &Folder) -> Vec<String> {
    folder
        .read_all(&mut folder.scan().unwrap())
        .iter()
        .map(|engram| engram.summary().path.clone())
        .collect()
}

#[test]
fn what_is_not_a_note_is_skipped() {
    let dir = tempfile::tempdir().unwrap();
    let skipped = [
        "pot.md~",
        ".pot.md.swp",
        "#pot.md#",
        "pot.md.tmp",
        "._pot.md",
        ".git/a.md",
        "node_modules/a.md",
        "target/CACHEDIR.TAG",
        "target/a.md",
        "drafts/a.md",
        "MANIFEST.md",
    ];
    let mut files = skipped.map(|path| (path, "x")).to_vec();
    files.extend([
        ("pot.md", "x"),
        ("sub/UP.MD", "x"),
        (".engramignore", "\u{FEFF}drafts/\r\n"),
    ]);
    let folder = folder_with(dir.path(), &files);
    assert_eq!(notes(&folder), ["pot.md", "sub/UP.MD"]);
    assert!(skipped.iter().all(|path| !folder.would_list(path)) && folder.would_list("new/a.md"));
}

#[test]
fn d8_conflict_copies_and_unreadable_files_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let copies = [
        "pot (conflicted copy 2031-04-05).md",
        "pot.sync-conflict-20310405-101500-ABCDEFG.md",
    ];
    let folder = folder_with(
        dir.path(),
        &[
            ("pot.md", ""),
            ("pot 2.md", ""),
            ("conflict.md", ""),
            (copies[0], ""),
            (copies[1], ""),
        ],
    );
    fs::File::create(dir.path().join("huge.md"))
        .unwrap()
        .set_len((32 << 20) + 1)
        .unwrap();
    let scan = folder.scan().unwrap();
    assert_eq!(notes(&folder), ["conflict.md", "pot 2.md", "pot.md"]);
    assert_eq!(scan.conflict_copies, copies);
    assert!(scan.unread[0].path == "huge.md" && scan.unread[0].reason.contains("32 MiB"));
}

#[cfg(unix)]
#[test]
fn a_symlink_never_leads_outside() {
    use std::os::unix::fs::symlink;
    let dir = tempfile::tempdir().unwrap();
    folder_with(&dir.path().join("out"), &[("secret.md", "x")]);
    let folder = folder_with(&dir.path().join("in"), &[("pot.md", "x")]);
    for (target, link) in [
        ("../out", "dir"),
        ("../out/secret.md", "s.md"),
        (".", "loop"),
        ("gone", ".#pot.md"),
    ] {
        symlink(target, folder.root().join(link)).unwrap();
    }
    assert_eq!(notes(&folder), ["pot.md"]);
    assert_eq!(
        folder
            .scan()
            .unwrap()
            .unread
            .iter()
            .map(|u| &*u.path)
            .collect::<Vec<_>>(),
        ["dir", "s.md"]
    );
    for path in ["dir/secret.md", "s.md", "../out/secret.md", "/etc/hostname"] {
        assert!(
            matches!(folder.read(path), Err(StoreError::BadPath { .. })),
            "{path}"
        );
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Event {
    n: usize,
}

#[test]
fn a_ledger_survives_a_torn_line_and_concurrent_writers() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = Ledger::new(dir.path().join("events.jsonl"));
    fs::write(ledger.path(), "{\"version\":1,\"n\":0}\n{\"version\":1,\"n").unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let ledger = &ledger;
            scope.spawn(move || {
                (1..=50).for_each(|n| ledger.append(&[Event { n: writer * 50 + n }]).unwrap())
            });
        }
    });
    let mut seen: Vec<_> = ledger
        .read()
        .unwrap()
        .into_iter()
        .map(|event| event.n)
        .collect();
    seen.sort_unstable();
    assert_eq!(seen, (0..=200).collect::<Vec<_>>());

    fs::write(ledger.path(), "{\"version\":2,\"m\":0}\n").unwrap();
    assert!(matches!(
        ledger.read(),
        Err(StoreError::NewerFormat { found: 2, .. })
    ));
}
