//! Sends one request to GitHub's REST API. It follows a renamed repository, and waits out a short
//! rate limit.

use std::time::Duration;

use engram_model::text::{count, excerpt};
use serde_json::Value;
use ureq::http::{HeaderMap, Request, StatusCode, Uri};

use super::GitHubError;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ATTEMPTS: usize = 4;
/// How long GitHub asks a caller to wait for a rate limit that names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// A longer wait for a rate limit is left to the caller's own back-off.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// How much of GitHub's message an error repeats.
const SHOWN_MESSAGE_LENGTH: usize = 200;

pub(super) enum Failure {
    Unreachable(String),
    /// The caller is to wait this long.
    RateLimited(Duration),
    Refused {
        status: u16,
        message: String,
    },
}

/// One request.
pub(super) struct Call<'a> {
    pub(super) method: &'a str,
    pub(super) url: &'a str,
    pub(super) token: &'a str,
    pub(super) body: Option<Value>,
    /// The tag of the answer that the caller has already.
    pub(super) etag: Option<&'a str>,
    /// Whether a short rate limit is waited out. A server leaves that to its next round.
    pub(super) may_wait: bool,
}

/// A successful answer.
pub(super) struct Reply {
    /// This is `None` if the answer is still the one with the request's tag.
    pub(super) json: Option<Value>,
    pub(super) etag: Option<String>,
    /// The URL of a list's next page.
    pub(super) next: Option<String>,
}

impl<'a> Call<'a> {
    pub(super) fn get(url: &'a str, token: &'a str) -> Self {
        Self {
            method: "GET",
            url,
            token,
            body: None,
            etag: None,
            may_wait: false,
        }
    }

    pub(super) fn send(&self) -> Result<Reply, Failure> {
        let _span = tracing::debug_span!("github", self.method).entered();
        let client = crate::http::client(self.url, TIMEOUT);
        let body = self.body.as_ref().map(Value::to_string).unwrap_or_default();
        let mut url: Uri = self.url.parse().map_err(unreachable)?;
        let mut attempts = 0;
        loop {
            let mut request = Request::builder()
                .method(self.method)
                .uri(&url)
                .header("Authorization", format!("Bearer {}", self.token))
                .header("Accept", "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28");
            if let Some(etag) = self.etag {
                request = request.header("If-None-Match", etag);
            }
            let request = request.body(body.clone()).map_err(unreachable)?;
            let mut response = client.run(request).map_err(unreachable)?;
            attempts += 1;
            let text = response.body_mut().read_to_string().unwrap_or_default();
            let reply: Value = serde_json::from_str(&text).unwrap_or_default();
            let status = response.status();
            let headers = response.headers();
            if status.is_success() || status == StatusCode::NOT_MODIFIED {
                return Ok(Reply {
                    json: status.is_success().then_some(reply),
                    etag: header(headers, "etag").map(str::to_owned),
                    next: next_page(&url, headers)?,
                });
            }

            let may_try_again = attempts < MAX_ATTEMPTS;
            if status.is_redirection() && may_try_again {
                url = on_same_origin(&url, header(headers, "location").unwrap_or_default())?;
                continue;
            }
            match rate_limit(status, headers, &reply) {
                Some(wait) if self.may_wait && wait <= MAX_WAIT && may_try_again => {
                    std::thread::sleep(wait)
                }
                Some(wait) => return Err(Failure::RateLimited(wait)),
                None => return Err(refused(status, &reply)),
            }
        }
    }
}

impl Failure {
    /// Returns the error, with `advice` for the case that GitHub refused.
    pub(super) fn explain(self, advice: &str) -> GitHubError {
        match self {
            Self::Unreachable(cause) => GitHubError::new(cause),
            Self::RateLimited(wait) => GitHubError {
                message: format!(
                    "the rate limit is reached; try again in {}",
                    count(wait.as_secs().div_ceil(60) as usize, "minute")
                ),
                wait: Some(wait),
            },
            Self::Refused { status, message } => {
                GitHubError::new(format!("{status} {message}; {advice}"))
            }
        }
    }
}

/// Returns the URL that the `Link` header marks as the next page.
fn next_page(from: &Uri, headers: &HeaderMap) -> Result<Option<String>, Failure> {
    let mut links = header(headers, "link")
        .unwrap_or_default()
        .split('<')
        .filter_map(|link| link.split_once('>'));
    let next = links.find(|(_, parameters)| parameters.contains("rel=\"next\""));
    next.map(|(url, _)| Ok(on_same_origin(from, url)?.to_string()))
        .transpose()
}

/// Returns where a redirect or a link leads. The token goes to no other origin.
fn on_same_origin(from: &Uri, location: &str) -> Result<Uri, Failure> {
    let mut target = location.parse::<Uri>().map_err(unreachable)?.into_parts();
    target.scheme = target.scheme.or_else(|| from.scheme().cloned());
    target.authority = target.authority.or_else(|| from.authority().cloned());
    let target = Uri::from_parts(target).map_err(unreachable)?;
    if target.scheme() != from.scheme() || target.authority() != from.authority() {
        return Err(unreachable(
            "the API redirects to another host; check the setting `github.api`",
        ));
    }
    Ok(target)
}

/// Returns how long to wait, if the answer is that of a rate limit.
fn rate_limit(status: StatusCode, headers: &HeaderMap, reply: &Value) -> Option<Duration> {
    if ![StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS].contains(&status) {
        return None;
    }
    let number = |name| header(headers, name)?.parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if number("x-ratelimit-remaining") == Some(0) {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let seconds = number("x-ratelimit-reset").map(|reset| reset.saturating_sub(now) + 1);
        return Some(seconds.map_or(DEFAULT_WAIT, Duration::from_secs));
    }
    let message = reply["message"].as_str().unwrap_or_default();
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit");
    is_limit.then_some(DEFAULT_WAIT)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn unreachable(error: impl ToString) -> Failure {
    Failure::Unreachable(error.to_string())
}

fn refused(status: StatusCode, reply: &Value) -> Failure {
    let detail = reply["errors"][0]["message"].as_str();
    let message = detail.or(reply["message"].as_str()).unwrap_or_default();
    Failure::Refused {
        status: status.as_u16(),
        message: excerpt(message, SHOWN_MESSAGE_LENGTH),
    }
}
