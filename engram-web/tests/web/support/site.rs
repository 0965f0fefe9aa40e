//! A temporary home with two domains, and a server for it.

use std::{collections::BTreeMap, fs, path::PathBuf};

use engram_loop::{Checksum, Config, Home, Memory, Options, PageSection, Scope, SectionDraft};
use engram_web::{Accounts, Right, ServeOptions, WebError};
use tempfile::TempDir;

use super::{
    client::{Client, Reply},
    database::{Database, SERVER_VARIABLE},
    server::RunningServer,
};

/// The password of every account.
pub(crate) const PASSWORD: &str = "correct horse";
/// The link to the one reflection of `kb`, whose one section is "Firing".
pub(crate) const GUIDE: &str = "/pages/kb/guide.md";

const MANIFEST: &str = "---\nreflection: on\njournal: on\nlearn: on\nwebhook: on\n---\n";
/// Its link is a near miss of the vault's title, which no suggestion may give away.
const PLUM: &str = "\
---
title: Plum glaze
type: decision
---
- [fact] Plum fires at cone six. [[Zebrb kiln]]
";
const ZEBRA: &str = "\
---
title: Zebra kiln
type: decision
---
- [fact] Zebra fires at cone six.
- supersedes [[kb:Plum glaze]]
- see [[Lost zebra]]
";

/// The domain `kb`, whose engrams say "plum", and the private `vault`, where everything says
/// "zebra". Its server stops when it is dropped.
///
/// A site is set up as files. If it has a database, it moves there when it is first served, and the
/// test then looks at it as a further machine of the instance would.
pub(crate) struct Site {
    server: Option<RunningServer>,
    /// The test's own way into the database, once the site has moved there.
    home_in_database: Option<Home>,
    database: Option<Database>,
    dir: TempDir,
    /// The folders that are opened as domains, within the site.
    pub(crate) roots: Vec<&'static str>,
    /// The link that the server gives to open.
    pub(crate) link: String,
    /// The server's address, with its scheme and no path.
    pub(crate) url: String,
    /// Each account's token.
    pub(crate) tokens: BTreeMap<String, String>,
}

impl Site {
    /// Returns a site on whichever store the tests are run against.
    pub(crate) fn new() -> Self {
        match std::env::var_os(SERVER_VARIABLE) {
            Some(_) => Self::in_database(),
            None => Self::on_files(),
        }
    }

    pub(crate) fn in_database() -> Self {
        Self {
            database: Some(Database::create()),
            ..Self::on_files()
        }
    }

    /// Returns a site for a test of what only folders and checkouts can do.
    pub(crate) fn on_files() -> Self {
        let site = Self {
            server: None,
            home_in_database: None,
            database: None,
            dir: tempfile::tempdir().unwrap(),
            roots: vec!["kb", "vault"],
            link: String::new(),
            url: String::new(),
            tokens: BTreeMap::new(),
        };
        site.write("kb/MANIFEST.md", MANIFEST);
        site.write("kb/plum.md", PLUM);
        site.write(
            "vault/MANIFEST.md",
            &format!("{MANIFEST}## Scope\n- zebra things\n"),
        );
        site.write("vault/zebra.md", ZEBRA);
        site.write_guide(
            "kb",
            "plum",
            "It fires **hot** and slow. See [[Plum glaze]].",
        );
        site.write_guide("vault", "zebra", "Zebra.");
        site
    }

    fn write_guide(&self, domain: &str, source: &str, content: &str) {
        let mut draft = SectionDraft::default();
        draft.page = "guide".into();
        draft.section = "Firing".into();
        draft.content = content.into();
        draft.sources = vec![source.into()];
        let agent = self.memory().narrowed(Scope::agent("tool/1"));
        agent
            .writer()
            .write_reflection(Some(domain), &draft)
            .unwrap();
    }

    /// Returns where a file of the site is. That of a domain in a database is in the test's copy.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        if self.home_in_database.is_some() && self.roots.contains(&first) {
            return self.memory().root(first).unwrap().join(rest);
        }
        self.dir.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        match &self.home_in_database {
            Some(home) if path.starts_with(home.config.parent().unwrap()) => {
                home.data_dir().replace(&path, text.as_bytes()).unwrap();
            }
            _ => {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
            }
        }
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    pub(crate) fn options(&self) -> Options {
        if let Some(home) = &self.home_in_database {
            return Self::options_for(home.clone());
        }
        let mut options = Self::options_for(Home::at(self.path("home")));
        options.roots = self.roots.iter().map(|root| self.path(root)).collect();
        options
    }

    /// Returns the options of the machine `name`, which reaches the site's database at `url`.
    pub(crate) fn machine(&self, name: &str, url: &str) -> Options {
        Self::options_for(
            Home::at(self.dir.path().join(name))
                .in_database(url)
                .unwrap(),
        )
    }

    pub(crate) fn options_for(home: Home) -> Options {
        let mut options = Options::new(home);
        options.offline = true;
        options.actor = Some("human:owner".into());
        options
    }

    /// Registers the domains, and gives these settings their values.
    pub(crate) fn configure(&self, settings: &[(&str, &str)]) {
        let change = |config: &mut Config| {
            for root in self
                .roots
                .iter()
                .filter(|_| self.home_in_database.is_none())
            {
                config.add_domain(&self.path(root), None)?;
            }
            Ok(())
        };
        let home = self.options().home;
        Config::update(&home, false, change).unwrap();
        for (key, value) in settings {
            Config::update(&home, false, |config| config.set(key, value)).unwrap();
        }
    }

    /// Opens the memory beside the server, with every right.
    pub(crate) fn memory(&self) -> Memory {
        Memory::open(self.options()).unwrap()
    }

    pub(crate) fn update_accounts<T>(
        &self,
        change: impl FnOnce(&mut Accounts, &Memory) -> Result<T, WebError>,
    ) -> T {
        let memory = self.memory();
        Accounts::update(memory.home(), |accounts| change(accounts, &memory)).unwrap()
    }

    /// Adds an account that has both a password and a token.
    pub(crate) fn with_account(mut self, name: &str, rights: &[(&str, Right)]) -> Self {
        let token = self.update_accounts(|accounts, memory| {
            accounts.add(name, Some(PASSWORD))?;
            for &(domain, right) in rights {
                accounts.grant(name, memory.root(domain)?, Some(right))?;
            }
            accounts.new_token(name)
        });
        self.tokens.insert(name.into(), token);
        self
    }

    pub(crate) fn serve(self) -> Self {
        self.serve_with(|_| {})
    }

    /// Starts the server on a free port of loopback, with the options that `adjust` leaves.
    pub(crate) fn serve_with(mut self, adjust: impl FnOnce(&mut ServeOptions)) -> Self {
        let options = match &self.database {
            Some(database) => {
                if self.home_in_database.is_none() {
                    self.memory().copy_to_database(&database.url).unwrap();
                    self.home_in_database = Some(self.machine("beside", &database.url).home);
                }
                self.machine("first", &database.url)
            }
            None => self.options(),
        };
        let server = self.server.insert(RunningServer::start(options, adjust));
        self.link.clone_from(&server.link);
        self.url.clone_from(&server.url);
        self
    }

    /// Starts a further server on the site's database, with an empty disk.
    pub(crate) fn another_server(&self, name: &str) -> RunningServer {
        RunningServer::start(self.machine(name, &self.database().url), |_| {})
    }

    /// Stops the server, and waits until it has ended.
    pub(crate) fn stop(&mut self) {
        self.server = None;
    }

    /// Stops the server, and starts another at the same address.
    pub(crate) fn restart(mut self) -> Self {
        self.stop();
        let address = self.url.trim_start_matches("http://").parse().unwrap();
        self.serve_with(|options| options.listen = address)
    }

    /// Returns the version that a form for the file at `path` carries.
    pub(crate) fn version_of(&self, path: &str) -> String {
        Checksum::of(self.read(path)).to_string()
    }

    /// Returns a client with no credential.
    pub(crate) fn stranger(&self) -> Client {
        Client::new(&self.url)
    }

    /// Returns a client that has signed in with the account's password.
    pub(crate) fn person(&self, name: &str) -> Client {
        let stranger = self.stranger();
        let reply = stranger.post("/sign-in", &[("name", name), ("password", PASSWORD)]);
        stranger.with_session_from(&reply)
    }

    /// Returns a client that sends the account's token.
    pub(crate) fn agent(&self, name: &str) -> Client {
        self.stranger().with_token(&self.tokens[name])
    }

    /// Returns the section of [`GUIDE`] as it is on disk.
    pub(crate) fn guide_section(&self) -> PageSection {
        let sections = self.memory().reflection_sections(Some("kb"), "guide");
        sections.unwrap().pop().unwrap()
    }

    /// Has `client` replace the text of the section of [`GUIDE`].
    pub(crate) fn edit_guide(&self, client: &Client, text: &str) -> Reply {
        client.edit_section(&self.guide_section(), text)
    }
}
