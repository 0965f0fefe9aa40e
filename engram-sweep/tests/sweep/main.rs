//! The sweep on folders held in memory.

mod fixing;
mod growth;
mod reporting;
mod rules;

use engram_model::{Engram, Manifest};
use engram_sweep::{Class, Corpus, Report, Rule, Sweep};

/// Returns one domain that holds `files`, each a path and a text.
fn corpora(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> [Corpus; 1] {
    let mut manifest = Manifest::parse(b"");
    let mut engrams = Vec::new();
    for (path, text) in files {
        let bytes = text.as_ref().as_bytes();
        match path.as_ref() {
            Manifest::PATH => manifest = Manifest::parse(bytes),
            path => engrams.push(Engram::parse(path, bytes)),
        }
    }
    [Corpus::new("kb", manifest, engrams)]
}

fn sweep() -> Sweep {
    Sweep::new("2026-06-10".parse().unwrap())
}

fn sweep_with(rule: &str) -> Sweep {
    let mut sweep = sweep();
    sweep.rules = vec![Rule::named(rule).unwrap()];
    sweep
}

fn report(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Report {
    sweep().run(&corpora(files))
}

/// Returns a line for each finding. Users' notes store the scope in `evolve_ack`, so the scopes
/// in a snapshot must never change.
fn describe(report: &Report) -> String {
    let mut lines = String::new();
    for finding in &report.findings {
        lines += &format!(
            "{}:{} {} {} {:?}: {}\n",
            finding.path,
            finding.line,
            finding.rule,
            finding.scope,
            finding.class,
            finding.evidence
        );
    }
    lines
}

/// Returns a line for each finding that is not a person's to settle.
fn mechanical(mut report: Report) -> String {
    report
        .findings
        .retain(|finding| finding.class != Class::Judgment);
    describe(&report)
}

/// Returns the findings of `rule` and the diff of their fixes, which must leave none to fix.
fn findings_and_fixes(rule: &str, files: &[(&str, &str)]) -> String {
    let mut corpora = corpora(files);
    let sweep = sweep_with(rule);
    let found = describe(&sweep.run(&corpora));
    let diff = sweep.fix(&mut corpora, "test").changes.diff();
    assert_eq!(mechanical(sweep.run(&corpora)), "");
    found + &diff
}
