//! Calls a runner with a signed request when the reflect loop has work.

mod trigger;

use std::{fmt, time::Duration};

use engram_loop::{LoopStatus, plumbing::http_client};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;
pub(crate) use trigger::Trigger;

use crate::{error::WebError, secret};

const DEFAULT_POLL: Duration = Duration::from_secs(15);
const DEFAULT_QUIET: Duration = Duration::from_mins(30);
const MIN_SECRET_BYTES: usize = 16;
/// How long the runner may take to answer one attempt.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long to wait before each attempt at one call.
const ATTEMPT_DELAYS: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_secs(1),
    Duration::from_secs(5),
];

/// A runner to call when the reflect loop has work.
#[derive(Clone)]
#[non_exhaustive]
pub struct Webhook {
    /// The runner's address.
    pub url: String,
    /// The key with which each call is signed.
    pub secret: String,
    /// How often the server looks at the queue.
    pub poll: Duration,
    /// How long the queue must stand unchanged before a call for refreshes alone.
    pub quiet: Duration,
}

impl Webhook {
    /// Returns a webhook that looks every 15 seconds, and waits 30 minutes before a call for
    /// refreshes.
    pub fn new(url: impl Into<String>, secret: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            secret: secret.into(),
            poll: DEFAULT_POLL,
            quiet: DEFAULT_QUIET,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), WebError> {
        if !self.url.starts_with("http://") && !self.url.starts_with("https://") {
            return Err(WebError::Invalid(
                "the webhook's address must start with http:// or https://".into(),
            ));
        }
        if self.secret.len() < MIN_SECRET_BYTES {
            return Err(WebError::Invalid(format!(
                "the webhook needs a secret of {MIN_SECRET_BYTES} characters or more \
                 in ENGRAM_WEBHOOK_SECRET"
            )));
        }
        Ok(())
    }

    /// Tells the runner what is due in `domain`. It tries three times and follows no redirect.
    /// `sleep` waits before each attempt, and returns false to give up.
    pub(crate) fn call(
        &self,
        domain: &str,
        status: &LoopStatus,
        sleep: impl Fn(Duration) -> bool,
    ) -> Result<(), String> {
        let body = json!({
            "domain": domain,
            "awaited": status.awaited,
            "refresh": status.due - status.awaited,
        })
        .to_string();
        let mut failure = String::new();
        for delay in ATTEMPT_DELAYS {
            if !sleep(delay) {
                break;
            }
            match self.post(&body) {
                Ok(()) => return Ok(()),
                Err(reason) => {
                    tracing::warn!(domain, reason, "a call to the webhook failed");
                    failure = reason;
                }
            }
        }
        Err(format!(
            "the runner was called three times, and {failure}; \
             it is called again when the queue grows"
        ))
    }

    /// Makes one attempt. The reason for a failure leaves out the address, which can be a secret.
    fn post(&self, body: &str) -> Result<(), String> {
        let timestamp = jiff::Timestamp::now().as_second().to_string();
        let response = http_client(&self.url, CALL_TIMEOUT)
            .post(&self.url)
            .header("X-Engram-Timestamp", &timestamp)
            .header("X-Engram-Signature", self.signature(&timestamp, body))
            .content_type("application/json")
            .send(body);
        match response {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(format!("it answered {}", response.status())),
            Err(_) => Err("it could not be reached".into()),
        }
    }

    /// Signs the time together with the body, so that the runner can refuse an old call.
    fn signature(&self, timestamp: &str, body: &str) -> String {
        let mut mac =
            Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes any key");
        mac.update(format!("{timestamp}.{body}").as_bytes());
        format!("sha256={}", secret::hex(&mac.finalize().into_bytes()))
    }
}

/// Leaves out the secret, and the address, which can hold one.
impl fmt::Debug for Webhook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Webhook")
            .field("poll", &self.poll)
            .field("quiet", &self.quiet)
            .finish_non_exhaustive()
    }
}
