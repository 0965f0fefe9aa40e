//! Flags a superseded engram that names no successor.

use engram_graph::{Node, Target};

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missing-successor",
    family: Family::Temporal,
    summary: "superseded, with no successor that resolves",
    explanation: "A reader learns that the engram no longer holds, and not what holds instead. \
        Name the successor with `engram supersede ID --by SUCCESSOR`, or set the status to \
        `archived` if there is none. A successor in a domain that is not open counts.",
    weight: 65,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.settled() {
        if context.summary(node).status.is_superseded() && !has_successor(context, node) {
            let evidence = "its status is superseded, and no engram is named as its successor";
            let action = "Link its successor with superseded_by";
            let line = context.line_of(node, &["status"]);
            flags.push(Flag::new(node, line, evidence, action));
        }
    }
    flags
}

fn has_successor(context: &Context<'_>, node: Node) -> bool {
    let is_in_closed_domain = context
        .links(node)
        .any(|(link, target)| *target == Target::External && link.relation() == "superseded_by");
    is_in_closed_domain || !context.graph.successors(node).is_empty()
}
