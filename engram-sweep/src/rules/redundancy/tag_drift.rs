//! Flags a tag that is a rarer spelling of another.

use std::{cmp::Reverse, collections::BTreeMap};

use engram_graph::Node;
use engram_model::{
    Wikilinks,
    text::{count, fold},
};

use super::spelling::spelling_key;
use crate::{
    cause::Cause,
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
        // The most used spelling is the usual one. Lower case and hyphens win a tie.
        group.sort_by_key(|spelling| {
            (
                Reverse(spelling.users.len()),
                spelling.tag.contains(char::is_uppercase),
                spelling.tag.contains([' ', '.']),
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
        // In Logseq and Dendron a tag in the text is a link to a page of its own.
        let engram = context.engram(node);
        let tags_in_text = match engram.conventions().dialect().wikilinks() {
            Wikilinks::ByFile => engram.inline_tags(),
            _ => engram.observation_tags().collect(),
        };
        for (tag, line) in tags_in_text {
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
        .or_essence(&format!("{} {}", usual.tag, rare.tag))
        .with_severity(rare.users.len())
        .shared_with(&rare.users[1..])
        .caused_by(cause_of(rare.tag, usual.tag))
}

/// Returns the habit that two spellings of a tag differ by.
fn cause_of(rare: &str, usual: &str) -> Cause {
    let letters = |tag: &str| fold(tag).replace(|letter: char| !letter.is_alphanumeric(), "");
    let habit = if fold(rare) == fold(usual) {
        "letter case"
    } else if letters(rare) == letters(usual) {
        "separators"
    } else {
        "singular and plural"
    };
    Cause::new(habit, format!("tags differ only in {habit}"))
        .with_action("Merge each rarer spelling into the usual one")
}
