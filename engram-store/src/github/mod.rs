//! Calls GitHub. This file has the three calls that a pull request takes.

#[cfg(feature = "http")]
mod collaborators;
#[cfg(feature = "http")]
mod rest;
#[cfg(feature = "http")]
mod sign_in;

use std::{fmt, time::Duration};

use engram_model::text::without_controls;
use serde_json::{Value, json};

#[cfg(feature = "http")]
pub use self::{
    collaborators::{Collaborators, Permission},
    sign_in::{DeviceCode, GitHubApp, GitHubUser},
};

/// GitHub refuses a description of more than 65,536 characters.
const MAX_DESCRIPTION_BYTES: usize = 60_000;

/// One repository on GitHub.
pub struct GitHub {
    /// The base URL of the REST API.
    pub api: String,
    /// The repository, as `owner/name`.
    pub repository: String,
    /// The token with which it is called.
    pub token: String,
}

/// Why a call to GitHub failed.
#[derive(Debug, thiserror::Error)]
#[error("GitHub: {message}")]
pub struct GitHubError {
    message: String,
    /// How long GitHub asks its caller to wait, if a rate limit is the cause.
    pub wait: Option<Duration>,
}

impl GitHubError {
    fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            wait: None,
        }
    }
}

impl GitHub {
    /// Returns the URL of the open pull request from `branch`, if there is one.
    pub fn open_request_url(&self, branch: &str) -> Result<Option<String>, GitHubError> {
        Ok(self.open_request(branch)?.as_ref().map(url_of))
    }

    /// Opens a pull request, or adds `summary` to the one that is open. Returns its URL.
    pub fn propose(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        summary: &str,
    ) -> Result<String, GitHubError> {
        let title = without_controls(title);
        let mut summary = without_controls(summary);
        summary.truncate(summary.floor_char_boundary(MAX_DESCRIPTION_BYTES));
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
        Ok(url_of(&request))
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
        let call = rest::Call {
            method,
            body,
            may_wait: true,
            ..rest::Call::get(&url, &self.token)
        };
        let advice = format!(
            "check that the token may write pull requests in {}",
            self.repository
        );
        let reply = call.send().map_err(|failure| failure.explain(&advice))?;
        Ok(reply.json.unwrap_or_default())
    }

    #[cfg(not(feature = "http"))]
    fn call(&self, _: &str, _: &str, _: Option<Value>) -> Result<Value, GitHubError> {
        let cause = "this build can't reach GitHub; switch on the feature `http` of engram-loop";
        Err(GitHubError::new(cause))
    }
}

fn url_of(request: &Value) -> String {
    request["html_url"].as_str().unwrap_or_default().to_owned()
}

impl fmt::Debug for GitHub {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("GitHub")
            .field("repository", &self.repository)
            .finish_non_exhaustive()
    }
}
