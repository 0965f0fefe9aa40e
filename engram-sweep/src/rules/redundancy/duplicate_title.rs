//! Flags live engrams whose titles differ only in spelling.

use engram_graph::Node;
use engram_model::Engram;

use super::spelling::spelling_key;
use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "duplicate-title",
    family: Family::Redundancy,
    summary: "one title in two spellings (separators, case, plural)",
    explanation: "A link by title can reach the wrong one, and a writer can't tell which to \
        extend. Titles that come from a file name and are spelled alike in different folders, \
        such as each folder's README, raise nothing. Merge the engrams, or retitle one.",
    weight: 30,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut keyed: Vec<(String, Node)> = context
        .live()
        .map(|node| (spelling_key(&context.summary(node).title), node))
        .collect();
    keyed.sort_unstable();
    let mut flags = Vec::new();
    for group in keyed.chunk_by(|(left, _), (right, _)| left == right) {
        if let [(key, _), _, ..] = group {
            let nodes: Vec<Node> = group.iter().map(|&(_, node)| node).collect();
            flags.extend(flag(context, key, &nodes));
        }
    }
    flags
}

/// Flags the last of `nodes`, which share the spelling key `key`.
fn flag(context: &Context<'_>, key: &str, nodes: &[Node]) -> Option<Flag> {
    let (&node, others) = nodes.split_last()?;
    let title = &context.summary(node).title;
    if nodes
        .iter()
        .all(|&node| has_title_from_file_name(context.engram(node), title))
    {
        return None;
    }
    let evidence = format!(
        "its title {} is also that of {}",
        quote(title),
        context.names(others)
    );
    let action = "Merge them, or retitle one to say how it differs";
    let flag = Flag::new(node, context.line_of(node, &["title"]), evidence, action)
        .with_essence(format!("{key} {}", nodes.len()))
        .shared_with(others);
    Some(flag)
}

/// Returns whether `engram` has exactly `title`, and only because its file is named so.
fn has_title_from_file_name(engram: &Engram, title: &str) -> bool {
    engram.summary().stem() == title
        && engram.field("title").is_none()
        && engram.headings().iter().all(|heading| heading.level > 1)
}
