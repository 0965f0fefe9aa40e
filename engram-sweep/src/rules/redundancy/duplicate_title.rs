use std::collections::BTreeMap;

use super::spelling_key;

use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "duplicate-title",
    family: Family::Redundancy,
    summary: "one title in two spellings (separators, case, plural)",
    explanation: "A link by title can reach the wrong one, and a writer can't tell which to extend. Titles that \
        come from a file name and are spelled alike in different folders, such as each folder's README, \
        raise nothing. Merge the engrams, or retitle one.",
    weight: 30,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in context.live() {
        groups
            .entry(spelling_key(&context.summary(node).title))
            .or_default()
            .push(node);
    }
    let flag = |(key, nodes): (String, Vec<_>)| {
        let (&node, others) = nodes
            .split_last()
            .filter(|(_, others)| !others.is_empty())?;
        let title = &context.summary(node).title;
        let named_by_file = nodes.iter().all(|&node| {
            let engram = context.engram(node);
            engram.summary().stem() == title
                && engram.field("title").is_none()
                && engram.headings().iter().all(|h| h.level > 1)
        });
        let evidence = format!(
            "its title {} is also that of {}",
            quote(title),
            context.names(others)
        );
        let flag = Flag::new(
            node,
            context.line_of(node, &["title"]),
            evidence,
            "Merge them, or retitle one to say how it differs",
        );
        (!named_by_file).then(|| {
            flag.essence(format!("{key} {}", nodes.len()))
                .shared_with(others)
        })
    };
    groups.into_iter().filter_map(flag).collect()
}
