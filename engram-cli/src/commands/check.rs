//! The `check` command, which gives a build a verdict on the knowledge.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use engram_loop::{Affected, Checked, Memory};
use engram_model::text::count;
use serde::Serialize;

use super::{affected, findings};
use crate::{
    annotations::{self, Annotator},
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Plain},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct Check {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Also name the engrams that the changes since this git revision bear on
    #[arg(long, value_name = "REVISION")]
    base: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

/// The result as JSON.
#[derive(Serialize)]
struct CheckOutput<'a> {
    #[serde(flatten)]
    checked: &'a Checked,
    #[serde(skip_serializing_if = "Option::is_none")]
    affected: Option<&'a Affected>,
}

impl Check {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let domains = global.domains_here(&memory);
        let checked = memory.check(&domains, self.strict)?;
        let affected = self.affected(&memory, &domains);
        let verdict = CheckOutput {
            checked: &checked,
            affected: affected.as_ref(),
        };
        let evolved = &checked.evolved;
        output::notices(&evolved.notices);
        let annotator = Annotator {
            memory: &memory,
            strict: self.strict,
        };
        let printed = match self.format {
            Format::Text => global.show(&verdict, |text| {
                if let Some(affected) = &affected {
                    affected::render(affected, text);
                }
                findings::render(&memory, evolved, text);
                render_verdict(&checked, text);
            }),
            Format::Json => output::json(&verdict),
            Format::Github => output::text(|text| {
                for finding in &evolved.report.findings {
                    text.line(Plain, annotator.github(finding));
                }
                for engram in affected.iter().flat_map(|affected| &affected.engrams) {
                    text.line(Plain, annotations::github_affected(engram));
                }
            }),
            Format::Sarif => output::json(&annotator.sarif(&evolved.report.findings)),
        };
        // A closed pipe counts as success elsewhere, and must not turn a failed check into a pass.
        if !checked.passed {
            return Ok(ExitCode::FAILURE);
        }
        printed
    }

    /// Returns what the changes since the base bear on. That never decides the verdict, so a base
    /// that a shallow clone lacks is only a notice.
    fn affected(&self, memory: &Memory, domains: &[String]) -> Option<Affected> {
        match memory.affected(Some(self.base.as_deref()?), domains) {
            Ok(affected) => {
                output::notices(&affected.notices);
                Some(affected)
            }
            Err(error) => {
                output::note(format!("the changes were not looked at: {error}"));
                None
            }
        }
    }
}

fn render_verdict(checked: &Checked, text: &mut Text) {
    let verdict = if checked.passed { "passed" } else { "failed" };
    let errors = count(checked.errors, "error");
    let warnings = count(checked.warnings, "warning");
    let engrams = count(checked.evolved.report.engrams, "engram");
    text.line(
        Bold,
        format!("check {verdict}: {errors}, {warnings} in {engrams}."),
    );
}
