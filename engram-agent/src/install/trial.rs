//! Runs an installed hook or server as its harness would. Each error is a sentence for the user.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use engram_model::text::{count, decode, excerpt};
use engram_store::plumbing::process::{Exit, Program};
use serde_json::{Value, json};

use crate::{harness::Harness, hook::Hook};

/// As long as the installer tells a harness to wait for a hook.
const TIMEOUT: Duration = Duration::from_secs(crate::harness::profile::HOOK_TIMEOUT_SECONDS);
/// The most characters of a program's complaint that are quoted.
const MAX_QUOTED_CHARS: usize = 300;
/// The variables that Codex gives each server, beside those that its entry names.
const CODEX_VARIABLES: [&str; 11] = [
    "APPDATA",
    "HOME",
    "LANG",
    "LOCALAPPDATA",
    "LOGNAME",
    "PATH",
    "SHELL",
    "SYSTEMROOT",
    "TMPDIR",
    "USER",
    "USERPROFILE",
];
/// The id of the last request to a server, which lists the domains.
const LAST_REQUEST: u64 = 3;

type Environment = Vec<(String, OsString)>;

/// Runs `hook` by the command line `words`, and says what it did.
pub(super) fn try_hook(hook: Hook, words: &[String], folder: &Path) -> Result<String, String> {
    let session = format!("doctor {:?}", std::time::SystemTime::now());
    // Small talk and a prolonged turn go through a hook without leaving a trace in any ledger.
    let payload =
        json!({ "session_id": session, "cwd": folder, "prompt": "hi", "stop_hook_active": true });
    let mut environment = our_environment();
    environment.push(("ENGRAM_LOG".into(), "info".into()));
    let output = run(words, &payload.to_string(), folder, environment)?;

    if !output.contains("outcome=ok") {
        return Err(format!("it failed: {}", excerpt(&output, MAX_QUOTED_CHARS)));
    }
    let answer = output.lines().find(|line| line.starts_with('{'));
    Ok(match answer {
        Some(answer) if hook == Hook::Start => {
            format!("it gives a briefing of {} bytes", answer.len())
        }
        _ => "it runs".into(),
    })
}

/// Starts the server by the command line `words`, and returns how many tools and domains it has.
pub(super) fn try_server(
    harness: Harness,
    words: &[String],
    entry: &Value,
    folder: &Path,
) -> Result<(String, u64), String> {
    let client = json!({ "name": "engram-doctor", "version": env!("CARGO_PKG_VERSION") });
    let greeting =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let requests = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }),
        json!({ "jsonrpc": "2.0", "id": LAST_REQUEST, "method": "tools/call", "params": { "name": "list_domains" } }),
    ];
    let input = requests.map(|request| format!("{request}\n")).concat();
    let output = run(words, &input, folder, server_environment(harness, entry))?;

    let replies: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
    let tools = replies
        .iter()
        .find_map(|reply| reply["result"]["tools"].as_array());
    let last = replies.iter().find(|reply| reply["id"] == LAST_REQUEST);
    let listing = last
        .and_then(|reply| reply["result"]["content"][0]["text"].as_str())
        .unwrap_or(&output);
    let domains = serde_json::from_str::<Value>(listing)
        .ok()
        .and_then(|listing| listing["total"].as_u64());
    match (tools, domains) {
        (Some(tools), Some(domains)) => {
            let offer = format!(
                "it offers {} on {}",
                count(tools.len(), "tool"),
                count(domains as usize, "domain")
            );
            Ok((offer, domains))
        }
        _ => Err(format!("it failed: {}", excerpt(listing, MAX_QUOTED_CHARS))),
    }
}

fn our_environment() -> Environment {
    env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
        .collect()
}

/// Returns the variables that `harness` gives the server of `entry`.
fn server_environment(harness: Harness, entry: &Value) -> Environment {
    let is_named = |name: &str| {
        entry["env_vars"]
            .as_array()
            .is_some_and(|names| names.iter().any(|named| named == name))
    };
    let mut environment = our_environment();
    environment.retain(|(name, _)| match harness {
        Harness::Codex => CODEX_VARIABLES.contains(&&**name) || is_named(name),
        Harness::Gemini => {
            !(name.contains("TOKEN") || name.contains("KEY")) || entry["env"][name].is_string()
        }
        _ => true,
    });
    let set = ["env", "environment"]
        .iter()
        .filter_map(|key| entry[key].as_object())
        .flatten();
    for (name, value) in set {
        // A reference to a variable stands for the value that is already there.
        if let Some(value) = value
            .as_str()
            .filter(|value| !value.starts_with(['$', '{']))
        {
            environment.push((name.clone(), value.into()));
        }
    }
    environment
}

/// Returns what the command line `words` prints for `input`.
fn run(
    words: &[String],
    input: &str,
    folder: &Path,
    environment: Environment,
) -> Result<String, String> {
    let (name, arguments) = words.split_first().ok_or("its command is empty")?;
    let supervise = || -> io::Result<(Exit, String)> {
        let scratch = tempfile::tempdir()?;
        let input_path = scratch.path().join("input");
        let output_path = scratch.path().join("output");
        fs::write(&input_path, input)?;
        let program = Program {
            name: name.clone(),
            arguments: arguments.to_vec(),
            folder: folder.to_owned(),
            environment,
            input: File::open(input_path)?,
            output: File::create(&output_path)?,
        };
        let exit = program.supervise(TIMEOUT, &|| false)?;
        Ok((exit, decode(&fs::read(output_path)?)))
    };
    match supervise().map_err(|error| format!("it could not be tried ({error})"))? {
        (Exit::Ended(_), output) => Ok(output),
        (Exit::NotStarted(error), _) => Err(format!("`{name}` can't be started ({error})")),
        (Exit::Stopped | Exit::TimedOut, _) => {
            Err(format!("it took over {} seconds", TIMEOUT.as_secs()))
        }
    }
}
