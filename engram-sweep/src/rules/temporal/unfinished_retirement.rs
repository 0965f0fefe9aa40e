//! Flags a live engram that a current one supersedes.

use engram_graph::Node;
use foldhash::HashSet;

use crate::{
    context::Context,
    edit::{Edit, Fix},
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unfinished-retirement",
    family: Family::Temporal,
    summary: "still live although a current engram supersedes it",
    explanation: "Both the old and the new engram pass for true. When exactly one current engram \
        supersedes it, the fix sets the status to `superseded` and nothing else: no date is \
        guessed. With several, choose one. A decision record is left to a person.",
    weight: 80,
    can_fix: true,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    // No member of a cycle is the newest, so those are left to the rule `supersession-cycle`.
    let in_cycles: HashSet<&Node> = context
        .knowledge
        .supersession_cycles()
        .iter()
        .flatten()
        .collect();
    context
        .live()
        .filter(|node| !in_cycles.contains(node))
        .filter_map(|node| flag(context, node))
        .collect()
}

fn flag(context: &Context<'_>, node: Node) -> Option<Flag> {
    let mut successors = context.graph.successors(node);
    successors.retain(|&successor| {
        context.is_settled(successor) && context.summary(successor).is_current(context.today)
    });
    if successors.is_empty() {
        return None;
    }
    let evidence = format!(
        "{} supersedes it, and its status is still {}",
        context.names(&successors),
        context.summary(node).status
    );
    let line = context.line_of(node, &["status"]);
    if let [successor] = successors[..]
        && are_surely_linked(context, node, successor)
        && !context.summary(node).traits.is_decision
    {
        let fix = Fix::new(context.graph, node, Edit::Status("superseded"));
        let action = "Set its status to superseded";
        return Some(Flag::new(node, line, evidence, action).fixed_by(vec![fix]));
    }
    let action = "Decide which one replaces it, then supersede it by that one";
    Some(Flag::new(node, line, evidence, action))
}

/// Returns whether no link between the two engrams is ambiguous.
fn are_surely_linked(context: &Context<'_>, node: Node, successor: Node) -> bool {
    let mut edges = context.graph.outbound(node);
    edges.extend(context.graph.inbound(node));
    edges.retain(|edge| edge.from == successor || edge.to == successor);
    edges.iter().all(|edge| edge.certain)
}
