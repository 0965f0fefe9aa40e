//! The hosted agents that a person has let in by OAuth, with their codes and tokens.
//!
//! A connection has one ticket at a time: first the code, and then the latest refresh token. Each
//! ticket starts with the same secret stem. So a ticket that has the stem and is not the present one
//! has been used before, by its owner or by a thief, and the connection ends.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Accounts;
use crate::{error::WebError, secret};

const CODE_LIFETIME: Duration = Duration::from_mins(5);
/// A connection that is not refreshed for this long ends.
const REFRESH_LIFETIME: Duration = Duration::from_hours(30 * 24);
const MAX_CONNECTIONS: usize = 50;
/// Lets a secret scanner recognise a ticket.
const TICKET_PREFIX: &str = "engram_grant_";

/// One agent that acts with a person's rights.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Connection {
    /// The name that the agent gives itself.
    pub(crate) client_name: String,
    /// The host that its code was sent to.
    pub(crate) client_host: String,
    pub(crate) may_write: bool,
    /// When it was made, in RFC 3339.
    pub(crate) made_at: String,
    client_digest: String,
    /// The URL of the MCP endpoint, at which alone its tokens work.
    resource: String,
    ticket: Credential,
    /// While the ticket is still the code, what must come with it.
    code_terms: Option<CodeTerms>,
    access_token: Option<Credential>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Credential {
    digest: String,
    /// When it ends, in milliseconds since 1970.
    ends: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct CodeTerms {
    challenge: String,
    redirect_uri: String,
}

/// What a person has agreed to.
pub(crate) struct Consent<'a> {
    pub(crate) client_id: &'a str,
    pub(crate) client_name: &'a str,
    pub(crate) client_host: &'a str,
    pub(crate) redirect_uri: &'a str,
    /// The PKCE challenge, by the method S256.
    pub(crate) challenge: &'a str,
    pub(crate) resource: &'a str,
    pub(crate) may_write: bool,
}

/// A request for tokens.
pub(crate) struct Redemption<'a> {
    /// The code or the refresh token.
    pub(crate) ticket: &'a str,
    pub(crate) client_id: &'a str,
    pub(crate) resource: &'a str,
    /// The PKCE verifier, which comes with a code and with nothing else.
    pub(crate) verifier: Option<&'a str>,
    pub(crate) redirect_uri: Option<&'a str>,
}

/// What a redeemed ticket gives.
pub(crate) struct Tokens {
    pub(crate) access_token: String,
    pub(crate) refresh_token: String,
    pub(crate) may_write: bool,
}

impl Accounts {
    /// Records a person's consent, and returns the code for the agent.
    pub(crate) fn connect(
        &mut self,
        name: &str,
        consent: &Consent<'_>,
    ) -> Result<String, WebError> {
        let connections = &mut self.person_mut(name)?.connections;
        connections.retain(|_, connection| connection.ticket.is_live());
        if connections.len() >= MAX_CONNECTIONS {
            return Err(WebError::Invalid(format!(
                "an account can have {MAX_CONNECTIONS} connected agents; disconnect one on your account's page"
            )));
        }
        let stem = format!("{TICKET_PREFIX}{}", secret::random());
        let code = ticket_with(&stem);
        let connection = Connection {
            client_name: consent.client_name.to_owned(),
            client_host: consent.client_host.to_owned(),
            may_write: consent.may_write,
            made_at: Timestamp::now().to_string(),
            client_digest: secret::digest(consent.client_id),
            resource: consent.resource.to_owned(),
            ticket: Credential::new(&code, CODE_LIFETIME),
            code_terms: Some(CodeTerms {
                challenge: consent.challenge.to_owned(),
                redirect_uri: consent.redirect_uri.to_owned(),
            }),
            access_token: None,
        };
        connections.insert(secret::digest(&stem), connection);
        Ok(code)
    }

    /// Exchanges a ticket for new tokens, which replace the old ones. Save the accounts whatever it
    /// returns, since a ticket that was used before ends its connection.
    pub(crate) fn redeem(
        &mut self,
        request: &Redemption<'_>,
        access_lifetime: Duration,
    ) -> Option<Tokens> {
        let (name, id) = self.connection_of(request.ticket)?;
        let account = self
            .account_mut(&name)
            .ok()
            .filter(|account| !account.is_disabled)?;
        let connection = account.connections.get_mut(&id)?;
        if !connection.ticket.admits(&secret::digest(request.ticket)) {
            account.connections.remove(&id);
            return None;
        }
        if !connection.is_meant_by(request) {
            return None;
        }
        let tokens = Tokens {
            access_token: secret::random_token(),
            refresh_token: ticket_with(stem_of(request.ticket)?),
            may_write: connection.may_write,
        };
        connection.code_terms = None;
        connection.ticket = Credential::new(&tokens.refresh_token, REFRESH_LIFETIME);
        connection.access_token = Some(Credential::new(&tokens.access_token, access_lifetime));
        Some(tokens)
    }

    /// Returns the account and the id of the connection that a ticket or an access token is from.
    pub(crate) fn connection_of(&self, token: &str) -> Option<(String, String)> {
        let stem_digest = stem_of(token).map(secret::digest);
        let digest = secret::digest(token);
        let (name, id, _) = self.all_connections().find(|(_, id, connection)| {
            stem_digest.as_deref() == Some(id) || connection.has_access_token(&digest)
        })?;
        Some((name.to_owned(), id.to_owned()))
    }

    /// Returns the enabled account whose live access token for `resource` has this digest, and
    /// whether that token may write.
    pub(crate) fn owner_of_access_token(
        &self,
        digest: &str,
        resource: &str,
    ) -> Option<(&str, bool)> {
        let (name, _, connection) = self
            .all_connections()
            .find(|(.., connection)| connection.has_access_token(digest))?;
        let is_open = connection.resource == resource && !self.stored.accounts[name].is_disabled;
        is_open.then_some((name, connection.may_write))
    }

    /// Returns the account's live connections, each with its id.
    pub(crate) fn connections(&self, name: &str) -> Vec<(&str, &Connection)> {
        let mut connections: Vec<_> = (self.all_connections())
            .filter(|(owner, _, connection)| *owner == name && connection.ticket.is_live())
            // An agent that has not redeemed its code is not connected yet.
            .filter(|(_, _, connection)| connection.code_terms.is_none())
            .map(|(_, id, connection)| (id, connection))
            .collect();
        connections.sort_by_key(|(_, connection)| &connection.made_at);
        connections
    }

    pub(crate) fn disconnect(&mut self, name: &str, id: &str) -> Result<(), WebError> {
        self.account_mut(name)?.connections.remove(id);
        Ok(())
    }

    fn all_connections(&self) -> impl Iterator<Item = (&str, &str, &Connection)> {
        self.stored.accounts.iter().flat_map(|(name, account)| {
            account
                .connections
                .iter()
                .map(|(id, connection)| (name.as_str(), id.as_str(), connection))
        })
    }
}

impl Connection {
    fn has_access_token(&self, digest: &str) -> bool {
        self.access_token
            .as_ref()
            .is_some_and(|token| token.admits(digest))
    }

    /// Whether `request` comes from the client that was let in, with what its ticket requires.
    fn is_meant_by(&self, request: &Redemption<'_>) -> bool {
        let meets_terms = match (&self.code_terms, request.verifier) {
            (Some(terms), Some(verifier)) => {
                secret::is_same(&secret::challenge_for(verifier), &terms.challenge)
                    && request
                        .redirect_uri
                        .is_none_or(|uri| uri == terms.redirect_uri)
            }
            (None, None) => true,
            _ => false,
        };
        meets_terms
            && self.client_digest == secret::digest(request.client_id)
            && self.resource == request.resource
    }
}

impl Credential {
    fn new(secret: &str, lifetime: Duration) -> Self {
        let lifetime = i64::try_from(lifetime.as_millis()).unwrap_or(i64::MAX);
        Self {
            digest: secret::digest(secret),
            ends: Timestamp::now().as_millisecond().saturating_add(lifetime),
        }
    }

    fn is_live(&self) -> bool {
        Timestamp::now().as_millisecond() < self.ends
    }

    fn admits(&self, digest: &str) -> bool {
        secret::is_same(&self.digest, digest) && self.is_live()
    }
}

fn ticket_with(stem: &str) -> String {
    format!("{stem}.{}", secret::random())
}

fn stem_of(ticket: &str) -> Option<&str> {
    Some(ticket.split_once('.')?.0)
}
