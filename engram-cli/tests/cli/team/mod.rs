//! Domains that a team shares through git, and that a loop changes only by pull request.

pub(crate) mod github;

use serde_json::{Value, json};

use self::github::GitHub;
use crate::{
    Run, Sandbox, assert_contains,
    stand_in::{call, script, write_section},
    string,
};

/// A checkout of a bare repository, whose pull requests go to a stand-in for GitHub.
pub(crate) struct Team {
    pub(crate) sandbox: Sandbox,
    pub(crate) github: GitHub,
}

impl Team {
    fn new(files: &[(&str, &str)]) -> Self {
        let github = GitHub::start();
        let sandbox = Sandbox::new(files);
        sandbox.put("kb/MANIFEST.md", "---\nsharing: pull-request\n---\n");
        sandbox.ok(&format!("config set github.api {}", github.url));
        sandbox.ok("config set domains.kb.pull_requests true");
        sandbox.ok(&format!(
            "config set domains.kb.repository {}",
            github::REPOSITORY
        ));
        sandbox.ok("config set public_url https://one.example");

        sandbox.put(".gitignore", "/home\n/agent\n/remote.git\n");
        sandbox.run_git("init -b main");
        sandbox.run_git("init --bare remote.git");
        sandbox.run_git(&format!(
            "remote add origin '{}'",
            sandbox.path("remote.git").display()
        ));
        let team = Self { sandbox, github };
        team.share(".");
        team
    }

    /// Returns a team whose note `a` has two relations that lack their converse. The converse of
    /// one belongs in `c.md`, which a person has changed and not shared.
    pub(crate) fn with_fixable_findings() -> Self {
        let team = Self::new(&[
            ("a.md", "- summarizes [[b]]\n- summarizes [[c]]\n"),
            ("b.md", ""),
            ("c.md", ""),
        ]);
        team.sandbox.put("kb/c.md", "Unshared.\n");
        team
    }

    /// Returns a team with Reflection on, whose agent extends an engram and writes a page from it.
    fn with_reflecting_agent() -> Self {
        let team = Self::new(&[("kiln.md", "# Kiln\n")]);
        team.sandbox.ok("reflect init --domain kb");
        team.share("kb/MANIFEST.md");
        let steps = [
            call(
                "edit_engram",
                json!({ "id": "Kiln", "append": "- [fact] Hot" }),
            ),
            write_section("It is hot.", &["Kiln"]),
        ];
        script(&team.sandbox, &steps);
        team
    }

    /// Commits a path and pushes it to the main branch.
    fn share(&self, path: &str) {
        self.sandbox.run_git(&format!("add {path}"));
        self.sandbox.run_git("commit -m shared");
        self.sandbox.run_git("push -u origin main");
    }

    /// Returns the files that the pull request of the loop with this name changes, one a line.
    fn proposed_files(&self, name: &str) -> String {
        self.sandbox.run_git(&format!(
            "diff --name-only origin/main origin/engram/{name}-kb"
        ))
    }

    /// Runs the loop with this name once.
    pub(crate) fn try_loop(&self, name: &str) -> Run {
        let mut command = self.sandbox.command(&format!("{name} run --json"));
        Run::of(command.env("GITHUB_TOKEN", github::TOKEN), "")
    }

    /// Runs the loop with this name once, and returns the JSON that it prints.
    pub(crate) fn run_loop(&self, name: &str) -> Value {
        let run = self.try_loop(name);
        serde_json::from_str(&run.out).expect(&run.err)
    }
}

#[test]
fn fixes_go_into_a_pull_request_and_leave_unshared_work_alone() {
    let team = Team::with_fixable_findings();

    let beat = team.run_loop("evolve");

    let remark = string(&beat["ran"]["needs_person"][0]);
    assert_contains(remark, "unshared work");
    assert_contains(remark, "c.md");
    assert_eq!(team.proposed_files("evolve"), "kb/MANIFEST.md\nkb/b.md\n");
    assert_eq!(team.sandbox.run_git("status --porcelain"), " M kb/c.md\n");
    assert_eq!(team.run_loop("evolve")["idle"], "nothing is due");
}

#[test]
fn a_later_run_adds_to_the_open_pull_request_and_closing_it_frees_its_items() {
    let team = Team::with_fixable_findings();
    team.run_loop("evolve");
    team.sandbox.put("kb/d.md", "- summarizes [[a]]\n");
    team.share("kb/d.md");

    team.run_loop("evolve");
    assert_eq!(
        team.proposed_files("evolve"),
        "kb/MANIFEST.md\nkb/a.md\nkb/b.md\n"
    );

    let closed = team.github.close_pull_request();
    assert_eq!(
        string(&closed["body"]).matches("Settled:").count(),
        2,
        "{closed}"
    );
    let beat = team.run_loop("evolve");
    assert!(beat["ran"]["pull_request"].is_string(), "{beat}");
}

#[test]
fn a_merged_pull_request_binds_the_loop_to_the_instance_that_made_it() {
    let team = Team::with_fixable_findings();
    team.run_loop("evolve");
    team.sandbox.run_git("merge origin/engram/evolve-kb");
    team.sandbox.run_git("push");

    team.sandbox.ok("config set public_url https://two.example");

    let refused = team.try_loop("evolve");
    assert_eq!(refused.out, "");
    assert_contains(&refused.err, "runs at https://one.example");
    assert_eq!(team.sandbox.json("evolve")["total"], 1);
}

#[test]
fn reflections_go_to_a_backup_branch_and_never_into_the_request() {
    let team = Team::with_reflecting_agent();

    let beat = team.run_loop("reflect");

    assert_eq!(beat["ran"]["outcome"], "done", "{beat}");
    assert_eq!(team.proposed_files("reflect"), "kb/kiln.md\n");
    let backup = team
        .sandbox
        .run_git("show origin/engram/reflections-kb:kb/reflections/studio.md");
    assert_contains(&backup, "It is hot.");
    assert_eq!(team.sandbox.get("kb/kiln.md"), "# Kiln\n");
    assert_eq!(team.run_loop("reflect")["idle"], "nothing is due");
}

#[test]
fn changes_that_could_not_be_pushed_go_out_with_the_next_run() {
    let team = Team::with_reflecting_agent();
    team.sandbox.run_git("config remote.origin.pushurl nowhere");
    assert_eq!(team.run_loop("reflect")["ran"]["outcome"], "failed");
    team.sandbox.run_git("config --unset remote.origin.pushurl");
    team.sandbox.ok("reflect resume");
    script(&team.sandbox, &[call("reflect", json!({}))]);

    let beat = team.run_loop("reflect");

    assert!(beat["ran"]["pull_request"].is_string(), "{beat}");
    assert_contains(
        &team
            .sandbox
            .run_git("show origin/engram/reflect-kb:kb/kiln.md"),
        "Hot",
    );
}

#[test]
fn a_run_works_with_a_relative_origin_and_from_a_branch_of_the_users() {
    let team = Team::with_fixable_findings();
    team.sandbox.run_git("remote set-url origin remote.git");
    team.sandbox.run_git("switch --create feature");
    team.sandbox.run_git("config user.name Test");
    team.sandbox.run_git("config user.email test@example.com");

    team.run_loop("evolve");

    assert_eq!(team.github.close_pull_request()["base"], "main");
    let names = team
        .sandbox
        .run_git("log -1 --format=%an,%cn origin/engram/evolve-kb");
    assert_eq!(names, "engram,Test\n");
}

#[test]
fn a_renamed_repository_is_followed() {
    let team = Team::with_fixable_findings();
    team.sandbox.ok(&format!(
        "config set domains.kb.repository {}",
        github::FORMER_NAME
    ));

    team.run_loop("evolve");

    assert_contains(
        string(&team.github.close_pull_request()["body"]),
        "Settled:",
    );
}

#[test]
fn a_rate_limit_is_named_and_waited_out() {
    let team = Team::with_fixable_findings();
    team.sandbox.ok(&format!(
        "config set domains.kb.repository {}",
        github::RATE_LIMITED
    ));

    let beat = team.run_loop("evolve");

    assert_contains(string(&beat["ran"]["error"]), "the rate limit is reached");
    assert_contains(string(&team.run_loop("evolve")["idle"]), "until 2100-01-01");
}
