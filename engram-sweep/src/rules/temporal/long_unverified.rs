//! Flags a live engram that nobody has confirmed for half a year.

use engram_graph::Node;

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "long-unverified",
    family: Family::Temporal,
    summary: "recorded or last verified over 180 days ago, with no `stale_after`",
    explanation: "Nobody has confirmed the engram for half a year. The five that matter most in \
        a domain, by salience and then by age, are listed and the rest counted; `--rule \
        long-unverified` lists all. An engram with no date raises nothing. Check it and run \
        `engram verify`, or give it a `stale_after` of its own.",
    weight: 25,
    max_listed: Some(5),
    check,
    ..DEFAULTS
};

/// The fields that say when an engram was last known to hold.
const DATE_FIELDS: [&str; 4] = ["verified", "last_verified", "recorded_at", "generated"];
/// An engram may go unconfirmed for this many days.
const MAX_AGE_DAYS: i32 = 180;
/// A point of salience counts as this many days, so that age only decides among equals.
const DAYS_PER_SALIENCE: usize = 100_000;

fn check(context: &Context<'_>) -> Vec<Flag> {
    context
        .live()
        .filter_map(|node| flag(context, node))
        .collect()
}

fn flag(context: &Context<'_>, node: Node) -> Option<Flag> {
    let engram = context.engram(node);
    let summary = engram.summary();
    // Other tools date every note, and promise nothing by that.
    let line = DATE_FIELDS.iter().find_map(|key| engram.field(key))?.line;
    let last_known = engram.verified_at().max(summary.recorded_at)?;
    let age = context.today.days_since(last_known);
    if age <= MAX_AGE_DAYS || engram.stale_after().is_some() || !summary.is_current(context.today) {
        return None;
    }
    let event = if engram.verified_at() == Some(last_known) {
        "last verified"
    } else {
        "never verified since it was recorded"
    };
    let evidence = format!("{event} on {last_known}, {age} days ago");

    let salience = summary.salience.unwrap_or(0.0) as usize;
    let flag = Flag::new(
        node,
        line,
        evidence,
        "Check that it still holds, then verify it",
    )
    .with_essence(last_known)
    .with_severity(salience * DAYS_PER_SALIENCE + age as usize);
    Some(flag)
}
