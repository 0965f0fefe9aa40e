//! Finding an engram by the name that a person gives.

use crate::{Files, name};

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
    let mut permalinks = Vec::new();
    for node in graph.nodes() {
        let address = graph.address(node);
        assert_eq!(graph.find(&address.to_string()), [node]);
        permalinks.push(address.permalink().to_owned());
    }
    assert_eq!(permalinks, ["lot-7", "lot_7", "same", "same.md", "two"]);
}

#[test]
fn a_title_finds_all_that_have_it_and_a_path_only_one() {
    let files = Files::new(&[("a/plan.md", "# Plan"), ("a/x/plan.md", "# Plan")]);
    let graph = files.graph();
    assert_eq!(graph.find("Plan").len(), 2);
    assert_eq!(graph.find("plan.md").len(), 1);
}

#[test]
fn a_name_is_not_guessed_by_dropping_its_signs() {
    let files = Files::new(&[("a/c-tips.md", "# C tips")]);
    let graph = files.graph();
    assert_eq!(graph.find("C++ tips"), []);
    assert_eq!(graph.find("c tips").len(), 1);
}

/// Returns the file that `id` means to a reader in `domain`.
fn find_from(domain: &str, id: &str) -> Option<String> {
    let files = Files::new(&[("a/kiln.md", ""), ("a/wheel.md", ""), ("b/kiln.md", "")]);
    let graph = files.graph();
    Some(name(&graph, graph.find_from(domain, id)?))
}

#[test]
fn a_reader_finds_the_engram_of_its_own_domain_first() {
    assert_eq!(find_from("b", "kiln").as_deref(), Some("b/kiln.md"));
}

#[test]
fn a_reader_can_name_another_domain() {
    assert_eq!(find_from("a", "b:kiln").as_deref(), Some("b/kiln.md"));
}

#[test]
fn a_reader_falls_back_on_every_domain() {
    assert_eq!(find_from("b", "wheel").as_deref(), Some("a/wheel.md"));
    assert_eq!(find_from("b", "glaze"), None);
}
