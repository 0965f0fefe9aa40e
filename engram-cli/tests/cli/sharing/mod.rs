//! Sharing through git, and writing in a repository that people use, with real git.

mod exchanging;
mod joining;
mod repositories;
mod requests;
mod reverting;
mod simulation;

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use crate::{Run, Sandbox};

/// The note that most tests start from.
const KILN: &str =
    "---\ntags: [clay]\n---\n# Kiln\n\n- [fact] It fires at cone 6\n- [fact] It is blue\n";

/// A bare repository, whose branch `main` holds a domain.
struct Remote {
    sandbox: Sandbox,
    /// The domain's folder within the repository, with a final `/` unless it is empty.
    prefix: &'static str,
}

/// Someone with a home of their own, and with a clone in the folder `clone`. Its domain is `kb`.
struct Member {
    sandbox: Sandbox,
    prefix: &'static str,
}

impl Remote {
    /// Returns a repository that is all one domain, with the note `kiln.md`.
    fn new() -> Self {
        Self::holding("", &[("kiln.md", KILN)])
    }

    /// Returns a repository of code, whose folder `notes` is a domain with the note `kiln.md`.
    fn beside_code() -> Self {
        Self::holding(
            "notes/",
            &[("notes/kiln.md", KILN), ("main.rs", "fn main() {}\n")],
        )
    }

    fn holding(prefix: &'static str, files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::empty();
        sandbox.put(
            &format!("first/{prefix}MANIFEST.md"),
            "---\ndomain_name: kb\n---\n",
        );
        for (path, text) in files {
            sandbox.put(&format!("first/{path}"), text);
        }
        sandbox.run_git("init --quiet --bare --initial-branch=main team.git");
        sandbox.run_git("-C first init --quiet --initial-branch=main");
        sandbox.run_git("-C first add .");
        sandbox.run_git("-C first commit --quiet -m start");
        sandbox.run_git("-C first push --quiet ../team.git main");
        Self { sandbox, prefix }
    }

    fn url(&self) -> String {
        self.sandbox.path("team.git").display().to_string()
    }

    /// Returns a new member who has joined, and whose changes are committed.
    fn member(&self) -> Member {
        let sandbox = Sandbox::empty();
        sandbox.put(
            "user/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        sandbox.ok(&format!("domain add '{}' --into clone", self.url()));
        sandbox.ok("config set autocommit true");
        Member {
            sandbox,
            prefix: self.prefix,
        }
    }

    fn git(&self, line: &str) -> String {
        self.sandbox.run_git(&format!("-C team.git {line}"))
    }

    /// Returns the domain's file as the branch `main` has it.
    fn note(&self, path: &str) -> String {
        self.git(&format!("show 'main:{}{path}'", self.prefix))
    }

    /// Returns every commit of every branch, with its changes.
    fn everything(&self) -> String {
        self.git("log --all --patch")
    }
}

impl Member {
    /// Runs an engram command that must succeed, and returns its stdout.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        self.sandbox.ok(line)
    }

    fn run(&self, line: &str) -> Run {
        self.sandbox.run(line, "")
    }

    /// Shares, and returns the report on the one domain.
    #[track_caller]
    fn share(&self) -> Value {
        self.sandbox.json("share")["domains"][0].take()
    }

    #[track_caller]
    fn append(&self, line: &str) {
        self.ok(&format!("edit kiln --append '- [fact] {line}'"));
    }

    #[track_caller]
    fn git(&self, line: &str) -> String {
        self.sandbox.run_git(&format!("-C clone {line}"))
    }

    /// Runs a git command that is expected to stop halfway.
    fn try_git(&self, line: &str) -> Run {
        let mut git = self.sandbox.sealed("git");
        Run::of(
            git.args(["-C", "clone"]).args(shlex::split(line).unwrap()),
            "",
        )
    }

    fn note(&self, path: &str) -> String {
        self.sandbox.get(&format!("clone/{}{path}", self.prefix))
    }

    fn put_note(&self, path: &str, text: &str) {
        self.sandbox
            .put(&format!("clone/{}{path}", self.prefix), text);
    }

    /// Writes a file of the checkout, and commits it as the user.
    fn commit_file(&self, full_path: &str, text: &str) {
        self.sandbox.put(&format!("clone/{full_path}"), text);
        self.git(&format!("add {full_path}"));
        self.git("commit --quiet -m 'made by hand'");
    }
}

/// Writes a shell script that can be run.
fn put_script(sandbox: &Sandbox, path: &str, body: &str) {
    sandbox.put(path, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}
