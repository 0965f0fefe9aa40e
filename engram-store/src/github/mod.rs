//! The three calls to GitHub's REST API that a pull request takes.

#[cfg(feature = "http")]
mod rest;

use std::fmt;

use serde_json::{Value, json};

/// GitHub refuses a description of more than 65,536 characters.
const MAX_DESCRIPTION_BYTES: usize = 60_000;

/// One repository on GitHub.
pub struct GitHub {
    /// The base URL of the REST API.
    pub api: String,
    /// The repository, as `owner/name`.
    pub repository: String,
    /// A token that may write pull requests there.
    pub token: String,
}

/// Why a call to GitHub failed.
#[derive(Debug, thiserror::Error)]
#[error("GitHub: {0}")]
pub struct GitHubError(String);

impl GitHub {
    /// Whether a pull request from `branch` is open.
    pub fn has_open_request(&self, branch: &str) -> Result<bool, GitHubError> {
        Ok(self.open_request(branch)?.is_some())
    }

    /// Opens a pull request, or adds `summary` to the one that is open. Returns its URL.
    pub fn propose(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        summary: &str,
    ) -> Result<String, GitHubError> {
        let request = match self.open_request(branch)? {
            Some(open) => {
                let earlier = open["body"].as_str().unwrap_or_default();
                let mut description = format!("{summary}\n---\n\n{earlier}");
                description.truncate(description.floor_char_boundary(MAX_DESCRIPTION_BYTES));
                let update = json!({ "body": description });
                self.call("PATCH", &format!("/{}", open["number"]), Some(update))?
            }
            None => {
                let new = json!({
                    "title": title,
                    "head": branch,
                    "base": base,
                    "body": summary,
                    "draft": false,
                });
                self.call("POST", "", Some(new))?
            }
        };
        Ok(request["html_url"].as_str().unwrap_or_default().to_owned())
    }

    fn open_request(&self, branch: &str) -> Result<Option<Value>, GitHubError> {
        let owner = self.repository.split('/').next().unwrap_or_default();
        let listed = self.call("GET", &format!("?state=open&head={owner}:{branch}"), None)?;
        let mut requests = listed.as_array().into_iter().flatten();
        Ok(requests
            .find(|request| request["head"]["ref"] == branch)
            .cloned())
    }

    /// Calls the repository's `pulls` endpoint, with `suffix` added to its URL.
    #[cfg(feature = "http")]
    fn call(&self, method: &str, suffix: &str, body: Option<Value>) -> Result<Value, GitHubError> {
        let api = self.api.trim_end_matches('/');
        let url = format!("{api}/repos/{}/pulls{suffix}", self.repository);
        rest::call(method, &url, &self.token, body).map_err(|failure| match failure {
            rest::Failure::Unreachable(cause) => GitHubError(cause),
            rest::Failure::Refused { status, message } => GitHubError(format!(
                "{status} {message}; check that the token may write pull requests in {}",
                self.repository
            )),
        })
    }

    #[cfg(not(feature = "http"))]
    fn call(&self, _: &str, _: &str, _: Option<Value>) -> Result<Value, GitHubError> {
        let cause = "this build can't reach GitHub; switch on the feature `http` of engram-loop";
        Err(GitHubError(cause.into()))
    }
}

impl fmt::Debug for GitHub {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("GitHub")
            .field("repository", &self.repository)
            .finish_non_exhaustive()
    }
}
