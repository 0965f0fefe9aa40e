use crate::rules::redundancy::overlap::{is_same_form, overlap};

use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "semantic-twin",
    family: Family::Meaning,
    summary: "nearly the same meaning in other words",
    explanation: "The stored vectors of two engrams are nearly the same, so one may be a second capture of the \
        other. The ten closest pairs of a domain are listed. It needs `engram sync` to have run, and is \
        not part of `engram check`. Read both; merge them, or link them if they differ.",
    weight: 32,
    shown: Some(10),
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut listed = std::collections::HashSet::new();
    let flag = |pair: &crate::NotePair| {
        let mut nodes = [context.at(&pair.paths[0])?, context.at(&pair.paths[1])?];
        nodes.sort_unstable();
        let [a, b] = nodes;
        let (one, other) = (context.engram(a), context.engram(b));
        let is_open = nodes.iter().all(|&node| context.is_live(node) && context.engram(node).body().split_whitespace().nth(5).is_some())
            && context.windows_overlap(a, b)
            // Whoever linked the two knows of both.
            && !nodes.iter().any(|&from| context.graph.outbound(from).iter().any(|edge| nodes.contains(&edge.to)))
            // The same words are for near-duplicate to report.
            && overlap(one, other) < 0.75
            && !is_same_form(one, other);
        let evidence = format!(
            "it means nearly the same as {} (cosine {:.2})",
            context.name(a),
            pair.cosine
        );
        let flag = Flag::new(
            b,
            context.first_body_line(b),
            evidence,
            "Read both, and merge or link them",
        );
        (is_open && listed.insert(b)).then(|| {
            flag.essence(context.name(a))
                .severity((pair.cosine * 1000.0) as usize)
                .shared_with(&[a])
        })
    };
    context.corpus.twins.iter().filter_map(flag).collect()
}
