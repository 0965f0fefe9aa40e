//! Flags a wikilink that engram follows and the domain's own tool does not.

use engram_graph::{Node, Target, converse};
use engram_model::{Dialect, Link, text::excerpt};
use foldhash::HashSet;

use super::{broken_links::broken_links, misreading};
use crate::{
    cause::Cause,
    context::Context,
    edit::Fix,
    flag::{Flag, QUOTED_CHARS},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unportable-link",
    family: Family::Structural,
    summary: "a link works in engram, and is dead in the domain's own tool",
    explanation: "engram follows a wikilink by title, alias or permalink. Obsidian, Foam and \
        Dendron follow it only by file name, and a site follows none. The fix names the file and \
        keeps the text that is shown. It is mechanical in an Obsidian vault, and elsewhere for the \
        links to and from notes that engram wrote. In a folder of plain markdown the rule runs \
        only as `--rule unportable-link`.",
    weight: 38,
    can_fix: true,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for holder in context.notes() {
        let dialect = context.summary(holder).traits.dialect;
        if dialect == Dialect::Markdown && !context.is_asked_for {
            break;
        }
        let mut seen = HashSet::default();
        for (link, target) in context.links(holder) {
            if let &Target::Engram(node) = target
                && let Some(portable) = context.graph.portable_link(holder, link, node)
                && is_surely_dead(context, holder, link, node)
            {
                let flag = flag(context, holder, link, node, portable);
                if seen.insert((&link.target, flag.fixes.clone())) {
                    flags.push(flag);
                }
            }
        }
    }
    if !flags.is_empty() && misreading::suspicion(context, &broken_links(context)).is_some() {
        flags.clear();
    }
    flags
}

/// A site may have a plugin that follows wikilinks, so there only those of engram's are known to
/// be dead.
fn is_surely_dead(context: &Context<'_>, holder: Node, link: &Link, target: Node) -> bool {
    !context.summary(holder).traits.dialect.is_site() || is_of_engram(context, holder, link, target)
}

/// Whether engram wrote the link or one of its two notes, so that the title was meant.
fn is_of_engram(context: &Context<'_>, holder: Node, link: &Link, target: Node) -> bool {
    let is_generated = |node| context.engram(node).field("generated").is_some();
    is_generated(holder) || is_generated(target) || converse(&link.relation()).is_some()
}

fn flag(context: &Context<'_>, holder: Node, link: &Link, target: Node, portable: String) -> Flag {
    let dialect = context.summary(holder).traits.dialect;
    let evidence = format!(
        "[[{}]] leads to {} only in engram",
        excerpt(&link.target, QUOTED_CHARS),
        context.name(target)
    );
    let flag = Flag::new(
        holder,
        link.line,
        evidence,
        format!("Write it as {portable}"),
    );
    let is_certain = matches!(dialect, Dialect::Obsidian | Dialect::Markdown)
        || is_of_engram(context, holder, link, target);
    let fix = Fix::relink(context, holder, link, portable).filter(|_| is_certain);
    let cause = Cause::new(fix.is_some(), "links name a title in place of a file")
        .with_action("Name the file in each, and keep the text that it shows");
    flag.caused_by(cause).fixed_by(Vec::from_iter(fix))
}
