use engram_graph::Target;

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missing-successor",
    family: Family::Temporal,
    summary: "superseded, with no successor that resolves",
    explanation: "A reader learns that the engram no longer holds, and not what holds instead. Name the successor \
        with `engram supersede ID --by SUCCESSOR`, or set the status to `archived` if there is none. A \
        successor in a domain that is not open counts.",
    weight: 65,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let lacks_one = |&node: &_| {
        let mut links = context
            .summary(node)
            .links
            .iter()
            .zip(context.graph.targets(node));
        context.summary(node).status.is_superseded()
            && context.graph.successors(node).is_empty()
            && !links.any(|(link, target)| {
                *target == Target::External && link.relation() == "superseded_by"
            })
    };
    let flag = |node| {
        let evidence =
            "its status is superseded, and no engram is named as its successor".to_owned();
        Flag::new(
            node,
            context.line_of(node, &["status"]),
            evidence,
            "Link its successor with superseded_by",
        )
    };
    context.settled().filter(lacks_one).map(flag).collect()
}
