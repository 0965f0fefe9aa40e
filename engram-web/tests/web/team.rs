use std::{
    io::{Read, Write},
    net::TcpListener,
    process::Command,
    time::Duration,
};

use engram_web::{Right, Webhook};
use serde_json::json;

use crate::{Site, eventually};

const SECRET: &str = "sixteen characters or more";

#[test]
fn a_run_reads_only_what_all_its_readers_may_and_its_lease_expires() {
    let both = [("kb", Right::Curate), ("vault", Right::Read)];
    let site = Site::new()
        .with("runner", &both)
        .serve(|options| options.lease = Duration::from_secs(3));
    site.edit(&site.person("runner"), "Edited.");
    let started = site.agent("runner").start("reflect", "kb").value();
    let (run, renew) = (
        site.stranger()
            .bearing(started["agent"]["token"].as_str().unwrap()),
        format!(
            "/api/runs/{}/renew",
            started["agent"]["id"].as_str().unwrap()
        ),
    );
    let sees_vault = || {
        site.agent("runner").json(&renew, json!(null)).is_served()
            && run
                .tool("read_engram", json!({ "id": "zebra" }))
                .is_served()
    };
    assert!(sees_vault());
    site.accounts(|accounts, memory| {
        accounts.add("guest", None).and(accounts.grant(
            "guest",
            memory.root("kb").unwrap(),
            Some(Right::Comment),
        ))
    })
    .unwrap();
    assert!(
        !sees_vault()
            && run.start("evolve", "kb").status == 401
            && !run
                .tool("delete_engram", json!({ "id": "plum" }))
                .is_served()
    );
    assert!(
        site.agent("runner")
            .start("reflect", "kb")
            .text
            .contains("holds the lease")
    );
    assert!(
        run.tool("edit_engram", json!({ "id": "plum", "append": "More" }))
            .is_served()
    );
    assert_eq!(
        site.memory().log(&[], None, 1).unwrap()[0].actor,
        "process:runner"
    );
    eventually("the lease expires", || {
        run.rpc("tools/list", json!({})).status == 401
    });
    eventually("the run is recorded", || {
        site.person("runner")
            .get("/maintenance")
            .text
            .contains("stopped renewing")
    });
}

#[test]
fn writes_are_committed_rebased_and_pushed_and_a_conflict_is_shown() {
    let site = Site::new().with("writer", &[("kb", Right::Write)]);
    let git = |dir: &str, line: &str| {
        let mut command = Command::new("git");
        command.current_dir(site.path(dir)).args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        let output = command.args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    git("", "init --bare --initial-branch=main origin");
    [
        "init --initial-branch=main",
        "add .",
        "commit -m start",
        "remote add origin ../origin",
        "push -u origin main",
    ]
    .iter()
    .for_each(|line| _ = git("kb", line));
    git("", "clone origin elsewhere");
    site.put("elsewhere/new.md", "Theirs");
    ["add .", "commit -m theirs", "push"]
        .iter()
        .for_each(|line| _ = git("elsewhere", line));
    let mut served = Site::new();
    served.tokens.clone_from(&site.tokens);
    let served = served.serve(|options| {
        (options.memory, options.git_interval) = (site.options(), Duration::from_millis(100))
    });
    let edit = |text| {
        assert!(
            served
                .agent("writer")
                .tool("edit_engram", json!({ "id": "plum", "append": text }))
                .is_served()
        )
    };
    assert_eq!(site.edit(&served.person("writer"), "Ours.").status, 303);
    eventually("it is pushed", || {
        git("origin", "log").contains("Engram-Actor: human:writer")
    });
    assert_eq!(site.get("kb/new.md"), "Theirs");

    // While this is there, git commits nothing.
    site.put("kb/.git/index.lock", "");
    edit("Late");
    std::fs::remove_file(site.path("kb/.git/index.lock")).unwrap();
    eventually("the commit is made up for", || {
        git("origin", "show main:plum.md").contains("Late")
    });
    std::fs::create_dir(site.path("kb/.git/rebase-merge")).unwrap();
    assert!(
        site.edit(&served.person("writer"), "During.")
            .text
            .contains("under way")
    );
    std::fs::remove_dir(site.path("kb/.git/rebase-merge")).unwrap();

    git("elsewhere", "pull");
    site.put("elsewhere/plum.md", "Rewritten");
    git("elsewhere", "commit -am conflict");
    git("kb", "remote set-url origin ../nowhere");
    edit("Kept here");
    git("elsewhere", "push");
    git("kb", "remote set-url origin ../origin");
    let person = served.person("writer");
    eventually("the conflict is shown", || {
        person
            .get("/maintenance")
            .text
            .contains("both sides changed plum.md")
    });
    drop(served);
    assert!(
        site.get("kb/plum.md").ends_with("Kept here\n")
            && git("kb", "--no-optional-locks status --porcelain").is_empty()
    );
}

/// The next request, answered with `status`.
fn next_call(listener: &TcpListener, status: u16) -> String {
    let (mut socket, mut request) = (listener.accept().unwrap().0, Vec::new());
    while !request.ends_with(b"}") {
        let mut byte = [0];
        socket.read_exact(&mut byte).unwrap();
        request.extend(byte);
    }
    write!(
        socket,
        "HTTP/1.1 {status} X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    String::from_utf8(request).unwrap()
}

fn hooked(quiet: Duration) -> (Site, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut webhook = Webhook::new(
        format!("http://{}/", listener.local_addr().unwrap()),
        SECRET,
    );
    (webhook.poll, webhook.quiet) = (Duration::from_millis(50), quiet);
    let site = Site::new()
        .with("writer", &[("kb", Right::Write)])
        .serve(|options| options.webhook = Some(webhook));
    site.put("kb/plum.md", "Changed");
    (site, listener)
}

#[test]
fn a_refresh_is_called_for_once_it_has_settled_and_three_times_at_most() {
    let (site, listener) = hooked(Duration::from_millis(300));
    (0..3).for_each(|_| {
        assert!(next_call(&listener, 503).ends_with(r#"{"domain":"kb","awaited":0,"refresh":1}"#))
    });
    let person = site.person("writer");
    eventually("the failure is shown", || {
        person.get("/maintenance").text.contains("three times")
    });
    assert!(listener.set_nonblocking(true).is_ok() && listener.accept().is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn a_waiting_person_is_called_for_at_once_and_the_script_checks_the_signature() {
    use std::{os::unix::fs::PermissionsExt, process::Stdio};
    let (site, listener) = hooked(Duration::from_secs(1800));
    site.person("writer").post(
        "/pages/kb/guide.md",
        &[("section", "Firing"), ("text", "Why?")],
    );
    let request = next_call(&listener, 200);
    assert!(
        request.ends_with(r#"{"domain":"kb","awaited":1,"refresh":1}"#),
        "{request}"
    );
    site.put("bin/engram", "#!/bin/sh\necho \"engram $*\"\n");
    std::fs::set_permissions(
        site.path("bin/engram"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let script = |request: &str, secret: &str| {
        let mut command = Command::new("sh");
        command
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/webhook.sh"))
            .env("ENGRAM_WEBHOOK_SECRET", secret);
        command.env(
            "PATH",
            format!("{}:/usr/bin:/bin", site.path("bin").display()),
        );
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(request.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        String::from_utf8([&output.stdout[9..13], &output.stderr].concat()).unwrap()
    };
    assert_eq!(
        script(&request, SECRET),
        "202 engram reflect run --domain=kb --runner webhook --idle-ok\n"
    );
    assert_eq!(
        [
            script(&request, "another secret"),
            script(&request.replace("\"kb\"", "\"xx\""), SECRET)
        ],
        ["401 ", "401 "]
    );
    site.put("bin/date", "#!/bin/sh\necho 9999999999\n");
    std::fs::set_permissions(
        site.path("bin/date"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    assert_eq!(script(&request, SECRET), "401 ");
}
