//! The `check` command, which gives a build a verdict on the knowledge.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use engram_loop::Checked;
use engram_model::text::count;

use super::findings;
use crate::{
    annotations::Annotator,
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

impl Check {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let checked = memory.check(&global.domains, self.strict)?;
        let evolved = &checked.evolved;
        output::notices(&evolved.notices);
        let annotator = Annotator {
            memory: &memory,
            strict: self.strict,
        };
        let printed = match self.format {
            Format::Text => global.show(&checked, |text| {
                findings::render(&memory, evolved, text);
                render_verdict(&checked, text);
            }),
            Format::Json => output::json(&checked),
            Format::Github => output::text(|text| {
                for finding in &evolved.report.findings {
                    text.line(Plain, annotator.github(finding));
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
