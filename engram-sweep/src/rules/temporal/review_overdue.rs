//! Flags a live engram whose re-check is due.

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "review-overdue",
    family: Family::Temporal,
    summary: "`stale_after` has come, with no `verified` since",
    explanation: "Whoever wrote the engram asked for a re-check on that day. Check it against \
        the world, correct what is wrong, and record the check with `engram verify`.",
    weight: 60,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.live() {
        let engram = context.engram(node);
        let Some(due) = engram.stale_after() else {
            continue;
        };
        if due > context.today || engram.verified_at().is_some_and(|day| day >= due) {
            continue;
        }
        let evidence = format!("a re-check was due on {due}, and none is recorded since");
        let action = "Check that it still holds, then verify it";
        let line = context.line_of(node, &["stale_after", "review_after"]);
        let days_overdue = context.today.days_since(due) as usize;
        flags.push(Flag::new(node, line, evidence, action).with_severity(days_overdue));
    }
    flags
}
