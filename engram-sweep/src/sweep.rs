//! Runs the chosen rules over the chosen domains.

use std::cmp::Reverse;

use engram_model::{Date, Level};
use rayon::prelude::*;

use crate::{
    context::Context,
    corpus::Corpus,
    finding::Report,
    knowledge::Knowledge,
    ranking::{self, Listing},
    rule::{Family, Rule},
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
    /// The most findings that one call of [`fix`](Self::fix) settles; all if absent.
    pub max_fixes: Option<usize>,
    /// The paths, in any domain, that [`fix`](Self::fix) leaves as they are.
    pub protected_paths: Vec<String>,
    /// Whether errors with one cause are listed one by one, as a check needs them.
    #[doc(hidden)]
    pub lists_each_error: bool,
    /// Whether findings with one cause are one finding even if their rule is named.
    #[doc(hidden)]
    pub gathers_causes: bool,
}

impl Sweep {
    /// Makes a sweep with every rule.
    pub fn new(today: Date) -> Self {
        Self {
            today,
            domains: Vec::new(),
            families: Vec::new(),
            rules: Vec::new(),
            max_fixes: None,
            protected_paths: Vec::new(),
            lists_each_error: false,
            gathers_causes: false,
        }
    }

    /// Returns whether `rule` runs on `corpus`.
    pub fn runs(&self, rule: &Rule, corpus: &Corpus) -> bool {
        self.covers(corpus)
            && (self.families.is_empty() || self.families.contains(&rule.family))
            && self.selects(rule)
            && rule.level(&corpus.manifest) != Level::Off
    }

    /// Finds and ranks what `corpora` need.
    pub fn run(&self, corpora: &[Corpus]) -> Report {
        self.run_beside(corpora, &|_, _| false)
    }

    /// Like [`run`](Self::run), for domains that also hold files which are in no corpus, such as
    /// ignored notes. `exists` is asked about a domain and a path before a link there is called
    /// broken.
    pub fn run_beside(
        &self,
        corpora: &[Corpus],
        exists: &(dyn Fn(&str, &str) -> bool + Sync),
    ) -> Report {
        self.run_where(corpora, exists, |_| true)
    }

    /// Runs those of the chosen rules that are `wanted`.
    pub(crate) fn run_where(
        &self,
        corpora: &[Corpus],
        exists: &(dyn Fn(&str, &str) -> bool + Sync),
        wanted: fn(&Rule) -> bool,
    ) -> Report {
        let mut jobs = Vec::new();
        for corpus in corpora {
            for &rule in Rule::ALL {
                if wanted(rule) && self.runs(rule, corpus) {
                    jobs.push((corpus, rule));
                }
            }
        }
        let knowledge = Knowledge::new(corpora);
        let run_job = |(corpus, rule): (_, &'static Rule)| {
            let context = Context {
                corpus,
                knowledge: &knowledge,
                graph: &knowledge.graph,
                today: self.today,
                exists,
                is_asked_for: !self.rules.is_empty(),
            };
            let flags = (rule.check)(&context);
            ranking::report(rule, flags, self.listing(rule, corpus), &context)
        };
        // The rules differ widely in cost, so each job is handed out alone.
        let parts: Vec<Report> = jobs.into_par_iter().with_max_len(1).map(run_job).collect();

        let mut report = Report::default();
        for mut part in parts {
            report.findings.append(&mut part.findings);
            report.omitted.append(&mut part.omitted);
            report.acknowledged += part.acknowledged;
        }
        report
            .findings
            .sort_by_key(|finding| Reverse(finding.priority));
        let swept = corpora.iter().filter(|corpus| self.covers(corpus));
        report.engrams = swept.map(|corpus| corpus.engrams.len()).sum();
        report
    }

    /// Returns whether the list of rules lets `rule` run.
    fn selects(&self, rule: &Rule) -> bool {
        self.rules.is_empty() || self.rules.iter().any(|named| named.name == rule.name)
    }

    fn covers(&self, corpus: &Corpus) -> bool {
        self.domains.is_empty() || self.domains.contains(&corpus.name)
    }

    /// Returns how the findings of `rule` are listed for `corpus`. A rule's own limit is lifted
    /// if its findings are errors, or if it was asked for by name and does not rest on a model.
    fn listing(&self, rule: &Rule, corpus: &Corpus) -> Listing {
        let is_error = rule.level(&corpus.manifest) == Level::Error;
        let is_asked_for = !self.rules.is_empty() && rule.family != Family::Meaning;
        let lists_each = is_asked_for || (is_error && self.lists_each_error);
        Listing {
            max_findings: match rule.max_listed {
                Some(limit) if !is_error && !is_asked_for => limit,
                _ => usize::MAX,
            },
            gathers_causes: self.gathers_causes || !lists_each,
        }
    }
}
