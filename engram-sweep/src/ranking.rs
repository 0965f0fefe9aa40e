//! Turns the flags of one rule in one domain into findings.

use std::cmp::Reverse;

use engram_graph::Node;
use engram_model::{Address, text::strip_md};
use foldhash::{HashMap, HashSet};

use crate::{
    cause,
    context::Context,
    edit::{self, Fix},
    finding::{Class, Finding, Omitted, Report},
    flag::{Flag, Subject},
    rule::Rule,
};

/// The priority that each point of salience adds. Salience runs from 0 to 10.
const PRIORITY_PER_SALIENCE: f32 = 2.0;
/// The priority that is added each time the number of dependants doubles.
const PRIORITY_PER_DOUBLING: f32 = 3.0;
/// The most priority that dependants can add.
const MAX_PRIORITY_FROM_DEPENDANTS: f32 = 12.0;

/// How the flags of one rule are listed.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    pub(crate) max_findings: usize,
    /// Whether flags with one cause become one finding.
    pub(crate) gathers_causes: bool,
}

/// Drops the acknowledged flags, lists the worst of the others, and counts the rest.
pub(crate) fn report(
    rule: &'static Rule,
    mut flags: Vec<Flag>,
    listing: Listing,
    context: &Context<'_>,
) -> Report {
    let mut report = Report::default();
    let flag_count = flags.len();
    let mut acknowledgements = Acknowledgements::new(rule, context);
    flags.retain(|flag| !acknowledgements.cover(flag));
    report.acknowledged = flag_count - flags.len();

    let impossible = impossible_fixes(&flags, context);
    for flag in &mut flags {
        if flag.fixes.iter().any(|fix| impossible.contains(fix)) {
            flag.fixes.clear();
            flag.cause = None;
        }
    }

    // Caching the keys spares the sort from moving whole flags around.
    flags.sort_by_cached_key(|flag| Reverse(flag.severity));
    for group in cause::take_groups(&mut flags) {
        if acknowledgements.cover(&group.whole) {
            report.acknowledged += group.members.len();
        } else if listing.gathers_causes {
            flags.push(group.whole);
        } else {
            flags.extend(group.members);
        }
    }
    flags.sort_by_cached_key(|flag| Reverse(flag.severity));
    if flags.len() > listing.max_findings {
        let left_out = flags.split_off(listing.max_findings);
        report.omitted.push(Omitted {
            rule: rule.name,
            domain: context.corpus.name.clone(),
            count: left_out.iter().map(|flag| flag.count).sum(),
        });
    }
    let findings = flags.into_iter().map(|flag| finding(rule, flag, context));
    report.findings = findings.collect();
    report
}

/// The `evolve_ack` entries for one rule.
struct Acknowledgements<'a> {
    rule: &'static Rule,
    context: &'a Context<'a>,
    /// The scopes that each engram acknowledges, where `None` stands for all. An engram is read
    /// once, since a hub may have thousands of both entries and flags. The manifest has no node.
    scopes: HashMap<Option<Node>, HashSet<Option<String>>>,
}

impl<'a> Acknowledgements<'a> {
    fn new(rule: &'static Rule, context: &'a Context<'a>) -> Self {
        Self {
            rule,
            context,
            scopes: HashMap::default(),
        }
    }

    /// Returns whether the subject of `flag`, or an engram that shares it, acknowledges it. The
    /// manifest speaks for the files that are no engrams.
    fn cover(&mut self, flag: &Flag) -> bool {
        let subject = match flag.subject {
            Subject::Engram(node) => Some(node),
            Subject::File(_) => None,
        };
        let others = flag.others.iter().copied().map(Some);
        for node in others.chain([subject]) {
            if let Some(scopes) = self.scopes_of(node)
                && (scopes.contains(&None)
                    || scopes.contains(&Some(flag.scope()))
                    || scopes.contains(&flag.other_scope))
            {
                return true;
            }
        }
        false
    }

    fn scopes_of(&mut self, node: Option<Node>) -> Option<&HashSet<Option<String>>> {
        if !self.scopes.contains_key(&node) {
            let manifest = self.context.corpus.manifest.source();
            let file = node.map_or(manifest, |node| self.context.engram(node));
            for ack in file.acks() {
                let scopes = self.scopes.entry(node).or_default();
                if ack.rule == self.rule.name {
                    scopes.insert(ack.scope);
                }
            }
        }
        self.scopes.get(&node)
    }
}

/// Returns the fixes of `flags` that their engrams would refuse.
fn impossible_fixes(flags: &[Flag], context: &Context<'_>) -> HashSet<Fix> {
    let mut fixes_by_engram: HashMap<Option<Node>, Vec<&Fix>> = HashMap::default();
    for fix in flags.iter().flat_map(|flag| &flag.fixes) {
        let node = context.graph.at(&fix.domain, &fix.path);
        fixes_by_engram.entry(node).or_default().push(fix);
    }
    let mut impossible = HashSet::default();
    for (node, fixes) in fixes_by_engram {
        let refused = match node {
            Some(node) => edit::impossible(context.engram(node), &fixes),
            None => fixes,
        };
        impossible.extend(refused.into_iter().cloned());
    }
    impossible
}

fn finding(rule: &'static Rule, flag: Flag, context: &Context<'_>) -> Finding {
    let scope = flag.scope();
    let is_acknowledged_in_manifest = matches!(flag.subject, Subject::File(_));
    let mut priority = rule.weight;
    let address;
    let path;
    match flag.subject {
        Subject::Engram(node) => {
            priority += importance(node, &flag.others, context);
            address = context.graph.address(node);
            path = context.summary(node).path.clone();
        }
        Subject::File(file) => {
            address = Address::new(&context.corpus.name, strip_md(&file).unwrap_or(&file));
            path = file;
        }
    }
    let class = if flag.fixes.is_empty() {
        Class::Judgment
    } else {
        Class::Mechanical
    };
    Finding {
        rule: rule.name,
        family: rule.family,
        class,
        priority,
        level: rule.level(&context.corpus.manifest),
        address,
        path,
        line: flag.line,
        evidence: flag.evidence,
        action: flag.action.into_owned(),
        scope,
        count: flag.count,
        is_acknowledged_in_manifest,
        fixes: flag.fixes,
    }
}

/// Returns the priority that `node` earns by its salience and its dependants, which are the links
/// to it and the `others` that share the finding.
fn importance(node: Node, others: &[Node], context: &Context<'_>) -> u32 {
    let from_salience = context.summary(node).salience.unwrap_or(0.0) * PRIORITY_PER_SALIENCE;
    let dependants = context.graph.inbound_count(node) + others.len();
    let from_dependants = (1.0 + dependants as f32).log2() * PRIORITY_PER_DOUBLING;
    (from_salience + from_dependants.min(MAX_PRIORITY_FROM_DEPENDANTS)).round() as u32
}
