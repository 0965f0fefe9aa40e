//! Flags a hypothesis that has been open for too long.

use engram_learn::plumbing::{HYPOTHESES_PATH, Hypotheses};

use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
    rules::structural::state::handover_file,
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "hypothesis-overdue",
    family: Family::Temporal,
    summary: "a hypothesis has been open for too long",
    explanation: "An untested belief soon passes for a fact. The limit is 14 days, or the \
        manifest's `hypothesis_days`. Run its test, and confirm or falsify it with the evidence.",
    weight: 46,
    check,
    ..DEFAULTS
};

/// The days for which a hypothesis may be open, unless the manifest says otherwise.
const DEFAULT_DAYS: i32 = 14;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let Some(node) = handover_file(context, HYPOTHESES_PATH) else {
        return Vec::new();
    };
    let setting = context.corpus.manifest.setting("hypothesis_days");
    let max_days = setting
        .and_then(|days| days.parse().ok())
        .unwrap_or(DEFAULT_DAYS);
    let mut flags = Vec::new();
    for open in Hypotheses::read(context.engram(node)).open() {
        let since = match open.day {
            Some(day) if context.today.days_since(day) <= max_days => continue,
            Some(day) => day.to_string(),
            None => "a day that it does not give".to_owned(),
        };
        let evidence = format!(
            "H{} has been open since {since}: {}",
            open.number,
            quote(&open.claim)
        );
        let action = "Run its test, and confirm or falsify it";
        flags.push(Flag::new(node, open.line, evidence, action));
    }
    flags
}
