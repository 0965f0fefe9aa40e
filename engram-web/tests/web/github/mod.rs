//! Sign-ins and rights that come from GitHub, against a mock of it.

mod mock;
mod rights;
mod sign_in;

use std::time::Duration;

use engram_web::{Accounts, DeviceLink, Right};
use mock::GitHub;

use crate::support::{Site, eventually};

/// A site whose `kb` takes its rights from `acme/notes`, in which the user 7 may write.
struct Team {
    site: Site,
    github: GitHub,
}

impl Team {
    /// Starts the server with these further settings, and waits until it has read the rights once.
    fn start(settings: &[(&str, &str)]) -> Self {
        let github = GitHub::start();
        github.grant("notes", 7, Some("write"));
        let site =
            Site::new().with_account("keeper", &[("kb", Right::Admin), ("vault", Right::Admin)]);
        site.configure(&[
            ("github.url", &github.url),
            ("github.client_id", mock::CLIENT_ID),
            ("github.client_secret_env", mock::SECRET_VARIABLE),
            ("github.token_env", mock::SECRET_VARIABLE),
            ("domains.kb.rights_from", "acme/notes"),
        ]);
        site.configure(settings);
        let site = site.serve_with(|options| options.github_interval = Duration::from_millis(100));
        eventually("the rights are read", || {
            site.memory().home().data_dir().github_rights().exists()
        });
        Self { site, github }
    }

    /// Adds an agent, and links it by the device flow to the GitHub user `id`.
    fn with_bot(mut self, name: &str, id: u64) -> Self {
        let token = self.site.update_accounts(|accounts, _| {
            accounts.add(name, None)?;
            accounts.new_token(name)
        });
        self.site.tokens.insert(name.into(), token);
        self.link(name, id).unwrap();
        self
    }

    fn link(&self, name: &str, id: u64) -> Result<String, engram_web::WebError> {
        self.github.world().user = (id, "deploy-bot");
        DeviceLink::start(self.site.memory().home(), name)?.finish("human:owner")
    }

    fn right(&self, name: &str, domain: &str) -> Option<Right> {
        let memory = self.site.memory();
        let accounts = Accounts::load(memory.home()).unwrap().list(&memory);
        accounts
            .iter()
            .find(|account| account.name == name)?
            .rights
            .get(domain)
            .copied()
    }

    #[track_caller]
    fn wait_for_right(&self, name: &str, right: Option<Right>) {
        eventually(&format!("{name} has {right:?}"), || {
            self.right(name, "kb") == right
        });
    }

    #[track_caller]
    fn wait_for_trouble(&self, words: &str) {
        let keeper = self.site.person("keeper");
        eventually(&format!("Maintenance says {words}"), || {
            keeper.get("/maintenance").text.contains(words)
        });
    }
}
