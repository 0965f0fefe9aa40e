use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::{Sandbox, mcp::Client};

/// Ends the server if the test fails first.
struct Served(std::process::Child);

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn hooks_tools_and_runs_work_against_a_server_which_stops_cleanly() {
    let note = "# Kiln\n\n- [fact] The kiln vents open before firing. [[Glaze recipies]]\n";
    let server = Sandbox::new(&[("kiln.md", note), ("glaze.md", "# Glaze recipes\n")]);
    server.ok("reflect init --domain kb");
    let token = server.ok("users add bot --agent");
    assert_eq!(server.run("users add reader", "short\n").code, 2);
    assert!(
        server
            .ok("users grant bot kb curate")
            .contains("kb: curate")
    );
    let (mut served, mut line) = (
        Served(
            server
                .command("serve --listen 127.0.0.1:0 --lease 3 --json")
                .spawn()
                .unwrap(),
        ),
        String::new(),
    );
    BufReader::new(served.0.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let url = serde_json::from_str::<Value>(&line).unwrap()["link"]
        .as_str()
        .unwrap()
        .to_owned();

    let runner = Sandbox::new(&[]);
    runner.put("token", &format!("\u{FEFF}{}\r\n", token.trim()));
    let remote = format!("--remote {url} --token-file token");
    assert!(
        runner
            .run(&format!("hook start {remote}"), "{}")
            .out
            .contains("- kb")
    );
    let mut client = Client::start(&runner, &format!("mcp {remote}"));
    assert_eq!(
        client
            .call("search_engrams", json!({ "query": "vents" }))
            .unwrap()["hits"][0]["title"],
        "Kiln"
    );
    assert!(
        client
            .call("read_engram", json!({ "id": "nothing" }))
            .unwrap_err()
            .contains("not found")
    );
    client.close();

    runner.ok(&format!("evolve run {remote}"));
    assert!(
        server.get("kb/kiln.md").contains("[[Glaze recipes]]")
            && runner.run(&format!("evolve run {remote}"), "").code == 1
    );
    let script = crate::repository().join("engram-cli/tests/cli/stand_in.sh");
    runner.ok(&format!(
        "config set agent.command 'sh {} {}'",
        script.display(),
        runner.path("agent").display()
    ));
    let write = json!({ "name": "write_reflection", "arguments": { "page": "guide", "section": "Kiln", "content": "Open it.", "sources": ["kiln", "glaze"] } });
    // The agent outlasts the lease, so it must be renewed.
    runner.put("agent/calls", &format!("!sleep 4\n{write}\n"));
    let run = runner
        .command("reflect run --json")
        .env("ENGRAM_REMOTE_URL", &url)
        .env("ENGRAM_REMOTE_TOKEN", token.trim())
        .output()
        .unwrap();
    let run: Value = serde_json::from_slice(&run.stdout).unwrap();
    assert!(
        run["ran"]["outcome"] == "done" && run["ran"]["settled"].as_array().unwrap().len() == 2,
        "{run}"
    );
    assert!(
        !runner.get("agent/environment").contains(token.trim())
            && server.ok("log --limit 1").contains("process:bot")
    );

    server.ok("users token bot --revoke");
    assert!(
        runner
            .run(&format!("evolve run {remote}"), "")
            .err
            .contains("revoked")
    );
    server
        .sealed("sh")
        .args(["-c", &format!("kill {}", served.0.id())])
        .status()
        .unwrap();
    assert!(served.0.wait().unwrap().success());
    assert_eq!(runner.run(&format!("hook start {remote}"), "{}").code, 0);
}
