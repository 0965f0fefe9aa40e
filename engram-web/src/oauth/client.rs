//! Who a client says that it is, and where it may be sent a code.
//!
//! Anyone may register, so a registration proves nothing and is not stored. The id that it gives
//! simply holds the client's name and addresses. Strangers therefore can't fill the server up.

use std::sync::Arc;

use axum::{
    Json,
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use engram_model::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{Issuer, OAuthError, document};
use crate::{app::App, refusal::Refusal, site, turns::run_at_once};

const MAX_NAME_LENGTH: usize = 60;
/// An id must fit into a URL, and with that into the cookie of a sign-in with GitHub.
const MAX_ID_BYTES: usize = 1500;

/// What a client says of itself.
#[derive(Serialize, Deserialize)]
pub(crate) struct Client {
    #[serde(default)]
    client_name: Option<String>,
    redirect_uris: Vec<String>,
}

impl Client {
    /// Returns the client with this id, which is one that [`register`] gave, or the URL of a document.
    pub(crate) fn find(id: &str) -> Result<Self, Refusal> {
        if id.contains("://") {
            return document::fetch(id);
        }
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(id).unwrap_or_default();
        serde_json::from_slice(&bytes).map_err(|_| {
            Refusal::invalid(
                "the agent is not registered here; remove this server from it, and add it again",
            )
        })
    }

    pub(crate) fn name(&self) -> String {
        let name = excerpt(
            self.client_name.as_deref().unwrap_or_default(),
            MAX_NAME_LENGTH,
        );
        if name.is_empty() {
            "An unnamed agent".into()
        } else {
            name
        }
    }

    /// Returns `uri` if it is one of the client's. On loopback any port is, as RFC 8252 asks.
    pub(crate) fn redirect(&self, uri: &str) -> Option<Url> {
        let asked = usable_redirect(uri)?;
        let is_listed = self.redirect_uris.iter().any(|listed| {
            listed == uri
                || usable_redirect(listed).is_some_and(|mut listed| {
                    site::is_on_loopback(&listed)
                        && listed.set_port(asked.port()).is_ok()
                        && listed == asked
                })
        });
        is_listed.then_some(asked)
    }
}

/// Returns `uri` if a code is safe on the way there, which it is by TLS or within the user's machine.
fn usable_redirect(uri: &str) -> Option<Url> {
    let url = Url::parse(uri).ok()?;
    let is_safe = url.scheme() == "https" || (url.scheme() == "http" && site::is_on_loopback(&url));
    (is_safe && url.fragment().is_none()).then_some(url)
}

/// Registers a client, by RFC 7591.
pub(crate) async fn register(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    run_at_once(move || Issuer::of(&app, &headers)).await?;
    let mut client: Client = serde_json::from_slice(&body).map_err(|_| {
        OAuthError::new(
            "invalid_client_metadata",
            "send a JSON object with a list of redirect_uris",
        )
    })?;
    client.client_name = Some(client.name());
    client
        .redirect_uris
        .retain(|uri| usable_redirect(uri).is_some());
    if client.redirect_uris.is_empty() {
        return Err(OAuthError::new(
            "invalid_redirect_uri",
            "give a redirect URI that is HTTPS, or HTTP on loopback",
        ));
    }
    let id = BASE64_URL_SAFE_NO_PAD.encode(json!(client).to_string());
    if id.len() > MAX_ID_BYTES {
        return Err(OAuthError::new(
            "invalid_client_metadata",
            "the redirect URIs are too long; give fewer",
        ));
    }
    let registration = json!({
        "client_id": id,
        "client_name": client.client_name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    Ok((StatusCode::CREATED, Json(registration)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_redirect(listed: &str, asked: &str) -> bool {
        let client = Client {
            client_name: None,
            redirect_uris: vec![listed.into()],
        };
        client.redirect(asked).is_some()
    }

    #[test]
    fn only_the_port_of_a_loopback_address_may_differ() {
        assert!(may_redirect(
            "http://localhost/back",
            "http://localhost:8123/back"
        ));
        assert!(may_redirect(
            "http://127.0.0.1:1/back",
            "http://127.0.0.1:2/back"
        ));
        assert!(!may_redirect(
            "http://localhost/back",
            "http://localhost/other"
        ));
        assert!(!may_redirect(
            "https://agent.example/back",
            "https://agent.example:8443/back"
        ));
        assert!(!may_redirect(
            "https://agent.example/back",
            "https://agent.example/back?more"
        ));
    }

    #[test]
    fn an_unsafe_address_is_refused_even_if_it_is_listed() {
        for uri in [
            "http://agent.example/back",
            "javascript:alert(1)",
            "https://agent.example/#part",
        ] {
            assert!(!may_redirect(uri, uri), "{uri}");
        }
    }
}
