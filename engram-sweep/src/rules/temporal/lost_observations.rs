use std::collections::HashSet;

use engram_graph::{Node, Target};
use engram_model::{
    Observation,
    text::{count, fold, slug},
};

use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "lost-observations",
    family: Family::Temporal,
    summary: "retiring it dropped observations that no live engram carries",
    explanation: "Fires on a retired engram with no successor or split, none of whose observations stands in a \
        live engram, and on a superseded one whose `[lesson]` lives on nowhere. Search fades what is \
        retired and hooks leave it out, so these lines are as good as forgotten. Split off what still \
        holds, or acknowledge the loss.",
    weight: 45,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let is_retired = |&node: &Node| {
        context.summary(node).status.is_retired() && !context.engram(node).observations().is_empty()
    };
    let retired: Vec<_> = context.settled().filter(is_retired).collect();
    if retired.is_empty() {
        return Vec::new();
    }
    let carriers = context
        .graph
        .nodes()
        .filter(|&node| !context.summary(node).status.is_retired() && context.is_note(node));
    let carried: HashSet<_> = carriers
        .flat_map(|node| context.engram(node).observations())
        .map(|o| slug(&o.text))
        .collect();
    let flag = |node| {
        let observations = context.engram(node).observations();
        let heirs = [
            context.graph.successors(node),
            context.graph.related(node, "split_into"),
        ]
        .concat();
        let mut links = context
            .summary(node)
            .links
            .iter()
            .zip(context.graph.targets(node));
        if links.any(|(link, target)| {
            *target == Target::External && engram_graph::converse(&link.relation()).is_some()
        }) {
            return None;
        }
        let mut lost: Vec<_> = observations
            .iter()
            .filter(|o| !carried.contains(&slug(&o.text)))
            .collect();
        if !heirs.is_empty() || lost.len() < observations.len() {
            let is_superseded = context.summary(node).status.is_superseded();
            lost.retain(|o| {
                is_superseded
                    && fold(&o.category) == "lesson"
                    && !heirs.iter().any(|&heir| rewords(context, heir, o))
            });
        }
        let first = lost.first()?;
        let evidence = format!(
            "no live engram carries {} of it, such as {}",
            count(lost.len(), "observation"),
            quote(&first.text)
        );
        Some(
            Flag::new(
                node,
                first.line,
                evidence,
                "Copy what still holds into a live engram",
            )
            .severity(lost.len()),
        )
    };
    retired.into_iter().filter_map(flag).collect()
}

/// Whether `heir` has an observation with most of the words of `lesson`. If the heir is retired in
/// turn, the lesson is its to answer for.
fn rewords(context: &Context<'_>, heir: Node, lesson: &Observation) -> bool {
    let words = |text: &str| {
        slug(text)
            .split('-')
            .map(str::to_owned)
            .collect::<HashSet<_>>()
    };
    let wanted = words(&lesson.text);
    context
        .engram(heir)
        .observations()
        .iter()
        .any(|own| words(&own.text).intersection(&wanted).count() * 4 >= wanted.len() * 3)
}
