//! Flags a `STATE.md` that has grown too long.

use super::state;
use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-over-budget",
    family: Family::Structural,
    summary: "`STATE.md` is past its budget",
    explanation: "Every run of the agent starts by reading the state, so it holds only what is \
        true now. The budget is 3,000 characters, or the manifest's `state_budget`. Move what is \
        settled out with `engram settle`, and delete what is over.",
    weight: 48,
    check,
    ..DEFAULTS
};

/// The characters that the state may hold, unless the manifest says otherwise.
const DEFAULT_BUDGET: usize = 3000;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let Some(node) = state::find(context) else {
        return Vec::new();
    };
    let setting = context.corpus.manifest.setting("state_budget");
    let budget = setting
        .and_then(|budget| budget.parse().ok())
        .unwrap_or(DEFAULT_BUDGET);
    let size = context.engram(node).body().chars().count();
    if size <= budget {
        return Vec::new();
    }
    let evidence = format!("the state holds {size} characters, and its budget is {budget}");
    let action = "Move what is settled into decisions and lessons";
    vec![Flag::new(node, 1, evidence, action)]
}
