//! The findings of a sweep as text, for `evolve` and `check`.

use engram_loop::{Class, Evolved, Finding, Level, Memory};

use crate::{
    annotations,
    output::{
        Style::{Dim, Green, Plain, Red, Yellow},
        Text,
    },
};

/// Lists the findings, and then how many less pressing ones the sweep has left out.
pub(super) fn render(memory: &Memory, evolved: &Evolved, text: &mut Text) {
    for finding in &evolved.report.findings {
        render_finding(memory, finding, text);
    }
    for omitted in &evolved.report.omitted {
        text.put(Dim, format!("{}: ", omitted.domain));
        text.line(
            Dim,
            format!("{} more of {}, less pressing", omitted.count, omitted.rule),
        );
    }
}

fn render_finding(memory: &Memory, finding: &Finding, text: &mut Text) {
    if finding.level == Level::Error {
        text.put(Red, format!("{} (error)", finding.rule));
    } else {
        text.put(Yellow, finding.rule);
    }
    if finding.class == Class::Mechanical {
        text.put(Green, " (mechanical)");
    }
    let path = annotations::path_for_terminal(memory, finding);
    text.line(Dim, format!("  {path}:{}", finding.line));
    text.line(Plain, format!("  {}", finding.evidence));
    text.line(Plain, format!("  -> {}", finding.action));
    if finding.count > 1 {
        let hint = format!("  `engram evolve --rule {}` lists each case", finding.rule);
        text.line(Dim, hint);
    }
    text.end_line();
}
