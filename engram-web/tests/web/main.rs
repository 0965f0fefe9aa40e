//! A real server on loopback, with real folders and git.

mod guards;
mod roles;
mod team;

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use engram_loop::{Home, Memory, Options, Scope, SectionDraft};
use engram_web::{Accounts, Right, ServeOptions, Server};
use serde_json::{Value, json};

const PASSWORD: &str = "correct horse";
const MANIFEST: &str = "---\nreflection: on\njournal: on\nlearn: on\nwebhook: on\n---\n";

/// The domain `kb`, whose engrams say "plum", and the private `vault`, where everything says "zebra".
struct Site {
    dir: tempfile::TempDir,
    link: String,
    url: String,
    tokens: BTreeMap<String, String>,
    stop: Arc<AtomicBool>,
    thread: Option<std::thread::JoinHandle<()>>,
}

#[derive(Clone, Default)]
struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
    csrf: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    text: String,
    headers: ureq::http::HeaderMap,
}

impl Site {
    fn new() -> Self {
        let (dir, [link, url]) = (tempfile::tempdir().unwrap(), Default::default());
        let site = Self {
            dir,
            link,
            url,
            tokens: BTreeMap::new(),
            stop: Arc::default(),
            thread: None,
        };
        site.put("kb/MANIFEST.md", MANIFEST);
        site.put(
            "kb/plum.md",
            "---\ntitle: Plum glaze\ntype: decision\n---\n- [fact] Plum fires at cone six. [[Zebrb kiln]]\n",
        );
        site.put(
            "vault/MANIFEST.md",
            &format!("{MANIFEST}## Scope\n- zebra things\n"),
        );
        site.put("vault/zebra.md", "---\ntitle: Zebra kiln\ntype: decision\n---\n- [fact] Zebra fires at cone six.\n- supersedes [[kb:Plum glaze]]\n- see [[Lost zebra]]\n");
        for (domain, source, content) in [
            (
                "kb",
                "plum",
                "It fires **hot** and slow. See [[Plum glaze]].",
            ),
            ("vault", "zebra", "Zebra."),
        ] {
            let mut writing = SectionDraft::default();
            (
                writing.page,
                writing.section,
                writing.content,
                writing.sources,
            ) = (
                "guide".into(),
                "Firing".into(),
                content.into(),
                vec![source.into()],
            );
            site.memory()
                .scoped(Scope::agent("tool/1"))
                .writer()
                .write_reflection(Some(domain), &writing)
                .unwrap();
        }
        site
    }

    fn path(&self, path: &str) -> PathBuf {
        self.dir.path().join(path)
    }

    fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn options(&self) -> Options {
        let mut options = Options::new(Home::at(self.path("home")));
        (options.roots, options.offline, options.actor) = (
            vec![self.path("kb"), self.path("vault")],
            true,
            Some("human:owner".into()),
        );
        options
    }

    fn memory(&self) -> Memory {
        Memory::open(self.options()).unwrap()
    }

    fn accounts<T>(&self, change: impl FnOnce(&mut Accounts, &Memory) -> T) -> T {
        Accounts::update(self.memory().home(), |accounts| {
            Ok(change(accounts, &self.memory()))
        })
        .unwrap()
    }

    fn with(mut self, name: &str, rights: &[(&str, Right)]) -> Self {
        let token = self.accounts(|accounts, memory| {
            accounts.add(name, Some(PASSWORD)).unwrap();
            rights.iter().for_each(|(domain, right)| {
                accounts
                    .grant(name, memory.root(domain).unwrap(), Some(*right))
                    .unwrap()
            });
            accounts.new_token(name).unwrap()
        });
        self.tokens.insert(name.into(), token);
        self
    }

    fn serve(mut self, adjust: impl FnOnce(&mut ServeOptions)) -> Self {
        let mut options = ServeOptions::new(self.options());
        options.listen.set_port(0);
        options.stop = self.stop.clone();
        adjust(&mut options);
        let server = Server::bind(options).unwrap();
        (self.link, self.url) = (
            server.link().to_owned(),
            format!("http://{}", server.address()),
        );
        self.thread = Some(std::thread::spawn(move || server.run().unwrap()));
        self
    }

    fn stranger(&self) -> Client {
        Client {
            url: self.url.clone(),
            ..Client::default()
        }
    }

    fn person(&self, name: &str) -> Client {
        self.stranger().entered(
            &self
                .stranger()
                .post("/sign-in", &[("name", name), ("password", PASSWORD)]),
        )
    }

    fn agent(&self, name: &str) -> Client {
        self.stranger().bearing(&self.tokens[name])
    }

    /// The form that edits the one section of kb's page, as it is now.
    fn edit(&self, client: &Client, text: &str) -> Reply {
        let section = self
            .memory()
            .reflection_sections(Some("kb"), "guide")
            .unwrap()
            .pop()
            .unwrap();
        client.post(
            "/pages/kb/guide.md",
            &[
                ("action", "edit"),
                ("section", &section.id),
                ("version", &section.version.to_string()),
                ("text", text),
            ],
        )
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.take().map(std::thread::JoinHandle::join);
    }
}

impl Client {
    fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.into()));
        client
    }

    fn bearing(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    fn entered(&self, reply: &Reply) -> Self {
        let client = self.with(
            "Cookie",
            reply.headers["set-cookie"]
                .to_str()
                .unwrap()
                .split(';')
                .next()
                .unwrap(),
        );
        let page = client.get("/pages/kb/guide.md").text;
        Self {
            csrf: page.split("name=\"csrf\" value=\"").nth(1).unwrap()[..48].to_owned(),
            ..client
        }
    }

    fn send(&self, method: &str, path: &str, kind: &str, body: String) -> Reply {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, value)
        });
        let request = request
            .header("Content-Type", kind)
            .header("Accept", "application/json, text/event-stream");
        let mut response = engram_loop::plumbing::http_client(Duration::from_secs(60))
            .run(request.body(body).unwrap())
            .unwrap();
        Reply {
            status: response.status().as_u16(),
            text: response.body_mut().read_to_string().unwrap(),
            headers: response.headers().clone(),
        }
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "text/plain", String::new())
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let pair = |(name, value): &(&str, &str)| {
            format!(
                "{name}={}",
                percent_encoding::utf8_percent_encode(value, percent_encoding::NON_ALPHANUMERIC)
            )
        };
        let body: Vec<_> = fields
            .iter()
            .chain(&[("csrf", &*self.csrf)])
            .map(pair)
            .collect();
        self.send(
            "POST",
            path,
            "application/x-www-form-urlencoded",
            body.join("&"),
        )
    }

    fn json(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, "application/json", body.to_string())
    }

    fn rpc(&self, method: &str, params: Value) -> Reply {
        self.json(
            "/mcp",
            json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }),
        )
    }

    fn tool(&self, name: &str, arguments: Value) -> Reply {
        self.rpc(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
    }

    fn start(&self, kind: &str, domain: &str) -> Reply {
        self.json(
            "/api/runs",
            json!({ "loop": kind, "domain": domain, "runner": "test", "max_items": 5 }),
        )
    }
}

impl Reply {
    fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }

    fn is_served(&self) -> bool {
        self.status < 400 && !self.text.contains("\"isError\":true")
    }
}

/// Waits for what a thread of the server does.
fn eventually(what: &str, holds: impl Fn() -> bool) {
    assert!(
        (0..1200)
            .inspect(|_| std::thread::sleep(Duration::from_millis(50)))
            .any(|_| holds()),
        "{what}"
    );
}
