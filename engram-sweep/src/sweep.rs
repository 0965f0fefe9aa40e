use std::cmp::Reverse;

use engram_graph::{Graph, Node};
use engram_model::{Address, Checksum, Date, Engram, Level, text::strip_md};
use rayon::prelude::*;

use crate::{
    Class, Corpus, Family, Finding, Omitted, Report, Rule,
    context::{Context, Flag, Subject, standing},
};

/// Which rules to run, over which domains, on which day.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The day to reason from.
    pub today: Date,
    /// The domains to report on; all if empty. Links resolve across all in either case.
    pub domains: Vec<String>,
    /// The families to run; all if empty.
    pub families: Vec<Family>,
    /// The rules to run; all if empty. A rule named here lists all its findings.
    pub rules: Vec<&'static Rule>,
    /// How many findings one fix settles; all if absent.
    #[doc(hidden)]
    pub max_fixes: Option<usize>,
    /// The paths that no fix may touch.
    #[doc(hidden)]
    pub unfixed: Vec<String>,
}

impl Sweep {
    /// A sweep with every rule.
    pub fn new(today: Date) -> Self {
        Self {
            today,
            domains: Vec::new(),
            families: Vec::new(),
            rules: Vec::new(),
            max_fixes: None,
            unfixed: Vec::new(),
        }
    }

    /// Whether `rule` runs on `corpus`.
    pub fn runs(&self, rule: &Rule, corpus: &Corpus) -> bool {
        (self.domains.is_empty() || self.domains.contains(&corpus.name))
            && (self.families.is_empty() || self.families.contains(&rule.family))
            && (self.rules.is_empty() || self.rules.iter().any(|named| named.name == rule.name))
            && rule.level(&corpus.manifest) != Level::Off
    }

    /// Finds and ranks what `corpora` need.
    pub fn run(&self, corpora: &[Corpus]) -> Report {
        self.run_beside(corpora, &|_, _| false)
    }

    /// Like [`run`](Self::run). `exists` is asked about a domain and path before a link there is called broken.
    #[doc(hidden)]
    pub fn run_beside(
        &self,
        corpora: &[Corpus],
        exists: &(dyn Fn(&str, &str) -> bool + Sync),
    ) -> Report {
        let graph = Graph::new(corpora.iter().map(|c| {
            (
                c.name.as_str(),
                c.engrams.iter().map(Engram::summary).collect(),
            )
        }));
        let (mut engrams, mut standings) = (Vec::new(), Vec::new());
        let mut in_order = || {
            for corpus in corpora {
                let (start, keeps_journal) = (engrams.len(), corpus.manifest.is_on("journal"));
                engrams.extend(&corpus.engrams);
                engrams[start..].sort_by(|a, b| a.summary().path.cmp(&b.summary().path));
                standings.extend(
                    engrams[start..]
                        .iter()
                        .map(|engram| standing(engram.summary(), keeps_journal)),
                );
            }
        };
        in_order();
        let jobs: Vec<_> = corpora
            .iter()
            .flat_map(|corpus| Rule::ALL.iter().map(move |&rule| (corpus, rule)))
            .collect();
        let parts = jobs
            .into_par_iter()
            .with_max_len(1)
            .filter(|(corpus, rule)| self.runs(rule, corpus))
            .map(|(corpus, rule)| {
                self.apply(
                    rule,
                    &Context {
                        corpus,
                        graph: &graph,
                        engrams: &engrams,
                        standings: &standings,
                        today: self.today,
                        exists,
                    },
                )
            });
        let mut report = Report::default();
        for mut part in parts.collect::<Vec<_>>() {
            report.findings.append(&mut part.findings);
            report.omitted.append(&mut part.omitted);
            report.acknowledged += part.acknowledged;
        }
        report
            .findings
            .sort_by_key(|finding| Reverse(finding.priority));
        let swept = corpora
            .iter()
            .filter(|corpus| self.domains.is_empty() || self.domains.contains(&corpus.name));
        report.engrams = swept.map(|corpus| corpus.engrams.len()).sum();
        report
    }

    fn apply(&self, rule: &'static Rule, context: &Context<'_>) -> Report {
        let mut flags = (rule.check)(context);
        flags.sort_by_key(|flag| Reverse(flag.severity));
        let level = rule.level(&context.corpus.manifest);
        let lists_all =
            level == Level::Error || (!self.rules.is_empty() && rule.family != Family::Meaning);
        let shown = rule.shown.filter(|_| !lists_all).unwrap_or(usize::MAX);
        let (mut report, mut count) = (Report::default(), 0);
        for flag in flags {
            let scope = Checksum::of(&flag.essence).to_string()[..8].to_owned();
            let own = if let Subject::Engram(node) = flag.subject {
                Some(node)
            } else {
                None
            };
            let mut acks = own
                .iter()
                .chain(&flag.others)
                .flat_map(|&node| context.engram(node).acks());
            if acks.any(|ack| ack.rule == rule.name && ack.scope.is_none_or(|known| known == scope))
            {
                report.acknowledged += 1;
            } else if report.findings.len() < shown {
                report
                    .findings
                    .push(finding(rule, level, scope, flag, context));
            } else {
                count += 1;
            }
        }
        report.omitted.extend((count > 0).then(|| Omitted {
            rule: rule.name,
            domain: context.corpus.name.clone(),
            count,
        }));
        report
    }
}

fn finding(
    rule: &'static Rule,
    level: Level,
    scope: String,
    flag: Flag,
    context: &Context<'_>,
) -> Finding {
    let (address, path, priority) = match flag.subject {
        Subject::Engram(node) => (
            context.graph.address(node),
            context.summary(node).path.clone(),
            priority(rule, node, &flag.others, context),
        ),
        Subject::File(path) => (
            Address::new(&context.corpus.name, strip_md(&path).unwrap_or(&path)),
            path,
            rule.weight,
        ),
    };
    let can_fix = !flag.fixes.is_empty() && flag.fixes.iter().all(|fix| fix.is_possible(context));
    Finding {
        rule: rule.name,
        family: rule.family,
        class: if can_fix {
            Class::Mechanical
        } else {
            Class::Judgment
        },
        priority,
        level,
        address,
        path,
        line: flag.line,
        evidence: flag.evidence,
        action: flag.action,
        scope,
        fixes: if can_fix { flag.fixes } else { Vec::new() },
    }
}

/// The rule's weight, up to 20 more for salience, and up to 12 more for the engrams that lean on it.
fn priority(rule: &Rule, node: Node, others: &[Node], context: &Context<'_>) -> u32 {
    let salience = context.summary(node).salience.unwrap_or(0.0) * 2.0;
    let reach = (1.0 + (context.graph.inbound(node).len() + others.len()) as f32).log2() * 3.0;
    rule.weight + (salience + reach.min(12.0)).round() as u32
}
