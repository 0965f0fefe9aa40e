//! The page on which a person lets a hosted agent act with their rights.
//!
//! A faulty request is explained here and never sent back to the agent. Anyone can register an
//! address, so a redirect without a click would send people wherever a stranger likes.

use askama::Template;
use axum::{
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use url::Url;

use super::visit::{Answer, Visit};
use crate::{
    accounts::{Accounts, Consent, Right},
    fields::{CSRF, Fields},
    html::{Page, Tab},
    oauth::{Issuer, READ_SCOPE, WRITE_SCOPE, client::Client},
    refusal::Refusal,
    site,
};

/// The parameters of a request, which the page's form sends on.
const PARAMETERS: [&str; 8] = [
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "scope",
    "resource",
    "code_challenge",
    "code_challenge_method",
];
/// The length of a SHA-256 digest in base64.
const CHALLENGE_LENGTH: usize = 43;

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage<'a> {
    request: &'a Request,
    account: &'a str,
    rights: Vec<(String, Right)>,
    form: Fields,
}

/// An agent's request that has been checked.
struct Request {
    issuer: Issuer,
    client_name: String,
    /// The host that vouches for the agent's name, if its id is a document there.
    publisher: Option<String>,
    redirect: Url,
    asks_to_write: bool,
}

pub(crate) async fn show(visit: Visit, headers: HeaderMap) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let request = Request::check(visit, &headers)?;
        let account = visit.visitor.account.as_deref().unwrap_or_default();
        // The form carries no `once`, whose record would keep the code that it leads to.
        let mut form = Fields::default().with(CSRF, &visit.visitor.secret);
        for name in PARAMETERS {
            if let Some(value) = visit.fields.sent(name) {
                form = form.with(name, value);
            }
        }
        let mut rights =
            Vec::from_iter(visit.app.accounts()?.rights(account, &visit.visitor.memory));
        rights.retain(|(_, right)| *right >= Right::Read);
        let body = ConsentPage {
            request: &request,
            account,
            rights,
            form,
        };
        Ok(Answer::Page(
            Page::new("Connect an agent", &body)?.leading_to_other_sites(),
        ))
    };
    visit.respond(Tab::Account, handler).await
}

pub(crate) async fn decide(visit: Visit, headers: HeaderMap) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let request = Request::check(visit, &headers)?;
        let outcome = match visit.fields.get("decision") {
            WRITE_SCOPE => ("code", connect(visit, &request, request.asks_to_write)?),
            READ_SCOPE => ("code", connect(visit, &request, false)?),
            _ => ("error", "access_denied".to_owned()),
        };
        let mut target = request.redirect.clone();
        target
            .query_pairs_mut()
            .extend_pairs([outcome, ("iss", request.issuer.url)])
            .extend_pairs(visit.fields.sent("state").map(|state| ("state", state)));
        Ok(Answer::Other(Redirect::to(target.as_str()).into_response()))
    };
    visit.respond(Tab::Account, handler).await
}

/// Records the consent, and returns the code.
fn connect(visit: &Visit, request: &Request, may_write: bool) -> Result<String, Refusal> {
    let consent = Consent {
        client_id: visit.fields.get("client_id"),
        client_name: &request.client_name,
        client_host: request.host(),
        redirect_uri: visit.fields.get("redirect_uri"),
        challenge: visit.fields.get("code_challenge"),
        resource: &request.issuer.resource(),
        may_write,
    };
    let memory = &visit.visitor.memory;
    let account = visit.visitor.account.as_deref().unwrap_or_default();
    Ok(Accounts::update_as(
        memory.home(),
        &memory.scope().actor,
        |accounts| accounts.connect(account, &consent),
    )?)
}

impl Request {
    fn check(visit: &Visit, headers: &HeaderMap) -> Result<Self, Refusal> {
        let fields = &visit.fields;
        let issuer = Issuer::of(&visit.app, headers)?;
        let has_challenge = fields.get("code_challenge_method") == "S256"
            && fields.get("code_challenge").len() == CHALLENGE_LENGTH;
        if fields.get("response_type") != "code" || !has_challenge {
            return Err(Refusal::invalid(
                "the agent must ask for a code, with PKCE by S256; update it, or give it a token",
            ));
        }
        if !issuer.is_meant_by(fields.sent("resource")) {
            return Err(Refusal::invalid(format!(
                "the agent asks for another server; give it the address {}",
                issuer.resource()
            )));
        }
        let client_id = fields.get("client_id");
        let client = Client::find(client_id)?;
        let Some(redirect) = client.redirect(fields.get("redirect_uri")) else {
            return Err(Refusal::invalid(
                "the agent asks to be answered at an address that it has not registered; add this server to it again",
            ));
        };
        let scopes: Vec<&str> = fields.get("scope").split(' ').collect();
        Ok(Self {
            issuer,
            client_name: client.name(),
            publisher: Url::parse(client_id)
                .ok()
                .and_then(|url| url.host_str().map(str::to_owned)),
            redirect,
            asks_to_write: scopes.contains(&WRITE_SCOPE) || !scopes.contains(&READ_SCOPE),
        })
    }

    fn host(&self) -> &str {
        self.redirect.host_str().unwrap_or_default()
    }

    fn is_local(&self) -> bool {
        site::is_on_loopback(&self.redirect)
    }
}
