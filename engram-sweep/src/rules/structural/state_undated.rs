use engram_model::Basis;

use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-undated",
    family: Family::Structural,
    summary: "an observed line of `STATE.md` has no time",
    explanation: "What was seen once passes for true for ever unless it says when. Look again, and write \
        the day into the mark: `[observed 2026-03-02]`.",
    weight: 36,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut lines = context.state_lines();
    lines.retain(|(.., known)| {
        known
            .as_ref()
            .is_some_and(|known| known.basis == Basis::Observed && known.on.is_none())
    });
    let action = "Look again, and add the day to its mark";
    lines
        .into_iter()
        .map(|(node, line, text, _)| {
            Flag::new(
                node,
                line,
                format!("{} does not say when it was observed", quote(text)),
                action,
            )
        })
        .collect()
}
