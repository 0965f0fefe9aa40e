use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-unmarked",
    family: Family::Structural,
    summary: "a line of `STATE.md` is not marked stated, observed or inferred",
    explanation: "The next run can't tell what it was told from what an earlier run guessed. Start the \
        bullet with `[stated WHO]`, `[observed DATE]` or `[inferred]`.",
    weight: 38,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let unmarked = context
        .state_lines()
        .into_iter()
        .filter(|(.., known)| known.is_none());
    let action = "Mark it [stated], [observed DATE] or [inferred]";
    unmarked
        .map(|(node, line, text, _)| {
            Flag::new(
                node,
                line,
                format!("{} does not say how it is known", quote(text)),
                action,
            )
        })
        .collect()
}
