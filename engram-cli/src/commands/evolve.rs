use std::process::ExitCode;

use clap::{Args, ValueEnum};
use engram_loop::{Class, Evolved, Family, Level, Memory, Rule};
use engram_model::text::count;

use super::change::Why;
use crate::{
    Outcome, annotations,
    args::Global,
    output::{
        self,
        Style::{Bold, Dim, Green, Plain, Red, Yellow},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct Evolve {
    /// Only this family: temporal, structural, redundancy, meaning or usage (repeatable)
    #[arg(long, value_parser = family)]
    family: Vec<Family>,
    /// Only this rule, with all its findings (repeatable)
    #[arg(long, value_parser = rule)]
    rule: Vec<&'static Rule>,
    /// How many findings to list [default: 20, and all with --json]
    #[arg(long, value_name = "N", conflicts_with = "fix")]
    limit: Option<usize>,
    /// Apply the mechanical findings, as one change
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    why: Why,
    #[command(subcommand)]
    heartbeat: Option<super::loops::Heartbeat>,
}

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

#[derive(Args)]
pub(crate) struct Explain {
    /// The rule's name
    #[arg(value_parser = rule)]
    rule: Option<&'static Rule>,
}

pub(super) fn rule(name: &str) -> Result<&'static Rule, String> {
    Rule::named(name).ok_or_else(|| {
        format!(
            "the rules are {}",
            Rule::ALL
                .iter()
                .map(|rule| rule.name)
                .collect::<Vec<_>>()
                .join(", ")
        )
    })
}

fn family(name: &str) -> Result<Family, String> {
    Family::named(name).ok_or_else(|| {
        format!(
            "the families are {}",
            Family::ALL
                .iter()
                .map(Family::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        )
    })
}

impl Evolve {
    pub(super) fn run(self, global: &Global) -> Outcome {
        if let Some(command) = self.heartbeat {
            return command.run(global, engram_loop::Loop::Evolve);
        }
        let mut evolve = engram_loop::Evolve::default();
        (evolve.domains, evolve.families, evolve.rules) =
            (global.domains.clone(), self.family, self.rule);
        if self.fix {
            return self.why.write(global, |writer| writer.fix(&evolve));
        }
        evolve.limit = self.limit.or((!global.json).then_some(20));
        let memory = global.open()?;
        let evolved = memory.evolve(&evolve)?;
        output::notices(&evolved.notices);
        output::show(global, &evolved, |evolved, text| {
            findings(&memory, evolved, text);
            text.put(
                Bold,
                format!(
                    "{} in {}",
                    count(evolved.total, "finding"),
                    count(evolved.report.engrams, "engram")
                ),
            );
            if evolved.total > evolved.report.findings.len() {
                text.put(
                    Plain,
                    format!(
                        "; {} shown, --limit shows more",
                        evolved.report.findings.len()
                    ),
                );
            }
            if evolved.mechanical > 0 {
                text.put(
                    Plain,
                    format!("; `engram evolve --fix` settles {}", evolved.mechanical),
                );
            }
            text.line(Plain, ".");
        })
    }
}

fn findings(memory: &Memory, evolved: &Evolved, text: &mut Text) {
    for finding in &evolved.report.findings {
        let is_error = finding.level == Level::Error;
        text.put(if is_error { Red } else { Yellow }, finding.rule)
            .put(Red, if is_error { " (error)" } else { "" });
        text.put(
            Green,
            if finding.class == Class::Mechanical {
                " (mechanical)"
            } else {
                ""
            },
        );
        text.line(
            Dim,
            format!(
                "  {}:{}",
                annotations::location(memory, finding, false),
                finding.line
            ),
        );
        text.line(Plain, format!("  {}", finding.evidence))
            .line(Plain, format!("  -> {}", finding.action))
            .line(Plain, "");
    }
    for omitted in &evolved.report.omitted {
        text.line(
            Dim,
            format!(
                "{}: {} more of {}, less pressing",
                omitted.domain, omitted.count, omitted.rule
            ),
        );
    }
}

impl Check {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let checked = memory.check(&global.domains, self.strict)?;
        let (evolved, strict) = (&checked.evolved, self.strict);
        output::notices(&evolved.notices);
        let printed = match self.format {
            Format::Sarif => output::json(&annotations::sarif(
                &memory,
                &evolved.report.findings,
                strict,
            )),
            Format::Github => output::text(|text| {
                evolved.report.findings.iter().for_each(|finding| {
                    _ = text.line(Plain, annotations::github(&memory, finding, strict))
                });
            }),
            Format::Json => output::json(&checked),
            Format::Text => output::show(global, &checked, |checked, text| {
                findings(&memory, evolved, text);
                let (errors, warnings) = (
                    count(checked.errors, "error"),
                    count(checked.warnings, "warning"),
                );
                let verdict = if checked.passed { "passed" } else { "failed" };
                text.line(
                    Bold,
                    format!(
                        "check {verdict}: {errors}, {warnings} in {}.",
                        count(evolved.report.engrams, "engram")
                    ),
                );
            }),
        };
        // A closed pipe must not turn a failed check into a pass.
        if checked.passed {
            printed
        } else {
            Ok(ExitCode::FAILURE)
        }
    }
}

impl Explain {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let Some(rule) = self.rule else {
            return output::show(
                global,
                &serde_json::json!({ "rules": Rule::ALL }),
                |_, text| {
                    Rule::ALL.iter().for_each(|rule| {
                        _ = text
                            .put(Bold, format!("{:<24}", rule.name))
                            .put(Dim, format!("{:<12}", rule.family))
                            .line(Plain, rule.summary)
                    });
                },
            );
        };
        output::show(global, &rule, |rule, text| {
            let level = format!("{:?}", rule.default_level).to_lowercase();
            text.put(Bold, rule.name)
                .line(Dim, format!(" ({}, {level} by default)", rule.family));
            text.line(Plain, format!("Fires when: {}.", rule.summary))
                .line(Plain, "")
                .line(Plain, rule.explanation)
                .line(Plain, "");
            text.line(Dim, format!("Set its level in the frontmatter of MANIFEST.md: `rules: {{ {}: off }}`, or warning or error.", rule.name));
        })
    }
}
