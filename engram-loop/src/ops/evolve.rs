//! Evolve: the sweep, as a queue and as a check.

use std::sync::{Arc, Mutex};

use engram_model::{Level, ProblemKind};
use engram_store::Scan;
use engram_sweep::{Class, Corpus, Family, Report, Rule, Sweep};
use serde::Serialize;

use super::meaning::{add_contradictions, add_twins};
use crate::{
    Error,
    caller::Caller,
    code,
    domain::{Domain, describe_unread},
    ledgers::{Ledgers, usage},
    sweeps::{Lookups, SweepInputs, Swept},
    sync::lock,
};

/// The families that need no model, index or ledger.
const CHECKED_FAMILIES: [Family; 3] = [Family::Temporal, Family::Structural, Family::Redundancy];

/// Which findings to look for. An empty list means all.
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
    /// How many findings to pass over before the first that is listed. A fix ignores this.
    pub offset: usize,
    /// Whether errors with one cause are listed one by one, as a check needs them.
    pub(crate) lists_each_error: bool,
    /// Whether findings with one cause are one finding even if their rule is named.
    pub(crate) gathers_causes: bool,
}

/// What the knowledge needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evolved {
    /// The findings.
    #[serde(flatten)]
    pub report: Report,
    /// How many findings there were before the offset and the limit applied.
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
    /// Whether the check passed.
    pub passed: bool,
    /// How many findings are errors.
    pub errors: usize,
    /// How many findings are warnings.
    pub warnings: usize,
    /// The findings.
    #[serde(flatten)]
    pub evolved: Evolved,
}

pub(crate) fn evolve(caller: &Caller, request: &Evolve) -> Result<Evolved, Error> {
    let swept = kept_or_new_sweep(caller, &plan_sweep(caller, request)?)?;
    let findings = &swept.report.findings;
    let listed = findings
        .iter()
        .skip(request.offset)
        .take(request.limit.unwrap_or(usize::MAX));
    let mut report = Report::default();
    report.findings = listed.cloned().collect();
    report.omitted = swept.report.omitted.clone();
    report.acknowledged = swept.report.acknowledged;
    report.engrams = swept.report.engrams;
    let mechanical = findings
        .iter()
        .filter(|finding| finding.class == Class::Mechanical);
    Ok(Evolved {
        report,
        total: findings.len(),
        mechanical: mechanical.count(),
        notices: swept.notices.clone(),
    })
}

pub(crate) fn check(caller: &Caller, domains: &[String], strict: bool) -> Result<Checked, Error> {
    let request = Evolve {
        domains: domains.to_vec(),
        families: CHECKED_FAMILIES.to_vec(),
        lists_each_error: true,
        ..Evolve::default()
    };
    let evolved = evolve(caller, &request)?;
    let findings = evolved.report.findings.iter();
    let errors = findings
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

/// Turns a request into a sweep whose domains are all named, as they spell themselves.
pub(crate) fn plan_sweep(caller: &Caller, request: &Evolve) -> Result<Sweep, Error> {
    let selected = caller.select(&request.domains)?;
    let mut sweep = Sweep::new(caller.today());
    sweep.domains = selected.iter().map(|domain| domain.name.clone()).collect();
    sweep.families = request.families.clone();
    sweep.rules = request.rules.clone();
    sweep.lists_each_error = request.lists_each_error;
    sweep.gathers_causes = request.gathers_causes;
    Ok(sweep)
}

/// Parses every readable domain. Also returns the notices on those named in `reported`.
pub(crate) fn read_corpora(
    caller: &Caller,
    reported: &[String],
) -> Result<(Vec<Corpus>, Vec<String>), Error> {
    let mut corpora = Vec::new();
    let mut notices = caller.setup_notices();
    caller.shared.catch_up();
    for domain in caller.readable() {
        let (mut corpus, scan) = list_corpus(domain)?;
        let domain_notices = parse_notes(domain, scan, &mut corpus)?;
        corpora.push(corpus);
        if reported.contains(&domain.name) {
            notices.extend(domain_notices);
        }
    }
    Ok((corpora, notices))
}

/// Whether a readable domain has anything at `path`, a note or not.
pub(crate) fn holds(caller: &Caller, domain: &str, path: &str) -> bool {
    caller
        .domain(domain)
        .is_ok_and(|domain| domain.folder.holds(path))
}

fn kept_or_new_sweep(caller: &Caller, sweep: &Sweep) -> Result<Arc<Swept>, Error> {
    let sweeps = &caller.shared.sweeps;
    // The inputs are noted first, so that a change during the sweep makes its result out of date.
    let inputs = inputs_of(caller, sweep)?;
    if let Some(kept) = inputs.as_ref().and_then(|inputs| sweeps.get(inputs))
        && kept.lookups_agree(|domain, path| holds(caller, domain, path))
    {
        return Ok(kept);
    }

    let swept = Arc::new(new_sweep(caller, sweep)?);
    // A rule that could not finish may get further the next time, with the same inputs.
    if swept.is_complete
        && let Some(inputs) = inputs
    {
        sweeps.keep(inputs, &swept);
    }
    Ok(swept)
}

fn new_sweep(caller: &Caller, sweep: &Sweep) -> Result<Swept, Error> {
    let _span = tracing::debug_span!("sweep").entered();
    let mut corpora = Vec::new();
    let mut notices = caller.setup_notices();
    let mut obstacles = Vec::new();
    // Twins come first, so that the vectors and the parsed notes are never in memory together.
    let listed = list_with_twins(&caller.transient(), sweep, &mut obstacles)?;
    for (domain, (mut corpus, scan)) in caller.readable().zip(listed) {
        let domain_notices = parse_notes(domain, scan, &mut corpus)?;
        if sweep.domains.contains(&domain.name) {
            notices.extend(domain_notices);
        }
        if sweep.runs(Rule::CODE_DRIFT, &corpus) {
            notices.extend(code::add_to_corpus(caller, domain, &mut corpus));
        }
        obstacles.extend(add_contradictions(caller, domain, sweep, &mut corpus));
        if includes(sweep, Family::Usage)
            && let Err(error) = usage::add_to_corpus(caller, domain, &mut corpus)
        {
            obstacles.push(format!("feedback and reviews were left out: {error}"));
        }
        corpora.push(corpus);
    }

    let lookups = Mutex::new(Lookups::new());
    let report = sweep.run_beside(&corpora, &|domain, path| {
        let exists = holds(caller, domain, path);
        lock(&lookups).insert((domain.to_owned(), path.to_owned()), exists);
        exists
    });
    // Freeing a large domain takes a tenth of the sweep, and nobody needs to wait for it.
    std::thread::spawn(move || drop(corpora));

    let is_complete = obstacles.is_empty();
    notices.extend(obstacles);
    Ok(Swept {
        report,
        notices,
        is_complete,
        lookups: std::mem::take(&mut *lock(&lookups)),
    })
}

/// Lists every readable domain and finds its twins. What stood in the way goes to `obstacles`.
fn list_with_twins(
    caller: &Caller,
    sweep: &Sweep,
    obstacles: &mut Vec<String>,
) -> Result<Vec<(Corpus, Scan)>, Error> {
    let mut listed = Vec::new();
    caller.shared.catch_up();
    for domain in caller.readable() {
        let (mut corpus, scan) = list_corpus(domain)?;
        if !scan.files.is_empty() {
            obstacles.extend(add_twins(&caller.after_scan(), domain, sweep, &mut corpus)?);
        }
        listed.push((corpus, scan));
    }
    Ok(listed)
}

/// Returns what the result of `sweep` depends on, or `None` if a domain is not watched.
fn inputs_of(caller: &Caller, sweep: &Sweep) -> Result<Option<SweepInputs>, Error> {
    let read: Vec<_> = caller.readable().map(|domain| domain.id).collect();
    let rules: Vec<_> = sweep.rules.iter().map(|rule| rule.name).collect();
    let selection = (&sweep.domains, &sweep.families, rules);
    let grouping = (sweep.lists_each_error, sweep.gathers_causes);
    let request = (sweep.today, selection, grouping, read);
    let mut inputs = SweepInputs {
        request: format!("{request:?} {:?}", caller.setup_notices()),
        versions: Vec::new(),
        heads: Vec::new(),
        vectors: Vec::new(),
    };
    caller.shared.catch_up();
    for domain in caller.readable() {
        let Some(version) = domain.tracker.version()? else {
            return Ok(None);
        };
        inputs.versions.push(version);
        let (projects, _) = code::projects_of(caller, domain);
        let heads = projects.iter().map(|project| project.checkout.head_stamp());
        inputs.heads.extend(heads);
        if includes(sweep, Family::Usage) {
            inputs.versions.push(Ledgers::of(caller, domain).length());
        }
        if includes(sweep, Family::Meaning) {
            inputs.vectors.push(domain.vectors.open());
        }
    }
    Ok(Some(inputs))
}

fn includes(sweep: &Sweep, family: Family) -> bool {
    sweep.families.is_empty() || sweep.families.contains(&family)
}

/// Returns the domain's corpus without its engrams, and the files to parse for it.
fn list_corpus(domain: &Domain) -> Result<(Corpus, Scan), Error> {
    let (manifest, scan) = domain.tracker.list_notes()?;
    Ok((Corpus::new(&domain.name, manifest, Vec::new()), scan))
}

/// Parses the files of `scan` into `corpus`, and returns a notice for each that was not read
/// cleanly.
fn parse_notes(domain: &Domain, mut scan: Scan, corpus: &mut Corpus) -> Result<Vec<String>, Error> {
    let _span = tracing::debug_span!("parse", domain = domain.name).entered();
    let conventions = domain.tracker.conventions()?;
    corpus.engrams = domain.folder.read_all_as(&mut scan, &conventions);
    corpus.conflict_copies = scan.conflict_copies;
    for file in scan.unread.iter().filter(|file| !file.by_design) {
        corpus.unread.push((file.path.clone(), file.reason.clone()));
    }

    let mut notices = describe_unread(&domain.name, scan.unread);
    for engram in &corpus.engrams {
        for problem in engram.problems() {
            if problem.kind == ProblemKind::Encoding {
                let path = &engram.summary().path;
                notices.push(format!("{}/{path}: {}", domain.name, problem.message));
            }
        }
    }
    Ok(notices)
}
