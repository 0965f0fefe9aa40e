//! Results on the shapes of knowledge that invite a cost of the square of their size.

use std::{sync::Barrier, thread};

use engram_graph::{Destination, Graph, PlanError, Successor, Target};

use crate::{Files, TODAY, day, name};

/// Enough engrams for every table to be built, and for links to be resolved on several threads.
const MANY: usize = 4000;

/// Returns `MANY` files that `file` makes from their numbers, and the `others`.
fn many(file: impl Fn(usize) -> (String, String), others: &[(&str, &str)]) -> Files {
    let mut files: Vec<_> = (0..MANY).map(file).collect();
    for &(name, text) in others {
        files.push((name.to_owned(), text.to_owned()));
    }
    Files::new(&files)
}

fn folders_with_an_index(others: &[(&str, &str)]) -> Files {
    many(
        |number| (format!("a/{number:04}/index.md"), String::new()),
        others,
    )
}

/// Each engram supersedes the one with the next number.
fn chain() -> Files {
    let file = |number| {
        (
            format!("a/{number}.md"),
            format!("- supersedes [[{}]]", number + 1),
        )
    };
    many(file, &[])
}

fn hub() -> Files {
    let file = |number| (format!("a/{number}.md"), "[[Hub]]".to_owned());
    many(file, &[("a/hub.md", "# Hub")])
}

#[test]
fn a_shared_name_leads_to_the_nearest_folder() {
    let files = folders_with_an_index(&[("a/0700/deep/note.md", "[[index]]")]);
    let graph = files.graph();
    let note = graph.at("a", "0700/deep/note.md").unwrap();
    let index = graph.at("a", "0700/index.md").unwrap();
    assert_eq!(graph.targets(note), [Target::Engram(index)]);
}

#[test]
fn an_ambiguous_link_lists_only_the_first_ten_rivals() {
    let files = folders_with_an_index(&[("a/note.md", "[[index]]")]);
    let graph = files.graph();
    let note = graph.at("a", "note.md").unwrap();
    let first_ten = graph.nodes().take(10).collect();
    assert_eq!(graph.targets(note), [Target::Ambiguous(first_ten)]);
}

#[test]
fn a_walk_follows_a_long_chain_to_its_end() {
    let files = chain();
    let graph = files.graph();
    let neighbours = graph.neighbours(graph.find("0")[0], usize::MAX);
    let distances: Vec<_> = neighbours
        .iter()
        .map(|neighbour| neighbour.distance)
        .collect();
    assert_eq!(distances, Vec::from_iter(1..MANY));
}

#[test]
fn each_engram_of_a_long_chain_has_its_successor() {
    let files = chain();
    let graph = files.graph();
    for number in 1..MANY {
        let successors = graph.successors(graph.find(&number.to_string())[0]);
        assert_eq!(successors, graph.find(&(number - 1).to_string()));
    }
}

#[test]
fn closing_a_long_chain_is_refused() {
    let result = chain().plan(|plan| {
        let newest = plan.graph().find("0")[0];
        let oldest = plan.graph().find(&(MANY - 1).to_string())[0];
        plan.supersede(newest, &Successor::Existing(oldest), day(TODAY), &[])
    });
    assert!(matches!(result, Err(PlanError::Cycle(_))), "{result:?}");
}

#[test]
fn the_backlinks_of_a_hub_come_in_node_order() {
    let files = hub();
    let graph = files.graph();
    let hub = graph.find("Hub")[0];
    let sources: Vec<_> = graph.inbound(hub).iter().map(|edge| edge.from).collect();
    assert_eq!(sources, Vec::from_iter(graph.nodes().take(MANY)));
    assert_eq!(graph.inbound_count(hub), MANY);
}

#[test]
fn retitling_a_hub_repairs_thousands_of_links_in_one_note() {
    let list = "- [[Hub]]\n".repeat(MANY);
    let files = Files::new(&[("a/hub.md", "# Hub"), ("a/list.md", &list)]);
    let mut to = Destination::default();
    to.title = Some("Centre".into());
    let changed = files.plan(|plan| plan.relocate(plan.graph().find("Hub")[0], &to));
    assert_eq!(changed.unwrap()["a/list.md"], "- [[Centre]]\n".repeat(MANY));
}

#[test]
fn threads_that_race_to_build_the_tables_all_get_the_answer() {
    const THREADS: usize = 8;
    let files = hub();
    let graph = files.graph();
    let start = Barrier::new(THREADS);
    let read = |graph: &Graph<'_>| {
        start.wait();
        let edges = graph.outbound(graph.find("7")[0]);
        assert_eq!(name(graph, edges[0].to), "a/hub.md");
    };
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| read(&graph));
        }
    });
}
