//! Sends one request to GitHub's REST API. It follows a renamed repository, and waits out a short
//! rate limit.

use std::time::Duration;

use engram_model::text::excerpt;
use serde_json::Value;
use ureq::http::{HeaderMap, Request, StatusCode, Uri};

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

/// Sends `body` to `url`, and returns the JSON of a successful answer.
pub(super) fn call(
    method: &str,
    url: &str,
    token: &str,
    body: Option<Value>,
) -> Result<Value, Failure> {
    let _span = tracing::debug_span!("github", method).entered();
    let client = crate::http::client(url, TIMEOUT);
    let body = body.as_ref().map(Value::to_string).unwrap_or_default();
    let mut url: Uri = url.parse().map_err(unreachable)?;
    let mut attempts = 0;
    loop {
        let request = Request::builder()
            .method(method)
            .uri(&url)
            .header("Authorization", format!("Bearer {token}"))
            .header("Accept", "application/vnd.github+json")
            .header("X-GitHub-Api-Version", "2022-11-28")
            .body(body.clone())
            .map_err(unreachable)?;
        let mut response = client.run(request).map_err(unreachable)?;
        attempts += 1;
        let text = response.body_mut().read_to_string().unwrap_or_default();
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        let status = response.status();
        if status.is_success() {
            return Ok(reply);
        }

        let may_try_again = attempts < MAX_ATTEMPTS;
        if status.is_redirection() && may_try_again {
            url = redirected(&url, response.headers())?;
            continue;
        }
        match rate_limit(status, response.headers(), &reply) {
            Some(wait) if wait <= MAX_WAIT && may_try_again => std::thread::sleep(wait),
            Some(wait) => return Err(Failure::RateLimited(wait)),
            None => return Err(refused(status, &reply)),
        }
    }
}

/// Returns where a redirect leads. The token goes to no other origin.
fn redirected(from: &Uri, headers: &HeaderMap) -> Result<Uri, Failure> {
    let location = header(headers, "location").unwrap_or_default();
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
