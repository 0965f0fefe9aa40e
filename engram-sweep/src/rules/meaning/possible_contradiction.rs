//! Flags two observations that a model reads as contradicting each other.

use engram_model::Level;

use crate::{
    context::Context,
    corpus::LinePair,
    flag::{Flag, quote, severity_of},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "possible-contradiction",
    family: Family::Meaning,
    summary: "two observations that may disagree",
    explanation: "Off until a manifest sets it to `warning` or `error`. Observations of live \
        engrams whose windows overlap are paired where they share a subject, and a local model \
        reads each pair in both orders. It can be wrong, so check both lines: correct the one \
        that never held, or supersede the one that stopped holding. It is not part of `engram \
        check`.",
    weight: 58,
    default_level: Level::Off,
    check,
    ..DEFAULTS
};

/// The model must give a contradiction this probability in both reading orders.
pub const MIN_CONTRADICTION_SCORE: f32 = 0.9;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let pairs = context.corpus.contradictions.iter();
    pairs.filter_map(|pair| flag(context, pair)).collect()
}

/// Flags the second observation of `pair`.
fn flag(context: &Context<'_>, pair: &LinePair) -> Option<Flag> {
    let score = pair.scores[0].min(pair.scores[1]);
    if score.is_nan() || score < MIN_CONTRADICTION_SCORE {
        return None;
    }
    let (first_path, first_line) = &pair.places[0];
    let (second_path, second_line) = &pair.places[1];
    let first = context.at(first_path)?;
    let second = context.at(second_path)?;
    let evidence = format!(
        "{} may disagree with {} ({}:{first_line})",
        quote(&pair.texts[1]),
        quote(&pair.texts[0]),
        context.name(first)
    );
    let action = "Check whether both can hold; if not, correct or supersede one";
    let flag = Flag::new(second, *second_line, evidence, action)
        .with_essence(pair.texts.join("\n"))
        .with_severity(severity_of(score))
        .shared_with(&[first]);
    Some(flag)
}
