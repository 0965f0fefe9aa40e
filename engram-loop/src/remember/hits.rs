use engram_graph::Graph;
use engram_index::{Facet, Ranked, Signals};
use engram_model::{Address, Date, Status};
use serde::Serialize;

use super::{SearchMode, search::Ranking};
use crate::{Error, Memory, domain::Fresh, memory::graph_of};

/// The answer to a search.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The mode that was really used.
    pub mode: SearchMode,
    /// The best first.
    pub hits: Vec<Hit>,
    /// What the searcher should know, such as why no model was used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// An engram that fits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// Its address.
    pub address: Address,
    /// Its file, relative to its domain.
    pub path: String,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
    /// Whether it holds today.
    pub current: bool,
    /// Its successor, if it is retired or its window is closed.
    pub superseded_by: Option<Address>,
    /// Higher is better. Scores of different searches are not comparable.
    pub score: f32,
    /// The line of the passage that fits best, from 1.
    pub line: usize,
    /// That passage.
    pub snippet: String,
    /// What the score is made of, if asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Signals>,
    /// What its strength is made of, if that was asked for and feedback applies to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<crate::Strength>,
}

/// Gives hits their addresses and successors. The graph is built only when one of them needs it.
pub(crate) struct Addresses<'a> {
    memory: &'a Memory,
    fresh: &'a [Fresh<'a>],
}

impl<'a> Addresses<'a> {
    pub(crate) fn new(memory: &'a Memory, fresh: &'a [Fresh<'a>]) -> Self {
        Self { memory, fresh }
    }

    pub(crate) fn found(&self, ranking: Ranking, explain: bool) -> Result<Found, Error> {
        let mut needs_graph = ranking.hits.iter().any(has_ended);
        for hit in ranking
            .hits
            .iter()
            .take_while(|_| ranking.hits.len() <= 200)
        {
            let claimants = self.fresh[hit.source]
                .snapshot
                .count_with(&Facet::Permalink(hit.summary.permalink.clone()))?;
            needs_graph |= claimants > 1;
        }
        let hits = |graph: Option<&Graph<'_>>| {
            ranking
                .hits
                .iter()
                .map(|hit| self.hit(hit, graph, explain))
                .collect()
        };
        let mut hits: Vec<Hit> = match needs_graph || ranking.hits.len() > 200 {
            false => hits(None),
            true if self.fresh.len() == self.memory.domains.len() => {
                hits(Some(&graph_of(self.fresh)?))
            }
            true => self.memory.with_graph(|graph| Ok(hits(Some(graph))))?,
        };
        let strengths: Vec<_> = self
            .fresh
            .iter()
            .filter(|_| explain)
            .map(|own| self.memory.strengths(own.domain))
            .collect();
        for (hit, ranked) in hits.iter_mut().zip(&ranking.hits) {
            hit.strength = strengths
                .get(ranked.source)
                .and_then(|strength| strength(&ranked.summary));
        }
        Ok(Found {
            mode: ranking.mode,
            hits,
            notices: ranking.notices,
        })
    }

    fn hit(&self, ranked: &Ranked, graph: Option<&Graph<'_>>, explain: bool) -> Hit {
        let (domain, summary) = (&self.fresh[ranked.source].domain.name, &ranked.summary);
        let place = graph.and_then(|graph| Some((graph, graph.at(domain, &summary.path)?)));
        let successor = place
            .filter(|_| has_ended(ranked))
            .and_then(|(graph, node)| Some(graph.address(*graph.successors(node).first()?)));
        Hit {
            address: place.map_or_else(
                || Address::new(domain, &summary.permalink),
                |(graph, node)| graph.address(node),
            ),
            path: summary.path.clone(),
            title: summary.title.clone(),
            status: summary.status.clone(),
            valid_from: summary.window.valid_from,
            valid_to: summary.window.valid_to,
            current: summary.is_current(self.memory.today()),
            superseded_by: successor,
            score: ranked.score,
            line: ranked.line,
            snippet: ranked.passage.clone(),
            explain: explain.then_some(ranked.signals),
            strength: None,
        }
    }
}

fn has_ended(hit: &Ranked) -> bool {
    hit.summary.status.is_retired() || hit.summary.window.valid_to.is_some()
}
