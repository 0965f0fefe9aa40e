use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "review-overdue",
    family: Family::Temporal,
    summary: "`stale_after` has come, with no `verified` since",
    explanation: "Whoever wrote the engram asked for a re-check on that day. Check it against the world, correct \
        what is wrong, and record the check with `engram verify`.",
    weight: 60,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |node| {
        let engram = context.engram(node);
        let due = engram.stale_after().filter(|&due| {
            due <= context.today && engram.verified_at().is_none_or(|day| day < due)
        })?;
        let evidence = format!("a re-check was due on {due}, and none is recorded since");
        let line = context.line_of(node, &["stale_after", "review_after"]);
        let days = context.today.days_since(due) as usize;
        Some(
            Flag::new(
                node,
                line,
                evidence,
                "Check that it still holds, then verify it",
            )
            .severity(days),
        )
    };
    context.live().filter_map(flag).collect()
}
