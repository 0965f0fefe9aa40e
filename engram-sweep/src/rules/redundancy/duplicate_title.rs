//! Flags live engrams whose titles differ only in spelling.

use std::collections::BTreeMap;

use engram_graph::Node;
use engram_model::{Dialect, Summary, text::slug};

use super::{copies::copied_folder, spelling::spelling_key};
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
        such as each folder's README, raise nothing. Nor do equal titles under different parents \
        in Dendron, or in different folders of a site. Merge the engrams, or retitle one.",
    weight: 30,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut groups: BTreeMap<(String, &str), Vec<Node>> = BTreeMap::new();
    for node in context.live() {
        let key = spelling_key(context.graph.title(node));
        let namespace = namespace_of(context.summary(node));
        groups.entry((key, namespace)).or_default().push(node);
    }
    let shared = groups.iter().filter(|(_, nodes)| nodes.len() > 1);
    shared
        .filter_map(|((key, _), nodes)| flag(context, key, nodes))
        .collect()
}

/// Returns what tells a note from others with its title, where links do not go by titles.
fn namespace_of(summary: &Summary) -> &str {
    let dialect = summary.traits.dialect;
    match summary.parent_name() {
        Some(parent) => parent,
        None if dialect.is_site() || dialect == Dialect::Dendron => summary.folder(),
        None => "",
    }
}

/// Flags the last of `nodes`, which share the spelling key `key`.
fn flag(context: &Context<'_>, key: &str, nodes: &[Node]) -> Option<Flag> {
    let (&node, others) = nodes.split_last()?;
    let title = context.graph.title(node);
    if nodes
        .iter()
        .all(|&node| has_title_from_file_name(context, node, title))
    {
        return None;
    }
    if let [other] = *others
        && are_kind_and_collection(context, node, other)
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
        .shared_with(others)
        .caused_by(copied_folder(
            context.summary(others[0]),
            context.summary(node),
            "titles",
        ));
    Some(flag)
}

/// Whether the two have a singular and a plural as their titles, and people tell them apart, as a
/// page `Command` about the kind from a list `Commands`. In Logseq they do, and elsewhere if each is
/// linked to.
fn are_kind_and_collection(context: &Context<'_>, left: Node, right: Node) -> bool {
    let letters = |node| slug(context.graph.title(node)).replace('-', "");
    let is_linked = |node| context.graph.inbound_count(node) > 0;
    let is_wiki = context.summary(left).traits.dialect == Dialect::Logseq;
    letters(left) != letters(right) && (is_wiki || (is_linked(left) && is_linked(right)))
}

/// Returns whether `node` has exactly `title`, and only because its file is named so.
fn has_title_from_file_name(context: &Context<'_>, node: Node, title: &str) -> bool {
    let summary = context.summary(node);
    let has_own_heading = summary.traits.has_heading_as_title && summary.title == title;
    summary.stem() == title && !has_own_heading && context.engram(node).field("title").is_none()
}
