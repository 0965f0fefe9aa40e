use engram_model::Date;

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missed-review",
    family: Family::Usage,
    summary: "a spaced review of it was missed, with no pass or verification since",
    explanation: "Someone who saw its title and description could not say what it holds, or could not find it. Give \
        it a title and description that say so, and check that it is still right.",
    weight: 45,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |(path, day): &(String, Date)| {
        let node = context
            .at(path)
            .filter(|&node| context.summary(node).is_current(context.today))?;
        let evidence = format!("its review on {day} left a miss standing");
        Some(Flag::new(
            node,
            1,
            evidence,
            "Make its title and description say what it holds, then verify it",
        ))
    };
    context
        .corpus
        .missed_reviews
        .iter()
        .filter_map(flag)
        .collect()
}
