use engram_graph::Target;

use crate::Files;

/// Where each link of `a/from/here.md` leads, among `others`.
fn resolve(links: &str, others: &[(&str, &str)]) -> Vec<String> {
    let files = Files::new(&[others, &[("a/from/here.md", links)]].concat());
    let graph = files.graph();
    let show = |target: &Target| match target {
        Target::Engram(node) => format!("{}/{}", graph.domain(*node), graph.summary(*node).path),
        Target::Ambiguous(_) => "Ambiguous".into(),
        other => format!("{other:?}"),
    };
    graph
        .targets(graph.at("a", "from/here.md").unwrap())
        .iter()
        .map(show)
        .collect()
}

#[test]
fn p9_wikilink_forms() {
    let notes = [
        ("a/Kiln.md", "---\naliases: [Oven]\n---\n## Vents\n"),
        ("a/C# Notes.md", ""),
        ("a/s.md", "# Shelf #4"),
    ];
    assert_eq!(
        resolve(
            "[[Kiln#Vents]] [[Kiln#^a1]] ![[Kiln]] [[ kiln ]] [[Kiln.md]] [[Oven]]",
            &notes
        ),
        ["a/Kiln.md"; 6]
    );
    assert_eq!(
        resolve("[[C# Notes]] [[Shelf #4]] [[#Vents]] ![[pot.png]]", &notes),
        ["a/C# Notes.md", "a/s.md", "Own", "Attachment"]
    );
}

#[test]
fn p12_normal_form_is_ignored() {
    assert_eq!(
        resolve("[[Gr\u{e8}s]]", &[("a/Gre\u{300}s.md", "")]),
        ["a/Gre\u{300}s.md"]
    );
}

#[test]
fn the_first_tier_wins_and_then_the_nearest_folder() {
    let notes = [
        ("a/x/stem.md", "# Other"),
        ("a/y/titled.md", "# Stem"),
        ("a/from/deep/plan.md", ""),
        ("a/x/plan.md", ""),
        ("a/x/tie.md", ""),
        ("a/y/tie.md", ""),
        ("a/x/y/cache-policy.md", ""),
    ];
    assert_eq!(
        resolve(
            "[[stem]] [[plan]] [[tie]] [[y/cache-policy]] [[Cache Policy]] [[nothing]]",
            &notes
        ),
        [
            "a/y/titled.md",
            "a/from/deep/plan.md",
            "Ambiguous",
            "a/x/y/cache-policy.md",
            "a/x/y/cache-policy.md",
            "Missing"
        ]
    );
}

#[test]
fn paths_addresses_and_other_domains() {
    let notes = [
        ("a/top.md", ""),
        ("a/own.md", "# b:Own"),
        ("b/run.md", "# Runbook"),
        ("b/own.md", ""),
    ];
    assert_eq!(
        resolve(
            "[a](../top.md) [b](/top.md) [c](./top.md) [d](../../out.md)",
            &notes
        ),
        ["a/top.md", "a/top.md", "Missing", "External"]
    );
    assert_eq!(
        resolve(
            "[[b:Runbook]] [[b:Own]] [[b:Gone]] [[Runbook]] [[closed:X]] [[Kiln: firing]] engram://b/run engram://c/x",
            &notes
        ),
        [
            "b/run.md", "a/own.md", "Missing", "Missing", "External", "Missing", "b/run.md",
            "External"
        ]
    );
}

#[test]
fn every_address_finds_its_own_engram() {
    let claim = "---\npermalink: same\n---\n";
    let files = Files::new(&[
        ("a/one.md", claim),
        ("a/same.md", ""),
        ("a/two.md", claim),
        ("a/lot_7.md", ""),
        ("a/lot-7.md", ""),
    ]);
    let graph = files.graph();
    let names: Vec<_> = graph
        .nodes()
        .map(|node| graph.address(node).permalink().to_owned())
        .collect();
    assert_eq!(names, ["lot-7", "lot_7", "same", "same.md", "two"]);
    assert!(
        graph
            .nodes()
            .all(|node| graph.find(&graph.address(node).to_string()) == [node])
    );
}

#[test]
fn a_command_never_guesses() {
    let files = Files::new(&[
        ("a/plan.md", "# Plan"),
        ("a/x/plan.md", "# Plan"),
        ("a/c-tips.md", "# C tips"),
    ]);
    let graph = files.graph();
    assert_eq!(
        ["Plan", "plan.md", "C++ tips", "c tips"].map(|id| graph.find(id).len()),
        [2, 1, 0, 1]
    );
}

#[test]
fn context_is_ordered_by_weight_and_distance() {
    let files = Files::new(&[
        ("a/start.md", "See [[mention]].\n\n- depends_on [[typed]]\n"),
        ("a/mention.md", ""),
        ("a/typed.md", "- needs [[far]]"),
        ("a/far.md", "[[farther]]"),
        ("a/farther.md", ""),
        ("b/new.md", "- supersedes [[a:start]]"),
    ]);
    let graph = files.graph();
    let near: Vec<_> = graph
        .neighbours(graph.find("start")[0], 2)
        .iter()
        .map(|n| graph.summary(n.node).stem())
        .collect();
    assert_eq!(near, ["new", "typed", "mention", "far"]);
}
