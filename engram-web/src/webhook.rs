//! When the runner is called, and with what.

use std::time::{Duration, Instant};

use engram_loop::{Checksum, LoopStatus};
use hmac::{Hmac, KeyInit, Mac};

use crate::{WebError, secret};

/// A runner to call when the reflect loop has work.
#[derive(Clone)]
#[non_exhaustive]
pub struct Webhook {
    /// Its address.
    pub url: String,
    /// Signs each call.
    pub secret: String,
    /// How often the queue is looked at.
    pub poll: Duration,
    /// How long the queue must stand unchanged before a call for refreshes alone.
    pub quiet: Duration,
}

#[derive(Default)]
pub(crate) struct Trigger {
    due: Vec<Checksum>,
    changed: Option<Instant>,
    /// What the runner has been told of since its last run, and that run's id.
    told: Vec<Checksum>,
    run: Option<String>,
}

impl Trigger {
    pub(crate) fn fires(&mut self, status: &LoopStatus, now: Instant, quiet: Duration) -> bool {
        let (due, run) = (
            &status.versions,
            status.last.as_ref().map(|run| run.id.clone()),
        );
        if self.run != run {
            // What a run left, it has not been called for. Having got smaller, the queue need not settle again.
            (self.run, self.told) = (run, Vec::new());
        }
        if due.iter().any(|version| !self.due.contains(version)) {
            self.changed = Some(now);
        }
        self.due.clone_from(due);
        let is_settled = self
            .changed
            .is_some_and(|changed| now.duration_since(changed) >= quiet);
        let urgent = if is_settled {
            &due[..]
        } else {
            &due[..status.awaited]
        };
        let can_run = !status.running && status.paused.is_none() && status.retry_at.is_none();
        let fires = can_run && urgent.iter().any(|version| !self.told.contains(version));
        if fires {
            self.told.clone_from(due);
        }
        fires
    }
}

impl Webhook {
    /// Looks every 15 seconds, and waits 30 minutes before a call for refreshes.
    pub fn new(url: impl Into<String>, secret: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            secret: secret.into(),
            poll: Duration::from_secs(15),
            quiet: Duration::from_secs(1800),
        }
    }

    pub(crate) fn check(&self) -> Result<(), WebError> {
        if !self.url.starts_with("http://") && !self.url.starts_with("https://") {
            Err(WebError::Invalid(
                "the webhook's address must start with http:// or https://".into(),
            ))
        } else if self.secret.len() < 16 {
            Err(WebError::Invalid(
                "the webhook needs a secret of 16 characters or more in ENGRAM_WEBHOOK_SECRET"
                    .into(),
            ))
        } else {
            Ok(())
        }
    }

    /// Tries three times, and follows no redirect.
    pub(crate) fn call(
        &self,
        domain: &str,
        status: &LoopStatus,
        pause: &dyn Fn(Duration) -> bool,
    ) -> Result<(), String> {
        let body = serde_json::json!({ "domain": domain, "awaited": status.awaited, "refresh": status.due - status.awaited }).to_string();
        let (client, mut why) = (
            engram_loop::plumbing::http_client(Duration::from_secs(10)),
            String::new(),
        );
        for _ in [0, 1, 5]
            .into_iter()
            .take_while(|&seconds| pause(Duration::from_secs(seconds)))
        {
            let timestamp = jiff::Timestamp::now().as_second().to_string();
            let mut mac = Hmac::<sha2::Sha256>::new_from_slice(self.secret.as_bytes())
                .expect("HMAC takes any key");
            mac.update(format!("{timestamp}.{body}").as_bytes());
            let signature = format!("sha256={}", secret::hex(&mac.finalize().into_bytes()));
            let request = client
                .post(&self.url)
                .header("X-Engram-Timestamp", timestamp)
                .header("X-Engram-Signature", signature);
            why = match request.content_type("application/json").send(&body) {
                Ok(response) if response.status().is_success() => return Ok(()),
                Ok(response) => format!("it answered {}", response.status()),
                Err(_) => "it could not be reached".into(),
            };
        }
        Err(format!(
            "the runner was called three times, and {why}; it is called again when the queue grows"
        ))
    }
}
