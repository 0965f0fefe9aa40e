use std::collections::BTreeMap;

use engram_graph::{Node, Target};
use engram_model::{
    Link, LinkForm,
    text::{count, excerpt, fold, split_path, strip_md},
};

use super::respelling::Titles;

use crate::{
    context::{Context, Flag},
    fix::{Edit, Fix},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unresolved-link",
    family: Family::Structural,
    summary: "a link points at nothing",
    explanation: "All links to one missing target are one finding. Attachments, ignored files and links into a \
        domain that is not open raise nothing. It is mechanical when exactly one title differs from the \
        target only in spacing, punctuation or accents, or by one slip inside a word of six letters or \
        more; never `Plan A` to `Plan B`, and never a digit. Otherwise write the missing engram, or \
        correct or remove the link.",
    weight: 50,
    can_fix: true,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut missing: BTreeMap<String, Vec<(Node, &Link)>> = BTreeMap::new();
    for node in context.settled() {
        for (link, _) in context
            .summary(node)
            .links
            .iter()
            .zip(context.graph.targets(node))
            .filter(|(_, t)| **t == Target::Missing)
        {
            let path = context.graph.path_of(node, link);
            if !path
                .as_ref()
                .is_some_and(|path| (context.exists)(&context.corpus.name, path))
            {
                let key = path
                    .filter(|_| is_path(link))
                    .unwrap_or_else(|| link.target.clone());
                missing
                    .entry(fold(strip_md(&key).unwrap_or(&key)))
                    .or_default()
                    .push((node, link));
            }
        }
    }
    if missing.is_empty() {
        return Vec::new();
    }
    let titles = Titles::new(context);
    missing
        .into_iter()
        .map(|(key, links)| flag(context, &titles, &key, &links))
        .collect()
}

fn is_path(link: &Link) -> bool {
    matches!(link.form, LinkForm::Markdown | LinkForm::Definition)
}

fn flag(context: &Context<'_>, titles: &Titles, key: &str, links: &[(Node, &Link)]) -> Flag {
    let (node, link) = links[0];
    let mut holders: Vec<_> = links.iter().map(|(node, _)| *node).collect();
    holders.dedup();
    let target = excerpt(&link.target, 120);
    let mut evidence = format!(
        "{} points at nothing",
        if is_path(link) {
            target
        } else {
            format!("[[{target}]]")
        }
    );
    if links.len() > 1 {
        evidence += &format!(
            ", and is linked {} times from {}",
            links.len(),
            count(holders.len(), "engram")
        );
    }
    let is_wiki = links
        .iter()
        .all(|(_, link)| matches!(link.form, LinkForm::Wiki | LinkForm::Embed));
    let meant = titles
        .meant_by(&link.target)
        .filter(|meant| is_wiki && holders != [*meant]);
    let fixes = meant.and_then(|meant| {
        let respell = |&(node, link): &(Node, &Link)| {
            let new = context
                .graph
                .link_text(node, meant)
                .strip_prefix("[[")?
                .strip_suffix("]]")?
                .to_owned();
            Some(Fix::new(
                context,
                node,
                Edit::Respell {
                    old: link.target.clone(),
                    new,
                },
            ))
        };
        links.iter().map(respell).collect::<Option<Vec<_>>>()
    });
    let namesake = context.graph.find_within(
        split_path(&link.target).1,
        std::slice::from_ref(&context.corpus.name),
    );
    let action = match (meant, &namesake[..]) {
        (Some(meant), _) => format!("Respell it as [[{}]]", context.summary(meant).title),
        (_, [other]) => format!(
            "Point it at {}, if that is what it means",
            context.name(*other)
        ),
        _ => "Write that engram, or remove the link".to_owned(),
    };
    Flag::new(node, link.line, evidence, action)
        .essence(format!("{key} {}", holders.len()))
        .severity(links.len())
        .shared_with(&holders[1..])
        .fixed_by(fixes.unwrap_or_default())
}
