use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "expired-window",
    family: Family::Temporal,
    summary: "`valid_to` has passed on a live engram",
    explanation: "The engram says that it stopped holding, and its status says that it can be relied on. Search \
        already fades it. If something took its place, supersede it; if nothing did, retire it; if it \
        still holds, move or remove `valid_to`.",
    weight: 70,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |node| {
        let to = context
            .summary(node)
            .window
            .valid_to
            .filter(|&to| to < context.today)?;
        let evidence = format!(
            "valid_to {to} has passed, and the status is still {}",
            context.summary(node).status
        );
        let action = "Decide whether it still holds: extend valid_to, or supersede or retire it";
        Some(Flag::new(node, context.line_of(node, &["valid_to"]), evidence, action).essence(to))
    };
    context
        .live()
        .filter(|&node| !context.summary(node).window.is_inverted())
        .filter_map(flag)
        .collect()
}
