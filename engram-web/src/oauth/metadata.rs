//! The two public documents from which a client learns how to get a token.

use std::sync::Arc;

use axum::{Json, extract::State, http::HeaderMap};
use serde_json::{Value, json};

use super::{Issuer, READ_SCOPE, WRITE_SCOPE};
use crate::{app::App, refusal::Refusal, turns::run_at_once};

/// Describes `/mcp`, by RFC 9728.
pub(crate) async fn of_resource(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let issuer = run_at_once(move || Issuer::of(&app, &headers)).await?;
    Ok(Json(json!({
        "resource": issuer.resource(),
        "resource_name": "engram",
        "authorization_servers": [issuer.url],
        "scopes_supported": [READ_SCOPE, WRITE_SCOPE],
        "bearer_methods_supported": ["header"],
    })))
}

/// Describes the issuer, by RFC 8414.
pub(crate) async fn of_issuer(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let Issuer { url } = run_at_once(move || Issuer::of(&app, &headers)).await?;
    Ok(Json(json!({
        "issuer": url,
        "authorization_endpoint": format!("{url}/oauth/authorize"),
        "token_endpoint": format!("{url}/oauth/token"),
        "registration_endpoint": format!("{url}/oauth/register"),
        "revocation_endpoint": format!("{url}/oauth/revoke"),
        "scopes_supported": [READ_SCOPE, WRITE_SCOPE],
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    })))
}
