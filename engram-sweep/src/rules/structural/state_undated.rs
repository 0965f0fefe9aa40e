//! Flags an observed line of `STATE.md` that gives no day.

use engram_model::Basis;

use super::state;
use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-undated",
    family: Family::Structural,
    summary: "an observed line of `STATE.md` has no time",
    explanation: "What was seen once passes for true for ever unless it says when. Look again, \
        and write the day into the mark: `[observed 2026-03-02]`.",
    weight: 36,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for entry in state::entries(context) {
        if let Some(provenance) = entry.provenance
            && provenance.basis == Basis::Observed
            && provenance.on.is_none()
        {
            let evidence = format!("{} does not say when it was observed", quote(entry.text));
            let action = "Look again, and add the day to its mark";
            flags.push(Flag::new(entry.node, entry.line, evidence, action));
        }
    }
    flags
}
