//! Which findings are listed, counted or silenced.

use engram_sweep::Report;

use crate::report;

#[test]
fn noisy_rules_show_the_worst_and_count_the_rest() {
    let note = |day| {
        (
            format!("{day}.md"),
            format!("---\nrecorded_at: 2020-01-0{day}\n---\n"),
        )
    };
    let files: Vec<_> = (1..=9).map(note).collect();
    let report = report(&files);
    assert_eq!(report.findings.len(), 5);
    assert_eq!(report.findings[0].path, "1.md");
    assert_eq!(report.omitted[0].count, 4);
}

/// Sweeps a note that ends on `valid_to`, and that acknowledges having ended on 2026-01-01.
fn report_with_acknowledgement(valid_to: &str) -> Report {
    let first = report(&[("a.md", "---\nvalid_to: 2026-01-01\n---\n")]);
    let scope = &first.findings[0].scope;
    let ack = format!("evolve_ack: [{{ rule: expired-window, scope: \"{scope}\" }}]");
    report(&[("a.md", format!("---\n{ack}\nvalid_to: {valid_to}\n---\n"))])
}

#[test]
fn an_acknowledgement_silences_its_finding() {
    assert_eq!(report_with_acknowledgement("2026-01-01").acknowledged, 1);
}

#[test]
fn an_acknowledgement_lapses_when_the_evidence_changes() {
    assert_eq!(report_with_acknowledgement("2026-01-02").findings.len(), 1);
}
