//! Who a request is from, and the scope that their account's rights give them.
//!
//! This is the only place that reads a [`Right`] for a visitor. From here on the [`Memory`]
//! enforces the scope, and a page asks it what to offer.

use std::collections::BTreeMap;

use engram_loop::{Memory, Scope};

use crate::{
    accounts::{Accounts, Right},
    oauth::Issuer,
    sessions::Sessions,
};

/// Someone whose credential has been checked.
#[derive(Clone)]
pub(crate) struct Visitor {
    /// This is `None` for the one person of a server with no accounts.
    pub(crate) account: Option<String>,
    /// The memory, narrowed to the visitor's rights.
    pub(crate) memory: Memory,
    /// What ties a later request to this credential: a person's CSRF token, or the digest of a
    /// bearer token.
    pub(crate) secret: String,
    /// The id of a person's sign-in. It is empty for an agent.
    pub(crate) session_id: String,
    /// Whether the visitor administers the instance's accounts.
    pub(crate) manages_accounts: bool,
    /// For an agent that its person has let only read, where it can ask for more.
    pub(crate) limited_by: Option<Issuer>,
}

impl Visitor {
    /// Returns the one person of a server with no accounts, who has every right.
    pub(crate) fn owner(memory: Memory, cookie: &str) -> Self {
        Self {
            account: None,
            memory,
            secret: Sessions::csrf_token_of(cookie),
            session_id: Sessions::id_of(cookie),
            manages_accounts: false,
            limited_by: None,
        }
    }

    /// Returns someone who has signed in to the account.
    pub(crate) fn person(
        memory: &Memory,
        accounts: &Accounts,
        account: &str,
        cookie: &str,
    ) -> Self {
        let rights = accounts.rights(account, memory);
        let mut scope = limited_to(Scope::person(format!("human:{account}")), &rights);
        scope.comment = domains_where(&rights, |right| right == Right::Comment);
        Self {
            account: Some(account.to_owned()),
            memory: memory.narrowed(scope),
            secret: Sessions::csrf_token_of(cookie),
            session_id: Sessions::id_of(cookie),
            manages_accounts: accounts.is_administrator(account),
            limited_by: None,
        }
    }

    /// Returns whoever holds the account's token. That is always an agent, to which the right to
    /// comment gives nothing, since the pages are for people.
    pub(crate) fn agent(
        memory: &Memory,
        accounts: &Accounts,
        account: &str,
        token_digest: String,
    ) -> Self {
        let rights = accounts.rights(account, memory);
        let scope = limited_to(Scope::agent(format!("process:{account}")), &rights);
        Self {
            account: Some(account.to_owned()),
            memory: memory.narrowed(scope),
            secret: token_digest,
            session_id: String::new(),
            manages_accounts: false,
            limited_by: None,
        }
    }

    /// Returns this agent as it is if its token from `issuer` has only the scope to read.
    pub(crate) fn only_reading(self, issuer: Issuer) -> Self {
        Self {
            memory: self
                .memory
                .narrowed(self.memory.scope().clone().read_only()),
            limited_by: Some(issuer),
            ..self
        }
    }
}

fn limited_to(mut scope: Scope, rights: &BTreeMap<String, Right>) -> Scope {
    let at_least = |least: Right| Some(domains_where(rights, |right| right >= least));
    scope.read = at_least(Right::Read);
    scope.write = at_least(Right::Write);
    scope.curate = at_least(Right::Curate);
    scope.admin = at_least(Right::Admin);
    scope
}

fn domains_where(rights: &BTreeMap<String, Right>, matches: impl Fn(Right) -> bool) -> Vec<String> {
    let mut domains = Vec::new();
    for (domain, &right) in rights {
        if matches(right) {
            domains.push(domain.clone());
        }
    }
    domains
}
