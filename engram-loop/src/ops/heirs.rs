//! Ranks the engram that holds now above the one that it has superseded.
//!
//! A question often has the words of the old fact, which its successor need not have at all. So a
//! successor inherits the match of its predecessor.

use std::collections::BTreeMap;

use engram_graph::{Graph, Node};
use engram_index::{Facet, Query, Ranked, Signals, Source};
use engram_model::Date;

use crate::{Error, view::View};

/// How many engrams of a line of successors are looked at.
const MAX_SUCCESSORS: usize = 20;
/// Predecessors are looked for among at least this many hits. They are faded, so a small limit
/// would hide one whose heir belongs at the top.
const MIN_DEPTH: usize = 30;

/// Searches `sources`, and lets each current successor of a superseded hit match as well as that
/// does. A successor that is no hit yet becomes one, if it passes the filters of `sources`.
pub(super) fn search_with_heirs(
    view: &View,
    sources: Vec<Source<'_>>,
    query: &Query<'_>,
    today: Date,
) -> Result<Vec<Ranked>, Error> {
    let mut deep_query = *query;
    deep_query.limit = query.limit.max(MIN_DEPTH);
    let mut hits = engram_index::search(&sources, &deep_query)?;
    if hits.iter().any(|hit| is_predecessor(hit, today)) {
        let heirs = Heirs::of(&hits, view, today)?;
        heirs.add_absent(&mut hits, sources, query)?;
        heirs.lift(&mut hits);
    }
    hits.truncate(query.limit);
    Ok(hits)
}

/// The current successors of the superseded hits of one search.
struct Heirs<'a> {
    view: &'a View,
    graph: &'a Graph<'a>,
    today: Date,
    /// For each heir, the best score of a predecessor before its factors.
    relevances: BTreeMap<Node, f32>,
}

impl<'a> Heirs<'a> {
    fn of(hits: &[Ranked], view: &'a View, today: Date) -> Result<Self, Error> {
        let mut heirs = Self {
            view,
            graph: view.graph()?,
            today,
            relevances: BTreeMap::new(),
        };
        for hit in hits.iter().filter(|hit| is_predecessor(hit, today)) {
            let relevance = hit.score / factor(&hit.signals);
            for heir in heirs.current_successors(hit) {
                let best = heirs.relevances.entry(heir).or_default();
                *best = best.max(relevance);
            }
        }
        Ok(heirs)
    }

    fn node_of(&self, hit: &Ranked) -> Option<Node> {
        let domain = &self.view.members()[hit.source].domain;
        self.graph.at(&domain.name, &hit.summary.path)
    }

    /// Returns the successors of `hit` that hold today, by way of those that are superseded in turn.
    fn current_successors(&self, hit: &Ranked) -> Vec<Node> {
        let Some(node) = self.node_of(hit) else {
            return Vec::new();
        };
        let mut current = Vec::new();
        let mut unvisited = self.graph.successors(node);
        for _ in 0..MAX_SUCCESSORS {
            let Some(successor) = unvisited.pop() else {
                break;
            };
            if self.graph.summary(successor).is_current(self.today) {
                current.push(successor);
            } else {
                unvisited.extend(self.graph.successors(successor));
            }
        }
        current
    }

    /// Adds the heirs that are not among `hits`, each with a score of 0.
    fn add_absent(
        &self,
        hits: &mut Vec<Ranked>,
        mut sources: Vec<Source<'_>>,
        query: &Query<'_>,
    ) -> Result<(), Error> {
        let mut absent = self.relevances.clone();
        for node in hits.iter().filter_map(|hit| self.node_of(hit)) {
            absent.remove(&node);
        }
        let permalink_of = |&node| Facet::Permalink(self.graph.summary(node).permalink.clone());
        for source in &mut sources {
            source
                .filters
                .push(absent.keys().map(permalink_of).collect());
        }
        // The query finds an heir's best passage. A listing finds an heir that does not match.
        let listing = Query::new("", self.today);
        for mut attempt in [*query, listing] {
            if absent.is_empty() {
                break;
            }
            attempt.limit = usize::MAX;
            attempt.reranker = None;
            for mut hit in engram_index::search(&sources, &attempt)? {
                if self
                    .node_of(&hit)
                    .and_then(|node| absent.remove(&node))
                    .is_some()
                {
                    // Its own score is on the scale of this narrower search.
                    hit.score = 0.0;
                    hits.push(hit);
                }
            }
        }
        Ok(())
    }

    /// Gives each heir among `hits` what it inherits, if that is above its own score.
    fn lift(&self, hits: &mut [Ranked]) {
        for hit in hits.iter_mut() {
            let Some(relevance) = self
                .node_of(hit)
                .and_then(|node| self.relevances.get(&node))
            else {
                continue;
            };
            let inherited = relevance * factor(&hit.signals);
            if inherited > hit.score {
                hit.score = inherited;
                hit.signals.inherited = Some(inherited);
            }
        }
        hits.sort_by(|left, right| right.score.total_cmp(&left.score));
    }
}

fn is_predecessor(hit: &Ranked, today: Date) -> bool {
    hit.summary.status.is_superseded() && !hit.summary.is_current(today)
}

/// Returns the part of a score that depends on the engram alone, and not on the query.
fn factor(signals: &Signals) -> f32 {
    signals.salience * signals.fade * signals.strength
}
