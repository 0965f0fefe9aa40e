//! The calls to a runner, and the script in `deploy/` that answers them.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpListener,
    time::Duration,
};

use engram_web::{Right, Webhook};

use crate::support::{GUIDE, RunningServer, Site, eventually};

const SECRET: &str = "sixteen characters or more";
const POLL: Duration = Duration::from_millis(50);

/// A site in which one section is out of date, and the socket that its webhook calls.
struct Hooked {
    site: Site,
    runner: TcpListener,
}

impl Hooked {
    fn new(quiet: Duration) -> Self {
        Self::on(Site::new(), quiet)
    }

    fn on(site: Site, quiet: Duration) -> Self {
        let runner = TcpListener::bind("127.0.0.1:0").unwrap();
        let webhook = webhook_to(&runner, quiet);
        let site = site
            .with_account("writer", &[("kb", Right::Write)])
            .serve_with(|options| options.webhook = Some(webhook));
        site.write("kb/plum.md", "Changed");
        Self { site, runner }
    }

    /// Returns a site in which a person waits for an answer, and whose queue never settles.
    fn with_question() -> Self {
        let hooked = Self::new(Duration::from_mins(30));
        let fields = [("section", "Firing"), ("text", "Why?")];
        hooked
            .site
            .person("writer")
            .post(GUIDE, &fields)
            .assert_served();
        hooked
    }

    /// Answers the next call with `status`, and returns the whole request.
    fn next_call(&self, status: u16) -> String {
        let (mut socket, _) = self.runner.accept().unwrap();
        let mut request = Vec::new();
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
}

fn webhook_to(runner: &TcpListener, quiet: Duration) -> Webhook {
    let mut webhook = Webhook::new(format!("http://{}/", runner.local_addr().unwrap()), SECRET);
    webhook.poll = POLL;
    webhook.quiet = quiet;
    webhook
}

/// Gives the servers time for many looks at the queue, in which none may call.
#[track_caller]
fn assert_no_call(runner: &TcpListener) {
    std::thread::sleep(POLL * 20);
    runner.set_nonblocking(true).unwrap();
    assert_eq!(runner.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    runner.set_nonblocking(false).unwrap();
}

fn body_of(request: &str) -> &str {
    let (_head, body) = request.split_once("\r\n\r\n").unwrap();
    body
}

#[test]
fn a_refresh_is_called_for_once_it_has_settled_and_three_times_at_most() {
    let hooked = Hooked::new(Duration::from_millis(300));
    for _ in 0..3 {
        let request = hooked.next_call(503);
        assert_eq!(
            body_of(&request),
            r#"{"domain":"kb","awaited":0,"refresh":1}"#
        );
    }

    let person = hooked.site.person("writer");
    eventually("the failure is shown", || {
        person.get("/maintenance").text.contains("three times")
    });
    assert_no_call(&hooked.runner);
}

#[test]
fn a_waiting_person_is_called_for_at_once() {
    let request = Hooked::with_question().next_call(200);
    assert_eq!(
        body_of(&request),
        r#"{"domain":"kb","awaited":1,"refresh":1}"#
    );
}

#[test]
fn no_call_is_made_for_a_loop_whose_home_is_another_instance() {
    let site = Site::new();
    let keys = "---\nsharing: pull-request\nreflection_home: https://two.example\n";
    site.write(
        "kb/MANIFEST.md",
        &site.read("kb/MANIFEST.md").replacen("---\n", keys, 1),
    );

    assert_no_call(&Hooked::on(site, Duration::ZERO).runner);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_of_two_servers_calls_and_the_other_takes_over() {
    let mut hooked = Hooked::on(Site::in_database(), Duration::ZERO);
    hooked.next_call(200);
    let machine = hooked.site.machine("other", &hooked.site.database().url);
    let webhook = webhook_to(&hooked.runner, Duration::ZERO);
    let _other = RunningServer::start(machine, |options| options.webhook = Some(webhook));
    assert_no_call(&hooked.runner);

    hooked.site.stop();

    assert_eq!(
        body_of(&hooked.next_call(200)),
        r#"{"domain":"kb","awaited":0,"refresh":1}"#
    );
}

#[cfg(target_os = "linux")]
mod script {
    use std::{
        fs::{self, Permissions},
        io::Write,
        os::unix::fs::PermissionsExt,
        process::{Command, Stdio},
    };

    use super::{Hooked, SECRET};
    use crate::support::Site;

    const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/webhook.sh");

    #[derive(Debug, PartialEq)]
    struct Outcome {
        status: u16,
        /// The command that the script started, as the stand-in for `engram` echoes it.
        started: String,
    }

    const UNAUTHORIZED: Outcome = Outcome {
        status: 401,
        started: String::new(),
    };

    /// Puts a stand-in for a program on the script's path.
    fn fake_program(site: &Site, name: &str, command: &str) {
        let path = format!("bin/{name}");
        site.write(&path, &format!("#!/bin/sh\n{command}\n"));
        fs::set_permissions(site.path(&path), Permissions::from_mode(0o755)).unwrap();
    }

    fn run_script(site: &Site, request: &str, secret: &str) -> Outcome {
        fake_program(site, "engram", "echo \"engram $*\"");
        let mut child = Command::new("sh")
            .arg(SCRIPT)
            .env("ENGRAM_WEBHOOK_SECRET", secret)
            .env(
                "PATH",
                format!("{}:/usr/bin:/bin", site.path("bin").display()),
            )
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
        let response = String::from_utf8(output.stdout).unwrap();
        Outcome {
            status: response.split(' ').nth(1).unwrap().parse().unwrap(),
            started: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[test]
    fn a_real_call_starts_a_run() {
        let hooked = Hooked::with_question();
        let outcome = run_script(&hooked.site, &hooked.next_call(200), SECRET);
        assert_eq!(outcome.status, 202);
        assert_eq!(
            outcome.started,
            "engram reflect run --domain=kb --runner webhook --idle-ok\n"
        );
    }

    #[test]
    fn a_call_signed_with_another_secret_is_refused() {
        let hooked = Hooked::with_question();
        let request = hooked.next_call(200);
        assert_eq!(
            run_script(&hooked.site, &request, "another secret"),
            UNAUTHORIZED
        );
    }

    #[test]
    fn a_call_whose_body_was_changed_is_refused() {
        let hooked = Hooked::with_question();
        let request = hooked.next_call(200).replace("\"kb\"", "\"xx\"");
        assert_eq!(run_script(&hooked.site, &request, SECRET), UNAUTHORIZED);
    }

    #[test]
    fn an_old_call_is_refused() {
        let hooked = Hooked::with_question();
        let request = hooked.next_call(200);
        fake_program(&hooked.site, "date", "echo 9999999999");
        assert_eq!(run_script(&hooked.site, &request, SECRET), UNAUTHORIZED);
    }
}
