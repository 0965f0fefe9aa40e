use std::collections::HashSet;

use engram_graph::Edge;
use engram_model::{
    Status,
    text::{fold, words},
};

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "link-to-retired",
    family: Family::Structural,
    summary: "a live engram leans on a retired one",
    explanation: "Whoever follows the link lands on something that no longer holds. Lineage relations, and a \
        mention on a line that itself says the target is retired, raise nothing. Point the link at the \
        successor, after checking that the sentence is still true.",
    weight: 45,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.live() {
        let mut seen = HashSet::new();
        for edge in context.graph.outbound(node) {
            let target = context.summary(edge.to);
            let is_retired = target.status.is_retired() && !target.is_current(context.today);
            if !is_retired
                || tells_history(context, &edge)
                || !seen.insert(edge.to)
                || context.share_lineage(node, edge.to)
            {
                continue;
            }
            let action = match context.graph.successors(edge.to)[..] {
                [successor] if successor == node => continue,
                [successor] => {
                    format!(
                        "Check whether {} applies here, and link that instead",
                        context.name(successor)
                    )
                }
                _ => "Check whether the link still applies, and remove it if not".to_owned(),
            };
            let evidence = format!(
                "it links to {}, which is {}",
                context.name(edge.to),
                target.status
            );
            flags.push(Flag::new(node, edge.link.line, evidence, action));
        }
    }
    flags
}

fn tells_history(context: &Context<'_>, edge: &Edge<'_>) -> bool {
    const PAST: [&str; 7] = [
        "retired",
        "replaced",
        "replaces",
        "formerly",
        "previously",
        "historical",
        "obsolete",
    ];
    let engram = context.engram(edge.from);
    let line = &engram.text()[engram.lines().span(edge.link.line, edge.link.line)];
    let around = fold(&line[..line.floor_char_boundary(2000)].replace(&edge.link.target, ""));
    words(&around).any(|word| PAST.contains(&word) || Status::RETIRED.contains(&word))
}
