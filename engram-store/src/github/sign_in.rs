//! Finds out who someone is on GitHub, through a browser or through the device flow.
//!
//! The user's token is used for that one question, and is then dropped.

use std::{
    fmt,
    time::{Duration, Instant},
};

use engram_model::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{GitHubError, rest::Call};

const TIMEOUT: Duration = Duration::from_secs(15);
const TOKEN_PATH: &str = "/login/oauth/access_token";
/// What GitHub has a client add to its interval each time that it polls too fast.
const SLOW_DOWN: Duration = Duration::from_secs(5);
/// How much of GitHub's message an error repeats.
const SHOWN_MESSAGE_LENGTH: usize = 200;

/// The app that an instance has registered on GitHub.
#[derive(Clone)]
pub struct GitHubApp {
    /// The base URL at which people sign in.
    pub url: String,
    /// The base URL of the same host's REST API.
    pub api: String,
    /// The app's id.
    pub client_id: String,
    /// The app's secret, which the device flow does without.
    pub client_secret: String,
}

/// A user of one GitHub host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitHubUser {
    /// The base URL of the host, within which the id is unique.
    #[serde(default)]
    pub host: String,
    /// The numeric id, which never passes to another user.
    pub id: u64,
    /// The user's name when it was last seen. It may since have changed hands.
    pub login: String,
}

/// What a user is to enter on GitHub, to say that they are at this device.
#[derive(Debug, Deserialize)]
pub struct DeviceCode {
    /// The code to enter.
    pub user_code: String,
    /// The page on which to enter it.
    pub verification_uri: String,
    device_code: String,
    /// The seconds between two polls.
    interval: u32,
    /// The seconds for which the code lasts.
    expires_in: u32,
}

impl GitHubApp {
    /// Returns the user whose browser has come back to `redirect_uri` with `code`.
    pub fn user_of_code(
        &self,
        code: &str,
        verifier: &str,
        redirect_uri: &str,
    ) -> Result<GitHubUser, GitHubError> {
        let form = [
            ("client_secret", self.client_secret.as_str()),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", redirect_uri),
        ];
        self.user_of(&self.post(TOKEN_PATH, &form)?)
    }

    /// Starts the device flow.
    pub fn device_code(&self) -> Result<DeviceCode, GitHubError> {
        let reply = self.post("/login/device/code", &[])?;
        DeviceCode::deserialize(&reply).map_err(|_| refusal_in(&reply))
    }

    /// Waits until a user has entered `code`, and returns that user.
    pub fn user_of_device(&self, code: &DeviceCode) -> Result<GitHubUser, GitHubError> {
        let form = [
            ("device_code", code.device_code.as_str()),
            ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
        ];
        let started = Instant::now();
        let mut interval = Duration::from_secs(code.interval.into());
        while started.elapsed().as_secs() < code.expires_in.into() {
            std::thread::sleep(interval);
            let reply = self.post(TOKEN_PATH, &form)?;
            match reply["error"].as_str() {
                Some("authorization_pending") => {}
                Some("slow_down") => interval += SLOW_DOWN,
                _ => return self.user_of(&reply),
            }
        }
        Err(GitHubError::new(
            "the code was not entered in time; start again",
        ))
    }

    /// Returns the user for whom `grant` has a token.
    fn user_of(&self, grant: &Value) -> Result<GitHubUser, GitHubError> {
        let token = grant["access_token"]
            .as_str()
            .ok_or_else(|| refusal_in(grant))?;
        let url = format!("{}/user", self.api);
        let reply = Call::get(&url, token)
            .send()
            .map_err(|failure| failure.explain("try again"))?;
        let user: GitHubUser =
            serde_json::from_value(reply.json.unwrap_or_default()).map_err(|_| {
                GitHubError::new("the answer names no user; check the setting `github.url`")
            })?;
        Ok(GitHubUser {
            host: self.url.clone(),
            ..user
        })
    }

    /// Sends a form, and returns the JSON of the answer. GitHub reports most errors with the status 200.
    fn post(&self, path: &str, form: &[(&str, &str)]) -> Result<Value, GitHubError> {
        let url = format!("{}{path}", self.url);
        let fields = form
            .iter()
            .copied()
            .chain([("client_id", self.client_id.as_str())]);
        let mut response = crate::http::client(&url, TIMEOUT)
            .post(&url)
            .header("Accept", "application/json")
            .send_form(fields)
            .map_err(|error| {
                GitHubError::new(format!("it can't be reached ({error}); try again"))
            })?;
        let text = response.body_mut().read_to_string().unwrap_or_default();
        serde_json::from_str(&text).map_err(|_| {
            GitHubError::new(format!(
                "it answered {}; try again, or check the setting `github.url`",
                response.status()
            ))
        })
    }
}

fn refusal_in(reply: &Value) -> GitHubError {
    let message = reply["error_description"]
        .as_str()
        .or(reply["error"].as_str());
    let message = excerpt(
        message.unwrap_or("its answer can't be understood"),
        SHOWN_MESSAGE_LENGTH,
    );
    let next_step = match reply["error"].as_str() {
        Some("access_denied") => "start again, and allow the app there",
        Some("device_flow_disabled") => "switch the device flow on in the app's settings there",
        _ => "start again, or check the app's settings there and `github.client_id` here",
    };
    GitHubError::new(format!("{}; {next_step}", message.trim_end_matches('.')))
}

/// Leaves out the secret.
impl fmt::Debug for GitHubApp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("GitHubApp")
            .field("url", &self.url)
            .finish_non_exhaustive()
    }
}
