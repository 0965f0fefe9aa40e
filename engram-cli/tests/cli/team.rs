use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::{
    Sandbox,
    loops::{call, script, write},
};

/// A checkout of a bare repository, and a loopback stand-in for GitHub that holds the open requests.
struct Team {
    sandbox: Sandbox,
    open: Arc<Mutex<Vec<Value>>>,
}

impl Team {
    fn new(files: &[(&str, &str)]) -> Self {
        let (listener, team) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Self {
                sandbox: Sandbox::new(files),
                open: Arc::default(),
            },
        );
        let api = format!("github.api http://{}", listener.local_addr().unwrap());
        for setting in [
            &api,
            "domains.kb.pull_requests true",
            "domains.kb.repository o/r",
            "public_url https://one.example",
        ] {
            team.sandbox.ok(&format!("config set {setting}"));
        }
        team.sandbox
            .put(".gitignore", "/home\n/agent\n/remote.git\n");
        team.git("init -b main; init --bare remote.git; add .; commit -m start");
        team.git(&format!(
            "remote add origin {}; push -u origin main",
            team.sandbox.path("remote.git").display()
        ));
        let open = team.open.clone();
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(stream.unwrap());
                let head = stream
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n")
                    .to_lowercase();
                let mut body = vec![
                    0;
                    head.lines()
                        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                        .unwrap_or(0)
                ];
                stream.read_exact(&mut body).unwrap();
                let (body, mut open): (Value, _) = (
                    serde_json::from_slice(&body).unwrap_or_default(),
                    open.lock().unwrap(),
                );
                let is_well_formed = [
                    " /repos/o/r/pulls",
                    "authorization: bearer token",
                    "user-agent: ",
                    "x-github-api-version: 2022-11-28",
                ]
                .iter()
                .all(|part| head.contains(part));
                let (status, reply) = match head.split(' ').next().unwrap() {
                    _ if !is_well_formed => (400, json!({})),
                    _ if number == 0 => (429, json!({})),
                    "get" => (200, json!(*open)),
                    "post" if !open.is_empty() => (
                        422,
                        json!({ "errors": [{ "message": "A pull request already exists for o" }] }),
                    ),
                    "post" => {
                        open.push(json!({ "number": 1, "html_url": "https://github.example/1", "head": { "ref": body["head"] }, "body": body["body"] }));
                        (201, open[0].clone())
                    }
                    _ => {
                        open[0]["body"] = body["body"].clone();
                        (200, open[0].clone())
                    }
                };
                _ = write!(
                    stream.get_mut(),
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nRetry-After: 0\r\nContent-Length: {}\r\n\r\n{reply}",
                    reply.to_string().len()
                );
            }
        });
        team
    }

    fn git(&self, lines: &str) -> String {
        let run = |line: &str| {
            let output = self
                .sandbox
                .sealed("git")
                .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
                .args(line.split(' '))
                .output()
                .unwrap();
            assert!(output.status.success(), "git {line}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        lines.split("; ").map(run).collect()
    }

    fn run(&self, kind: &str) -> Value {
        let output = self
            .sandbox
            .command(&format!("{kind} run --json"))
            .env("GITHUB_TOKEN", "token")
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into())
    }
}

#[test]
fn a_team_domain_is_changed_only_by_pull_request() {
    let manifest = ("MANIFEST.md", "---\nsharing: pull-request\n---\n");
    let team = Team::new(&[
        manifest,
        ("a.md", "- summarizes [[b]]\n- summarizes [[c]]\n"),
        ("b.md", ""),
        ("c.md", ""),
    ]);
    let proposed = || team.git("diff --name-only origin/main origin/engram/evolve-kb");
    team.sandbox.put("kb/c.md", "Unshared.\n");
    let first = team.run("evolve");
    assert!(
        first["ran"]["needs_person"][0]
            .as_str()
            .is_some_and(|line| line.contains("unshared work") && line.contains("c.md")),
        "{first}"
    );
    assert_eq!(
        (proposed(), team.git("status --porcelain")),
        ("kb/MANIFEST.md\nkb/b.md\n".into(), " M kb/c.md\n".into())
    );
    assert_eq!(team.run("evolve")["idle"], "nothing is due");

    team.sandbox.put("kb/d.md", "- summarizes [[a]]\n");
    team.git("add kb/d.md; commit -m more; push");
    team.run("evolve");
    assert_eq!(proposed(), "kb/MANIFEST.md\nkb/a.md\nkb/b.md\n");
    assert_eq!(
        team.open.lock().unwrap().pop().unwrap()["body"]
            .as_str()
            .unwrap()
            .matches("Settled:")
            .count(),
        2
    );
    assert!(
        team.run("evolve")["ran"]["pull_request"].is_string(),
        "a closed request frees its items"
    );

    team.git("merge origin/engram/evolve-kb; push");
    team.sandbox.ok("config set public_url https://two.example");
    assert!(
        team.run("evolve")
            .as_str()
            .unwrap()
            .contains("runs at https://one.example")
    );
    assert_eq!(team.sandbox.json("evolve")["total"], 1);
}

#[test]
fn reflections_go_to_a_backup_branch_and_never_into_the_request() {
    let team = Team::new(&[
        ("MANIFEST.md", "---\nsharing: pull-request\n---\n"),
        ("kiln.md", "# Kiln\n"),
    ]);
    team.sandbox.ok("reflect init --domain kb");
    team.git("add kb/MANIFEST.md; commit -m on; push");
    script(
        &team.sandbox,
        &[
            call(
                "edit_engram",
                json!({ "id": "Kiln", "append": "- [fact] Hot" }),
            ),
            write("It is hot.", &["Kiln"]),
        ],
    );
    let ran = team.run("reflect");
    assert_eq!(ran["ran"]["outcome"], "done", "{ran}");
    assert_eq!(
        team.git("diff --name-only origin/main origin/engram/reflect-kb"),
        "kb/kiln.md\n"
    );
    assert!(
        team.git("show origin/engram/reflections-kb:kb/reflections/studio.md")
            .contains("It is hot.")
    );
    assert_eq!(
        (
            team.sandbox.get("kb/kiln.md"),
            team.run("reflect")["idle"].take()
        ),
        ("# Kiln\n".into(), json!("nothing is due"))
    );
}

#[test]
fn changes_that_could_not_be_pushed_go_out_with_the_next_run() {
    let team = Team::new(&[
        ("MANIFEST.md", "---\nsharing: pull-request\n---\n"),
        ("kiln.md", "# Kiln\n"),
    ]);
    team.sandbox.ok("reflect init --domain kb");
    team.git("add kb/MANIFEST.md; commit -m on; push; config remote.origin.pushurl nowhere");
    script(
        &team.sandbox,
        &[
            call(
                "edit_engram",
                json!({ "id": "Kiln", "append": "- [fact] Hot" }),
            ),
            write("It is hot.", &["Kiln"]),
        ],
    );
    assert_eq!(team.run("reflect")["ran"]["outcome"], "failed");
    team.git("config --unset remote.origin.pushurl");
    team.sandbox.ok("reflect resume");
    script(&team.sandbox, &[call("reflect", json!({}))]);
    assert!(team.run("reflect")["ran"]["pull_request"].is_string());
    assert!(
        team.git("show origin/engram/reflect-kb:kb/kiln.md")
            .contains("Hot")
    );
}
