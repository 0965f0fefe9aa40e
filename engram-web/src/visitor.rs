//! From an account's rights to a scope, which `Memory` then enforces.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use engram_loop::{Memory, Scope, Verb};
use engram_model::text::{excerpt, fold};

use crate::{accounts::Right, refusal::Refusal};

#[derive(Clone)]
pub(crate) struct Visitor {
    /// None for the one person of a server with no accounts.
    pub(crate) account: Option<String>,
    pub(crate) rights: BTreeMap<String, Right>,
    /// What the visitor may know of.
    pub(crate) memory: Memory,
    /// A person's token for forms, or the digest of a bearer token.
    pub(crate) secret: String,
    everything: Memory,
}

impl Visitor {
    pub(crate) fn new(
        everything: Memory,
        mut scope: Scope,
        account: Option<String>,
        rights: BTreeMap<String, Right>,
        secret: String,
    ) -> Self {
        let with = |least| {
            Some(
                rights
                    .iter()
                    .filter(|(_, right)| **right >= least)
                    .map(|(name, _)| name.clone())
                    .collect(),
            )
        };
        (scope.read, scope.write, scope.curate) =
            (with(Right::Read), with(Right::Write), with(Right::Curate));
        Self {
            account,
            rights,
            memory: everything.scoped(scope),
            secret,
            everything,
        }
    }

    pub(crate) fn has(&self, domain: &str, least: Right) -> bool {
        self.rights.get(domain).is_some_and(|right| *right >= least)
    }

    pub(crate) fn domains(&self, least: Right) -> Vec<String> {
        self.rights
            .keys()
            .filter(|domain| self.has(domain, least))
            .cloned()
            .collect()
    }

    /// The domain's own spelling, provided that the visitor has this right in it. With no right at all, there is no such domain.
    pub(crate) fn need(&self, domain: &str, least: Right) -> Result<&str, Refusal> {
        match self
            .rights
            .iter()
            .find(|(name, _)| fold(name) == fold(domain))
        {
            Some((name, right)) if *right >= least => Ok(name),
            Some((name, _)) => Err(Refusal::forbidden(format!(
                "this takes the right `{least}` in {name}; ask its administrator"
            ))),
            None => Err(Refusal::new(
                StatusCode::NOT_FOUND,
                format!("there is no domain `{}`", excerpt(domain, 100)),
            )),
        }
    }

    /// For reading pages and commenting, which takes no right to the engrams. Only those two may be done with it.
    pub(crate) fn pages(&self, domain: &str) -> Result<Memory, Refusal> {
        let mut scope = self.memory.scope().clone();
        (scope.read, scope.verbs) = (
            Some(vec![self.need(domain, Right::Comment)?.to_owned()]),
            Some(vec![Verb::Comment]),
        );
        Ok(self.everything.scoped(scope))
    }
}
