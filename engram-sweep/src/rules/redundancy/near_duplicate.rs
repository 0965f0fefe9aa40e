use std::collections::BTreeMap;

use super::overlap::Texts;

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "near-duplicate",
    family: Family::Redundancy,
    summary: "nearly the same words",
    explanation: "Three quarters of the word pairs in these engrams are the same, so a correction to one will miss \
        the other. Notes that only share a template, and a summary or successor beside its source, raise \
        nothing. Move what is unique into one, and supersede the other by it.",
    weight: 55,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let nodes: Vec<_> = context.live().collect();
    let templates = context
        .nodes()
        .filter(|&node| context.summary(node).is_template());
    let texts = Texts::new(
        nodes.iter().map(|&node| context.engram(node)).collect(),
        templates.map(|node| context.engram(node)),
    );
    let mut copies: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (original, copy, share) in texts.near_copies() {
        if !context.share_lineage(nodes[original], nodes[copy])
            && context.windows_overlap(nodes[original], nodes[copy])
        {
            copies
                .entry(original)
                .or_default()
                .push((nodes[copy], share));
        }
    }
    let flag = |(original, copies): (usize, Vec<(_, f32)>)| {
        let (node, share) = copies[0];
        let others: Vec<_> = [nodes[original]]
            .into_iter()
            .chain(copies[1..].iter().map(|(node, _)| *node))
            .collect();
        let evidence = format!(
            "{:.0}% of its wording is that of {}",
            share * 100.0,
            context.names(&others)
        );
        let essence = format!("{} {}", context.names(&others), (share * 10.0) as u32);
        Flag::new(
            node,
            context.first_body_line(node),
            evidence,
            "Merge them into one engram",
        )
        .essence(essence)
        .shared_with(&others)
    };
    copies.into_iter().map(flag).collect()
}
