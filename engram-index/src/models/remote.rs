//! The embedder that asks an HTTP endpoint.

use std::time::Duration;

use engram_model::text::excerpt;
use serde::Deserialize;
use ureq::{
    Body,
    http::{Response, StatusCode},
};

use super::{http, recipe::Prefixes};
use crate::{Embedder, IndexError, Role};

/// How many texts go into one request.
const BATCH_SIZE: usize = 32;
/// How often a request is sent while the endpoint says that it is busy.
const MAX_ATTEMPTS: u32 = 4;
/// The answers by which an endpoint says that it is busy.
const BUSY_STATUSES: [StatusCode; 3] = [
    StatusCode::TOO_MANY_REQUESTS,
    StatusCode::BAD_GATEWAY,
    StatusCode::SERVICE_UNAVAILABLE,
];
/// The wait after the first attempt, unless the endpoint names one. It doubles with each attempt.
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: u64 = 64 << 20;
/// How many characters of a refusal an error quotes.
const QUOTED_CHARS: usize = 200;

/// An embedder behind an OpenAI-compatible endpoint, such as Ollama's.
pub struct RemoteEmbedder {
    /// The model and its endpoint.
    name: String,
    /// The name, with the prefixes if there are any.
    id: String,
    prefixes: Prefixes,
    url: String,
    model: String,
    key: Option<String>,
    client: ureq::Agent,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    /// The position of the text in the request.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl RemoteEmbedder {
    /// Returns the embedder at the base `url`, such as `http://localhost:11434/v1`. A request is
    /// given up after `timeout`.
    pub fn new(url: &str, model: &str, key: Option<String>, timeout: Duration) -> Self {
        let base = url.trim_end_matches('/').trim_end_matches("/embeddings");
        let url = format!("{base}/embeddings");
        let client = http::client(&url, timeout)
            .timeout_global(Some(timeout))
            .max_redirects(0)
            .build()
            .new_agent();
        // The id appears in messages, so it leaves out a password in the URL.
        let address = url.rsplit_once('@').map_or(&*url, |(_, address)| address);
        let name = format!("{model} at {address}");
        Self {
            id: name.clone(),
            name,
            prefixes: Prefixes::default(),
            url,
            model: model.to_owned(),
            key,
            client,
        }
    }

    /// Puts these texts before each question and each passage, as models such as E5 need.
    #[must_use]
    pub fn with_prefixes(self, query: Option<&str>, passage: Option<&str>) -> Self {
        let prefixes = Prefixes {
            query: query.unwrap_or_default().to_owned(),
            passage: passage.unwrap_or_default().to_owned(),
        };
        Self {
            id: prefixes.id_for(&self.name, &Prefixes::default()),
            prefixes,
            ..self
        }
    }

    fn embed_batch(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let body = serde_json::json!({ "model": self.model, "input": texts }).to_string();
        let mut response = self.post(&body).map_err(|error| error.to_string())?;
        let reply = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_string()
            .map_err(|error| error.to_string())?;
        let status = response.status();
        if !status.is_success() {
            return Err(format!(
                "it answered {status}: {}",
                excerpt(&reply, QUOTED_CHARS)
            ));
        }
        let Reply { mut data } = serde_json::from_str(&reply)
            .map_err(|error| format!("its reply holds no embeddings ({error})"))?;
        if data.len() != texts.len() {
            return Err(format!(
                "it gave {} vectors for {} texts",
                data.len(),
                texts.len()
            ));
        }
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }

    /// Sends `body`, and sends it again a few times while the endpoint is busy.
    fn post(&self, body: &str) -> Result<Response<Body>, ureq::Error> {
        let mut attempt = 1;
        loop {
            let mut request = self
                .client
                .post(&self.url)
                .header("Content-Type", "application/json");
            if let Some(key) = &self.key {
                request = request.header("Authorization", format!("Bearer {key}"));
            }
            let response = request.send(body)?;
            if !BUSY_STATUSES.contains(&response.status()) || attempt == MAX_ATTEMPTS {
                return Ok(response);
            }
            let backoff = FIRST_RETRY_DELAY * (1 << (attempt - 1));
            let delay = retry_after(&response)
                .unwrap_or(backoff)
                .min(MAX_RETRY_DELAY);
            let status = response.status();
            tracing::debug!(%status, attempt, ?delay, "the embedding endpoint is busy");
            std::thread::sleep(delay);
            attempt += 1;
        }
    }
}

impl std::fmt::Debug for RemoteEmbedder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("RemoteEmbedder")
            .finish_non_exhaustive()
    }
}

impl Embedder for RemoteEmbedder {
    fn id(&self) -> &str {
        &self.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let prefixed = texts
            .iter()
            .map(|text| self.prefixes.put_before(text, role));
        let texts: Vec<String> = prefixed.collect();
        let remedy = "check that it runs, and embedding.url and embedding.model";
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH_SIZE) {
            let embedded = self
                .embed_batch(batch)
                .map_err(|cause| IndexError::model(&self.id, format!("{cause}; {remedy}")))?;
            vectors.extend(embedded);
        }
        Ok(vectors)
    }
}

/// Returns the wait that `response` asks for, if it names one in seconds.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let header = response.headers().get("retry-after")?;
    let seconds = header.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}
