//! Links an account to a GitHub user from a terminal.

use engram_loop::{Config, Home};
use engram_store::plumbing::{DeviceCode, GitHubApp};

use crate::{accounts::Accounts, error::WebError};

/// GitHub's device flow, by which an account is linked to whichever user enters a code there. It is
/// how an agent's account gets the rights of a bot.
#[derive(Debug)]
pub struct DeviceLink {
    home: Home,
    account: String,
    app: GitHubApp,
    code: DeviceCode,
}

impl DeviceLink {
    /// Asks GitHub for a code with which to link `account`.
    pub fn start(home: &Home, account: &str) -> Result<Self, WebError> {
        // Trying it on a copy reports a wrong name before anyone has entered a code.
        Accounts::load(home)?.unlink_github(account)?;
        let app = super::app_in(&Config::load(home)?)?;
        Ok(Self {
            code: app.device_code()?,
            home: home.clone(),
            account: account.to_owned(),
            app,
        })
    }

    /// Returns the code to enter.
    pub fn code(&self) -> &str {
        &self.code.user_code
    }

    /// Returns the page on which to enter it.
    pub fn url(&self) -> &str {
        &self.code.verification_uri
    }

    /// Waits until the code has been entered, links the account in the name of `actor`, and returns
    /// the user's name on GitHub.
    pub fn finish(self, actor: &str) -> Result<String, WebError> {
        let user = self.app.user_of_device(&self.code)?;
        let login = user.login.clone();
        Accounts::update_as(&self.home, actor, |accounts| {
            accounts.link_github(&self.account, user)
        })?;
        Ok(login)
    }
}
