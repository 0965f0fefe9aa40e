//! The three calls to GitHub's REST API that a pull request takes.

use serde_json::{Value, json};

use crate::Error;

pub(super) struct GitHub {
    pub(super) api: String,
    /// `owner/name`.
    pub(super) repository: String,
    pub(super) token: String,
}

impl GitHub {
    /// The open request from `branch`.
    pub(super) fn open_request(&self, branch: &str) -> Result<Option<Value>, Error> {
        let owner = self.repository.split('/').next().unwrap_or_default();
        let listed = self.call("GET", &format!("?state=open&head={owner}:{branch}"), None)?;
        Ok(listed
            .as_array()
            .into_iter()
            .flatten()
            .find(|request| request["head"]["ref"] == branch)
            .cloned())
    }

    /// Opens a request, or adds `summary` to the one that is open. Gives its URL.
    pub(super) fn propose(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        summary: &str,
    ) -> Result<String, Error> {
        let request = match self.open_request(branch)? {
            Some(open) => {
                let body = format!("{summary}\n---\n\n{}", open["body"].as_str().unwrap_or_default());
                self.call(
                    "PATCH",
                    &format!("/{}", open["number"]),
                    Some(json!({ "body": body[..body.floor_char_boundary(60_000)] })),
                )?
            }
            None => self.call(
                "POST",
                "",
                Some(
                    json!({ "title": title, "head": branch, "base": base, "body": summary, "draft": false }),
                ),
            )?,
        };
        Ok(request["html_url"].as_str().unwrap_or_default().to_owned())
    }

    #[cfg(not(feature = "http"))]
    fn call(&self, _: &str, _: &str, _: Option<Value>) -> Result<Value, Error> {
        let _ = (&self.api, &self.token);
        Err(Error::Delivery(
            "this build can't reach GitHub; switch on the feature `http` of engram-loop".into(),
        ))
    }

    #[cfg(feature = "http")]
    fn call(&self, method: &str, suffix: &str, body: Option<Value>) -> Result<Value, Error> {
        use std::time::Duration;

        use engram_model::text::excerpt;
        use ureq::http::Request;

        let failed = |cause: String| Error::Delivery(format!("GitHub: {cause}"));
        let client = crate::http::http_client(Duration::from_secs(30));
        let mut tries = 0;
        loop {
            let request = Request::builder()
                .method(method)
                .uri(format!(
                    "{}/repos/{}/pulls{suffix}",
                    self.api.trim_end_matches('/'),
                    self.repository
                ))
                .header("Authorization", format!("Bearer {}", self.token))
                .header("Accept", "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28")
                .body(body.as_ref().map(Value::to_string).unwrap_or_default());
            let mut response = client
                .run(request.map_err(|error| failed(error.to_string()))?)
                .map_err(|error| failed(error.to_string()))?;
            let reply: Value =
                serde_json::from_str(&response.body_mut().read_to_string().unwrap_or_default())
                    .unwrap_or_default();
            let wait = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
            tries += 1;
            // A longer wait is left to the loop's own back-off.
            match (response.status().as_u16(), wait) {
                (200..300, _) => return Ok(reply),
                (403 | 429, Some(seconds @ ..=60)) if tries < 3 => {
                    std::thread::sleep(Duration::from_secs(seconds))
                }
                (status, _) => {
                    let message = reply["errors"][0]["message"]
                        .as_str()
                        .or(reply["message"].as_str())
                        .unwrap_or_default();
                    return Err(failed(format!(
                        "{status} {}; check that the token may write pull requests in {}",
                        excerpt(message, 200),
                        self.repository
                    )));
                }
            }
        }
    }
}
