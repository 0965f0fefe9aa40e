//! Flags a link that several engrams fit equally well.

use std::collections::BTreeMap;

use engram_graph::{Node, Target};
use engram_model::{
    Link,
    text::{excerpt, fold},
};

use crate::{
    context::Context,
    flag::{Flag, QUOTED_CHARS},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ambiguous-link",
    family: Family::Structural,
    summary: "several engrams fit a link equally well",
    explanation: "No rival is in a nearer folder, so the link is followed to the first by path, \
        which may be the wrong one. Write the path into the link, or retitle one of the rivals.",
    weight: 40,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    // All links with one name and one set of rivals make one finding.
    let mut groups: BTreeMap<_, Vec<(Node, &Link)>> = BTreeMap::new();
    for node in context.settled() {
        for (link, target) in context.links(node) {
            if let Target::Ambiguous(rivals) = target {
                let key = (fold(&link.target), rivals);
                groups.entry(key).or_default().push((node, link));
            }
        }
    }
    let mut flags = Vec::new();
    for ((_, rivals), links) in groups {
        let (node, link) = links[0];
        let name = excerpt(&link.target, QUOTED_CHARS);
        let mut evidence = format!("[[{name}]] fits {}", context.names(rivals));
        if links.len() > 1 {
            evidence += &format!(", and is linked {} times", links.len());
        }
        let action = "Link by path to the one that is meant";
        let others: Vec<_> = links[1..].iter().map(|&(holder, _)| holder).collect();
        flags.push(Flag::new(node, link.line, evidence, action).shared_with(&others));
    }
    flags
}
