//! Hooks, tools and runs that reach a server with `--remote`.

use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use serde_json::{Value, json};

use crate::{Sandbox, mcp::Client, repository};

/// A note with a misspelt link, which the evolve loop can mend.
const KILN: &str = "# Kiln\n\n- [fact] The kiln vents open before firing. [[Glaze recipies]]\n";

/// A running `engram serve` with the agent account `bot`, which curates the domain `kb`.
struct Server {
    sandbox: Sandbox,
    process: Child,
    url: String,
    token: String,
}

impl Server {
    fn start() -> Self {
        let sandbox = Sandbox::new(&[("kiln.md", KILN), ("glaze.md", "# Glaze recipes\n")]);
        sandbox.ok("reflect init --domain kb");
        let token = sandbox.ok("users add bot --agent").trim().to_owned();
        let granted = sandbox.ok("users grant bot kb curate");
        assert!(granted.contains("kb: curate"), "{granted}");

        let mut command = sandbox.command("serve --listen 127.0.0.1:0 --lease 3 --json");
        let mut server = Self {
            process: command.spawn().unwrap(),
            sandbox,
            url: String::new(),
            token,
        };
        let mut first_line = String::new();
        BufReader::new(server.process.stdout.take().unwrap())
            .read_line(&mut first_line)
            .unwrap();
        let announcement: Value = serde_json::from_str(&first_line).unwrap();
        server.url = announcement["link"].as_str().unwrap().to_owned();
        server
    }

    /// Returns another machine, which has the token in a file as a Windows editor saves it.
    fn runner(&self) -> Sandbox {
        let runner = Sandbox::new(&[]);
        runner.put("token", &format!("\u{FEFF}{}\r\n", self.token));
        runner
    }

    /// Returns the command line with which a runner sends `command` to this server.
    fn remote(&self, command: &str) -> String {
        format!("{command} --remote {} --token-file token", self.url)
    }
}

/// Ends the server when its test ends, whether the test passed or not.
impl Drop for Server {
    fn drop(&mut self) {
        if self.process.kill().is_ok() {
            self.process.wait().ok();
        }
    }
}

#[test]
fn an_account_with_a_short_password_is_refused() {
    let run = Sandbox::new(&[]).run("users add reader", "short\n");

    assert_eq!(run.code, 2, "{}", run.err);
}

#[test]
fn a_hook_gives_the_servers_briefing() {
    let server = Server::start();

    let run = server.runner().run(&server.remote("hook start"), "{}");

    assert!(run.out.contains("- kb"), "{}", run.out);
}

#[test]
fn tools_give_the_servers_replies_and_errors() {
    let server = Server::start();
    let runner = server.runner();
    let mut client = Client::start(&runner, &server.remote("mcp"));

    let found = client.call("search_engrams", json!({ "query": "vents" }));
    let missing = client.call("read_engram", json!({ "id": "nothing" }));

    assert_eq!(found.unwrap()["hits"][0]["title"], "Kiln");
    let message = missing.unwrap_err();
    assert!(message.contains("not found"), "{message}");
    client.close();
}

#[test]
fn an_evolve_run_mends_the_servers_files_and_leaves_nothing_to_do() {
    let server = Server::start();
    let runner = server.runner();

    runner.ok(&server.remote("evolve run"));

    let text = server.sandbox.get("kb/kiln.md");
    assert!(text.contains("[[glaze|Glaze recipies]]"), "{text}");
    assert_eq!(runner.run(&server.remote("evolve run"), "").code, 1);
}

#[test]
fn a_reflect_run_renews_its_lease_and_keeps_the_token_from_its_agent() {
    let server = Server::start();
    let runner = server.runner();
    runner.ok(&server.remote("evolve run"));
    runner.ok(&format!(
        "config set agent.command 'sh {} {}'",
        repository()
            .join("engram-cli/tests/cli/stand_in.sh")
            .display(),
        runner.path("agent").display()
    ));
    let write = json!({
        "name": "write_reflection",
        "arguments": {
            "page": "guide",
            "section": "Kiln",
            "content": "Open it.",
            "sources": ["kiln", "glaze"],
        },
    });
    // The agent outlasts the lease of three seconds, so the lease must be renewed.
    runner.put("agent/calls", &format!("!sleep 4\n{write}\n"));

    let output = runner
        .command("reflect run --json")
        .env("ENGRAM_REMOTE_URL", &server.url)
        .env("ENGRAM_REMOTE_TOKEN", &server.token)
        .output()
        .unwrap();

    let beat: Value = serde_json::from_slice(&output.stdout).unwrap();
    let record = &beat["ran"];
    assert_eq!(record["outcome"], "done", "{beat}");
    assert_eq!(record["settled"].as_array().unwrap().len(), 2, "{beat}");
    assert!(!runner.get("agent/environment").contains(&server.token));
    let log = server.sandbox.ok("log --limit 1");
    assert!(log.contains("process:bot"), "{log}");
}

#[test]
fn a_revoked_token_is_refused_at_once() {
    let server = Server::start();
    let runner = server.runner();
    runner.ok(&server.remote("evolve run"));

    server.sandbox.ok("users token bot --revoke");

    let run = runner.run(&server.remote("evolve run"), "");
    assert!(run.err.contains("revoked"), "{}", run.err);
}

#[test]
fn a_server_stops_cleanly_and_a_hook_then_still_succeeds() {
    let mut server = Server::start();
    let runner = server.runner();
    runner.ok(&server.remote("evolve run"));

    let terminate = format!("kill {}", server.process.id());
    let mut shell = server.sandbox.sealed("sh");
    shell.args(["-c", &terminate]).status().unwrap();

    assert_eq!(server.process.wait().unwrap().code(), Some(0));
    assert_eq!(runner.run(&server.remote("hook start"), "{}").code, 0);
}
