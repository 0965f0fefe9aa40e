//! Gives tokens for a code or a refresh token, and takes them back.

use std::sync::Arc;

use axum::{Json, body::Bytes, extract::State, http::HeaderMap};
use serde_json::{Value, json};

use super::{Issuer, OAuthError, scope_for};
use crate::{
    accounts::{Accounts, Redemption},
    app::App,
    fields::Fields,
    turns::Lane,
};

/// Stands for the agent in the log of changes to accounts.
const ACTOR: &str = "process:oauth";

pub(crate) async fn issue(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, OAuthError> {
    let worker_app = app.clone();
    let work = move || Ok(redeem(&worker_app, &headers, &Fields::parse(&body)));
    app.turns.run(Lane::Write, work).await?.map(Json)
}

/// Ends the connection that a token is from, by RFC 7009. An unknown token is no error.
pub(crate) async fn revoke(State(app): State<Arc<App>>, body: Bytes) -> Result<(), OAuthError> {
    let worker_app = app.clone();
    let work = move || {
        if let Some((name, id)) = worker_app
            .present_accounts()?
            .connection_of(Fields::parse(&body).get("token"))
        {
            Accounts::update_as(&worker_app.options.memory.home, ACTOR, |accounts| {
                accounts.disconnect(&name, &id)
            })?;
        }
        Ok(())
    };
    Ok(app.turns.run(Lane::Write, work).await?)
}

fn redeem(app: &App, headers: &HeaderMap, form: &Fields) -> Result<Value, OAuthError> {
    let issuer = Issuer::of(app, headers)?;
    let (ticket, verifier) = match form.get("grant_type") {
        "authorization_code" => (form.get("code"), Some(form.get("code_verifier"))),
        "refresh_token" => (form.get("refresh_token"), None),
        _ => {
            return Err(OAuthError::new(
                "unsupported_grant_type",
                "use authorization_code or refresh_token",
            ));
        }
    };
    if !issuer.is_meant_by(form.sent("resource")) {
        return Err(OAuthError::new(
            "invalid_target",
            format!("tokens are only for {}", issuer.resource()),
        ));
    }
    let request = Redemption {
        ticket,
        client_id: form.get("client_id"),
        resource: &issuer.resource(),
        verifier,
        redirect_uri: form.sent("redirect_uri"),
    };
    let lifetime = app.options.access_token_lifetime;
    let invalid = || {
        OAuthError::new(
            "invalid_grant",
            "that code or token is wrong, used or expired; connect again",
        )
    };
    // Looking first keeps a stranger from making the server lock and save the accounts.
    app.present_accounts()?
        .connection_of(ticket)
        .ok_or_else(invalid)?;
    let tokens = Accounts::update_as(&app.options.memory.home, ACTOR, |accounts| {
        Ok(accounts.redeem(&request, lifetime))
    })?;
    let tokens = tokens.ok_or_else(invalid)?;
    Ok(json!({
        "access_token": tokens.access_token,
        "token_type": "Bearer",
        "expires_in": lifetime.as_secs(),
        "refresh_token": tokens.refresh_token,
        "scope": scope_for(tokens.may_write),
    }))
}
