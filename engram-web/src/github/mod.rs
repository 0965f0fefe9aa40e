//! What the server asks of GitHub: who someone is, and who may do what in a repository.

mod device;
mod rights;

pub use device::DeviceLink;
use engram_loop::Config;
use engram_store::plumbing::GitHubApp;
pub(crate) use rights::{RepositoryRights, follow_rights};

use crate::error::WebError;

/// Returns the app through which people sign in, without its secret.
pub(crate) fn app_in(config: &Config) -> Result<GitHubApp, WebError> {
    let settings = config.github();
    let Some(client_id) = settings.client_id.clone() else {
        return Err(WebError::Invalid(
            "this instance has no app on GitHub; register one, and give its id with `engram config set \
             github.client_id ID`".into(),
        ));
    };
    Ok(GitHubApp {
        url: settings.url()?,
        api: settings.api(),
        client_id,
        client_secret: String::new(),
    })
}

/// Like [`app_in`], with the secret that a sign-in through a browser takes.
pub(crate) fn app_with_secret(config: &Config) -> Result<GitHubApp, WebError> {
    let app = app_in(config)?;
    let client_secret = config.github().client_secret().map_err(|cause| {
        WebError::Invalid(format!(
            "signing in with GitHub takes the app's secret, and {cause}; set it for the server"
        ))
    })?;
    Ok(GitHubApp {
        client_secret,
        ..app
    })
}
