//! Talks to a running `engram` in lines of JSON.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdout},
};

use serde_json::Value;

use crate::Sandbox;

/// A command that runs until this is dropped, so that a failed test leaves nothing behind.
pub(super) struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    pub(super) fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(line);
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        // A server that logs would block on a pipe that nobody reads.
        let mut log = child.stderr.take().unwrap();
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Self { child, output }
    }

    pub(super) fn write_json(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub(super) fn read_json(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("the command prints a line of JSON")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
    }
}
