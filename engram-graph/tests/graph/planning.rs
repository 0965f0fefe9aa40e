use std::collections::BTreeMap;

use engram_graph::{Destination, NewEngram, Part, Plan, PlanError, Signature, Successor};
use engram_model::{Address, Date};

use crate::Files;

type Changed = BTreeMap<String, String>;

fn day(text: &str) -> Date {
    text.parse().unwrap()
}

/// The new text of each changed file; `-` for a deleted one.
fn plan(
    files: &[(&str, &str)],
    make: impl Fn(&mut Plan<'_>) -> Result<Address, PlanError>,
) -> Result<Changed, PlanError> {
    let parsed = Files::new(files);
    let graph = parsed.graph();
    let signature = Signature::new("human:test", day("2026-06-10"), "2026-06-10T09:00:00Z");
    let load = |domain: &str, path: &str| {
        Ok(files
            .iter()
            .find(|(name, _)| *name == format!("{domain}/{path}"))
            .map(|(_, text)| Vec::from(*text)))
    };
    let mut plan = Plan::new(&graph, &signature, &load);
    make(&mut plan)?;
    let text = |bytes: &Option<Vec<u8>>| {
        bytes
            .clone()
            .map_or("-".into(), |bytes| String::from_utf8(bytes).unwrap())
    };
    Ok(plan
        .finish("test")
        .0
        .files()
        .iter()
        .map(|file| (format!("{}/{}", file.domain, file.path), text(&file.after)))
        .collect())
}

fn create(files: &[(&str, &str)], title: &str) -> Result<String, PlanError> {
    plan(files, |plan| plan.create("a", &NewEngram::new(title, "x")))
        .map(|changed| changed.into_keys().next().unwrap())
}

fn relocate(files: &[(&str, &str)], id: &str, [title, path, domain]: [Option<&str>; 3]) -> Changed {
    let mut to = Destination::default();
    (to.title, to.path, to.domain) = (
        title.map(Into::into),
        path.map(Into::into),
        domain.map(Into::into),
    );
    plan(files, |plan| plan.relocate(plan.graph().find(id)[0], &to)).unwrap()
}

#[test]
fn p11_file_names_keep_every_script() {
    let names = [
        "窯の温度",
        "Обжиг",
        "मिट्टी",
        "In/out tray",
        "Index",
        "../up",
    ]
    .map(|title| create(&[], title).unwrap());
    assert_eq!(
        names,
        [
            "a/窯の温度.md",
            "a/обжиг.md",
            "a/मिट्टी.md",
            "a/in-out-tray.md",
            "a/index-note.md",
            "a/up.md"
        ]
    );
    assert_ne!(create(&[], "🏺").unwrap(), create(&[], "🔥").unwrap());
    assert!(create(&[], &"窯".repeat(200)).unwrap().len() <= 255);
    assert!(matches!(create(&[], " "), Err(PlanError::BadTitle(_))));
}

#[test]
fn d3_a_title_is_never_taken_twice() {
    let files = [
        ("a/Glaze Log.md", "# Glaze Log"),
        ("a/c-tips.md", "# C tips"),
        ("a/Gre\u{300}s.md", ""),
    ];
    for title in ["Glaze Log", "glaze log", "Gr\u{e8}s"] {
        assert!(
            matches!(create(&files, title), Err(PlanError::Exists { .. })),
            "{title}"
        );
    }
    assert_eq!(create(&files, "C++ tips").unwrap(), "a/c-tips-2.md");
}

#[test]
fn supersede_links_both_ways_and_meets_at_one_day() {
    let old =
        "---\ntitle: Old\ntags: [kiln]\n---\n- [fact] Cone six\n- [lesson] Vent first\n  always\n";
    let successor = Successor::New(NewEngram::new("New", "- [fact] Cone ten"));
    let changed = plan(&[("a/k/old.md", old)], |plan| {
        plan.supersede(
            plan.graph().find("Old")[0],
            &successor,
            day("2026-07-01"),
            &[Part::bullet("vent first")],
        )
    });
    let changed = changed.unwrap();
    assert_eq!(
        changed["a/k/old.md"],
        old.replace("]\n---", "]\nstatus: superseded\nvalid_to: 2026-06-30\n---")
            + "- superseded_by [[New]]\n"
    );
    assert_eq!(
        changed["a/k/new.md"],
        "---\ntype: engram\ntitle: New\ntags: [kiln]\nstatus: stable\nrecorded_at: 2026-06-10\n\
         generated: { by: human:test, at: 2026-06-10T09:00:00Z }\nvalid_from: 2026-07-01\n---\n\n\
         - [fact] Cone ten\n- [lesson] Vent first\n  always\n- supersedes [[Old]]\n"
    );
}

#[test]
fn supersede_never_extends_or_inverts_a_window() {
    let supersede = |old: &str, by: &str| {
        plan(&[("a/old.md", old), ("a/new.md", "")], |plan| {
            let (old, by) = (plan.graph().find("old")[0], plan.graph().find(by)[0]);
            plan.supersede(old, &Successor::Existing(by), day("2026-06-10"), &[])
        })
    };
    assert!(
        supersede("---\nvalid_to: 2026-01-31\n---\n", "new").unwrap()["a/old.md"]
            .contains("valid_to: 2026-01-31")
    );
    assert!(matches!(
        supersede("---\nvalid_from: 2026-06-10\n---\n", "new"),
        Err(PlanError::Inverted { .. })
    ));
    assert!(matches!(supersede("", "old"), Err(PlanError::Cycle(_))));
    assert!(matches!(
        supersede("- supersedes [[new]]", "new"),
        Err(PlanError::Cycle(_))
    ));
}

#[test]
fn split_moves_bullets_and_sections() {
    let source = "- [a] one\n  - [b] nested\n- [c] two\n\n## Glaze\nblue\n\n## Fire\nhot\n";
    let parts = [Part::Section("Glaze".into()), Part::Line(2)];
    let changed = plan(&[("a/big.md", source)], |plan| {
        plan.split(plan.graph().find("big")[0], "Small", &parts)
    })
    .unwrap();
    assert_eq!(
        changed["a/big.md"],
        "- [a] one\n- [c] two\n\n## Fire\nhot\n\n- split_into [[Small]]\n"
    );
    assert!(
        changed["a/small.md"]
            .ends_with("---\n\n- [b] nested\n## Glaze\nblue\n\n- derived_from [[big]]\n")
    );
}

#[test]
fn a_move_repairs_each_link_in_its_own_form() {
    let files = [
        (
            "a/k/old-kiln.md",
            "---\ntitle: Old kiln\naliases: [Oven]\n---\n# Old kiln\n[p](../p.md) [[p]]\n",
        ),
        (
            "a/p.md",
            "---\nuses: \"[[Old kiln]]\"\n---\n[[Old kiln#Top|it]] [[old-kiln]] [[k/old-kiln]] [[Oven]] `[[Old kiln]]`\n[x](k/old-kiln.md#top) engram://a/k/old-kiln\n",
        ),
        ("b/q.md", "[[a:Old kiln]]"),
    ];
    let changed = relocate(&files, "Old kiln", [Some("Gas kiln"), Some("x y/z"), None]);
    assert_eq!(changed["a/k/old-kiln.md"], "-");
    assert_eq!(
        changed["a/x y/z/gas-kiln.md"],
        "---\ntitle: Gas kiln\naliases: [Oven]\n---\n# Gas kiln\n[p](../../p.md) [[p]]\n"
    );
    assert_eq!(
        changed["a/p.md"],
        "---\nuses: \"[[Gas kiln]]\"\n---\n[[Gas kiln#Top|it]] [[gas-kiln]] [[x y/z/gas-kiln]] [[Oven]] `[[Old kiln]]`\n\
         [x](x%20y/z/gas-kiln.md#top) engram://a/x%20y/z/gas-kiln\n"
    );
    assert_eq!(changed["b/q.md"], "[[a:Gas kiln]]");

    let changed = relocate(&files, "Old kiln", [None, None, Some("b")]);
    assert!(changed["b/k/old-kiln.md"].ends_with("[p](engram://a/p) [[a:p]]\n"));
    assert!(
        changed["a/p.md"]
            .contains("[[b:Old kiln#Top|it]] [[b:old-kiln]] [[b:k/old-kiln]] [[b:Oven]]")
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
    assert_eq!(
        relocate(&files, "One", [Some("Two"), None, None])["a/p.md"],
        "[[x/two]]"
    );
}

#[test]
fn a_move_keeps_attachments_and_anchors_working() {
    let files = [
        (
            "a/x/k.md",
            "# K\n![i](pic.png) ![[./b.png]] [w](https://x.org/a)\n",
        ),
        ("a/p.md", "[[K#V]]"),
    ];
    let changed = relocate(&files, "K", [Some("Oven #2"), Some("y"), None]);
    assert_eq!(
        changed["a/y/oven-2.md"],
        "# Oven #2\n![i](../x/pic.png) ![[../x/b.png]] [w](https://x.org/a)\n"
    );
    assert_eq!(changed["a/p.md"], "[[y/oven-2#V]]");
}

#[test]
fn a_split_keeps_the_title_and_the_definitions() {
    let files = [(
        "a/s.md",
        "# Big\n- a[^1]\n# Two\nsee [r][x]\n\n[^1]: why it is\n[x]: t.md\n",
    )];
    let split = |heading: &str| {
        plan(&files, |plan| {
            plan.split(
                plan.graph().find("s")[0],
                "New",
                &[Part::Section(heading.into())],
            )
        })
        .unwrap()
    };
    assert!(
        split("Big")["a/s.md"].starts_with("---\ntitle: Big\n")
            && split("Big")["a/new.md"].contains("[^1]: why")
    );
    assert!(split("Two")["a/s.md"].contains("[^1]: why"));
}

#[test]
fn a_kept_line_is_carried_beside_a_longer_one() {
    let successor = Successor::New(NewEngram::new("New", "- [lesson] dry pots slowly"));
    let changed = plan(&[("a/o.md", "- [lesson] dry pots\n<!-- open")], |plan| {
        plan.supersede(
            plan.graph().find("o")[0],
            &successor,
            day("2026-06-10"),
            &[Part::Line(1)],
        )
    });
    let changed = changed.unwrap();
    assert!(
        changed["a/new.md"].contains("- [lesson] dry pots\n")
            && changed["a/o.md"].ends_with("[[New]]\n\n<!-- open")
    );
}
