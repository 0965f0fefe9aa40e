//! The settings under `github`, and the two base URLs that follow from them.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use super::Config;
use crate::Error;

pub(super) const DEFAULT_URL: &str = "https://github.com";
pub(super) const DEFAULT_API: &str = "https://api.github.com";
pub(super) const DEFAULT_TOKEN_VARIABLE: &str = "GITHUB_TOKEN";
pub(super) const DEFAULT_SECRET_VARIABLE: &str = "GITHUB_CLIENT_SECRET";
pub(super) const DEFAULT_RIGHTS_SECONDS: u32 = 300;
/// Where GitHub Enterprise Server has its API.
const ENTERPRISE_API_PATH: &str = "/api/v3";

/// How engram reaches GitHub.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct GitHubSettings {
    url: Option<String>,
    api: Option<String>,
    token_env: String,
    /// The id of the app through which people sign in.
    pub client_id: Option<String>,
    client_secret_env: String,
    #[serde(rename = "rights_timeout")]
    rights_seconds: u32,
}

impl GitHubSettings {
    /// Returns the base URL of the REST API.
    pub fn api(&self) -> String {
        match (&self.api, &self.url) {
            (Some(api), _) => api.trim_end_matches('/').to_owned(),
            (None, Some(url)) => api_of(url.trim_end_matches('/')),
            (None, None) => DEFAULT_API.to_owned(),
        }
    }

    /// Returns the base URL at which people sign in. It fails if the settings put that and the API
    /// on different hosts, since the one would be sent the other's tokens.
    pub fn url(&self) -> Result<String, Error> {
        let api = self.api();
        let url = match &self.url {
            Some(url) => url.trim_end_matches('/').to_lowercase(),
            None => match api.strip_suffix(ENTERPRISE_API_PATH) {
                Some(url) => url.to_lowercase(),
                None => api.to_lowercase().replacen("://api.", "://", 1),
            },
        };
        if !url.starts_with("https://") && !url.starts_with("http://") {
            return Err(Error::invalid(
                "`github.url` must start with https://; set it to the address of your GitHub",
            ));
        }
        let api = format!("{}/", api.to_lowercase());
        let hosts = [url.clone(), url.replacen("://", "://api.", 1)];
        if !hosts
            .iter()
            .any(|host| api.starts_with(&format!("{host}/")))
        {
            return Err(Error::invalid(
                "`github.api` is not on the host of `github.url`; set only `github.url`",
            ));
        }
        Ok(url)
    }

    /// Returns the token with which the API is called.
    pub fn token(&self) -> Result<String, String> {
        read_variable(&self.token_env).ok_or_else(|| format!("{} holds no token", self.token_env))
    }

    /// Returns the secret of the app through which people sign in.
    pub fn client_secret(&self) -> Result<String, String> {
        read_variable(&self.client_secret_env)
            .ok_or_else(|| format!("{} holds no secret", self.client_secret_env))
    }

    /// Returns how long rights last after they were read from GitHub.
    pub fn rights_timeout(&self) -> Duration {
        Duration::from_secs(self.rights_seconds.into())
    }

    pub(crate) fn has_default_api(&self) -> bool {
        self.api() == DEFAULT_API
    }
}

impl Config {
    /// Returns how GitHub is reached.
    #[doc(hidden)]
    pub fn github(&self) -> &GitHubSettings {
        &self.settings.github
    }

    /// Returns the name and the folder of each domain that takes rights from a repository, with that.
    #[doc(hidden)]
    pub fn sources_of_rights(&self) -> Vec<(String, PathBuf, String)> {
        let sources = self.listed().into_iter().filter_map(|domain| {
            let repository = self.settings.domains[domain.key].rights_from.clone()?;
            Some((domain.name, domain.root, repository))
        });
        sources.collect()
    }

    /// Returns the address at which others reach this instance, if the settings give one.
    #[doc(hidden)]
    pub fn public_url(&self) -> Option<&str> {
        Some(self.settings.public_url.as_deref()?.trim_end_matches('/'))
    }
}

/// Returns the API of the GitHub at `url`. GitHub's own clouds have it on a host of its own.
fn api_of(url: &str) -> String {
    let url = url.to_lowercase();
    if url == DEFAULT_URL || url.ends_with(".ghe.com") {
        url.replacen("://", "://api.", 1)
    } else {
        format!("{url}{ENTERPRISE_API_PATH}")
    }
}

fn read_variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Default for GitHubSettings {
    fn default() -> Self {
        Self {
            url: None,
            api: None,
            token_env: DEFAULT_TOKEN_VARIABLE.into(),
            client_id: None,
            client_secret_env: DEFAULT_SECRET_VARIABLE.into(),
            rights_seconds: DEFAULT_RIGHTS_SECONDS,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(url: Option<&str>, api: Option<&str>) -> GitHubSettings {
        GitHubSettings {
            url: url.map(str::to_owned),
            api: api.map(str::to_owned),
            ..GitHubSettings::default()
        }
    }

    #[test]
    fn either_base_url_gives_the_other() {
        for (url, api) in [
            (DEFAULT_URL, DEFAULT_API),
            ("https://git.example.com", "https://git.example.com/api/v3"),
            ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ] {
            assert_eq!(settings(Some(url), None).api(), api);
            assert_eq!(settings(None, Some(api)).url().unwrap(), url);
        }
    }

    #[test]
    fn an_api_on_another_host_is_refused() {
        for api in [DEFAULT_API, "https://git.example.com.example.org/api/v3"] {
            assert!(
                settings(Some("https://git.example.com"), Some(api))
                    .url()
                    .is_err()
            );
        }
    }
}
