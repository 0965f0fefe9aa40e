//! Flags a current engram that a spaced review could not recall.

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missed-review",
    family: Family::Usage,
    summary: "a spaced review of it was missed, with no pass or verification since",
    explanation: "Someone who saw its title and description could not say what it holds, or \
        could not find it. Give it a title and description that say so, and check that it is \
        still right.",
    weight: 45,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for (path, day) in &context.corpus.missed_reviews {
        if let Some(node) = context.at(path)
            && context.summary(node).is_current(context.today)
        {
            let evidence = format!("its review on {day} left a miss standing");
            let action = "Make its title and description say what it holds, then verify it";
            flags.push(Flag::new(node, 1, evidence, action));
        }
    }
    flags
}
