use crate::{
    REPEATEDLY,
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "contradicted",
    family: Family::Usage,
    summary: "two sessions or more have reported it as contradicted since it was last verified",
    explanation: "Those who relied on the engram found the world to be otherwise; `engram learn activity` has their \
        notes. Correct it or supersede it. `engram verify` records that it holds, and ends the finding and the fade.",
    weight: 75,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |(path, sessions): &(String, usize)| {
        let node = context.at(path).filter(|&node| {
            *sessions >= REPEATEDLY && context.summary(node).is_current(context.today)
        })?;
        let evidence = format!("{sessions} sessions have reported it as contradicted");
        Some(
            Flag::new(node, 1, evidence, "Correct and verify it, or supersede it")
                .severity(*sessions),
        )
    };
    context
        .corpus
        .contradicted
        .iter()
        .filter_map(flag)
        .collect()
}
