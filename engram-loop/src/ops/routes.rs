//! What the manifests switch on, and say to an agent.

use engram_learn::plumbing::Policy;
use engram_model::text::fold;
use serde::Serialize;

use crate::{caller::Caller, domain::Domain};

/// What a domain's manifest says to an agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The domain's name.
    pub name: String,
    /// When to use the domain.
    pub routing: Vec<String>,
    /// Whether it keeps a journal.
    pub journal: JournalMode,
    /// Whether it has pages for people.
    pub reflection: bool,
    /// Whether it learns from use.
    pub learn: bool,
    /// Whether it asks a server to call the runner of its reflect loop.
    #[serde(skip)]
    pub webhook: bool,
}

/// A manifest's `journal` switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JournalMode {
    /// The domain has no journal.
    Off,
    /// The domain has a journal and a state.
    On,
    /// The domain has both, and each session must leave an entry.
    Required,
}

pub(crate) fn routes(caller: &Caller) -> Vec<Route> {
    caller.readable().map(|domain| route(domain)).collect()
}

fn route(domain: &Domain) -> Route {
    let manifest = domain.manifest();
    let journal = if manifest
        .setting("journal")
        .is_some_and(|mode| fold(mode) == "required")
    {
        JournalMode::Required
    } else if manifest.is_on("journal") {
        JournalMode::On
    } else {
        JournalMode::Off
    };
    Route {
        name: domain.name.clone(),
        routing: manifest.routing(),
        journal,
        reflection: manifest.is_on("reflection"),
        learn: Policy::of(&manifest).is_wanted(),
        webhook: manifest.is_on("webhook"),
    }
}
