//! Says how far a user has got in giving their agents a memory, and what to do next.

use std::path::Path;

use engram_loop::{DomainStatus, Error, Memory};
use serde::Serialize;

use crate::Installer;

/// Where a user stands in one folder.
#[derive(Debug, Serialize)]
pub struct Standing {
    /// The domains that an agent is offered there.
    pub domains: Vec<DomainStatus>,
    /// The coding agents that use engram.
    pub connected_agents: Vec<String>,
    /// The coding agents that the user has, and that do not.
    pub other_agents: Vec<String>,
    /// What to do next, the most useful first.
    pub next: Vec<Suggestion>,
}

/// A command that is worth running.
#[derive(Debug, Serialize)]
pub struct Suggestion {
    /// The command line.
    pub command: &'static str,
    /// What it does, as the rest of a sentence.
    pub purpose: &'static str,
}

impl Standing {
    /// Looks at `memory`, which was opened in `folder`, and at the user's settings of each agent.
    pub fn of(memory: &Memory, folder: &Path, installers: Vec<Installer>) -> Result<Self, Error> {
        let mut standing = Self {
            domains: Vec::new(),
            connected_agents: Vec::new(),
            other_agents: Vec::new(),
            next: Vec::new(),
        };
        for for_user in installers {
            let mut for_project = for_user.clone();
            for_project.project = Some(folder.to_owned());
            let name = for_user.harness.to_string();
            if for_user.is_installed() || for_project.is_installed() {
                standing.connected_agents.push(name);
            } else if for_user.is_harness_present() {
                standing.other_agents.push(name);
            }
        }

        let offered = memory.for_project(folder);
        let status = offered.status(&[])?;
        standing.domains = status.domains;
        let has_engrams = standing.domains.iter().any(|domain| domain.engrams > 0);
        let is_in_repository = folder
            .ancestors()
            .any(|folder| folder.join(".git").exists());
        if standing.domains.is_empty() && is_in_repository {
            standing.suggest("engram init", "gives this repository a folder of notes");
        } else if standing.domains.is_empty() {
            standing.suggest(
                "engram init FOLDER",
                "makes a folder of notes; in a git repository, leave FOLDER out",
            );
            standing.suggest(
                "engram domain add FOLDER",
                "uses markdown that you have, as it is",
            );
        }
        if standing.connected_agents.is_empty() {
            standing.suggest("engram install", "connects your coding agent");
        }
        if !standing.domains.is_empty() && !has_engrams {
            standing.suggest(
                "engram import",
                "makes notes of CLAUDE.md, AGENTS.md and the like",
            );
        }
        if standing
            .domains
            .iter()
            .any(|domain| domain.vectors_pending > 0)
        {
            standing.suggest("engram sync", "readies all notes for search by meaning");
        }
        let waits = |domain: &DomainStatus| {
            domain
                .unshared
                .as_ref()
                .is_some_and(|unshared| unshared.incoming + unshared.outgoing > 0)
        };
        if standing.domains.iter().any(waits) {
            standing.suggest(
                "engram share",
                "exchanges the changes that wait with your team",
            );
        }
        if has_engrams {
            standing.suggest("engram search QUESTION", "finds what is known");
            standing.suggest("engram evolve", "lists what is stale or broken");
        }
        if status.model_ready && has_engrams && !status.problems.is_empty() {
            standing.suggest("engram status", "explains a problem with the set-up");
        }
        standing.suggest("engram --help", "lists every command");
        Ok(standing)
    }

    fn suggest(&mut self, command: &'static str, purpose: &'static str) {
        self.next.push(Suggestion { command, purpose });
    }
}
