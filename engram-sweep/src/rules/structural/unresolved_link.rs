//! Flags the links that point at nothing, and respells those that can have meant only one title.

use std::{collections::BTreeMap, slice};

use engram_graph::{Node, Target};
use engram_model::{
    Link, LinkForm,
    text::{count, excerpt, fold, split_path, strip_md},
};
use foldhash::HashMap;

use super::respelling::titles_meant_by;
use crate::{
    context::Context,
    edit::{Edit, Fix},
    flag::{Flag, QUOTED_CHARS},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unresolved-link",
    family: Family::Structural,
    summary: "a link points at nothing",
    explanation: "All links to one missing target are one finding. Attachments, ignored files \
        and links into a domain that is not open raise nothing. It is mechanical when exactly \
        one title differs from the target only in spacing, punctuation or accents, or by one \
        slip inside a word of six letters or more; never `Plan A` to `Plan B`, and never a \
        digit. Otherwise write the missing engram, or correct or remove the link.",
    weight: 50,
    can_fix: true,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let groups = broken_links(context);
    let targets: Vec<&str> = groups
        .values()
        .map(|links| links[0].link.target.as_str())
        .collect();
    let meanings = titles_meant_by(context, &targets);
    let mut advice_by_name = HashMap::default();
    let mut flags = Vec::new();
    for ((key, links), meant) in groups.iter().zip(meanings) {
        let first = &links[0];
        let mut holders: Vec<Node> = links.iter().map(|broken| broken.holder).collect();
        holders.dedup();
        // Only wikilinks are respelled, and never when that would just link a note to itself.
        let all_are_wikilinks = links.iter().all(BrokenLink::is_wikilink);
        let meant = meant.filter(|&meant| all_are_wikilinks && holders != [meant]);

        let action = match meant {
            Some(meant) => format!("Respell it as [[{}]]", context.summary(meant).title),
            None => {
                // Thousands of broken paths may end in a name that thousands of notes have.
                let (_, file_name) = split_path(&first.link.target);
                let action = advice_by_name
                    .entry(file_name)
                    .or_insert_with(|| advice(context, file_name));
                action.clone()
            }
        };
        let fixes = meant.and_then(|meant| respellings(context, links, meant));
        let flag = Flag::new(
            first.holder,
            first.link.line,
            evidence(links, &holders),
            action,
        )
        .with_essence(format!("{key} {}", holders.len()))
        .with_severity(links.len())
        .shared_with(&holders[1..])
        .fixed_by(fixes.unwrap_or_default());
        flags.push(flag);
    }
    flags
}

struct BrokenLink<'a> {
    holder: Node,
    link: &'a Link,
}

impl BrokenLink<'_> {
    fn is_path(&self) -> bool {
        matches!(self.link.form, LinkForm::Markdown | LinkForm::Definition)
    }

    fn is_wikilink(&self) -> bool {
        matches!(self.link.form, LinkForm::Wiki | LinkForm::Embed)
    }
}

/// Returns the broken links of the domain, grouped by the folded name or path that they miss.
fn broken_links<'a>(context: &Context<'a>) -> BTreeMap<String, Vec<BrokenLink<'a>>> {
    let mut groups: BTreeMap<String, Vec<BrokenLink<'a>>> = BTreeMap::new();
    for holder in context.settled() {
        for (link, target) in context.links(holder) {
            if *target != Target::Missing {
                continue;
            }
            let broken = BrokenLink { holder, link };
            let path = context.graph.path_of(holder, link);
            let name = match &path {
                Some(path) if (context.exists)(&context.corpus.name, path) => continue,
                Some(path) if broken.is_path() => path,
                _ => &link.target,
            };
            let key = fold(strip_md(name).unwrap_or(name));
            groups.entry(key).or_default().push(broken);
        }
    }
    groups
}

fn evidence(links: &[BrokenLink<'_>], holders: &[Node]) -> String {
    let target = excerpt(&links[0].link.target, QUOTED_CHARS);
    let mut evidence = if links[0].is_path() {
        format!("{target} points at nothing")
    } else {
        format!("[[{target}]] points at nothing")
    };
    if links.len() > 1 {
        let engrams = count(holders.len(), "engram");
        evidence += &format!(", and is linked {} times from {engrams}", links.len());
    }
    evidence
}

/// Returns the action for a link that is no misspelling. Its file may be in another folder.
fn advice(context: &Context<'_>, file_name: &str) -> String {
    let domains = slice::from_ref(&context.corpus.name);
    match context.graph.find_within(file_name, domains)[..] {
        [namesake] => format!(
            "Point it at {}, if that is what it means",
            context.name(namesake)
        ),
        _ => "Write that engram, or remove the link".to_owned(),
    }
}

/// Returns a fix for each of `links`, or `None` if one of them can't reach `meant` as a wikilink.
fn respellings(context: &Context<'_>, links: &[BrokenLink<'_>], meant: Node) -> Option<Vec<Fix>> {
    let mut fixes = Vec::new();
    for broken in links {
        let text = context.graph.link_text(broken.holder, meant);
        let edit = Edit::Respell {
            old: broken.link.target.clone(),
            new: text.strip_prefix("[[")?.strip_suffix("]]")?.to_owned(),
        };
        fixes.push(Fix::new(context.graph, broken.holder, edit));
    }
    Some(fixes)
}
