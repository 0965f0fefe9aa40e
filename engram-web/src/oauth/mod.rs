//! OAuth for `/mcp`, as the MCP specification describes it. This server is its own issuer.
//!
//! A hosted agent finds the endpoints in [`metadata`], says who it is through [`client`], sends its
//! user to the consent page, and gets opaque tokens from [`token`].

pub(crate) mod client;
mod document;
pub(crate) mod metadata;
pub(crate) mod token;

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::json;
use url::Url;

use crate::{app::App, error::WebError, refusal::Refusal, site};

pub(crate) const READ_SCOPE: &str = "read";
pub(crate) const WRITE_SCOPE: &str = "write";

/// This server, as the issuer of tokens.
#[derive(Clone)]
pub(crate) struct Issuer {
    pub(crate) url: String,
}

/// An error in the form that OAuth gives it.
pub(crate) struct OAuthError {
    status: StatusCode,
    code: &'static str,
    description: String,
}

impl Issuer {
    /// Returns the issuer as the sender of `headers` knows it. A server with no accounts is none.
    pub(crate) fn of(app: &App, headers: &HeaderMap) -> Result<Self, Refusal> {
        if !app.is_shared {
            let message = "this server has no accounts, so it lets no agent in; `engram users add NAME` makes one";
            return Err(Refusal::new(StatusCode::NOT_FOUND, message));
        }
        Ok(Self {
            url: site::url(&app.memory()?, headers),
        })
    }

    /// Returns the one resource for which tokens are issued.
    pub(crate) fn resource(&self) -> String {
        format!("{}/mcp", self.url)
    }

    /// Whether a client's `resource` parameter means this server. An older client sends none.
    pub(crate) fn is_meant_by(&self, resource: Option<&str>) -> bool {
        resource.is_none_or(|resource| {
            let resource = Url::parse(resource.trim_end_matches('/'));
            resource.is_ok()
                && [Url::parse(&self.resource()), Url::parse(&self.url)].contains(&resource)
        })
    }

    /// Returns the value of `WWW-Authenticate` that leads a client to the metadata.
    pub(crate) fn challenge(&self, error: Option<&str>) -> String {
        let error = error
            .map(|code| format!("error=\"{code}\", "))
            .unwrap_or_default();
        format!(
            "Bearer {error}resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\", scope=\"{}\"",
            self.url,
            scope_for(true)
        )
    }
}

fn scope_for(may_write: bool) -> String {
    if may_write {
        format!("{READ_SCOPE} {WRITE_SCOPE}")
    } else {
        READ_SCOPE.to_owned()
    }
}

impl OAuthError {
    fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            code,
            description: description.into(),
        }
    }
}

impl From<Refusal> for OAuthError {
    fn from(refusal: Refusal) -> Self {
        let code = if refusal.status.is_server_error() {
            "temporarily_unavailable"
        } else {
            "invalid_request"
        };
        Self {
            status: refusal.status,
            code,
            description: refusal.message,
        }
    }
}

impl From<WebError> for OAuthError {
    fn from(error: WebError) -> Self {
        Refusal::from(error).into()
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let body = json!({ "error": self.code, "error_description": self.description });
        (self.status, Json(body)).into_response()
    }
}
