//! Flags a group of engrams that supersede each other.

use engram_graph::Node;

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "supersession-cycle",
    family: Family::Structural,
    summary: "engrams supersede each other",
    explanation: "None of them can be the one that holds now. Decide which is newest, and remove \
        the relation that says otherwise.",
    weight: 85,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let cycles = context.knowledge.supersession_cycles().iter();
    cycles.filter_map(|cycle| flag(context, cycle)).collect()
}

/// Flags the first settled member of the sorted `cycle`, so a cycle that spans domains is
/// reported in only one of them.
fn flag(context: &Context<'_>, cycle: &[Node]) -> Option<Flag> {
    let node = *cycle.iter().find(|&&node| context.is_settled(node))?;
    if context.graph.domain(node) != context.corpus.name {
        return None;
    }
    let edge_into_cycle = context.graph.outbound(node).into_iter().find(|edge| {
        cycle.binary_search(&edge.to).is_ok() && edge.link.relation().starts_with("supersede")
    });
    let line = edge_into_cycle.map_or(1, |edge| edge.link.line);
    let evidence = format!("{} supersede each other", context.names(cycle));
    let action = "Decide which is newest, and remove the relation that says otherwise";
    Some(Flag::new(node, line, evidence, action).shared_with(cycle))
}
