//! Flags a link from a live engram to one that no longer holds.

use engram_graph::Edge;
use engram_model::{
    Status,
    text::{fold, words},
};
use foldhash::{HashMap, HashSet};

use crate::{
    cause::Cause,
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "link-to-retired",
    family: Family::Structural,
    summary: "a live engram leans on a retired one",
    explanation: "Whoever follows the link lands on something that no longer holds. Lineage \
        relations, and a mention on a line that itself says the target is retired, raise \
        nothing. Point the link at the successor, after checking that the sentence is still \
        true.",
    weight: 45,
    check,
    ..DEFAULTS
};

/// Words that show that a line knows its target to be retired, besides the retired statuses.
const HISTORY_WORDS: [&str; 7] = [
    "retired",
    "replaced",
    "replaces",
    "formerly",
    "previously",
    "historical",
    "obsolete",
];
/// Only this much of a line is read for each link, since one line may hold thousands of links.
const MAX_LINE_BYTES: usize = 2000;

fn check(context: &Context<'_>) -> Vec<Flag> {
    // Listing the successors of a hub for each link to it could cost the product of the two.
    let mut successors_by_node = HashMap::default();
    let mut flags = Vec::new();
    for node in context.live() {
        let mut seen = HashSet::default();
        for edge in context.graph.outbound(node) {
            let target = context.summary(edge.to);
            let is_retired = target.status.is_retired() && !target.is_current(context.today);
            if !is_retired || tells_history(context, &edge) {
                continue;
            }
            if !seen.insert(edge.to) || context.knowledge.share_lineage(node, edge.to) {
                continue;
            }
            let successors = successors_by_node
                .entry(edge.to)
                .or_insert_with(|| context.graph.successors(edge.to));
            let action = match successors[..] {
                [successor] if successor == node => continue,
                [successor] => {
                    let successor = context.name(successor);
                    format!("Check whether {successor} applies here, and link that instead")
                }
                _ => "Check whether the link still applies, and remove it if not".to_owned(),
            };
            let name = context.name(edge.to);
            let evidence = format!("it links to {name}, which is {}", target.status);
            let cause = Cause::new(&name, "live engrams lean on one that is retired");
            flags.push(Flag::new(node, edge.link.line, evidence, action).caused_by(cause));
        }
    }
    flags
}

/// Returns whether the link's line, apart from the target's name, speaks of the past.
fn tells_history(context: &Context<'_>, edge: &Edge<'_>) -> bool {
    let engram = context.engram(edge.from);
    let line = &engram.text()[engram.lines().span(edge.link.line, edge.link.line)];
    let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let rest = fold(&line.replace(&edge.link.target, ""));
    words(&rest).any(|word| HISTORY_WORDS.contains(&word) || Status::RETIRED.contains(&word))
}
