//! Flags a link to a heading or a block that its note does not have.

use std::collections::BTreeMap;

use engram_graph::{Node, Target};
use engram_model::{Dialect, Link, text::excerpt};
use foldhash::HashMap;

use super::anchors::Anchors;
use crate::{
    cause::Cause,
    context::Context,
    flag::{Flag, QUOTED_CHARS, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "broken-anchor",
    family: Family::Structural,
    summary: "a link names a heading or block that is not there",
    explanation: "The link opens the note at its top, and an embed shows nothing. Headings are \
        compared by their letters and digits, so every tool's way of spelling them passes. A note \
        that takes in text from other files raises nothing. The finding names the nearest heading; \
        correct the link, or bring the heading back.",
    weight: 28,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut anchors_of: HashMap<Node, Anchors<'_>> = HashMap::default();
    let mut groups: BTreeMap<(Node, &str), Vec<(Node, &Link)>> = BTreeMap::new();
    for holder in context.live() {
        for (link, target) in context.links(holder) {
            let Some((node, anchor)) = place_named(context, holder, link, target) else {
                continue;
            };
            let anchors = anchors_of
                .entry(node)
                .or_insert_with(|| Anchors::of(context.engram(node)));
            if !anchors.has(anchor) {
                let links = groups.entry((node, anchor)).or_default();
                links.push((holder, link));
            }
        }
    }

    let mut flags = Vec::new();
    for ((node, anchor), links) in groups {
        let (holder, link) = links[0];
        let name = context.name(node);
        let kind = if anchor.contains('^') {
            "block"
        } else {
            "heading"
        };
        let evidence = format!("{name} has no {kind} #{}", excerpt(anchor, QUOTED_CHARS));
        let action = match anchors_of[&node].nearest_heading(anchor) {
            Some(heading) => format!(
                "Correct the link; the nearest heading is {}",
                quote(heading)
            ),
            None => "Correct the link, or remove what follows the #".to_owned(),
        };
        let others: Vec<Node> = links[1..].iter().map(|&(other, _)| other).collect();
        let cause = Cause::new(&name, format!("links miss their places in {name}"));
        let flag = Flag::new(holder, link.line, evidence, action)
            .with_severity(links.len())
            .shared_with(&others)
            .caused_by(cause);
        flags.push(flag);
    }
    flags
}

/// Returns the note and the anchor that `link` leads to, if it surely names a place in a note.
fn place_named<'a>(
    context: &Context<'_>,
    holder: Node,
    link: &'a Link,
    target: &Target,
) -> Option<(Node, &'a str)> {
    let anchor = link.anchor.as_deref()?;
    let node = match *target {
        Target::Engram(node) => node,
        Target::Own => holder,
        _ => return None,
    };
    let summary = context.summary(node);
    let is_part_of_title = link
        .unsplit
        .as_ref()
        .is_some_and(|whole| whole.eq_ignore_ascii_case(&summary.title) || whole == summary.stem());
    // In Logseq, a link such as `#/page/name` is a route of the app.
    let has_anchors = summary.traits.dialect != Dialect::Logseq && !summary.is_canvas();
    (has_anchors && !is_part_of_title).then_some((node, anchor))
}
