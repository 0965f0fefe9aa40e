//! Flags a live engram whose last day has passed.

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "expired-window",
    family: Family::Temporal,
    summary: "`valid_to` has passed on a live engram",
    explanation: "The engram says that it stopped holding, and its status says that it can be \
        relied on. Search already fades it. If something took its place, supersede it; if \
        nothing did, retire it; if it still holds, move or remove `valid_to`.",
    weight: 70,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for node in context.live() {
        let summary = context.summary(node);
        let Some(valid_to) = summary.window.valid_to else {
            continue;
        };
        // An inverted window is for the rule `malformed` to report.
        if valid_to >= context.today || summary.window.is_inverted() {
            continue;
        }
        let status = &summary.status;
        let evidence = format!("valid_to {valid_to} has passed, and the status is still {status}");
        let action = "Decide whether it still holds: extend valid_to, or supersede or retire it";
        let line = context.line_of(node, &["valid_to"]);
        flags.push(Flag::new(node, line, evidence, action).with_essence(valid_to));
    }
    flags
}
