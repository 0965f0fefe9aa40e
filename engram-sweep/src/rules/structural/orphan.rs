//! Flags a note with no links among notes that mostly have some.

use engram_graph::Node;
use engram_model::{Date, Dialect, Engram, Summary, text::fold};
use foldhash::{HashMap, HashSet};

use crate::{
    cause::Cause,
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "orphan",
    family: Family::Structural,
    summary: "no link in or out",
    explanation: "Where the notes around it are linked, one that is not is easily missed by \
        whoever follows links. The rule is quiet unless more than half of the domain's notes, \
        and of the note's own folder, link to another note or are linked from one. It also \
        leaves alone a README and its like, a note recorded in the last 14 days, and one that is reached \
        without links: a page of a site or a journal, a decision record, or a part of a hierarchy.",
    weight: 15,
    check,
    ..DEFAULTS
};

/// A note has this many days to get its first link.
const GRACE_DAYS: i32 = 14;
/// The files that people and tools look for by their names.
const FOUND_BY_NAME: [&str; 10] = [
    "readme",
    "license",
    "changelog",
    "contributing",
    "code_of_conduct",
    "security",
    "agents",
    "claude",
    "contents",
    "favorites",
];

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut in_domain = Tally::default();
    let mut by_folder: HashMap<&str, Tally> = HashMap::default();
    let mut orphans = Vec::new();
    let summaries = context.nodes().map(|node| context.summary(node));
    let parents: HashSet<&str> = summaries.filter_map(Summary::parent_name).collect();
    for node in context.notes() {
        let summary = context.summary(node);
        let is_linked = is_linked(context, node);
        in_domain.add(is_linked);
        by_folder
            .entry(summary.folder())
            .or_default()
            .add(is_linked);
        let is_alone = !is_linked && summary.links.is_empty() && !has_a_place(summary, &parents);
        if is_alone && context.is_live(node) {
            orphans.push(node);
        }
    }
    if !in_domain.is_mostly_linked() {
        return Vec::new();
    }

    let mut flags = Vec::new();
    for node in orphans {
        let summary = context.summary(node);
        let in_folder = &by_folder[summary.folder()];
        let stands_out = in_folder.notes == 1 || in_folder.is_mostly_linked();
        let is_young = creation_day(context.engram(node))
            .is_some_and(|day| context.today.days_since(day) <= GRACE_DAYS);
        if stands_out && !is_young && !FOUND_BY_NAME.contains(&&*fold(summary.stem())) {
            let evidence = "it links to nothing, and nothing links to it";
            let action = "Link it from the engram that it belongs with";
            let cause = Cause::new(summary.folder(), "notes in its folder have no links")
                .with_action("Link each from the engram that it belongs with");
            flags.push(Flag::new(node, 1, evidence, action).caused_by(cause));
        }
    }
    flags
}

/// Whether a reader gets to the note without a link. `parents` are the names that have children.
fn has_a_place(summary: &Summary, parents: &HashSet<&str>) -> bool {
    let traits = &summary.traits;
    let is_in_hierarchy = summary.parent_name().is_some()
        || parents.contains(summary.stem())
        || parents.contains(summary.title.as_str())
        || traits.dialect == Dialect::Dendron;
    is_in_hierarchy || traits.is_daily || traits.is_decision || traits.dialect.is_site()
}

/// How many of some notes are linked.
#[derive(Default)]
struct Tally {
    notes: usize,
    linked: usize,
}

impl Tally {
    fn add(&mut self, is_linked: bool) {
        self.notes += 1;
        self.linked += usize::from(is_linked);
    }

    fn is_mostly_linked(&self) -> bool {
        self.linked * 2 > self.notes
    }
}

/// Returns whether `node` links to another engram, or one that is no template links to it.
fn is_linked(context: &Context<'_>, node: Node) -> bool {
    if !context.graph.outbound(node).is_empty() {
        return true;
    }
    let inbound = context.graph.inbound(node);
    inbound
        .iter()
        .any(|edge| !context.summary(edge.from).is_template())
}

/// Returns `recorded_at`, or else the day in a field that other tools write.
fn creation_day(engram: &Engram) -> Option<Date> {
    let day_in = |key: &str| engram.field(key)?.value.as_str()?.parse().ok();
    let recorded_at = engram.summary().recorded_at;
    recorded_at
        .or_else(|| day_in("created"))
        .or_else(|| day_in("date"))
}
