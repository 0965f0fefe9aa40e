//! Flags a current engram under which the code has changed.

use std::collections::BTreeMap;

use engram_code::{Drift, DriftKind};
use engram_model::{Engram, text::count};

use crate::{
    context::Context,
    flag::{Flag, scope_of},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "code-drift",
    family: Family::Temporal,
    summary: "code that it names is gone, or has lost what it says, since it was written or verified",
    explanation: "An engram's anchors are the paths, identifiers, flags and settings that it \
        names and that the code has. Each line is held against the commits since it was written \
        or verified. The rule fires when an anchor is gone, has left the file that the line \
        names, or is newly deprecated, and when its definition has lost what the line says or \
        gained what the line rules out. A change elsewhere in the file raises nothing, and \
        neither does one that is not committed; `engram affected` shows those. Correct the line, \
        supersede the engram, or run `engram verify` if it still holds.",
    weight: 70,
    check,
    ..DEFAULTS
};

/// The evidence describes this many of an engram's drifts, and counts the rest.
const MAX_DESCRIBED: usize = 3;

/// Returns whether `engram` has acknowledged the finding that these drifts raise.
#[doc(hidden)]
pub fn acknowledges_drifts(engram: &Engram, drifts: &[Drift]) -> bool {
    let scope = || scope_of(&essence(&Vec::from_iter(drifts)));
    let mut acks = engram.acks().into_iter();
    acks.any(|ack| ack.rule == RULE.name && ack.scope.is_none_or(|acked| acked == scope()))
}

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut by_path: BTreeMap<&str, Vec<&Drift>> = BTreeMap::new();
    for (path, drift) in &context.corpus.drifts {
        by_path.entry(path).or_default().push(drift);
    }
    let mut flags = Vec::new();
    for (path, drifts) in by_path {
        let Some(node) = context.at(path).filter(|&node| context.is_note(node)) else {
            continue;
        };
        let gone = drifts.iter().filter(|drift| drift.kind == DriftKind::Gone);
        let action = "Correct the line or supersede the engram, or verify it if it still holds";
        let flag = Flag::new(node, drifts[0].line, evidence(&drifts), action)
            .with_essence(essence(&drifts))
            .with_severity(drifts.len() + gone.count());
        flags.push(flag);
    }
    flags
}

fn evidence(drifts: &[&Drift]) -> String {
    let described = drifts.iter().take(MAX_DESCRIBED);
    let mut parts: Vec<String> = described
        .map(|drift| format!("line {}: {drift}", drift.line))
        .collect();
    if drifts.len() > MAX_DESCRIBED {
        let more = count(drifts.len() - MAX_DESCRIBED, "more anchor");
        parts.push(format!("and {more}"));
    }
    parts.join("; ")
}

/// The commit is left out, so that an acknowledgement outlasts a rebase.
fn essence(drifts: &[&Drift]) -> String {
    let mut parts: Vec<String> = drifts
        .iter()
        .map(|drift| format!("{} {}", drift.anchor, drift.words.join(" ")))
        .collect();
    parts.sort_unstable();
    parts.join("\n")
}
