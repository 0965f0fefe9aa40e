//! Picks the engrams whose titles a briefing lists.

use std::cmp::Reverse;

use engram_model::{Pin, Standing};

use crate::{
    Error,
    caller::Caller,
    ledgers::usage::{Doubts, Strengths},
};

/// How much each point of salience, each report of help and each inbound link says that an engram
/// is of use. A contradiction takes back a report of help.
const SALIENCE_WEIGHT: f32 = 2.0;
const HELP_WEIGHT: f32 = 3.0;
/// Links beyond this many say no more.
const MAX_COUNTED_LINKS: usize = 10;

/// Returns how many current engrams `name` has, and the titles of the `limit` most useful. Among
/// equals the latest come first. A pinned engram or a house rule is in the briefing already. Each
/// title comes with whether its engram is contradicted.
pub(crate) fn useful_titles(
    caller: &Caller,
    name: &str,
    limit: usize,
) -> Result<(usize, Vec<(String, bool)>), Error> {
    let domain = caller.domain(name)?;
    let strengths = Strengths::of(caller, domain);
    caller.with_view_of(domain, |view, _| {
        let graph = view.graph()?;
        let mut ranked = Vec::new();
        for node in graph.nodes_in(&domain.name) {
            let summary = graph.summary(node);
            let is_note = !summary.is_template() && !summary.is_listing() && !summary.is_handover();
            let is_live = summary.status.standing() != Standing::Tentative
                && summary.is_current(caller.today());
            let is_in_briefing = summary.traits.pin == Some(Pin::Pinned) || summary.is_house_rule();
            if !is_note || !is_live || is_in_briefing {
                continue;
            }
            let helped = strengths.get(summary).map_or(0, |strength| {
                strength.helped.saturating_sub(strength.contradicted)
            });
            let usefulness = SALIENCE_WEIGHT * summary.salience.unwrap_or_default()
                + HELP_WEIGHT * helped as f32
                + graph.inbound_count(node).min(MAX_COUNTED_LINKS) as f32;
            ranked.push((usefulness.round() as u64, summary.recorded_at, node));
        }
        ranked.sort_by_key(|&(usefulness, recorded_at, _)| Reverse((usefulness, recorded_at)));
        let doubts = Doubts::new(caller);
        let mut titles = Vec::new();
        for &(.., node) in ranked.iter().take(limit) {
            let is_contradicted = doubts.is_contradicted(&domain.name, &graph.summary(node).path);
            titles.push((graph.title(node).to_owned(), is_contradicted));
        }
        Ok((ranked.len(), titles))
    })
}
