//! Flags live engrams that have nearly the same words.

use std::collections::BTreeMap;

use engram_graph::Node;
use engram_model::Summary;

use super::{
    copies::copied_folder,
    near_copies::{NearCopy, near_copies},
};
use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "near-duplicate",
    family: Family::Redundancy,
    summary: "nearly the same words",
    explanation: "Three quarters of the word pairs in these engrams are the same, so a \
        correction to one will miss the other. Notes that only share a template, and a summary \
        or successor beside its source, raise nothing. Move what is unique into one, and \
        supersede the other by it.",
    weight: 55,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let nodes: Vec<Node> = context.live().collect();
    let engrams: Vec<_> = nodes.iter().map(|&node| context.engram(node)).collect();
    let templates = context
        .nodes()
        .filter(|&node| context.summary(node).is_template())
        .map(|node| context.engram(node));

    let mut copies_by_original: BTreeMap<Node, Vec<NearCopy>> = BTreeMap::new();
    for found in near_copies(&engrams, templates) {
        let original = nodes[found.original];
        let copy = nodes[found.copy];
        if !context.knowledge.share_lineage(original, copy)
            && context.windows_overlap(original, copy)
            && !are_entries_of_a_manual(context.summary(original), context.summary(copy))
        {
            copies_by_original.entry(original).or_default().push(found);
        }
    }

    // An original and all its copies make one finding, which is raised on the first copy.
    let mut flags = Vec::new();
    for (original, copies) in copies_by_original {
        let mut others = vec![original];
        others.extend(copies[1..].iter().map(|found| nodes[found.copy]));
        let first = &copies[0];
        flags.push(flag(context, nodes[first.copy], first.similarity, &others));
    }
    flags
}

/// Whether two pages of a site or a hierarchy say that they are about different things. A manual
/// describes like commands and settings in like words.
fn are_entries_of_a_manual(left: &Summary, right: &Summary) -> bool {
    let is_in_manual = left.traits.dialect.is_site() || left.parent_name().is_some();
    is_in_manual && left.title != right.title && left.description != right.description
}

fn flag(context: &Context<'_>, node: Node, similarity: f32, others: &[Node]) -> Flag {
    let names = context.names(others);
    let evidence = format!(
        "{:.0}% of its wording is that of {names}",
        similarity * 100.0
    );
    // An acknowledgement outlasts edits that leave the similarity within the same tenth.
    let tenths = (similarity * 10.0) as u32;
    let line = context.first_body_line(node);
    Flag::new(node, line, evidence, "Merge them into one engram")
        .with_essence(format!("{names} {tenths}"))
        .shared_with(others)
        .caused_by(copied_folder(
            context.summary(others[0]),
            context.summary(node),
            "words",
        ))
}
