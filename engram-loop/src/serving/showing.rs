//! What the pages need of a [`Memory`] beyond its public methods.

use std::path::Path;

use crate::{
    Address, Drift, Error, Finding, Memory, Thread, code,
    ops::{self, evidence::Evidence},
};

#[doc(hidden)]
impl Memory {
    /// Returns the name of each domain that can't be opened, with its folder if that is missing.
    pub fn unavailable_domains(&self) -> impl Iterator<Item = (&str, Option<&Path>)> {
        let domains = self.caller.unavailable();
        domains.map(|domain| (domain.name.as_str(), domain.root.as_deref()))
    }

    /// Returns the file of `finding` as it is now, or `None` if that is no engram.
    pub fn evidence(&self, finding: &Finding) -> Result<Option<Evidence>, Error> {
        self.run("evidence", |caller| {
            ops::evidence::evidence(caller, finding)
        })
    }

    /// Returns the change of the code behind `drift` as a unified diff, if git can show it. It takes
    /// the right to edit in `domain`.
    pub fn code_change(&self, domain: &str, drift: &Drift) -> Result<Option<String>, Error> {
        self.run("code_change", |caller| {
            code::change_behind(caller, domain, drift)
        })
    }

    /// Returns every thread of `domain`, each with its page.
    pub fn threads(&self, domain: &str) -> Result<Vec<(String, Thread)>, Error> {
        self.run("threads", |caller| ops::pages::threads(caller, domain))
    }

    /// Says which engram each of `urls` leads to, in a text of `domain` that is not saved yet.
    pub fn engrams_linked(
        &self,
        domain: &str,
        urls: &[String],
    ) -> Result<Vec<Option<Address>>, Error> {
        self.run("links", |caller| {
            ops::pages::engrams_linked(caller, domain, urls)
        })
    }
}
