//! What the manifests switch on, and say to an agent.

use engram_model::text::fold;
use serde::Serialize;

use crate::{Error, Memory, domain::Domain};

/// What a domain's manifest says to an agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The domain's name.
    pub name: String,
    /// When to use it.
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
    /// No journal.
    Off,
    /// A journal and a state.
    On,
    /// The same, and each session must leave an entry.
    Required,
}

impl Memory {
    /// Each domain's route. It reads only the manifests.
    pub fn routes(&self) -> Vec<Route> {
        let route = |domain: &Domain| {
            let manifest = domain.manifest().0;
            let journal = match manifest.setting("journal").map(fold).as_deref() {
                Some("required") => JournalMode::Required,
                _ if manifest.is_on("journal") => JournalMode::On,
                _ => JournalMode::Off,
            };
            Route {
                name: domain.name.clone(),
                routing: manifest.routing(),
                reflection: manifest.is_on("reflection"),
                learn: domain.policy().is_wanted(),
                webhook: manifest.is_on("webhook"),
                journal,
            }
        };
        self.domains.iter().map(|domain| route(domain)).collect()
    }

    /// The named domain, or else the only one, provided that its manifest has `switch` on.
    pub(crate) fn switched_on(&self, name: Option<&str>, switch: &str) -> Result<&Domain, Error> {
        let mut domains = self.select(&name.map(str::to_owned).into_iter().collect::<Vec<_>>())?;
        domains.retain(|domain| domain.manifest().0.is_on(switch));
        match domains[..] {
            [only] => Ok(only),
            [] if switch == "reflection" => Err(Error::Invalid(
                "Reflection is off here; `engram reflect init --domain NAME` switches it on".into(),
            )),
            [] => Err(Error::Invalid(format!(
                "the {switch} is off here; add the line `{switch}: on` to the frontmatter of the domain's MANIFEST.md"
            ))),
            _ => {
                let names: Vec<_> = domains.iter().map(|domain| domain.name.as_str()).collect();
                Err(Error::Invalid(format!(
                    "several domains have a {switch}; name one of them as the domain: {}",
                    names.join(", ")
                )))
            }
        }
    }
}
