use std::collections::HashSet;

use engram_graph::converse;

use crate::{
    context::{Context, Flag},
    fix::{Edit, Fix},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "one-sided-relation",
    family: Family::Structural,
    summary: "a relation lacks its converse",
    explanation: "`supersedes` and `superseded_by`, `summarizes` and `summarized_by`, and `derived_from` and \
        `split_into` come in pairs, so that a reader of either file learns of the other. The fix adds \
        the missing bullet.",
    weight: 35,
    can_fix: true,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.settled() {
        let mut owed = context.graph.inbound(node);
        owed.retain(|edge| edge.link.is_typed() && edge.certain && context.is_settled(edge.from));
        if owed.is_empty() {
            continue;
        }
        let mut declared: HashSet<_> = context
            .graph
            .outbound(node)
            .iter()
            .map(|edge| (edge.to, edge.link.relation()))
            .collect();
        for edge in owed {
            let relation = edge.link.relation();
            let Some(kind) = converse(&relation) else {
                continue;
            };
            // Two engrams that say the same of each other disagree, which no added bullet mends.
            if !declared.contains(&(edge.from, relation.clone()))
                && declared.insert((edge.from, kind.to_owned()))
            {
                let link = context.graph.link_text(node, edge.from);
                let evidence = format!(
                    "{} has `{relation}` to it, and it has no `{kind}` back",
                    context.name(edge.from)
                );
                let action = format!("Add `- {kind} {link}`");
                let line = context.engram(node).lines().count().max(1);
                flags.push(
                    Flag::new(node, line, evidence, action).fixed_by(vec![Fix::new(
                        context,
                        node,
                        Edit::AddRelation { kind, link },
                    )]),
                );
            }
        }
    }
    flags
}
