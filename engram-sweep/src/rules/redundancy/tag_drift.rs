//! Flags a tag that is a rarer spelling of another.

use std::{cmp::Reverse, collections::BTreeMap};

use engram_graph::Node;
use engram_model::text::count;

use super::spelling::spelling_key;
use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "tag-drift",
    family: Family::Redundancy,
    summary: "one tag in two spellings (separators, case, plural)",
    explanation: "A filter on one spelling can miss the notes with the other. `engram tags merge \
        OLD NEW` respells the rarer one and records the alias in the manifest. Spellings that \
        the manifest already joins raise nothing.",
    weight: 22,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut groups: BTreeMap<String, Vec<Spelling<'_>>> = BTreeMap::new();
    for spelling in spellings(context) {
        groups
            .entry(spelling_key(spelling.tag))
            .or_default()
            .push(spelling);
    }
    let mut flags = Vec::new();
    for mut group in groups.into_values() {
        // The most used spelling is the usual one. Lower case wins a tie.
        group.sort_by_key(|spelling| {
            (
                Reverse(spelling.users.len()),
                spelling.tag.contains(char::is_uppercase),
            )
        });
        for rare in &group[1..] {
            flags.push(flag(rare, &group[0]));
        }
    }
    flags
}

/// One spelling of a tag, and where it is used.
struct Spelling<'a> {
    tag: &'a str,
    /// The engrams that use it, in order. There is at least one.
    users: Vec<Node>,
    /// The line on which the first of them uses it.
    first_line: usize,
}

/// Returns the tags of the settled engrams in order, after the manifest's aliases are applied.
fn spellings<'a>(context: &Context<'a>) -> Vec<Spelling<'a>> {
    let mut by_tag: BTreeMap<&str, Spelling<'a>> = BTreeMap::new();
    for node in context.settled() {
        // A tag of the frontmatter has no line of its own.
        let mut record = |tag: &'a str, line: Option<usize>| {
            let tag = context.corpus.manifest.canonical_tag(tag);
            let spelling = by_tag.entry(tag).or_insert_with(|| Spelling {
                tag,
                users: Vec::new(),
                first_line: line.unwrap_or_else(|| context.line_of(node, &["tags"])),
            });
            if spelling.users.last() != Some(&node) {
                spelling.users.push(node);
            }
        };
        for tag in &context.summary(node).tags {
            record(tag, None);
        }
        for (tag, line) in context.engram(node).observation_tags() {
            record(tag, Some(line));
        }
    }
    by_tag.into_values().collect()
}

fn flag(rare: &Spelling<'_>, usual: &Spelling<'_>) -> Flag {
    let evidence = format!(
        "{} tagged {}, and {} {}",
        count(rare.users.len(), "engram"),
        quote(rare.tag),
        usual.users.len(),
        quote(usual.tag)
    );
    let action = format!(
        "Merge the tag {} into {}",
        quote(rare.tag),
        quote(usual.tag)
    );
    Flag::new(rare.users[0], rare.first_line, evidence, action)
        .with_essence(format!("{} {}", rare.tag, usual.tag))
        .shared_with(&rare.users[1..])
}
