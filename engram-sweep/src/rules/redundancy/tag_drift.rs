use std::collections::BTreeMap;

use engram_graph::Node;
use engram_model::text::count;

use super::spelling_key;

use crate::{
    context::{Context, Flag, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "tag-drift",
    family: Family::Redundancy,
    summary: "one tag in two spellings (separators, case, plural)",
    explanation: "A filter on one spelling can miss the notes with the other. `engram tags merge OLD NEW` respells \
        the rarer one and records the alias in the manifest. Spellings that the manifest already joins \
        raise nothing.",
    weight: 22,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut uses: BTreeMap<&str, Vec<(Node, usize)>> = BTreeMap::new();
    for node in context.settled() {
        let engram = context.engram(node);
        let above = engram
            .summary()
            .tags
            .iter()
            .map(|tag| (tag, context.line_of(node, &["tags"])));
        let inline = engram
            .observations()
            .iter()
            .flat_map(|o| o.tags.iter().map(|tag| (tag, o.line)));
        for (tag, line) in above.chain(inline) {
            let users = uses
                .entry(context.corpus.manifest.canonical_tag(tag))
                .or_default();
            if users.last().is_none_or(|(last, _)| *last != node) {
                users.push((node, line));
            }
        }
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    uses.iter().for_each(|(tag, users)| {
        groups
            .entry(spelling_key(tag))
            .or_default()
            .push((*tag, users))
    });
    let mut flags = Vec::new();
    for mut spellings in groups.into_values() {
        spellings.sort_by_key(|(tag, users)| {
            (
                std::cmp::Reverse(users.len()),
                tag.contains(char::is_uppercase),
            )
        });
        let (usual, usual_users) = spellings[0];
        for (tag, users) in &spellings[1..] {
            let evidence = format!(
                "{} tagged {}, and {} {}",
                count(users.len(), "engram"),
                quote(tag),
                usual_users.len(),
                quote(usual)
            );
            let others: Vec<_> = users[1..].iter().map(|(node, _)| *node).collect();
            let action = format!("Merge the tag {} into {}", quote(tag), quote(usual));
            flags.push(
                Flag::new(users[0].0, users[0].1, evidence, action)
                    .essence(format!("{tag} {usual}"))
                    .shared_with(&others),
            );
        }
    }
    flags
}
