//! The real binary, in a sealed environment with a temporary home and a fixed date.

#[cfg(unix)]
mod code;
mod commands;
mod config;
mod damage;
#[cfg(unix)]
mod database;
mod docs;
mod first_run;
mod handover;
mod hooks;
mod install;
mod learning;
mod logging;
#[cfg(unix)]
mod long_loop;
#[cfg(unix)]
mod loops;
mod mcp;
mod pins;
mod processes;
mod reflection;
mod released;
#[cfg(unix)]
mod remote;
#[cfg(unix)]
mod schedule;
#[cfg(unix)]
mod sharing;
#[cfg(unix)]
mod stand_in;
mod stored;
#[cfg(unix)]
mod team;

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

/// The date that every command reasons from, unless it gives its own.
const TODAY: &str = "2026-12-01";

/// A temporary working folder, which also holds the home of engram and that of the user.
struct Sandbox {
    dir: tempfile::TempDir,
    /// Lets engram download the real model, into a folder that all tests share.
    online: bool,
    /// The URL of a stand-in for the model hub.
    hub: Option<String>,
    /// The URL of the database that the commands work on.
    database: Option<String>,
}

/// How a command ended, and what it printed.
struct Run {
    code: i32,
    out: String,
    err: String,
}

impl Sandbox {
    /// Returns a sandbox with no model, and with a registered domain `kb` that holds these files.
    fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        fs::create_dir(sandbox.path("kb")).unwrap();
        for (path, text) in files {
            sandbox.put(&format!("kb/{path}"), text);
        }
        sandbox.ok("domain add kb");
        sandbox
    }

    /// Returns a sandbox with no model and no domain.
    fn empty() -> Self {
        Self {
            dir: tempfile::tempdir().unwrap(),
            online: false,
            hub: None,
            database: None,
        }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.dir.path().join(path)
    }

    /// Writes a file, and the folders above it.
    fn put(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Reads a file.
    fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Returns a command for any program, which sees the sandbox and none of the user's settings.
    fn sealed(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir.path())
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| is_passed_through(name)))
            .env("HOME", self.path("user"))
            .env("USERPROFILE", self.path("user"))
            .env("ENGRAM_HOME", self.path("home"))
            .env("USER", "test")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(url) = &self.database {
            command.env("ENGRAM_DATABASE_URL", url);
        }
        if let Some(hub) = &self.hub {
            command.env("HF_ENDPOINT", hub);
        } else if self.online {
            command.env(
                "ENGRAM_MODELS",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"),
            );
        } else {
            command.env("ENGRAM_OFFLINE", "1");
        }
        command
    }

    /// Returns an engram command with the arguments of `line`, which is split as a shell would.
    fn command(&self, line: &str) -> Command {
        let mut command = self.sealed(env!("CARGO_BIN_EXE_engram"));
        if !line.contains("--today") {
            command.args(["--today", TODAY]);
        }
        command.args(shlex::split(line).unwrap());
        command
    }

    /// Runs an engram command with `input` on its stdin.
    fn run(&self, line: &str, input: &str) -> Run {
        Run::of(&mut self.command(line), input)
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let run = self.run(line, "");
        assert_eq!(run.code, 0, "engram {line}: {}", run.err);
        run.out
    }

    /// Runs a command that must succeed with `--json`, and returns what it printed.
    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Runs a command that must fail with the exit code 2, and returns its stderr.
    #[track_caller]
    fn error_of(&self, line: &str) -> String {
        let run = self.run(line, "");
        assert_eq!(run.code, 2, "engram {line}: {}{}", run.out, run.err);
        run.err
    }

    fn exit_code_of(&self, line: &str) -> i32 {
        self.run(line, "").code
    }

    /// Runs a git command that must succeed, and returns its stdout.
    #[track_caller]
    fn run_git(&self, line: &str) -> String {
        let mut git = self.sealed("git");
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]);
        let run = Run::of(git.args(shlex::split(line).unwrap()), "");
        assert_eq!(run.code, 0, "git {line}: {}", run.err);
        run.out
    }
}

impl Run {
    /// Runs a command of the sandbox to its end, with `input` on its stdin.
    fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        if let Err(error) = child.stdin.take().unwrap().write_all(input.as_bytes()) {
            // A command may end before it has read its input.
            assert_eq!(error.kind(), ErrorKind::BrokenPipe);
        }
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Returns whether a variable is needed to start programs or to download the model.
fn is_passed_through(name: &str) -> bool {
    name.starts_with("SSL_")
        || name.to_uppercase().ends_with("_PROXY")
        || ["PATH", "HF_ENDPOINT", "SYSTEMROOT"].contains(&name)
}

/// Returns the root of the repository.
fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} must not be in:\n{text}");
}

/// Returns the items of a value that must be a JSON array.
#[track_caller]
fn array(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        other => panic!("{other} is no array"),
    }
}

/// Returns the text of a value that must be a JSON string.
#[track_caller]
fn string(value: &Value) -> &str {
    match value {
        Value::String(text) => text,
        other => panic!("{other} is no string"),
    }
}
