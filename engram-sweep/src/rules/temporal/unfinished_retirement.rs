use std::collections::HashSet;

use crate::{
    context::{Context, Flag},
    fix::{Edit, Fix},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unfinished-retirement",
    family: Family::Temporal,
    summary: "still live although a current engram supersedes it",
    explanation: "Both the old and the new engram pass for true. When exactly one current engram supersedes it, \
        the fix sets the status to `superseded` and nothing else: no date is guessed. With several, \
        choose one.",
    weight: 80,
    can_fix: true,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let in_cycles: HashSet<_> = context
        .graph
        .supersession_cycles()
        .into_iter()
        .flatten()
        .collect();
    let flag = |node| {
        let mut successors = context.graph.successors(node);
        successors.retain(|&other| {
            context.is_settled(other) && context.summary(other).is_current(context.today)
        });
        let &first = successors.first()?;
        let evidence = format!(
            "{} supersedes it, and its status is still {}",
            context.names(&successors),
            context.summary(node).status
        );
        let line = context.line_of(node, &["status"]);
        let edges = [context.graph.outbound(node), context.graph.inbound(node)].concat();
        let is_certain = edges
            .iter()
            .all(|edge| edge.certain || (edge.from != first && edge.to != first));
        Some(if successors.len() == 1 && is_certain {
            Flag::new(node, line, evidence, "Set its status to superseded")
                .fixed_by(vec![Fix::new(context, node, Edit::Status("superseded"))])
        } else {
            Flag::new(
                node,
                line,
                evidence,
                "Decide which one replaces it, then supersede it by that one",
            )
        })
    };
    context
        .live()
        .filter(|node| !in_cycles.contains(node))
        .filter_map(flag)
        .collect()
}
