//! Flags a line of `STATE.md` that does not say how it is known.

use super::state;
use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-unmarked",
    family: Family::Structural,
    summary: "a line of `STATE.md` is not marked stated, observed or inferred",
    explanation: "The next run can't tell what it was told from what an earlier run guessed. \
        Start the bullet with `[stated WHO]`, `[observed DATE]` or `[inferred]`.",
    weight: 38,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for entry in state::entries(context) {
        if entry.provenance.is_none() {
            let evidence = format!("{} does not say how it is known", quote(entry.text));
            let action = "Mark it [stated], [observed DATE] or [inferred]";
            flags.push(Flag::new(entry.node, entry.line, evidence, action));
        }
    }
    flags
}
