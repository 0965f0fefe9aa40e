//! Flags the links that point at nothing, and respells those that can have meant only one title.

use std::slice;

use engram_graph::Node;
use engram_model::{
    Dialect, LinkForm,
    text::{count, excerpt, split_path},
};
use foldhash::HashMap;

use super::{
    broken_links::{BrokenLink, broken_links},
    misreading,
    respelling::titles_meant_by,
};
use crate::{
    cause::Cause,
    context::Context,
    edit::Fix,
    flag::{Flag, QUOTED_CHARS},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unresolved-link",
    family: Family::Structural,
    summary: "a link points at nothing",
    explanation: "All links to one missing target are one finding. Attachments, ignored files \
        and links into a domain that is not open raise nothing. It is mechanical when exactly \
        one title differs from the target only in spacing, punctuation or accents, or by a \
        lost, added or swapped letter in a word of six letters or more; never `Plan A` to `Plan B`, and never a \
        digit or a plural. Where a tool owns the domain, only notes that engram wrote are fixed. The \
        fix keeps the text that the link shows. Otherwise write the missing \
        engram, or correct or remove the link. Where over a tenth of a domain's links point at \
        nothing, one finding names the likely cause, and no link is fixed.",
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
    let suspicion = misreading::suspicion(context, &groups);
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
            Some(meant) => format!("Point it at {}", context.name(meant)),
            None => {
                // Thousands of broken paths may end in a name that thousands of notes have.
                let (_, file_name) = split_path(&first.link.target);
                let action = advice_by_name
                    .entry(file_name)
                    .or_insert_with(|| advice(context, file_name));
                action.clone()
            }
        };
        let fixes = meant
            .filter(|_| suspicion.is_none())
            .and_then(|meant| redirections(context, links, meant));
        let mut cause = suspicion.clone();
        if cause.is_none() && fixes.is_none() {
            cause = cause_of(context, key, first);
        }
        let flag = Flag::new(
            first.holder,
            first.link.line,
            evidence(links, &holders),
            action,
        )
        .with_essence(format!("{key} {}", holders.len()))
        .with_severity(links.len())
        .shared_with(&holders[1..])
        .caused_by(cause)
        .fixed_by(fixes.unwrap_or_default());
        flags.push(flag);
    }
    flags
}

/// Returns the missing part of the domain that `broken` leads into, if there is one. `key` is the
/// name or path that it misses.
fn cause_of(context: &Context<'_>, key: &str, broken: &BrokenLink<'_>) -> Option<Cause> {
    let domain = &context.corpus.name;
    let part = if broken.link.form == LinkForm::Block {
        "blocks".to_owned()
    } else if context.summary(broken.holder).traits.dialect == Dialect::Dendron {
        match key.split_once('.') {
            Some((top, _)) if !top.is_empty() => format!("notes under {top}"),
            _ => "notes at the top of the hierarchy".to_owned(),
        }
    } else {
        let (folder, _) = key.rsplit_once('/')?;
        let path = context.graph.path_of(broken.holder, broken.link);
        if path.is_some_and(|path| (context.exists)(domain, split_path(&path).0)) {
            return None;
        }
        format!("notes in {folder}/")
    };
    let evidence = format!(
        "links lead to {} that are not there",
        excerpt(&part, QUOTED_CHARS)
    );
    let action = "Bring those back, or correct or remove the links";
    Some(Cause::new(part, evidence).with_action(action))
}

fn evidence(links: &[BrokenLink<'_>], holders: &[Node]) -> String {
    let target = excerpt(&links[0].link.target, QUOTED_CHARS);
    let mut evidence = match links[0].link.form {
        LinkForm::Block => format!("(({target})) points at nothing"),
        _ if links[0].link.is_url() => format!("{target} points at nothing"),
        _ => format!("[[{target}]] points at nothing"),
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

/// Returns a fix for each of `links`, or `None` if one of them can't be led to `meant`.
fn redirections(context: &Context<'_>, links: &[BrokenLink<'_>], meant: Node) -> Option<Vec<Fix>> {
    let redirect = |&BrokenLink { holder, link }: &BrokenLink<'_>| {
        // A link whose label names a file may be one of Dendron's, in a folder with no marker.
        let is_plain = context.summary(holder).traits.dialect == Dialect::Markdown;
        let may_be_reversed = link.label.as_deref() == Some(context.summary(meant).stem());
        // In a tool, people pick existing notes from a list, and link to unwritten ones on purpose.
        let is_by_person = context.engram(holder).field("generated").is_none();
        if (is_plain && may_be_reversed) || (!is_plain && is_by_person) {
            return None;
        }
        let new = context.graph.redirected_link(holder, link, meant)?;
        Fix::relink(context, holder, link, new)
    };
    links.iter().map(redirect).collect()
}
