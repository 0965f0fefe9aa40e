//! The `evolve` command, which sweeps the knowledge for what it needs.

use clap::Args;
use engram_loop::{Evolved, Family, Loop, Rule};
use engram_model::text::count;

use super::{findings, loops::LoopCommand, writing::WriteOptions};
use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Plain},
        Text,
    },
    values,
};

/// How many findings a person is shown, unless `--limit` says otherwise.
const DEFAULT_LIMIT: usize = 20;

#[derive(Args)]
pub(crate) struct Evolve {
    /// Only this family: temporal, structural, redundancy, meaning or usage (repeatable)
    #[arg(long, value_parser = values::family)]
    family: Vec<Family>,
    /// Only this rule, with all its findings (repeatable)
    #[arg(long, value_parser = values::rule)]
    rule: Vec<&'static Rule>,
    /// How many findings to list [default: 20, and all with --json]
    #[arg(long, value_name = "N", conflicts_with = "fix")]
    limit: Option<usize>,
    /// Apply the mechanical findings, as one change
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    options: WriteOptions,
    #[command(subcommand)]
    command: Option<LoopCommand>,
}

impl Evolve {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        if let Some(command) = self.command {
            return command.run(global, Loop::Evolve);
        }
        let memory = global.open()?;
        let mut request = engram_loop::Evolve::default();
        request.domains = global.domains_here(&memory);
        request.families = self.family;
        request.rules = self.rule;
        if self.fix {
            return self.options.apply(global, |writer| writer.fix(&request));
        }
        request.limit = match self.limit {
            None if !global.json => Some(DEFAULT_LIMIT),
            limit => limit,
        };
        let evolved = memory.evolve(&request)?;
        output::notices(&evolved.notices);
        global.show(&evolved, |text| {
            findings::render(&memory, &evolved, text);
            render_summary(&evolved, text);
        })
    }
}

fn render_summary(evolved: &Evolved, text: &mut Text) {
    let findings = count(evolved.total, "finding");
    let engrams = count(evolved.report.engrams, "engram");
    text.put(Bold, format!("{findings} in {engrams}"));
    let shown = evolved.report.findings.len();
    if evolved.total > shown {
        text.put(Plain, format!("; {shown} shown, --limit shows more"));
    }
    if evolved.mechanical > 0 {
        text.put(
            Plain,
            format!("; `engram evolve --fix` settles {}", evolved.mechanical),
        );
    }
    text.line(Plain, ".");
}
