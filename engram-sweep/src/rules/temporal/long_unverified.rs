use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "long-unverified",
    family: Family::Temporal,
    summary: "recorded or last verified over 180 days ago, with no `stale_after`",
    explanation: "Nobody has confirmed the engram for half a year. The five that matter most in a domain, by \
        salience and then by age, are listed and the rest counted; `--rule long-unverified` lists all. \
        An engram with no date raises nothing. Check it and run `engram verify`, or give it a \
        `stale_after` of its own.",
    weight: 25,
    shown: Some(5),
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |node| {
        let (engram, summary) = (context.engram(node), context.summary(node));
        let last = engram.verified_at().max(summary.recorded_at)?;
        let age = context.today.days_since(last);
        (age > 180 && engram.stale_after().is_none() && summary.is_current(context.today)).then(
            || {
                let event = if engram.verified_at() == Some(last) {
                    "last verified"
                } else {
                    "never verified since it was recorded"
                };
                let line = context.line_of(
                    node,
                    &["verified", "last_verified", "recorded_at", "generated"],
                );
                Flag::new(
                    node,
                    line,
                    format!("{event} on {last}, {age} days ago"),
                    "Check that it still holds, then verify it",
                )
                .essence(last)
                .severity(summary.salience.unwrap_or(0.0) as usize * 100_000 + age as usize)
            },
        )
    };
    context.live().filter_map(flag).collect()
}
