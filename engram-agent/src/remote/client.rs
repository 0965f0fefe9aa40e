//! The HTTP client of a shared server.

use std::{fmt, path::Path, time::Duration};

use engram_loop::{Error, plumbing::http_client};
use engram_model::text::{decode, excerpt};
use engram_store::plumbing::disk;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// The most characters of a server's refusal that an error quotes.
const MAX_REFUSAL_CHARS: usize = 500;

/// A server started with `engram serve`, and the token of an account on it.
#[derive(Clone)]
pub struct Remote {
    url: String,
    token: String,
}

impl Remote {
    /// Returns a client of the server at `url`. It checks the form of both values, and does not
    /// connect.
    pub fn new(url: &str, token: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(Error::Invalid(
                "the server's URL must start with https:// or http://".into(),
            ));
        }
        let token = token.trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Invalid(
                "a server needs its token in ENGRAM_REMOTE_TOKEN, \
                 or a file of it in ENGRAM_REMOTE_TOKEN_FILE"
                    .into(),
            ));
        }
        Ok(Self {
            url: url.into(),
            token: token.into(),
        })
    }

    /// Returns a client of the server at `url`, with the token that `file` holds.
    pub fn with_token_file(url: &str, file: &Path) -> Result<Self, Error> {
        let Some(bytes) = disk::read_if_present(file)? else {
            return Err(Error::Invalid(format!(
                "the token file {} is not there; create it",
                file.display()
            )));
        };
        Self::new(url, &decode(&bytes))
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    /// Posts `body` as JSON and returns the text of the answer.
    ///
    /// A refusal by the server is [`Error::Forbidden`], and any other failure is
    /// [`Error::Delivery`].
    pub(crate) fn post(
        &self,
        path: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<String, Error> {
        let mut response = http_client(&self.url, timeout)
            .post(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Accept", "application/json, text/event-stream")
            .content_type("application/json")
            .send(json!(body).to_string())
            .map_err(|cause| self.unreachable(&cause))?;
        let text = response
            .body_mut()
            .read_to_string()
            .map_err(|cause| self.unreachable(&cause))?;

        let status = response.status();
        if status.is_success() {
            return Ok(text);
        }
        let refusal = excerpt(&text, MAX_REFUSAL_CHARS);
        let message = format!("{} answered {status}: {refusal}", self.url);
        if status.is_client_error() {
            Err(Error::Forbidden(message))
        } else {
            Err(Error::Delivery(message))
        }
    }

    /// Posts `body` as JSON and parses the answer.
    pub(super) fn post_and_parse<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<T, Error> {
        let text = self.post(path, body, timeout)?;
        serde_json::from_str(&text).map_err(|cause| self.unexpected_answer(cause))
    }

    /// Sends one MCP request and returns its result.
    pub(crate) fn mcp_request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        timeout: Duration,
    ) -> Result<T, Error> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut reply: Value = self.post_and_parse("/mcp", &request, timeout)?;
        serde_json::from_value(reply["result"].take())
            .map_err(|_| self.unexpected_answer(&reply["error"]))
    }

    pub(super) fn unexpected_answer(&self, cause: impl fmt::Display) -> Error {
        Error::Delivery(format!(
            "{} does not answer as an engram server does ({cause}); check the URL",
            self.url
        ))
    }

    fn unreachable(&self, cause: &ureq::Error) -> Error {
        Error::Delivery(format!(
            "can't reach {}: {cause}; check the URL, and that the server runs",
            self.url
        ))
    }
}

/// Leaves out the token, and the URL too, since a URL can hold a password.
impl fmt::Debug for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Remote").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "https://engram.example";

    #[test]
    fn space_and_a_closing_slash_are_trimmed() {
        let remote = Remote::new(" https://engram.example/ ", "secret\r\n").unwrap();

        assert_eq!(remote.url, URL);
        assert_eq!(remote.token, "secret");
    }

    #[test]
    fn a_url_needs_its_scheme() {
        let error = Remote::new("engram.example", "secret").unwrap_err();

        assert!(error.to_string().contains("https://"), "{error}");
    }

    #[test]
    fn a_token_must_fit_in_a_header() {
        for token in ["", "two words", "two\nlines", "clé"] {
            assert!(Remote::new(URL, token).is_err(), "{token:?}");
        }
    }

    #[test]
    fn debug_output_hides_the_token() {
        let remote = Remote::new(URL, "secret").unwrap();

        assert_eq!(format!("{remote:?}"), "Remote { .. }");
    }
}
