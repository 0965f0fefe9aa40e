//! Sends one request to GitHub's REST API, and waits out a short rate limit.

use std::time::Duration;

use engram_model::text::excerpt;
use serde_json::Value;
use ureq::http::{Request, StatusCode};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ATTEMPTS: usize = 3;
/// A longer wait for a rate limit is left to the caller's own back-off.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// How much of GitHub's message an error repeats.
const SHOWN_MESSAGE_LENGTH: usize = 200;

pub(super) enum Failure {
    Unreachable(String),
    Refused { status: u16, message: String },
}

/// Sends `body` to `url`, and returns the JSON of a successful answer.
pub(super) fn call(
    method: &str,
    url: &str,
    token: &str,
    body: Option<Value>,
) -> Result<Value, Failure> {
    let _span = tracing::debug_span!("github", method).entered();
    let client = crate::http::client(TIMEOUT);
    let body = body.as_ref().map(Value::to_string).unwrap_or_default();
    let mut attempts = 0;
    loop {
        let request = Request::builder()
            .method(method)
            .uri(url)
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

        let is_rate_limit =
            [StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS].contains(&status);
        let retry_after = response
            .headers()
            .get("retry-after")
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        match retry_after {
            Some(wait) if is_rate_limit && wait <= MAX_WAIT && attempts < MAX_ATTEMPTS => {
                std::thread::sleep(wait);
            }
            _ => return Err(refused(status, &reply)),
        }
    }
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
