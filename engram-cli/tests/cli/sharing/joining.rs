//! Joining a team's domain, and what a session hears of it at its start.

use std::{thread, time::Duration};

use serde_json::json;

use super::{Remote, put_script};
use crate::{Sandbox, assert_contains, assert_lacks, string};

/// How often a test looks whether the fetch in the background has ended, ten times a second.
const MAX_LOOKS: usize = 600;

fn start_session(sandbox: &Sandbox, folder: &str) -> String {
    let payload = json!({ "session_id": "one", "cwd": sandbox.path(folder) });
    sandbox.run("hook start", &payload.to_string()).out
}

#[test]
fn a_url_is_cloned_and_its_domain_registered() {
    let remote = Remote::beside_code();
    let sandbox = Sandbox::empty();

    let joined = sandbox.json(&format!("domain add 'file://{}'", remote.url()));

    assert!(
        string(&joined["root"]).ends_with("clones/team/notes"),
        "{joined}"
    );
    assert_contains(&sandbox.ok("search kiln"), "cone 6");
}

#[test]
fn a_join_that_fails_leaves_no_clone() {
    let remote = Remote::new();
    let sandbox = Sandbox::new(&[]);

    let clash = sandbox.error_of(&format!("domain add '{}' --into clone", remote.url()));
    let missing = sandbox.error_of(&format!(
        "domain add 'file://{}.gone' --into clone",
        remote.url()
    ));

    assert_contains(&clash, "both named `kb`");
    assert_contains(&missing, "nothing was cloned");
    assert!(!sandbox.path("clone").exists());
}

#[test]
fn two_people_can_start_a_domain_in_an_empty_repository() {
    let remote = Sandbox::empty();
    remote.run_git("init --quiet --bare --initial-branch=main team.git");
    let members = [Sandbox::empty(), Sandbox::empty()];
    for (member, title) in members.iter().zip(["Kiln", "Glaze"]) {
        member.ok(&format!(
            "domain add '{}' --into clone",
            remote.path("team.git").display()
        ));
        member.ok(&format!("write clone {title} --content Text"));
    }

    for member in &members {
        member.ok("share");
    }

    assert_eq!(
        remote.run_git("-C team.git ls-tree --name-only main"),
        "glaze.md\nkiln.md\n"
    );
}

#[test]
fn a_domain_in_the_checkout_that_is_not_registered_is_named_with_its_command() {
    let remote = Remote::beside_code();
    let sandbox = Sandbox::empty();
    sandbox.run_git(&format!("clone --quiet '{}' .", remote.url()));
    let folder = sandbox.path("notes").canonicalize().unwrap();
    let command = format!("engram domain add {}", folder.display());
    let answers = || {
        [
            sandbox.ok("status"),
            sandbox.ok("briefing"),
            start_session(&sandbox, ""),
        ]
    };

    for answer in answers() {
        assert_contains(&answer, &command);
    }
    sandbox.ok(command.trim_start_matches("engram "));
    for answer in answers() {
        assert_lacks(&answer, &command);
    }
}

#[test]
fn with_permission_a_session_fetches_and_does_not_wait() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is new");
    first.share();
    let sandbox = &second.sandbox;
    let gate = "touch ../asked; until [ -e ../go ]; do sleep 0.05; done; git upload-pack \"$@\"";
    put_script(sandbox, "gate", gate);
    second.git(&format!(
        "config remote.origin.uploadpack '{}'",
        sandbox.path("gate").display()
    ));
    start_session(sandbox, "clone");
    assert!(!sandbox.path("asked").exists());
    second.ok("config set autofetch true");

    assert_contains(&start_session(sandbox, "clone"), "Upkeep");

    sandbox.put("go", "");
    let has_arrived = (0..MAX_LOOKS).any(|_| {
        thread::sleep(Duration::from_millis(100));
        second
            .ok("briefing")
            .contains("the team has changed 1 note in kb")
    });
    assert!(has_arrived);
    assert_eq!(
        second.git("status --short --branch"),
        "## main...origin/main\n"
    );
}

#[test]
fn a_remote_whose_default_branch_does_not_exist_is_joined_on_its_only_branch() {
    let remote = Remote::new();
    remote.git("symbolic-ref HEAD refs/heads/master");
    let sandbox = Sandbox::empty();

    sandbox.ok(&format!("domain add '{}' --into clone", remote.url()));

    assert_eq!(
        sandbox.run_git("-C clone rev-parse --abbrev-ref @{upstream}"),
        "origin/main\n"
    );
    assert_eq!(sandbox.get("clone/kiln.md"), super::KILN);
}
