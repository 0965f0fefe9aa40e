//! Moving and retitling, and the links that this repairs.

use engram_graph::Destination;

use crate::{Changed, DELETED, Files, assert_contains, assert_ends_with};

const LINKED_KILN: [(&str, &str); 3] = [
    (
        "a/k/old-kiln.md",
        "---\ntitle: Old kiln\naliases: [Oven]\n---\n# Old kiln\n[p](../p.md) [[p]]\n",
    ),
    (
        "a/p.md",
        "---\nuses: \"[[Old kiln]]\"\n---\n\
         [[Old kiln#Top|it]] [[old-kiln]] [[k/old-kiln]] [[Oven]] `[[Old kiln]]`\n\
         [x](k/old-kiln.md#top) engram://a/k/old-kiln\n",
    ),
    ("b/q.md", "[[a:Old kiln]]"),
];

fn relocate(files: &[(&str, &str)], id: &str, to: &Destination) -> Changed {
    Files::new(files)
        .plan(|plan| plan.relocate(plan.graph().find(id)[0], to))
        .unwrap()
}

#[test]
fn a_move_repairs_each_link_in_its_own_form() {
    let mut to = Destination::default();
    to.title = Some("Gas kiln".into());
    to.path = Some("x y/z".into());
    let changed = relocate(&LINKED_KILN, "Old kiln", &to);
    assert_eq!(changed["a/k/old-kiln.md"], DELETED);
    assert_eq!(
        changed["a/x y/z/gas-kiln.md"],
        "---\ntitle: Gas kiln\naliases: [Oven]\n---\n# Gas kiln\n[p](../../p.md) [[p]]\n"
    );
    assert_eq!(
        changed["a/p.md"],
        "---\nuses: \"[[Gas kiln]]\"\n---\n\
         [[Gas kiln#Top|it]] [[gas-kiln]] [[x y/z/gas-kiln]] [[Oven]] `[[Old kiln]]`\n\
         [x](x%20y/z/gas-kiln.md#top) engram://a/x%20y/z/gas-kiln\n"
    );
    assert_eq!(changed["b/q.md"], "[[a:Gas kiln]]");
}

#[test]
fn a_move_to_another_domain_adds_and_drops_domain_prefixes() {
    let mut to = Destination::default();
    to.domain = Some("b".into());
    let changed = relocate(&LINKED_KILN, "Old kiln", &to);
    assert_ends_with(&changed["b/k/old-kiln.md"], "[p](engram://a/p) [[a:p]]\n");
    assert_contains(
        &changed["a/p.md"],
        "[[b:Old kiln#Top|it]] [[b:old-kiln]] [[b:k/old-kiln]] [[b:Oven]]",
    );
    assert_eq!(changed["b/q.md"], "[[Old kiln]]");
}

#[test]
fn a_new_name_captures_no_other_link() {
    let files = [
        ("a/one.md", "# One"),
        ("a/x/two.md", "# Second"),
        ("a/p.md", "[[two]]"),
    ];
    let mut to = Destination::default();
    to.title = Some("Two".into());
    assert_eq!(relocate(&files, "One", &to)["a/p.md"], "[[x/two]]");
}

/// Gives an engram that has attachments a new folder, and a title that holds `#`.
fn move_to_oven() -> Changed {
    let files = [
        (
            "a/x/k.md",
            "# K\n![i](pic.png) ![[./b.png]] [w](https://x.org/a)\n",
        ),
        ("a/p.md", "[[K#V]]"),
    ];
    let mut to = Destination::default();
    to.title = Some("Oven #2".into());
    to.path = Some("y".into());
    relocate(&files, "K", &to)
}

#[test]
fn a_move_keeps_attachments_working() {
    assert_eq!(
        move_to_oven()["a/y/oven-2.md"],
        "# Oven #2\n![i](../x/pic.png) ![[../x/b.png]] [w](https://x.org/a)\n"
    );
}

#[test]
fn a_link_with_an_anchor_avoids_a_title_that_holds_a_hash() {
    assert_eq!(move_to_oven()["a/p.md"], "[[oven-2#V]]");
}

#[test]
fn a_link_out_of_the_domain_keeps_the_whole_name_of_the_old_folder() {
    let files = [("a/inbox/k.md", "[out](../../out.md)")];
    let mut to = Destination::default();
    to.path = Some("y".into());
    assert_eq!(
        relocate(&files, "k", &to)["a/y/k.md"],
        "[out](../inbox/../../out.md)"
    );
}

#[test]
fn a_title_that_changes_only_in_case_keeps_its_file() {
    let mut to = Destination::default();
    to.title = Some("API notes".into());
    for path in ["a/Api notes.md", "a/Api-Notes.md"] {
        let changed = relocate(&[(path, "# Api notes\n")], "Api notes", &to);
        assert_contains(&changed[path], "# API notes");
    }
}

#[test]
fn no_note_moves_to_a_name_that_windows_refuses() {
    for path in ["aux/kiln.md", "v1./kiln.md", "CON.md"] {
        let mut to = Destination::default();
        to.path = Some(path.into());
        let planned = Files::new(&LINKED_KILN)
            .plan(|plan| plan.relocate(plan.graph().find("Old kiln")[0], &to));
        assert_contains(&planned.unwrap_err().to_string(), "Windows refuses");
    }
}
