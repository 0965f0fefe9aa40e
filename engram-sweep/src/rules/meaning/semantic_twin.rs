//! Flags two engrams that say nearly the same in other words.

use engram_graph::Node;
use engram_model::Engram;
use foldhash::HashSet;

use crate::{
    context::Context,
    flag::{Flag, severity_of},
    rule::{DEFAULTS, Family, Rule},
    rules::redundancy::shingles::{NEAR_COPY_SIMILARITY, similarity},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "semantic-twin",
    family: Family::Meaning,
    summary: "nearly the same meaning in other words",
    explanation: "The stored vectors of two engrams are nearly the same, so one may be a second \
        capture of the other. The ten closest pairs of a domain are listed. It needs `engram \
        sync` to have run, and is not part of `engram check`. Read both; merge them, or link \
        them if they differ.",
    weight: 32,
    max_listed: Some(10),
    check,
    ..DEFAULTS
};

/// The vector of a body with fewer words says too little.
const MIN_WORDS: usize = 6;
/// Two notes that share this many section headings fill in one form, and are alike by design.
const MIN_FORM_HEADINGS: usize = 3;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flagged = HashSet::default();
    let mut flags = Vec::new();
    for pair in &context.corpus.twins {
        let Some(left) = context.at(&pair.paths[0]) else {
            continue;
        };
        let Some(right) = context.at(&pair.paths[1]) else {
            continue;
        };
        let first = left.min(right);
        let second = left.max(right);
        if flagged.contains(&second) || !may_be_twins(context, first, second) {
            continue;
        }
        flagged.insert(second);
        let name = context.name(first);
        let evidence = format!(
            "it means nearly the same as {name} (cosine {:.2})",
            pair.cosine
        );
        let action = "Read both, and merge or link them";
        let flag = Flag::new(second, context.first_body_line(second), evidence, action)
            .with_essence(name)
            .with_severity(severity_of(pair.cosine))
            .shared_with(&[first]);
        flags.push(flag);
    }
    flags
}

fn may_be_twins(context: &Context<'_>, first: Node, second: Node) -> bool {
    let is_comparable = |node: Node| {
        let words = context.engram(node).body().split_whitespace();
        context.is_live(node) && words.take(MIN_WORDS).count() == MIN_WORDS
    };
    if !is_comparable(first) || !is_comparable(second) || !context.windows_overlap(first, second) {
        return false;
    }
    // Whoever linked the two knows of both.
    if links_to(context, first, second) || links_to(context, second, first) {
        return false;
    }
    // Notes with the same words are for the rule `near-duplicate` to report.
    let first = context.engram(first);
    let second = context.engram(second);
    similarity(first, second) < NEAR_COPY_SIMILARITY && !fill_in_one_form(first, second)
}

fn links_to(context: &Context<'_>, from: Node, to: Node) -> bool {
    context
        .graph
        .outbound(from)
        .iter()
        .any(|edge| edge.to == to)
}

fn fill_in_one_form(first: &Engram, second: &Engram) -> bool {
    let first = section_headings(first);
    let second = section_headings(second);
    first.intersection(&second).count() >= MIN_FORM_HEADINGS
}

fn section_headings(engram: &Engram) -> HashSet<&str> {
    let sections = engram
        .headings()
        .iter()
        .filter(|heading| heading.level == 2);
    sections.map(|heading| heading.text.as_str()).collect()
}
