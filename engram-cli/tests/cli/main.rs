//! The real binary, in a sealed environment with a temporary home and a fixed date.

mod commands;
mod docs;
mod hooks;
mod install;
mod learning;
#[cfg(unix)]
mod loops;
mod mcp;
mod processes;
mod reflection;
mod released;
#[cfg(unix)]
mod remote;
mod stored;
#[cfg(unix)]
mod team;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

struct Sandbox {
    dir: tempfile::TempDir,
    online: bool,
    /// A stand-in for the model hub.
    hub: Option<String>,
}

struct Run {
    code: i32,
    out: String,
    err: String,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

impl Sandbox {
    /// A registered domain `kb` with these files, and no model.
    fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self {
            dir: tempfile::tempdir().unwrap(),
            online: false,
            hub: None,
        };
        fs::create_dir(sandbox.path("kb")).unwrap();
        files
            .iter()
            .for_each(|(path, text)| sandbox.put(&format!("kb/{path}"), text));
        sandbox.ok("domain add kb");
        sandbox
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

    fn sealed(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let needed = |name: &str| {
            name.starts_with("SSL_")
                || name.to_uppercase().ends_with("_PROXY")
                || ["PATH", "HF_ENDPOINT", "SYSTEMROOT"].contains(&name)
        };
        command
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| needed(name)))
            .current_dir(self.dir.path());
        command
            .env("HOME", self.path("user"))
            .env("USERPROFILE", self.path("user"))
            .env("ENGRAM_HOME", self.path("home"))
            .env("USER", "test");
        match (self.online, &self.hub) {
            (_, Some(hub)) => command.env("HF_ENDPOINT", hub),
            (true, _) => command.env(
                "ENGRAM_MODELS",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"),
            ),
            _ => command.env("ENGRAM_OFFLINE", "1"),
        };
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.sealed(env!("CARGO_BIN_EXE_engram"));
        command
            .args(
                ["--today", "2026-12-01"]
                    .iter()
                    .filter(|_| !line.contains("--today")),
            )
            .args(shlex::split(line).unwrap());
        command
    }

    fn run(&self, line: &str, input: &str) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run {
            code: output.status.code().unwrap(),
            out,
            err,
        }
    }

    fn ok(&self, line: &str) -> String {
        let run = self.run(line, "");
        assert_eq!(run.code, 0, "engram {line}: {}", run.err);
        run.out
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }
}
