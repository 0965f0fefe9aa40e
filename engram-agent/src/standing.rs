//! Says how far a user has got in giving their agents a memory, and what to do next.

use std::path::Path;

use engram_loop::{DomainStatus, Error, Memory};
use engram_store::plumbing::Checkout;
use serde::Serialize;

use crate::Installer;

/// Where a user stands in one folder.
#[derive(Debug, Default, Serialize)]
pub struct Standing {
    /// The domains that an agent is offered there.
    pub domains: Vec<DomainStatus>,
    /// The names of the domains that belong to other projects.
    pub domains_elsewhere: Vec<String>,
    /// Whether the checkout holds a domain that the user has not accepted yet.
    pub has_unaccepted_domain: bool,
    /// The shared server that a connected agent uses in place of the local domains.
    pub server: Option<String>,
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
        let checkout = Checkout::around(folder);
        let status = memory.for_project(folder).status(&[])?;
        let is_here = |name: &str| status.domains.iter().any(|domain| domain.name == name);
        let names = memory.roots().map(|(name, _)| name);
        let mut standing = Self {
            domains_elsewhere: names
                .filter(|name| !is_here(name))
                .map(str::to_owned)
                .collect(),
            has_unaccepted_domain: !memory.unregistered_domains(folder).is_empty(),
            domains: status.domains,
            ..Self::default()
        };
        for installer in installers {
            standing.add_agent(installer, checkout.as_ref().map_or(folder, Checkout::top));
        }
        standing.suggest_set_up(checkout.is_some());
        standing.suggest_work();
        // A model that is not there yet is among the problems, and `sync` has been suggested for it.
        if status.model_ready && !standing.domains.is_empty() && !status.problems.is_empty() {
            standing.suggest("engram status", "explains a problem with the set-up");
        }
        standing.suggest("engram --help", "lists every command");
        Ok(standing)
    }

    fn add_agent(&mut self, for_user: Installer, project: &Path) {
        let mut for_project = for_user.clone();
        for_project.project = Some(project.to_owned());
        let name = for_user.harness.to_string();
        match [&for_project, &for_user]
            .into_iter()
            .find(|installer| installer.is_installed())
        {
            Some(installer) => {
                self.connected_agents.push(name);
                self.server = self.server.take().or(installer.installed_remote());
            }
            None if for_user.is_harness_present() => self.other_agents.push(name),
            None => {}
        }
    }

    fn suggest_set_up(&mut self, is_in_repository: bool) {
        if self.has_unaccepted_domain {
            self.suggest(
                "engram init",
                "accepts this repository's notes, if you trust them",
            );
        } else if self.server.is_some() {
            self.suggest(
                "engram doctor",
                "checks that your agent reaches that server",
            );
        } else if self.domains.is_empty() && is_in_repository {
            self.suggest("engram init", "gives this repository a folder of notes");
        } else if self.domains.is_empty() {
            self.suggest(
                "engram init FOLDER",
                "makes a folder of notes; in a git repository, leave FOLDER out",
            );
            self.suggest(
                "engram domain add FOLDER",
                "uses markdown that you have, as it is",
            );
        }
        if self.connected_agents.is_empty() {
            self.suggest("engram install", "connects your coding agent");
        }
    }

    fn suggest_work(&mut self) {
        let has_engrams = self.domains.iter().any(|domain| domain.engrams > 0);
        if !self.domains.is_empty() && !has_engrams {
            self.suggest(
                "engram import",
                "makes notes of CLAUDE.md, AGENTS.md and the like",
            );
        }
        if self.domains.iter().any(|domain| domain.vectors_pending > 0) {
            self.suggest("engram sync", "readies all notes for search by meaning");
        }
        let mut unshared = self
            .domains
            .iter()
            .filter_map(|domain| domain.unshared.as_ref());
        if unshared.any(|unshared| unshared.incoming + unshared.outgoing > 0) {
            self.suggest(
                "engram share",
                "exchanges the changes that wait with your team",
            );
        }
        if has_engrams {
            self.suggest("engram search QUESTION", "finds what is known");
            self.suggest("engram evolve", "lists what is stale or broken");
        }
    }

    fn suggest(&mut self, command: &'static str, purpose: &'static str) {
        self.next.push(Suggestion { command, purpose });
    }
}
