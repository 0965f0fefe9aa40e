//! What `engram` does with no command: it says where one stands, and what to do next.

use engram_agent::{Harness, plumbing::Standing};
use engram_model::text::count;

use super::install::installer_for;
use crate::{
    failure::Outcome,
    global::Global,
    output::{
        Style::{Bold, Dim, Plain},
        Text,
    },
};

pub(crate) fn run(global: &Global) -> Outcome {
    let installers = Harness::all()
        .map(installer_for)
        .collect::<Result<_, _>>()?;
    let standing = Standing::of(&global.open()?, &std::env::current_dir()?, installers)?;
    global.show(&standing, |text| render(&standing, text))
}

fn render(standing: &Standing, text: &mut Text) {
    text.line(
        Plain,
        "engram is durable memory for AI agents, in plain markdown.",
    );
    text.end_line();
    if standing.has_unaccepted_domain {
        text.line(
            Plain,
            "This repository has notes, which are not used until you accept them.",
        );
    } else if standing.domains.is_empty() && standing.server.is_none() {
        text.line(Plain, "There are no notes for this folder yet.");
    }
    for domain in &standing.domains {
        text.put(
            Plain,
            format!(
                "The domain {} has {}.",
                domain.name,
                count(domain.engrams, "engram")
            ),
        );
        text.line(Dim, format!("  {}", domain.root.display()));
    }
    if !standing.domains_elsewhere.is_empty() {
        text.line(
            Plain,
            format!(
                "Other projects have: {}.",
                standing.domains_elsewhere.join(", ")
            ),
        );
    }
    if let Some(url) = &standing.server {
        text.line(
            Plain,
            format!("Your agent uses the notes at {url}, which you read in a browser."),
        );
    }
    if standing.connected_agents.is_empty() {
        text.line(Plain, "No coding agent is connected.");
    } else {
        text.line(
            Plain,
            format!("Connected: {}.", standing.connected_agents.join(", ")),
        );
    }
    if !standing.other_agents.is_empty() {
        text.line(
            Plain,
            format!(
                "Found, and not connected: {}.",
                standing.other_agents.join(", ")
            ),
        );
    }
    text.end_line();
    text.line(Bold, "Next:");
    let width = standing
        .next
        .iter()
        .map(|step| step.command.len())
        .max()
        .unwrap_or_default();
    for step in &standing.next {
        text.put(Bold, format!("  {:width$}  ", step.command));
        text.line(Plain, step.purpose);
    }
}
