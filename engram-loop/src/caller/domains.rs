//! From names to domains. A domain that the actor may not read looks as if it did not exist.

use std::sync::Arc;

use engram_model::text::{excerpt, fold};

use super::Caller;
use crate::{
    Action, Error, domain::Domain, error::without_paths, scope::Level, shared::Unavailable,
};

/// How much of an unknown domain's name an error repeats.
const SHOWN_NAME_LENGTH: usize = 100;

impl Caller {
    /// Returns the domains in which the actor may do `action`.
    pub(crate) fn domains_for(&self, action: Action) -> impl Iterator<Item = &Arc<Domain>> {
        let domains = self.domains.iter();
        domains.filter(move |domain| self.access.may(action, domain))
    }

    pub(crate) fn readable(&self) -> impl Iterator<Item = &Arc<Domain>> {
        self.domains_for(Action::Read)
    }

    /// Returns the readable domain `name`.
    pub(crate) fn domain(&self, name: &str) -> Result<&Arc<Domain>, Error> {
        self.domain_for(Action::Read, name)
    }

    /// Returns the domain `name`, from among those in which the actor may do `action`.
    pub(crate) fn domain_for(&self, action: Action, name: &str) -> Result<&Arc<Domain>, Error> {
        let folded = fold(name);
        let mut domains = self.domains_for(action);
        if let Some(domain) = domains.find(|domain| fold(&domain.name) == folded) {
            return Ok(domain);
        }
        if let Some(domain) = self
            .unavailable()
            .find(|domain| fold(&domain.name) == folded)
        {
            return Err(unavailable_error(domain));
        }
        Err(Error::UnknownDomain {
            name: excerpt(name, SHOWN_NAME_LENGTH),
            known: self
                .domains_for(action)
                .map(|domain| domain.name.clone())
                .collect(),
        })
    }

    /// Returns the named readable domains, or all if there are no names.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Arc<Domain>>, Error> {
        self.select_for(Action::Read, names)
    }

    /// Returns the named domain, or the only one if there is no name.
    pub(crate) fn named_or_only(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        match self.select(name.map(str::to_owned).as_slice())?[..] {
            [only] => Ok(only),
            _ => Err(Error::invalid(
                "this works on one domain; name it with --domain",
            )),
        }
    }

    /// Returns the named domain, or else the only one, from among those that have pages.
    pub(crate) fn with_pages(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        let how_to_start = "Reflection is off here; `engram reflect init --domain NAME` switches \
                            it on";
        self.switched_on(Action::ReadPages, name, "reflection", how_to_start)
    }

    /// Returns the named domain, or else the only one, from among those that keep a journal.
    pub(crate) fn with_journal(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        let how_to_start = "the journal is off here; `engram journal init --domain NAME` puts \
                            `journal: on` into the domain's MANIFEST.md";
        self.switched_on(Action::Read, name, "journal", how_to_start)
    }

    /// Returns a notice for each domain that could not be opened, that does not go by the name in
    /// its manifest, or that holds half of a change.
    pub(crate) fn setup_notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        for Unavailable { name, reason, .. } in self.unavailable() {
            notices.push(format!("the domain `{name}` is left out: {reason}"));
        }
        // An account of a shared instance has no business with the server's folders.
        if self.scope().read.is_some() {
            notices = notices.iter().map(|notice| without_paths(notice)).collect();
        }
        for domain in self.readable() {
            notices.extend(domain.name_notice());
            notices.extend(domain.interruption_notice());
        }
        notices
    }

    fn select_for(&self, action: Action, names: &[String]) -> Result<Vec<&Arc<Domain>>, Error> {
        let mut named = Vec::new();
        for name in names {
            named.push(self.domain_for(action, name)?.id);
        }
        let mut domains: Vec<_> = self.domains_for(action).collect();
        if domains.is_empty() {
            return Err(self
                .unavailable()
                .last()
                .map_or(Error::NoDomains, unavailable_error));
        }
        domains.retain(|domain| named.is_empty() || named.contains(&domain.id));
        Ok(domains)
    }

    fn switched_on(
        &self,
        action: Action,
        name: Option<&str>,
        switch: &str,
        how_to_start: &str,
    ) -> Result<&Arc<Domain>, Error> {
        let mut domains = self.select_for(action, name.map(str::to_owned).as_slice())?;
        domains.retain(|domain| domain.manifest().is_on(switch));
        match domains[..] {
            [only] => Ok(only),
            [] => Err(Error::invalid(how_to_start)),
            _ => {
                let names: Vec<_> = domains.iter().map(|domain| domain.name.as_str()).collect();
                Err(Error::Invalid(format!(
                    "several domains have a {switch}; name one of them as the domain: {}",
                    names.join(", ")
                )))
            }
        }
    }

    pub(crate) fn unavailable(&self) -> impl Iterator<Item = &Unavailable> {
        let unavailable = self.shared.unavailable.iter();
        unavailable.filter(|domain| self.scope().level(&domain.name) >= Level::Read)
    }
}

fn unavailable_error(domain: &Unavailable) -> Error {
    Error::DomainUnavailable {
        name: domain.name.clone(),
        reason: domain.reason.clone(),
    }
}
