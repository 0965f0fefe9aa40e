//! What links point at, and what is near an engram.

use engram_graph::Target;

use crate::{Files, name};

/// Returns where each of `links` leads when it stands in `a/from/here.md`, among `others`.
fn resolve(links: &str, others: &[(&str, &str)]) -> Vec<String> {
    let files = Files::new(&[others, &[("a/from/here.md", links)]].concat());
    let graph = files.graph();
    let here = graph.at("a", "from/here.md").unwrap();
    let describe = |target: &Target| match target {
        Target::Engram(node) => name(&graph, *node),
        Target::Ambiguous(_) => "Ambiguous".into(),
        other => format!("{other:?}"),
    };
    graph.targets(here).iter().map(describe).collect()
}

const NAMESAKES: [(&str, &str); 7] = [
    ("a/x/stem.md", "# Other"),
    ("a/y/titled.md", "# Stem"),
    ("a/from/deep/plan.md", ""),
    ("a/x/plan.md", ""),
    ("a/x/tie.md", ""),
    ("a/y/tie.md", ""),
    ("a/x/y/cache-policy.md", ""),
];

const TWO_DOMAINS: [(&str, &str); 4] = [
    ("a/top.md", ""),
    ("a/own.md", "# b:Own"),
    ("b/run.md", "# Runbook"),
    ("b/own.md", ""),
];

#[test]
fn every_form_of_wikilink_reaches_its_note() {
    let notes = [("a/Kiln.md", "---\naliases: [Oven]\n---\n## Vents\n")];
    let links = "[[Kiln#Vents]] [[Kiln#^a1]] ![[Kiln]] [[ kiln ]] [[Kiln.md]] [[Oven]]";
    assert_eq!(resolve(links, &notes), ["a/Kiln.md"; 6]);
}

#[test]
fn a_hash_may_be_part_of_a_title() {
    let notes = [("a/C# Notes.md", ""), ("a/s.md", "# Shelf #4")];
    assert_eq!(
        resolve("[[C# Notes]] [[Shelf #4]]", &notes),
        ["a/C# Notes.md", "a/s.md"]
    );
}

#[test]
fn a_bare_anchor_and_an_image_are_not_missing() {
    assert_eq!(
        resolve("[[#Vents]] ![[pot.png]]", &[]),
        ["Own", "Attachment"]
    );
}

#[test]
fn unicode_normal_form_is_ignored() {
    assert_eq!(
        resolve("[[Gr\u{e8}s]]", &[("a/Gre\u{300}s.md", "")]),
        ["a/Gre\u{300}s.md"]
    );
}

#[test]
fn a_file_name_beats_a_title() {
    assert_eq!(resolve("[[stem]]", &NAMESAKES), ["a/x/stem.md"]);
}

#[test]
fn the_nearest_folder_wins_and_a_tie_is_ambiguous() {
    assert_eq!(
        resolve("[[plan]] [[tie]]", &NAMESAKES),
        ["a/from/deep/plan.md", "Ambiguous"]
    );
}

#[test]
fn the_end_of_a_path_or_a_slug_is_the_last_resort() {
    assert_eq!(
        resolve(
            "[[y/cache-policy]] [[Cache Policy]] [[nothing]]",
            &NAMESAKES
        ),
        ["a/x/y/cache-policy.md", "a/x/y/cache-policy.md", "Missing"]
    );
}

#[test]
fn a_markdown_path_is_followed_as_written() {
    let links = "[a](../top.md) [b](/top.md) [c](./top.md) [d](../../out.md)";
    assert_eq!(
        resolve(links, &TWO_DOMAINS),
        ["a/top.md", "a/top.md", "Missing", "External"]
    );
}

#[test]
fn only_a_prefix_reaches_another_domain() {
    assert_eq!(
        resolve(
            "[[b:Runbook]] [[b:Gone]] [[Runbook]] [[closed:X]]",
            &TWO_DOMAINS
        ),
        ["b/run.md", "Missing", "Missing", "External"]
    );
}

#[test]
fn a_colon_may_be_part_of_a_title() {
    assert_eq!(
        resolve("[[b:Own]] [[Kiln: firing]]", &TWO_DOMAINS),
        ["a/own.md", "Missing"]
    );
}

#[test]
fn an_address_reaches_any_open_domain() {
    assert_eq!(
        resolve("engram://b/run engram://c/x", &TWO_DOMAINS),
        ["b/run.md", "External"]
    );
}

#[test]
fn neighbours_are_ordered_by_weight_and_distance() {
    let files = Files::new(&[
        ("a/start.md", "See [[mention]].\n\n- depends_on [[typed]]\n"),
        ("a/mention.md", ""),
        ("a/typed.md", "- needs [[far]]"),
        ("a/far.md", "[[farther]]"),
        ("a/farther.md", ""),
        ("b/new.md", "- supersedes [[a:start]]"),
    ]);
    let graph = files.graph();
    let stems: Vec<_> = graph
        .neighbours(graph.find("start")[0], 2)
        .iter()
        .map(|neighbour| graph.summary(neighbour.node).stem())
        .collect();
    assert_eq!(stems, ["new", "typed", "mention", "far"]);
}
