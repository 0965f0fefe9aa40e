//! A temporary home with two domains, and a server for it.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::JoinHandle,
};

use engram_loop::{Checksum, Home, Memory, Options, PageSection, Scope, SectionDraft};
use engram_web::{Accounts, Right, ServeOptions, Server, WebError};
use tempfile::TempDir;

use super::client::{Client, Reply};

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
pub(crate) struct Site {
    dir: TempDir,
    /// The folders that are opened as domains, within the site.
    pub(crate) roots: Vec<&'static str>,
    /// The link that the server gives to open.
    pub(crate) link: String,
    /// The server's address, with its scheme and no path.
    pub(crate) url: String,
    /// Each account's token.
    pub(crate) tokens: BTreeMap<String, String>,
    stop: Arc<AtomicBool>,
    server_thread: Option<JoinHandle<()>>,
}

impl Site {
    pub(crate) fn new() -> Self {
        let site = Self {
            dir: tempfile::tempdir().unwrap(),
            roots: vec!["kb", "vault"],
            link: String::new(),
            url: String::new(),
            tokens: BTreeMap::new(),
            stop: Arc::default(),
            server_thread: None,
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

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.dir.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new(Home::at(self.path("home")));
        options.roots = self.roots.iter().map(|root| self.path(root)).collect();
        options.offline = true;
        options.actor = Some("human:owner".into());
        options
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
        let mut options = ServeOptions::new(self.options());
        options.listen.set_port(0);
        self.stop = options.stop.clone();
        adjust(&mut options);
        let server = Server::bind(options).unwrap();
        self.link = server.link().to_owned();
        self.url = format!("http://{}", server.address());
        self.server_thread = Some(std::thread::spawn(move || server.run().unwrap()));
        self
    }

    /// Stops the server, and waits until it has ended.
    pub(crate) fn stop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some(thread) = self.server_thread.take() {
            let ended = thread.join();
            assert!(
                ended.is_ok() || std::thread::panicking(),
                "the server panicked"
            );
        }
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

impl Drop for Site {
    fn drop(&mut self) {
        self.stop();
    }
}
