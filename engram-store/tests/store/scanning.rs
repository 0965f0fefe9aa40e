//! Which files a scan lists, and what it says of the others.

use std::fs;

use engram_store::Folder;

use crate::folder_with;

fn notes(folder: &Folder) -> Vec<String> {
    let engrams = folder.read_all(&mut folder.scan().unwrap());
    engrams
        .iter()
        .map(|engram| engram.summary().path.clone())
        .collect()
}

#[test]
fn what_is_not_a_note_is_skipped() {
    let scratch = tempfile::tempdir().unwrap();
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
    files.push(("pot.md", "x"));
    files.push(("sub/UP.MD", "x"));
    files.push((".engramignore", "\u{FEFF}drafts/\r\n"));
    let folder = folder_with(scratch.path(), &files);

    assert_eq!(notes(&folder), ["pot.md", "sub/UP.MD"]);
    for path in skipped {
        assert!(!folder.would_list(path), "{path}");
    }
    assert!(folder.would_list("new/a.md"));
}

#[test]
fn conflict_copies_are_listed_apart_from_notes() {
    let scratch = tempfile::tempdir().unwrap();
    let ordinary = ["conflict.md", "pot 2.md", "pot.md"];
    let copies = [
        "pot (conflicted copy 2031-04-05).md",
        "pot.sync-conflict-20310405-101500-ABCDEFG.md",
    ];
    let files: Vec<_> = ordinary
        .iter()
        .chain(&copies)
        .map(|path| (*path, ""))
        .collect();
    let folder = folder_with(scratch.path(), &files);

    assert_eq!(notes(&folder), ordinary);
    assert_eq!(folder.scan().unwrap().conflict_copies, copies);
}

#[test]
fn a_file_past_the_size_limit_is_named_and_not_listed() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = folder_with(scratch.path(), &[]);
    let huge = fs::File::create(scratch.path().join("huge.md")).unwrap();
    huge.set_len((32 << 20) + 1).unwrap();

    let scan = folder.scan().unwrap();

    assert_eq!(scan.files, []);
    assert_eq!(scan.unread[0].path, "huge.md");
    assert!(scan.unread[0].reason.contains("32 MiB"), "{scan:?}");
}

#[cfg(unix)]
#[test]
fn a_symlink_never_leads_outside() {
    use engram_store::StoreError;

    let scratch = tempfile::tempdir().unwrap();
    folder_with(&scratch.path().join("out"), &[("secret.md", "x")]);
    let folder = folder_with(&scratch.path().join("in"), &[("pot.md", "x")]);
    let links = [
        ("../out", "dir"),
        ("../out/secret.md", "s.md"),
        (".", "loop"),
        ("gone", ".#pot.md"),
    ];
    for (target, link) in links {
        std::os::unix::fs::symlink(target, folder.root().join(link)).unwrap();
    }

    assert_eq!(notes(&folder), ["pot.md"]);
    let unread = folder.scan().unwrap().unread;
    let unread: Vec<_> = unread.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(unread, ["dir", "s.md"]);
    for path in ["dir/secret.md", "s.md", "../out/secret.md", "/etc/hostname"] {
        let read = folder.read(path);
        assert!(matches!(read, Err(StoreError::BadPath { .. })), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_past_the_depth_limit_is_named_once_and_the_rest_is_listed() {
    let scratch = tempfile::tempdir().unwrap();
    let deepest_note = format!("{}note.md", "d/".repeat(256));
    let too_deep_note = format!("{}note.md", "d/".repeat(400));
    let files = [("top.md", ""), (&deepest_note, ""), (&too_deep_note, "")];
    let folder = folder_with(scratch.path(), &files);

    let unread = folder.scan().unwrap().unread;

    assert_eq!(notes(&folder), [&deepest_note, "top.md"]);
    assert_eq!(unread.len(), 1);
    assert_eq!(unread[0].path, format!("{}d", "d/".repeat(256)));
    assert!(unread[0].reason.contains("256 folders"), "{unread:?}");
    assert!(folder.would_list(&deepest_note));
    assert!(!folder.would_list(&too_deep_note));
}
