use std::time::Duration;

use engram_model::text::excerpt;
use serde::Deserialize;

use crate::{Embedder, IndexError, Role};

/// An embedder behind an OpenAI-compatible endpoint, such as Ollama's.
pub struct RemoteEmbedder {
    id: String,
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
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

const BATCH: usize = 32;
const TRIES: u32 = 4;

impl RemoteEmbedder {
    /// `url` is the base, such as `http://localhost:11434/v1`. A request is given up after `timeout`.
    pub fn new(url: &str, model: &str, key: Option<String>, timeout: Duration) -> Self {
        let url = format!(
            "{}/embeddings",
            url.trim_end_matches('/').trim_end_matches("/embeddings")
        );
        let client = super::client(timeout)
            .timeout_global(Some(timeout))
            .max_redirects(0)
            .build()
            .new_agent();
        let shown = url
            .rsplit_once('@')
            .map_or(&*url, |(_, without_password)| without_password);
        Self {
            id: format!("{model} at {shown}"),
            url,
            model: model.to_owned(),
            key,
            client,
        }
    }

    fn request(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, String> {
        let body = serde_json::json!({ "model": self.model, "input": texts }).to_string();
        let mut tries = 0;
        let (status, reply) = loop {
            let mut request = self
                .client
                .post(&self.url)
                .header("Content-Type", "application/json");
            if let Some(key) = &self.key {
                request = request.header("Authorization", format!("Bearer {key}"));
            }
            let mut response = request.send(&body).map_err(|error| error.to_string())?;
            tries += 1;
            if !matches!(response.status().as_u16(), 429 | 502 | 503) || tries == TRIES {
                let reply = response
                    .body_mut()
                    .with_config()
                    .limit(64 << 20)
                    .read_to_string();
                break (response.status(), reply.map_err(|error| error.to_string())?);
            }
            let asked = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.parse().ok());
            std::thread::sleep(
                asked
                    .map_or(Duration::from_millis(250 << tries), Duration::from_secs)
                    .min(Duration::from_secs(20)),
            );
        };
        if !status.is_success() {
            return Err(format!("it answered {status}: {}", excerpt(&reply, 200)));
        }
        let Reply { mut data } = serde_json::from_str(&reply)
            .map_err(|error| format!("its reply holds no embeddings ({error})"))?;
        data.sort_by_key(|item| item.index);
        if data.len() != texts.len() {
            return Err(format!(
                "it gave {} vectors for {} texts",
                data.len(),
                texts.len()
            ));
        }
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}

impl Embedder for RemoteEmbedder {
    fn id(&self) -> &str {
        &self.id
    }

    fn embed(&self, texts: &[&str], _: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let batches = texts
            .chunks(BATCH)
            .map(|batch| self.request(batch))
            .collect::<Result<Vec<_>, _>>();
        let explain = |cause| {
            IndexError::model(
                &self.id,
                format!("{cause}; check that it runs, and embedding.url and embedding.model"),
            )
        };
        Ok(batches.map_err(explain)?.concat())
    }
}
