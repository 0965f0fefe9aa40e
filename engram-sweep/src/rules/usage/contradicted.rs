//! Flags a current engram that several sessions have found to be wrong.

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "contradicted",
    family: Family::Usage,
    summary: "two sessions or more have reported it as contradicted since it was last verified",
    explanation: "Those who relied on the engram found the world to be otherwise; `engram learn \
        activity` has their notes. Correct it or supersede it. `engram verify` records that it \
        holds, and ends the finding and the fade.",
    weight: 75,
    check,
    ..DEFAULTS
};

/// How many sessions must report an engram as contradicted before the rule `contradicted` fires.
pub const MIN_CONTRADICTING_SESSIONS: usize = 2;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for (path, sessions) in &context.corpus.contradicted {
        if *sessions >= MIN_CONTRADICTING_SESSIONS
            && let Some(node) = context.at(path)
            && context.summary(node).is_current(context.today)
        {
            let evidence = format!("{sessions} sessions have reported it as contradicted");
            let action = "Correct and verify it, or supersede it";
            flags.push(Flag::new(node, 1, evidence, action).with_severity(*sessions));
        }
    }
    flags
}
