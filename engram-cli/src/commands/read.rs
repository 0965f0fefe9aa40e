//! The commands that show one engram: `read` for its text, and `context` for its neighbours.

use std::ops::RangeInclusive;

use clap::Args;
use engram_loop::{Excerpt, Near, Reading};

use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
    values,
};

#[derive(Args)]
pub(crate) struct Read {
    /// An address, a permalink, a path or a title
    id: String,
    /// Only the section with this heading
    #[arg(long, value_name = "HEADING", conflicts_with = "lines")]
    section: Option<String>,
    /// Only these lines
    #[arg(long, value_name = "A-B", value_parser = values::line_range)]
    lines: Option<RangeInclusive<usize>>,
}

impl Read {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let excerpt = if let Some(heading) = self.section {
            Excerpt::Section(heading)
        } else if let Some(lines) = self.lines {
            Excerpt::Lines(*lines.start(), *lines.end())
        } else {
            Excerpt::Whole
        };
        let reading = global.open()?.read(&self.id, &global.domains, &excerpt)?;
        global.show(&reading, |text| {
            text.block(&reading.content);
            write_remarks(&reading);
        })
    }
}

/// Writes what is known about an engram to stderr, so that stdout holds only its text.
fn write_remarks(reading: &Reading) {
    if let Some(strength) = &reading.strength {
        output::note(strength);
    }
    for problem in &reading.problems {
        output::note(format!("line {}: {}", problem.line, problem.message));
    }
    output::notices(&reading.notices);
    if reading.has_conflict {
        output::note("it has an unsettled conflict; `engram evolve` says how to settle it");
    }
    if reading.is_contradicted {
        output::note("it has been reported as contradicted; check it, then correct or verify it");
    }
    for drift in &reading.drift {
        output::note(format!("line {} may no longer hold: {drift}", drift.line));
    }
    if let Some(successor) = &reading.superseded_by {
        output::note(format!("superseded by {successor}"));
    }
}

#[derive(Args)]
pub(crate) struct Context {
    /// An address, a permalink, a path or a title
    id: String,
    /// How many links to follow
    #[arg(long, default_value_t = 2, value_name = "N")]
    depth: usize,
    /// How many engrams to show
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
}

impl Context {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let context = memory.context(&self.id, &global.domains, self.depth, self.limit)?;
        global.show(&context, |text| {
            output::notices(&context.notices);
            text.put(Bold, &context.title);
            text.mark_contradicted(context.is_contradicted);
            text.line(Dim, format!("  {}", context.address));
            for neighbour in &context.related {
                render_neighbour(neighbour, text);
            }
            if context.omitted > 0 {
                text.line(
                    Dim,
                    format!("  and {} more; raise --limit", context.omitted),
                );
            }
        })
    }
}

fn render_neighbour(neighbour: &Near, text: &mut Text) {
    let indent = "  ".repeat(neighbour.distance);
    let arrow = if neighbour.inbound { "<-" } else { "->" };
    text.put(Dim, format!("{indent}{arrow} {} ", neighbour.relation));
    text.put(Plain, &neighbour.title);
    if neighbour.status.is_retired() {
        text.put(Yellow, format!(" ({})", neighbour.status));
    }
    text.mark_contradicted(neighbour.is_contradicted);
    if neighbour.has_conflict {
        text.put(Yellow, " (has an unsettled conflict)");
    }
    text.put(Dim, format!("  {}", neighbour.address));
    if neighbour.distance > 1 {
        text.put(Dim, format!(" via {}", neighbour.via.permalink()));
    }
    text.end_line();
}
