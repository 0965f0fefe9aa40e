//! Evolve: the sweep, as a queue and as a check.

mod meaning;

use engram_model::{Level, ProblemKind};
use engram_sweep::{Corpus, Family, Report, Rule, Sweep};
use serde::Serialize;

use crate::{Error, Memory};

/// Which findings to look for. Each list, if empty, means all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evolve {
    /// The domains to report on. Links resolve across all open domains in either case.
    pub domains: Vec<String>,
    /// The families to run.
    pub families: Vec<Family>,
    /// The rules to run.
    pub rules: Vec<&'static Rule>,
    /// How many findings to list, or to fix; all if absent.
    pub limit: Option<usize>,
}

/// What the knowledge needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evolved {
    /// The findings.
    #[serde(flatten)]
    pub report: Report,
    /// How many findings there were before the limit.
    pub total: usize,
    /// How many of those are mechanical.
    pub mechanical: usize,
    /// What kept a rule from running, and files that were not read cleanly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// The verdict of a check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Whether it passed.
    pub passed: bool,
    /// How many findings are errors.
    pub errors: usize,
    /// How many are warnings.
    pub warnings: usize,
    /// The findings.
    #[serde(flatten)]
    pub evolved: Evolved,
}

impl Memory {
    /// Sweeps the files as they are now. It changes nothing.
    pub fn evolve(&self, evolve: &Evolve) -> Result<Evolved, Error> {
        let sweep = self.sweep(evolve)?;
        let (mut corpora, mut notices) = self.corpora(&sweep.domains)?;
        for corpus in &mut corpora {
            notices.extend(self.add_meaning(&sweep, corpus)?);
            if sweep.families.is_empty() || sweep.families.contains(&Family::Usage) {
                notices.extend(
                    self.add_usage(corpus)
                        .err()
                        .map(|why| format!("feedback and reviews were left out: {why}")),
                );
            }
        }
        let mut report = sweep.run_beside(&corpora, &|domain, path| self.holds(domain, path));
        // Freeing a large domain takes a tenth of the sweep, and nobody needs to wait for it.
        std::thread::spawn(move || drop(corpora));
        let (total, mechanical) = (
            report.findings.len(),
            report
                .findings
                .iter()
                .filter(|f| f.class == crate::Class::Mechanical)
                .count(),
        );
        report.findings.truncate(evolve.limit.unwrap_or(total));
        Ok(Evolved {
            report,
            total,
            mechanical,
            notices,
        })
    }

    /// The sweep for CI, with no model, network, index or ledger. Errors fail it, and with `strict` warnings too.
    pub fn check(&self, domains: &[String], strict: bool) -> Result<Checked, Error> {
        let families = vec![Family::Temporal, Family::Structural, Family::Redundancy];
        let evolved = self.evolve(&Evolve {
            domains: domains.to_vec(),
            families,
            ..Evolve::default()
        })?;
        let errors = evolved
            .report
            .findings
            .iter()
            .filter(|finding| finding.level == Level::Error)
            .count();
        let warnings = evolved.total - errors;
        Ok(Checked {
            passed: errors == 0 && (!strict || warnings == 0),
            errors,
            warnings,
            evolved,
        })
    }

    pub(crate) fn sweep(&self, evolve: &Evolve) -> Result<Sweep, Error> {
        let mut sweep = Sweep::new(self.today());
        sweep.domains = self
            .select(&evolve.domains)?
            .iter()
            .map(|domain| domain.name.clone())
            .collect();
        (sweep.families, sweep.rules) = (evolve.families.clone(), evolve.rules.clone());
        Ok(sweep)
    }

    /// Every open domain, parsed, and the notices on those named in `reported`.
    pub(crate) fn corpora(&self, reported: &[String]) -> Result<(Vec<Corpus>, Vec<String>), Error> {
        let (mut corpora, mut notices) = (Vec::new(), self.setup_notices());
        for domain in &self.domains {
            let (manifest, mut scan) = domain.scan()?;
            let mut corpus = Corpus::new(&domain.name, manifest, domain.folder.read_all(&mut scan));
            corpus.conflict_copies = scan.conflict_copies;
            corpus.unread = scan
                .unread
                .iter()
                .filter(|file| !file.by_design)
                .map(|file| (file.path.clone(), file.reason.clone()))
                .collect();
            if reported.contains(&domain.name) {
                notices.extend(domain.notices(scan.unread));
                for engram in &corpus.engrams {
                    let guessed = engram
                        .problems()
                        .iter()
                        .filter(|problem| problem.kind == ProblemKind::Encoding);
                    notices.extend(guessed.map(|problem| {
                        format!(
                            "{}/{}: {}",
                            domain.name,
                            engram.summary().path,
                            problem.message
                        )
                    }));
                }
            }
            corpora.push(corpus);
        }
        Ok((corpora, notices))
    }

    pub(crate) fn holds(&self, domain: &str, path: &str) -> bool {
        self.domain(domain)
            .is_ok_and(|domain| domain.folder.holds(path))
    }
}
