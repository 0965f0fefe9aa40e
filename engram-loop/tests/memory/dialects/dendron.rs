//! A Dendron workspace.

use engram_loop::{List, NewEngram};

use super::in_each_form;
use crate::world::{assert_contains, read, to_path};

const WORKSPACE: [(&str, &str); 5] = [
    (
        "dendron.yml",
        "workspace:\n  vaults:\n    - fsPath: vault\n",
    ),
    (
        "vault/tools.setup.md",
        "---\ntitle: Setup guide\ndesc: Needs a spanner\ncreated: 1772445600000\n---\n## Install\n",
    ),
    (
        "vault/boats.setup.md",
        "---\ntitle: Setup guide\n---\nRig it.\n",
    ),
    ("vault/tools.saw.md", "---\ntitle: Saw\n---\nSharp.\n"),
    (
        "vault/root.md",
        "[[Setup giude|tools.setup]] [[dendron://vault/tools.setup]] \
         ![[tools.setup#install:#*]] [[tools.*]]\n",
    ),
];

#[test]
fn its_links_resolve_and_nothing_is_reported_or_rewritten() {
    in_each_form(&WORKSPACE, |world| {
        let setup = "vault/tools.setup";
        assert_eq!(world.destinations("root"), [setup, setup, setup, "-"]);
        world.assert_is_quiet();
        assert_eq!(world.fix(), "");
    });
}

#[test]
fn its_description_and_times_are_read() {
    in_each_form(&WORKSPACE, |world| {
        assert_eq!(world.find("spanner"), ["vault/tools.setup.md"]);
        let listed = world.open().list(&List::default()).unwrap().engrams;
        assert_eq!(listed[3].date.unwrap().to_string(), "2026-03-02");
    });
}

#[test]
fn a_move_changes_the_target_and_not_the_label() {
    in_each_form(&WORKSPACE, |world| {
        let destination = to_path("vault/tools.install.md");
        let memory = world.open();
        memory
            .writer()
            .relocate("tools.setup", &destination)
            .unwrap();

        let expected = "[[Setup giude|tools.install]] [[dendron://vault/tools.install]] \
                        ![[tools.install#install:#*]]";
        assert_contains(&world.get("vault/root.md"), expected);
    });
}

#[test]
fn a_new_note_goes_into_the_vault_with_an_id() {
    in_each_form(&WORKSPACE, |world| {
        let mut new = NewEngram::new("Drill", "");
        new.folder = Some("tools".into());
        let memory = world.open();
        memory.writer().write("kb", &new).unwrap();

        assert_contains(&read(&memory, "vault/tools.drill.md").content, "\nid: ");
    });
}

#[test]
fn a_link_that_names_its_vault_goes_there() {
    let files = [
        ("dendron.yml", "vaults:\n  - fsPath: one\n  - fsPath: two\n"),
        ("one/a.md", ""),
        ("two/a.md", ""),
        ("one/root.md", "[[dendron://two/a]] [[a]]\n"),
    ];
    in_each_form(&files, |world| {
        let memory = world.open();
        memory
            .writer()
            .relocate("one/a.md", &to_path("dev"))
            .unwrap();

        assert_eq!(world.destinations("root"), ["two/a", "one/dev.a"]);
    });
}
