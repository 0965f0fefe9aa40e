use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "supersession-cycle",
    family: Family::Structural,
    summary: "engrams supersede each other",
    explanation: "None of them can be the one that holds now. Decide which is newest, and remove the relation that \
        says otherwise.",
    weight: 85,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |cycle: Vec<_>| {
        let node = *cycle.iter().find(|&&node| context.is_settled(node))?;
        let mut edges = context.graph.outbound(node).into_iter();
        let line = edges
            .find(|edge| cycle.contains(&edge.to) && edge.link.relation().starts_with("supersede"))
            .map_or(1, |edge| edge.link.line);
        let evidence = format!("{} supersede each other", context.names(&cycle));
        let flag = Flag::new(
            node,
            line,
            evidence,
            "Decide which is newest, and remove the relation that says otherwise",
        );
        (context.graph.domain(node) == context.corpus.name).then(|| flag.shared_with(&cycle))
    };
    context
        .graph
        .supersession_cycles()
        .into_iter()
        .filter_map(flag)
        .collect()
}
