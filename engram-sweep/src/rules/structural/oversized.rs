//! Flags a live engram that is costly for an agent to read.

use engram_graph::Node;

use crate::{
    cause::Cause,
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
    script::is_dense,
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "oversized",
    family: Family::Structural,
    summary: "above about 2,500 tokens",
    explanation: "An agent that needs one fact of it pays for all of it. Pasted images and \
        markup do not count. Move a section into its own engram with `engram split`.",
    weight: 20,
    check,
    ..DEFAULTS
};

/// A note of more tokens than this is oversized.
const MAX_TOKENS: usize = 2500;
/// This many characters make a token. In a dense script, each character makes one.
const CHARS_PER_TOKEN: usize = 4;
/// The evidence rounds the estimate up to a multiple of this.
const SHOWN_PRECISION: usize = 100;
/// An acknowledgement lapses when the note's size passes a multiple of this.
const TOKENS_PER_SCOPE: usize = 1000;

fn check(context: &Context<'_>) -> Vec<Flag> {
    context
        .live()
        .filter_map(|node| flag(context, node))
        .collect()
}

fn flag(context: &Context<'_>, node: Node) -> Option<Flag> {
    let engram = context.engram(node);
    // No text has more tokens than bytes, so most notes need no count.
    if engram.body().len() <= MAX_TOKENS {
        return None;
    }
    let readable = engram.readable();
    let tokens = estimate_tokens(readable.as_ref().unwrap_or(engram).body());
    if tokens <= MAX_TOKENS {
        return None;
    }
    let headings = engram.headings().iter();
    let sections = headings.filter(|heading| heading.level == 2).count();
    let action = if sections > 1 {
        format!("Split it along its {sections} sections")
    } else {
        "Split it by subject".to_owned()
    };
    let evidence = format!(
        "it holds about {} tokens",
        tokens.next_multiple_of(SHOWN_PRECISION)
    );
    let flag = Flag::new(node, 1, evidence, action)
        .with_essence(tokens / TOKENS_PER_SCOPE)
        .with_severity(tokens)
        .caused_by(Cause::new("size", "notes are too long to be read whole"));
    Some(flag)
}

/// Estimates the tokens of `text`. Each word counts with one space, so padding in tables is free.
fn estimate_tokens(text: &str) -> usize {
    let mut characters = 0;
    for word in text.split_whitespace() {
        characters += 1;
        for character in word.chars() {
            characters += if is_dense(character) {
                CHARS_PER_TOKEN
            } else {
                1
            };
        }
    }
    characters / CHARS_PER_TOKEN
}
