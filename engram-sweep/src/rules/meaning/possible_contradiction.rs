use engram_model::Level;

use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "possible-contradiction",
    family: Family::Meaning,
    summary: "two observations that may disagree",
    explanation: "Off until a manifest sets it to `warning` or `error`. Observations of live engrams whose windows \
        overlap are paired where they share a subject, and a local model reads each pair in both orders. \
        It can be wrong, so check both lines: correct the one that never held, or supersede the one that \
        stopped holding. It is not part of `engram check`.",
    weight: 58,
    default_level: Level::Off,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |pair: &crate::LinePair| {
        let [(a, line_a), (b, line_b)] = &pair.places;
        let (a, b) = (context.at(a)?, context.at(b)?);
        let score = pair.scores[0].min(pair.scores[1]);
        let evidence = format!(
            "{} may disagree with {} ({}:{line_a})",
            quote(&pair.texts[1]),
            quote(&pair.texts[0]),
            context.name(a)
        );
        let flag = Flag::new(
            b,
            *line_b,
            evidence,
            "Check whether both can hold; if not, correct or supersede one",
        );
        (score >= 0.9).then(|| {
            flag.essence(pair.texts.join("\n"))
                .severity((score * 1000.0) as usize)
                .shared_with(&[a])
        })
    };
    context
        .corpus
        .contradictions
        .iter()
        .filter_map(flag)
        .collect()
}
