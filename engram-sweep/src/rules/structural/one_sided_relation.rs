//! Flags a lineage relation that its target does not return.

use engram_graph::{Edge, Node, converse};
use foldhash::HashSet;

use crate::{
    context::Context,
    edit::{Edit, Fix},
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "one-sided-relation",
    family: Family::Structural,
    summary: "a relation lacks its converse",
    explanation: "`supersedes` and `superseded_by`, `summarizes` and `summarized_by`, and \
        `derived_from` and `split_into` come in pairs, so that a reader of either file learns of \
        the other. The fix adds the missing bullet. A decision record has its own form, and \
        owes none.",
    weight: 35,
    can_fix: true,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.settled() {
        let debts = debts_of(context, node);
        if debts.is_empty() || context.summary(node).traits.is_decision {
            continue;
        }
        let outbound = context.graph.outbound(node).into_iter();
        let mut declared: HashSet<_> = outbound
            .map(|edge| (edge.to, edge.link.relation()))
            .collect();
        for debt in debts {
            let other = debt.edge.from;
            // Two engrams that say the same of each other disagree, which no added bullet mends.
            if declared.contains(&(other, debt.edge.link.relation())) {
                continue;
            }
            if declared.insert((other, debt.converse.to_owned())) {
                flags.push(flag(context, &debt));
            }
        }
    }
    flags
}

/// A relation to an engram, and the converse that the engram owes for it.
struct Debt<'a> {
    edge: Edge<'a>,
    converse: &'static str,
}

fn debts_of<'a>(context: &Context<'a>, node: Node) -> Vec<Debt<'a>> {
    let mut debts = Vec::new();
    for edge in context.graph.inbound(node) {
        if edge.link.is_typed()
            && edge.certain
            && context.is_settled(edge.from)
            && let Some(converse) = converse(&edge.link.relation())
        {
            debts.push(Debt { edge, converse });
        }
    }
    debts
}

fn flag(context: &Context<'_>, debt: &Debt<'_>) -> Flag {
    let node = debt.edge.to;
    let kind = debt.converse;
    let link = context.graph.link_text(node, debt.edge.from);
    let evidence = format!(
        "{} has `{}` to it, and it has no `{kind}` back",
        context.name(debt.edge.from),
        debt.edge.link.relation()
    );
    let action = format!("Add `- {kind} {link}`");
    let last_line = context.engram(node).lines().count().max(1);
    let fix = Fix::new(context.graph, node, Edit::AddRelation { kind, link });
    Flag::new(node, last_line, evidence, action).fixed_by(vec![fix])
}
