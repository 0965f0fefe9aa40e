//! What a change leaves behind works in the owner's tool, and keeps what was there.

#[cfg(unix)]
use std::fs;

#[cfg(unix)]
use engram_loop::Destination;
use engram_loop::{Edit, NewEngram};

use super::{OBSIDIAN, in_each_form};
#[cfg(unix)]
use crate::world::append;
use crate::world::{World, assert_contains, read, to_path};

#[test]
fn a_supersession_links_as_each_tool_does() {
    let cases = [
        (OBSIDIAN, "cache-policy.md", "[[cache-rules|Cache rules]]"),
        (
            ("notes.txt", ""),
            "cache-policy.md",
            "[[cache-rules|Cache rules]]",
        ),
        (
            ("dendron.yml", ""),
            "cache-policy.md",
            "[[Cache rules|cache-rules]]",
        ),
        (
            ("logseq/config.edn", "{}"),
            "pages/Cache policy.md",
            "[[Cache rules]]",
        ),
        (
            ("mkdocs.yml", ""),
            "cache-policy.md",
            "[Cache rules](cache-rules.md)",
        ),
    ];
    for (marker, path, link) in cases {
        let world = World::new(&[marker]);

        world.write_and_supersede();

        assert_contains(&world.get(path), &format!("superseded_by {link}"));
        assert!(read(&world.open(), path).superseded_by.is_some(), "{link}");
        world.assert_is_quiet();
    }
}

#[test]
fn a_link_by_title_is_stored_by_file_name_in_a_vault() {
    let world = World::new(&[OBSIDIAN, ("tides.md", "# Tide table\n")]);

    let new = NewEngram::new("Ferries", "See [[Tide table]] and `[[Tide table]]`.");
    world.open().writer().write("kb", &new).unwrap();

    let expected = "See [[tides|Tide table]] and `[[Tide table]]`.";
    assert_contains(&world.get("ferries.md"), expected);
}

#[test]
fn a_fix_makes_links_by_title_portable_and_leaves_working_ones() {
    let holder = "[[Tide table]] [[Tide table#Spring|spring]] ![[Tide table]] [[tides]]\n\n\
                  | a |\n|---|\n| [[Tide table]] |\n";
    let tides = "# Tide table\n## Spring\n";
    in_each_form(
        &[OBSIDIAN, ("tides.md", tides), ("a.md", holder)],
        |world| {
            world.fix();

            let text = world.get("a.md");
            let expected = "[[tides|Tide table]] [[tides#Spring|spring]] ![[tides]] [[tides]]";
            assert_contains(&text, expected);
            assert_contains(&text, "| [[tides\\|Tide table]] |");
            assert_eq!(world.destinations("a"), ["tides"; 5]);
            world.assert_is_quiet();
        },
    );
}

#[test]
fn plain_markdown_is_made_portable_only_on_request() {
    let world = World::new(&[("tides.md", "# Tide table\n"), ("a.md", "[[Tide table]]")]);

    world.assert_is_quiet();
    assert_eq!(world.findings_of("unportable-link").len(), 1);
}

#[test]
fn a_move_keeps_each_link_in_its_form() {
    let holder = "[[tides]] [[sea/tides|the tides]] [t](sea/tides.md#spring) [[Tide table]]\n";
    let world = World::new(&[("sea/tides.md", "# Tide table\n"), ("a.md", holder)]);

    let memory = world.open();
    memory
        .writer()
        .relocate("tides", &to_path("coast/ebb.md"))
        .unwrap();

    let expected = "[[ebb]] [[coast/ebb|the tides]] [t](coast/ebb.md#spring) [[Tide table]]\n";
    assert_eq!(world.get("a.md"), expected);
}

#[test]
fn toml_frontmatter_is_read_and_edited_as_toml() {
    let text = "+++\ntitle = \"Ferries\" # shown\n[extra]\nport = 3\n+++\nThey run daily.\n";
    in_each_form(&[("boats.md", text)], |world| {
        let before = world.get("boats.md");
        let memory = world.open();

        let edit = [Edit::Set("status".into(), "draft".into())];
        memory.writer().edit("Ferries", &edit).unwrap();

        let after = world.get("boats.md");
        let is_old = |line: &&str| !line.starts_with("status = \"draft\"");
        let old_lines: String = after.split_inclusive('\n').filter(is_old).collect();
        assert_eq!(old_lines, before);
        assert_eq!(read(&memory, "Ferries").status.as_str(), "draft");
    });
}

#[cfg(unix)]
#[test]
fn an_edited_and_moved_note_stays_the_same_file() {
    use std::os::unix::fs::MetadataExt;

    let world = World::new(&[("tides.md", "A long first line.\n")]);
    let twin = world.outside("twin.md");
    fs::hard_link(world.path("tides.md"), &twin).unwrap();
    // The creation time and the extended attributes belong to the inode.
    let inode_of = |path| world.path(path).metadata().unwrap().ino();
    let inode = inode_of("tides.md");
    let memory = world.open();

    memory.writer().edit("tides", &append("More.")).unwrap();
    let mut destination = Destination::default();
    destination.title = Some("Ebb".into());
    memory.writer().relocate("tides", &destination).unwrap();
    assert_eq!(inode_of("ebb.md"), inode);
    assert_eq!(fs::read_to_string(&twin).unwrap(), world.get("ebb.md"));

    memory.writer().undo(None).unwrap();
    memory.writer().undo(None).unwrap();
    assert_eq!(inode_of("tides.md"), inode);
    assert_eq!(fs::read_to_string(&twin).unwrap(), "A long first line.\n");
    assert_eq!(twin.metadata().unwrap().nlink(), 2);
}

#[test]
fn a_folder_gets_no_twin_in_another_case() {
    let world = World::new(&[("Projects/Café/plan.png", ""), ("a.md", "")]);
    let memory = world.open();

    let mut new = NewEngram::new("Roof", "");
    new.folder = Some("projects/cafe\u{301}/New".into());
    let written = memory.writer().write("kb", &new).unwrap();
    let moved = memory.writer().relocate("a", &to_path("PROJECTS/a.md"));

    assert_eq!(written.path.unwrap(), "Projects/Café/New/roof.md");
    assert_eq!(moved.unwrap().path.unwrap(), "Projects/a.md");
}

#[test]
fn tags_in_the_text_are_counted_and_renamed() {
    let text = "Call them #todo soon. `#todo` [a](x.html#todo) [[b#todo]] #ff00aa #todos\n";
    in_each_form(&[("a.md", text)], |world| {
        let memory = world.open();
        let tags = memory.tags(&[]).unwrap();
        let names: Vec<&str> = tags.iter().map(|tag| tag.tag.as_str()).collect();
        assert_eq!(names, ["todo", "todos"]);

        memory.writer().merge_tags("todo", "task").unwrap();

        let expected = text.trim_end().replacen("#todo", "#task", 1);
        assert_contains(&world.get("a.md"), &expected);
    });
}
