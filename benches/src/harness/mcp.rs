//! A running `engram mcp`, and the messages that call its tools.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{ChildStdin, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use super::{instance::Instance, process::Process};
use crate::Outcome;

/// An MCP server on stdin and stdout, which is called one tool at a time.
pub(crate) struct McpServer {
    pub(crate) process: Process,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: usize,
}

impl McpServer {
    /// Starts the server, and goes through the protocol's handshake.
    pub(crate) fn start(instance: &Instance) -> Outcome<Self> {
        let mut command = instance.command(&["mcp"])?;
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let requests = process.child.stdin.take().ok_or("stdin is no pipe")?;
        let replies = process.child.stdout.take().ok_or("stdout is no pipe")?;
        let mut server = Self {
            process,
            requests,
            replies: BufReader::new(replies).lines(),
            last_id: 0,
        };
        server.send(&json!({
            "jsonrpc": "2.0",
            "id": 0,
            "method": "initialize",
            "params": {
                "protocolVersion": "2025-06-18",
                "capabilities": {},
                "clientInfo": { "name": "bench", "version": "1" },
            },
        }))?;
        server.receive()?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(server)
    }

    /// Calls a tool and returns its result. A tool's error is an error here too.
    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Outcome<Value> {
        self.last_id += 1;
        self.send(&tool_call(self.last_id, tool, arguments))?;
        tool_result(&self.receive()?)
    }

    fn send(&mut self, message: &Value) -> Outcome {
        // The pipe is not buffered, so the line is formatted first and written in one piece.
        let line = format!("{message}\n");
        Ok(self.requests.write_all(line.as_bytes())?)
    }

    fn receive(&mut self) -> Outcome<String> {
        Ok(self.replies.next().ok_or("the MCP server ended")??)
    }
}

/// Returns the JSON-RPC request that calls a tool.
pub(crate) fn tool_call(id: usize, tool: &str, arguments: &Value) -> Value {
    json!({
        "jsonrpc": "2.0",
        "id": id,
        "method": "tools/call",
        "params": { "name": tool, "arguments": arguments },
    })
}

/// Returns the JSON that a tool answered with, from the text of the JSON-RPC reply.
pub(crate) fn tool_result(reply: &str) -> Outcome<Value> {
    let reply: Value = serde_json::from_str(reply)?;
    let result = &reply["result"];
    match result["content"][0]["text"].as_str() {
        Some(text) if result["isError"] == false => Ok(serde_json::from_str(text)?),
        _ => Err(format!("the tool failed: {reply}").into()),
    }
}
