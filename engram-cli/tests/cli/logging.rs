//! What `--verbose` and `ENGRAM_LOG` write to stderr, and what they must never write.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Command,
    thread,
};

use serde_json::{Value, json};

use crate::{Run, Sandbox, assert_contains, assert_lacks, string};

/// The line that every command logs at the level info.
const ENDED: &str = "INFO engram::cli: command ended";
/// A word of a note's text.
const NOTE_WORD: &str = "zirconium";
/// A word that occurs only in what is asked or written.
const INPUT_WORD: &str = "quillwort";

fn with_note() -> Sandbox {
    let note =
        format!("# Kiln vents\n\n- [gotcha] Open the kiln vents before firing {NOTE_WORD}\n");
    Sandbox::new(&[("vents.md", &note)])
}

/// Returns a question that finds the note.
fn question() -> String {
    format!("open the kiln vents before firing {INPUT_WORD}")
}

/// Runs a command that must succeed with this value of `ENGRAM_LOG`, and returns its stderr.
fn log_with_variable(value: &str, line: &str) -> String {
    let sandbox = with_note();
    let run = Run::of(sandbox.command(line).env("ENGRAM_LOG", value), "");
    assert_eq!(run.code, 0, "{}", run.err);
    run.err
}

/// Asserts that the libraries have logged something, and none of the private words.
#[track_caller]
fn assert_is_discreet(log: &str) {
    assert_contains(log, "engram_loop");
    assert_lacks(log, NOTE_WORD);
    assert_lacks(log, INPUT_WORD);
}

#[test]
fn nothing_is_logged_by_default() {
    assert_eq!(with_note().run("search kiln --mode text", "").err, "");
}

#[test]
fn verbose_logs_to_stderr_and_leaves_stdout_alone() {
    let sandbox = with_note();
    let run = sandbox.run("search kiln --json -v", "");
    assert_contains(&run.err, ENDED);
    assert_lacks(&run.err, "DEBUG");
    assert_eq!(run.out, sandbox.ok("search kiln --json"));
}

#[test]
fn verbose_flags_before_and_after_the_command_add_up_to_timings() {
    let log = with_note().run("-v search kiln --verbose", "").err;
    assert_contains(&log, "DEBUG");
    assert_contains(&log, "time.busy");
}

#[test]
fn text_that_starts_like_the_flag_is_still_text() {
    let sandbox = with_note();
    sandbox.ok("write kb '-v flag' --content -v");
    assert_eq!(
        sandbox.json("search '-v flag'")["hits"][0]["title"],
        "-v flag"
    );
    let run = sandbox.run("search --mode text --json -- -v", "");
    assert_eq!(run.err, "");
}

#[test]
fn a_verbose_hook_with_an_unknown_flag_still_succeeds() {
    assert_eq!(with_note().exit_code_of("-v hook prompt --outdated"), 0);
}

#[test]
fn the_variable_takes_a_level() {
    assert_contains(&log_with_variable("info", "status"), ENDED);
}

#[test]
fn the_variable_takes_levels_for_targets() {
    let log = log_with_variable("engram_loop=debug,engram::cli=warn", "search kiln");
    assert_contains(&log, "engram_loop");
    assert_lacks(&log, ENDED);
}

#[test]
fn the_flag_overrides_the_variable() {
    assert_contains(&log_with_variable("off", "status -v"), ENDED);
}

#[test]
fn a_bad_variable_is_a_warning() {
    let log = log_with_variable("engram=loud", "status");
    assert_contains(&log, "warning: ENGRAM_LOG is ignored");
}

#[test]
fn a_search_logs_no_query_or_note_text() {
    let run = with_note().run(&format!("-vvv search '{}'", question()), "");
    assert_contains(&run.out, NOTE_WORD);
    assert_is_discreet(&run.err);
}

#[test]
fn a_write_and_an_edit_log_no_note_text() {
    let sandbox = with_note();
    for line in [
        format!("-vvv write kb Glaze --content '- [fact] {INPUT_WORD}' --reason {INPUT_WORD}"),
        format!("-vvv edit vents --replace {NOTE_WORD} --with {INPUT_WORD}"),
    ] {
        let run = sandbox.run(&line, "");
        assert_contains(&run.out, INPUT_WORD);
        assert_is_discreet(&run.err);
    }
}

#[test]
fn a_prompt_hook_logs_no_prompt_or_note_text() {
    let sandbox = with_note();
    sandbox.ok("sync --text-only");
    let payload = json!({ "session_id": "one", "prompt": question() });
    let run = sandbox.run("-vvv hook prompt", &payload.to_string());
    assert_contains(&run.out, "Kiln vents");
    assert_is_discreet(&run.err);
}

#[test]
fn an_mcp_session_logs_no_arguments_or_results() {
    let sandbox = with_note();
    assert_is_discreet(&log_of_mcp_session(&mut sandbox.command("-vvv mcp")));
}

#[test]
fn the_variable_cannot_turn_on_the_log_of_a_dependency() {
    let sandbox = with_note();
    let mut command = sandbox.command("mcp");
    let log = log_of_mcp_session(command.env("ENGRAM_LOG", "trace,rmcp=trace"));
    assert_is_discreet(&log);
    assert_lacks(&log, "rmcp");
}

#[test]
fn a_server_logs_its_requests_by_default() {
    let log = log_of_http_search("");
    assert_contains(&log, "INFO engram_web");
    assert_contains(&log, "/mcp");
    assert_lacks(&log, "DEBUG");
}

#[test]
fn a_server_logs_no_query_or_note_text() {
    assert_is_discreet(&log_of_http_search("-vvv"));
}

fn tool_call(id: u32, tool: &str, arguments: &Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

/// Starts an MCP server, has it search, write and refuse a call, and returns its stderr.
fn log_of_mcp_session(command: &mut Command) -> String {
    let mut server = command.spawn().unwrap();
    let log = read_in_background(server.stderr.take().unwrap());
    let mut input = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let hello = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": { "name": "tester", "version": "1" },
    });
    let engram = json!({ "domain": "kb", "title": "Glaze", "content": INPUT_WORD });
    let impossible_edit = json!({ "id": "vents", "replace": INPUT_WORD, "with": "x" });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        tool_call(1, "search_engrams", &json!({ "query": question() })),
        tool_call(2, "write_engram", &engram),
        tool_call(3, "edit_engram", &impossible_edit),
    ];
    let mut printed = String::new();
    for message in messages {
        writeln!(input, "{message}").unwrap();
        if message.get("id").is_some() {
            printed += &replies.next().unwrap().unwrap();
        }
    }
    drop(input);
    assert!(server.wait().unwrap().success());
    assert_contains(&printed, NOTE_WORD);
    log.join().unwrap()
}

/// Starts a server on loopback with these flags, searches through it with a token, and returns its
/// stderr. Asserts that the token is not in there.
fn log_of_http_search(flags: &str) -> String {
    let sandbox = with_note();
    let account = sandbox.json("users add bot --agent");
    let token = string(&account["token"]);
    sandbox.ok("users grant bot kb read");
    let line = format!("serve --listen 127.0.0.1:0 --json {flags}");
    let mut server = sandbox.command(&line).spawn().unwrap();
    let log = read_in_background(server.stderr.take().unwrap());
    let mut announcement = String::new();
    BufReader::new(server.stdout.take().unwrap())
        .read_line(&mut announcement)
        .unwrap();
    let announcement: Value = serde_json::from_str(&announcement).unwrap();

    let search = tool_call(1, "search_engrams", &json!({ "query": question() }));
    let response = post_to_mcp(string(&announcement["listen"]), token, &search);

    server.kill().unwrap();
    server.wait().unwrap();
    assert_contains(&response.unwrap(), NOTE_WORD);
    let log = log.join().unwrap();
    assert_lacks(&log, token);
    log
}

/// Returns the whole HTTP response to one MCP message.
fn post_to_mcp(address: &str, token: &str, message: &Value) -> std::io::Result<String> {
    let body = message.to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    let mut connection = TcpStream::connect(address)?;
    connection.write_all(request.as_bytes())?;
    std::io::read_to_string(connection)
}

/// Reads a pipe to its end on another thread, so that a long log can't block the process.
fn read_in_background(pipe: impl Read + Send + 'static) -> thread::JoinHandle<String> {
    thread::spawn(move || std::io::read_to_string(pipe).unwrap())
}
