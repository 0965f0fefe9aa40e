use std::collections::HashMap;

use engram_graph::Node;
use engram_model::Date;

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "orphan",
    family: Family::Structural,
    summary: "no link in or out",
    explanation: "Where the notes around it are linked, one that is not is easily missed by whoever follows links. \
        The rule is quiet unless more than half of the domain's notes, and of the note's own folder, \
        link to another note or are linked from one. It also leaves alone a README, and a note recorded \
        in the last 14 days.",
    weight: 15,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let is_linked = |node: Node| {
        !context.graph.outbound(node).is_empty()
            || context
                .graph
                .inbound(node)
                .iter()
                .any(|edge| !context.summary(edge.from).is_template())
    };
    // For the domain (`None`) and each folder: how many notes are linked, of how many.
    let mut tallies: HashMap<Option<&str>, (usize, usize)> = HashMap::new();
    let mut alone = Vec::new();
    for node in context.nodes().filter(|&node| context.is_note(node)) {
        let linked = is_linked(node);
        for key in [None, Some(context.summary(node).folder())] {
            let tally = tallies.entry(key).or_default();
            *tally = (tally.0 + usize::from(linked), tally.1 + 1);
        }
        alone.extend(
            (!linked && context.summary(node).links.is_empty() && context.is_live(node))
                .then_some(node),
        );
    }
    let mostly_linked = |(linked, all): (usize, usize)| linked * 2 > all;
    alone.retain(|&node| {
        let (summary, folder) = (
            context.summary(node),
            tallies[&Some(context.summary(node).folder())],
        );
        let created = ["created", "date"].iter().find_map(|key| {
            context
                .engram(node)
                .field(key)?
                .value
                .as_str()?
                .parse::<Date>()
                .ok()
        });
        let is_young = summary
            .recorded_at
            .or(created)
            .is_some_and(|day| context.today.days_since(day) <= 14);
        mostly_linked(tallies[&None])
            && (folder.1 == 1 || mostly_linked(folder))
            && !is_young
            && !summary.stem().eq_ignore_ascii_case("readme")
    });
    let flag = |node| {
        Flag::new(
            node,
            1,
            "it links to nothing, and nothing links to it".to_owned(),
            "Link it from the engram that it belongs with",
        )
    };
    alone.into_iter().map(flag).collect()
}
