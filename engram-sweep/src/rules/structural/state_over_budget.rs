use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "state-over-budget",
    family: Family::Structural,
    summary: "`STATE.md` is past its budget",
    explanation: "Every run of the agent starts by reading the state, so it holds only what is true now. The \
        budget is 3,000 characters, or the manifest's `state_budget`. Move what is settled out with \
        `engram settle`, and delete what is over.",
    weight: 48,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let budget = context
        .corpus
        .manifest
        .setting("state_budget")
        .and_then(|budget| budget.parse().ok())
        .unwrap_or(3000);
    let flag = |node| {
        let size = context.engram(node).body().chars().count();
        let evidence = format!("the state holds {size} characters, and its budget is {budget}");
        (size > budget).then(|| {
            Flag::new(
                node,
                1,
                evidence,
                "Move what is settled into decisions and lessons",
            )
        })
    };
    context.state().and_then(flag).into_iter().collect()
}
