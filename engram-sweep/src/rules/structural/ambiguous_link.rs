use std::collections::BTreeMap;

use engram_graph::Target;
use engram_model::text::{excerpt, fold};

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ambiguous-link",
    family: Family::Structural,
    summary: "several engrams fit a link equally well",
    explanation: "No rival is in a nearer folder, so the link is followed to the first by path, which may be the \
        wrong one. Write the path into the link, or retitle one of the rivals.",
    weight: 40,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in context.settled() {
        for (link, target) in context
            .summary(node)
            .links
            .iter()
            .zip(context.graph.targets(node))
        {
            if let Target::Ambiguous(rivals) = target {
                groups
                    .entry((fold(&link.target), rivals))
                    .or_default()
                    .push((node, link));
            }
        }
    }
    let flags = groups.into_iter().map(|((_, rivals), links)| {
        let (node, link) = links[0];
        let times = if links.len() > 1 {
            format!(", and is linked {} times", links.len())
        } else {
            String::new()
        };
        let evidence = format!(
            "[[{}]] fits {}{times}",
            excerpt(&link.target, 120),
            context.names(rivals)
        );
        let others: Vec<_> = links[1..].iter().map(|(node, _)| *node).collect();
        Flag::new(
            node,
            link.line,
            evidence,
            "Link by path to the one that is meant",
        )
        .shared_with(&others)
    });
    flags.collect()
}
