//! The answer to a search, in which each hit has its address and its successor.

use std::time::{Duration, Instant};

use engram_code::Drift;
use engram_graph::Graph;
use engram_index::{Facet, Ranked, Signals};
use engram_learn::Strength;
use engram_model::{Address, Date, Status, Summary};
use serde::Serialize;

use super::{query::SearchMode, rank::Ranking};
use crate::{
    Error,
    caller::Caller,
    code,
    ledgers::usage::{Doubts, Strengths},
    view::View,
};

/// With more hits than this, building the graph costs less than asking the index about each.
const MAX_HITS_WITHOUT_GRAPH: usize = 200;

/// The answer to a search.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The mode that was really used.
    pub mode: SearchMode,
    /// The engrams that fit, the best first.
    pub hits: Vec<Hit>,
    /// What the searcher should know, such as why no model was used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// An engram that fits a search.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// The engram's status.
    pub status: Status,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
    /// Whether it holds today.
    pub current: bool,
    /// Its successor, if it is retired or its window is closed.
    pub superseded_by: Option<Address>,
    /// Whether it holds two versions of something, from a merge that nobody has settled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_conflict: bool,
    /// The signs that the code has changed under it, unless someone has acknowledged them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<Drift>,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// Higher is better. Scores of different searches are not comparable.
    pub score: f32,
    /// The line of the passage that fits best, counted from 1.
    pub line: usize,
    /// The heading under which that passage stands, unless that is the title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// The passage that fits best.
    pub snippet: String,
    /// What the score is made of, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Signals>,
    /// What its strength is made of, if that was asked for and feedback applies to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<Strength>,
}

/// Turns a ranking of `view` into the answer.
pub(crate) fn present(
    caller: &Caller,
    view: &View,
    ranking: Ranking,
    explain: bool,
    drift_timeout: Duration,
) -> Result<Found, Error> {
    let hits_with = |graph: Option<&Graph<'_>>| -> Vec<Hit> {
        let hits = ranking.hits.iter();
        hits.map(|ranked| hit(caller, view, ranked, graph))
            .collect()
    };
    // A successor may lie in a domain that was not searched, so the graph is that of all domains.
    let mut hits = if needs_graph(view, &ranking.hits)? {
        caller.with_graph(|graph| Ok(hits_with(Some(graph))))?
    } else {
        hits_with(None)
    };
    mark_drifted(caller, view, &ranking.hits, &mut hits, drift_timeout);
    let doubts = Doubts::new(caller);
    for hit in &mut hits {
        hit.is_contradicted = doubts.is_contradicted(hit.address.domain(), &hit.path);
    }
    if explain {
        let members = view.members().iter();
        let strengths: Vec<_> = members
            .map(|member| Strengths::of(caller, &member.domain))
            .collect();
        for (hit, ranked) in hits.iter_mut().zip(&ranking.hits) {
            hit.explain = Some(ranked.signals);
            hit.strength = strengths[ranked.source].get(&ranked.summary);
        }
    }
    Ok(Found {
        mode: ranking.mode,
        hits,
        notices: ranking.notices,
    })
}

fn mark_drifted(
    caller: &Caller,
    view: &View,
    ranked: &[Ranked],
    hits: &mut [Hit],
    timeout: Duration,
) {
    let deadline = Instant::now() + timeout;
    for (position, member) in view.members().iter().enumerate() {
        let is_of_member = |ranked: &&Ranked| ranked.source == position;
        let notes = ranked
            .iter()
            .filter(is_of_member)
            .map(|ranked| &ranked.summary);
        let time_left = deadline.saturating_duration_since(Instant::now());
        let marks = code::marks(caller, &member.domain, &Vec::from_iter(notes), time_left);
        for (ranked, hit) in ranked
            .iter()
            .zip(&mut *hits)
            .filter(|(ranked, _)| is_of_member(ranked))
        {
            hit.drift = marks
                .get(&ranked.summary.checksum)
                .cloned()
                .unwrap_or_default();
        }
    }
}

/// Whether a hit may have a successor, or shares its permalink or its heading. Most searches have no
/// such hit, and a one-shot search is much quicker without the graph.
fn needs_graph(view: &View, hits: &[Ranked]) -> Result<bool, Error> {
    if hits.len() > MAX_HITS_WITHOUT_GRAPH || hits.iter().any(has_ended) {
        return Ok(true);
    }
    for hit in hits {
        let snapshot = &view.members()[hit.source].indexed.snapshot;
        let permalink = Facet::Permalink(hit.summary.permalink.clone());
        let heading = Facet::Heading(hit.summary.title.clone());
        if snapshot.count_with(&permalink)? > 1
            || snapshot.count_with(&heading)? >= Summary::MANY_NOTES
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn hit(caller: &Caller, view: &View, ranked: &Ranked, graph: Option<&Graph<'_>>) -> Hit {
    let domain = &view.members()[ranked.source].domain.name;
    let summary = &ranked.summary;
    let mut address = Address::new(domain, &summary.permalink);
    let mut superseded_by = None;
    let mut title = summary.title.as_str();
    let mut window = summary.window;
    if let Some(graph) = graph
        && let Some(node) = graph.at(domain, &summary.path)
    {
        address = graph.address(node);
        title = graph.title(node);
        window = graph.window(node);
        if has_ended(ranked) {
            let successors = graph.successors(node);
            superseded_by = successors
                .first()
                .map(|&successor| graph.address(successor));
        }
    }
    Hit {
        address,
        path: summary.path.clone(),
        title: title.to_owned(),
        status: summary.status.clone(),
        valid_from: window.valid_from,
        valid_to: window.valid_to,
        current: summary.is_current(caller.today()),
        superseded_by,
        has_conflict: summary.has_conflict,
        drift: Vec::new(),
        is_contradicted: false,
        score: ranked.score,
        line: ranked.line,
        section: ranked.section.clone(),
        snippet: ranked.passage.clone(),
        explain: None,
        strength: None,
    }
}

fn has_ended(hit: &Ranked) -> bool {
    hit.summary.status.is_retired() || hit.summary.window.valid_to.is_some()
}
