//! Ranks the engram that holds now above the one that it has superseded.
//!
//! A question often has the words of the old fact, which its successor need not have at all. So a
//! successor inherits the match of its predecessor.

use std::collections::{BTreeMap, BTreeSet};

use engram_graph::{Graph, Node};
use engram_index::{Facet, Query, Ranked, Source};
use engram_model::Date;

use crate::{Error, view::View};

/// How many engrams of a line of successors are looked at.
const MAX_SUCCESSORS: usize = 20;

/// Gives the current successor of each superseded engram among `hits` the score that this would have
/// if it were current. A successor that is no hit yet becomes one, if it passes the filters of
/// `sources`.
pub(super) fn lift(
    hits: &mut Vec<Ranked>,
    view: &View,
    mut sources: Vec<Source<'_>>,
    query: &Query<'_>,
    today: Date,
) -> Result<(), Error> {
    let is_superseded =
        |hit: &&Ranked| hit.summary.status.is_superseded() && !hit.summary.is_current(today);
    if !hits.iter().any(|hit| is_superseded(&hit)) {
        return Ok(());
    }
    let graph = view.graph()?;
    let node_of =
        |hit: &Ranked| graph.at(&view.members()[hit.source].domain.name, &hit.summary.path);
    let mut legacies: BTreeMap<Node, f32> = BTreeMap::new();
    for hit in hits.iter().filter(is_superseded) {
        for heir in node_of(hit)
            .into_iter()
            .flat_map(|node| current_heirs(graph, node, today))
        {
            let legacy = legacies.entry(heir).or_default();
            *legacy = legacy.max((hit.score / hit.signals.fade).next_up());
        }
    }
    if legacies.is_empty() {
        return Ok(());
    }

    let permalink_of = |&node| Facet::Permalink(graph.summary(node).permalink.clone());
    for source in &mut sources {
        source
            .filters
            .push(legacies.keys().map(permalink_of).collect());
    }
    // The query finds an heir's best passage. A query with no words finds one that does not match.
    for mut query in [*query, Query::new("", today)] {
        query.limit = usize::MAX;
        query.reranker = None;
        let mut absent: BTreeSet<Node> = legacies.keys().copied().collect();
        for node in hits.iter().filter_map(node_of) {
            absent.remove(&node);
        }
        if !absent.is_empty() {
            let mut found = engram_index::search(&sources, &query)?;
            found.retain(|hit| node_of(hit).is_some_and(|node| absent.contains(&node)));
            // Their own scores are on the scale of this narrower search.
            hits.extend(found.into_iter().map(|mut hit| {
                hit.score = 0.0;
                hit
            }));
        }
    }

    for hit in hits.iter_mut() {
        if let Some(&legacy) = node_of(hit).and_then(|node| legacies.get(&node))
            && legacy > hit.score
        {
            hit.score = legacy;
            hit.signals.inherited = Some(legacy);
        }
    }
    hits.sort_by(|left, right| right.score.total_cmp(&left.score));
    hits.truncate(query.limit);
    Ok(())
}

/// Returns the successors of `node` that hold `today`, by way of those that are superseded in turn.
fn current_heirs(graph: &Graph<'_>, node: Node, today: Date) -> Vec<Node> {
    let mut heirs = Vec::new();
    let mut unvisited = graph.successors(node);
    for _ in 0..MAX_SUCCESSORS {
        match unvisited.pop() {
            Some(successor) if graph.summary(successor).is_current(today) => heirs.push(successor),
            Some(successor) => unvisited.extend(graph.successors(successor)),
            None => break,
        }
    }
    heirs
}
