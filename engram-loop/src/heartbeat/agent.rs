//! Starts a run's agent, with our prompt, only our MCP server, and none of our secrets.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Child, Command},
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{Heartbeat, RunOptions, RunRecord};
use crate::{Error, Memory, setup::Agent};

/// How a run's agent ended.
#[doc(hidden)]
#[derive(Debug, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    OutOfTime,
    Stopped,
    Failed(String),
}

/// What any program needs to run and to reach its own service.
const PASSED: &[&str] = &[
    "PATHEXT",
    "COMSPEC",
    "LOCALAPPDATA",
    "TMP",
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TMPDIR",
    "SYSTEMROOT",
    "USERPROFILE",
    "APPDATA",
    "TEMP",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];

/// The command's words, and the variables that hold that agent's own sign-in.
fn command_line(
    name: &str,
    config: &str,
    server: &[String],
) -> Option<(Vec<String>, &'static [&'static str])> {
    let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
    Some(match name {
        "claude-code" => {
            let mut line = words(
                "claude -p --output-format stream-json --verbose --strict-mcp-config --allowedTools mcp__engram__* --permission-mode dontAsk",
            );
            line.extend(words(
                "--max-turns 120 --no-session-persistence --settings {\"disableAllHooks\":true}",
            ));
            line.extend(["--tools", "", "--mcp-config", config].map(str::to_owned));
            (
                line,
                &[
                    "ANTHROPIC_API_KEY",
                    "CLAUDE_CODE_OAUTH_TOKEN",
                    "CLAUDE_CONFIG_DIR",
                ],
            )
        }
        "codex" => {
            let mut line = words(
                "codex exec --json --ephemeral --skip-git-repo-check --ignore-user-config --sandbox read-only",
            );
            let settings = [
                ("command", json!(server[0])),
                ("args", json!(server[1..])),
                ("required", json!(true)),
                ("default_tools_approval_mode", json!("approve")),
            ];
            line.extend(settings.iter().flat_map(|(key, value)| {
                ["-c".to_owned(), format!("mcp_servers.engram.{key}={value}")]
            }));
            line.push("-".into());
            (line, &["CODEX_API_KEY", "CODEX_HOME"])
        }
        custom => (
            shlex::split(&custom.replace('\\', if cfg!(windows) { "/" } else { "\\" }))
                .filter(|line| !line.is_empty())?
                .iter()
                .map(|word| word.replace("{mcp_config}", config))
                .collect(),
            &[],
        ),
    })
}

impl Heartbeat<'_> {
    pub(super) fn start_agent(
        &self,
        memory: &Memory,
        options: &RunOptions,
        record: &mut RunRecord,
    ) -> Result<Ending, Error> {
        let stop = || options.stop.load(Ordering::Relaxed) || self.dir.join("pause").exists();
        if let Some(remote) = &options.remote {
            return Ok(remote(&record.id, &self.prompt()?, &stop));
        }
        let own = &memory.shared.options;
        let mut server = [
            &options.program.to_string_lossy(),
            "mcp",
            "--run",
            &record.id,
        ]
        .map(str::to_owned)
        .to_vec();
        let folder = own
            .home
            .config
            .parent()
            .filter(|dir| own.home.data == dir.join("data"));
        let roots = own
            .roots
            .iter()
            .filter_map(|root| std::path::absolute(root).ok())
            .map(|root| ("--root", root));
        server.extend(
            folder
                .map(|dir| ("--home", dir.to_owned()))
                .into_iter()
                .chain(roots)
                .flat_map(|(option, path)| {
                    [option.to_owned(), path.to_string_lossy().into_owned()]
                }),
        );
        server.extend(
            own.today
                .iter()
                .flat_map(|today| ["--today".to_owned(), today.to_string()]),
        );
        let mut variables = serde_json::json!({ "ENGRAM_OFFLINE": "1", "ENGRAM_MODELS": own.home.models.to_string_lossy() });
        for (name, value) in std::env::vars_os().filter_map(|(name, value)| {
            Some((
                name.into_string()
                    .ok()
                    .filter(|name| name.starts_with("XDG_"))?,
                value,
            ))
        }) {
            variables[name] = value.to_string_lossy().into();
        }
        let log = record
            .log
            .insert(self.dir.join(format!("{}.log", record.id)));
        let ending = run(
            &memory.shared.config.settings.agent,
            &self.prompt()?,
            &server,
            &variables,
            log,
            &stop,
        );
        ending.map_err(|source| failure(log, source))
    }
}

impl crate::Config {
    /// Runs the configured agent on `prompt`, with `server` as the command line of its MCP server.
    #[doc(hidden)]
    pub fn run_agent(
        &self,
        prompt: &str,
        server: &[String],
        log: &Path,
        stop: &dyn Fn() -> bool,
    ) -> Result<Ending, Error> {
        run(&self.settings.agent, prompt, server, &json!({}), log, stop)
            .map_err(|source| failure(log, source))
    }
}

fn failure(log: &Path, source: io::Error) -> Error {
    engram_store::StoreError::Io {
        action: "run the agent for",
        path: log.to_owned(),
        source,
    }
    .into()
}

/// `server` is the command line of `engram mcp --run ID`, and `variables` its environment.
fn run(
    settings: &Agent,
    prompt: &str,
    server: &[String],
    variables: &Value,
    log: &Path,
    stop: &dyn Fn() -> bool,
) -> io::Result<Ending> {
    // An agent trusts the folder that it starts in, so that is an empty one.
    let scratch = tempfile::tempdir()?;
    let [config, input, folder] =
        ["mcp.json", "prompt", "work"].map(|name| scratch.path().join(name));
    fs::write(&config, json!({ "mcpServers": { "engram": { "type": "stdio", "command": server[0], "args": server[1..], "env": variables } } }).to_string())?;
    fs::write(&input, prompt).and_then(|()| fs::create_dir(&folder))?;
    let name = settings.command.as_deref().unwrap_or("claude-code");
    let Some((line, own)) = command_line(name, &config.to_string_lossy(), server) else {
        return Ok(Ending::Failed(
            "agent.command is empty or has an open quote".into(),
        ));
    };
    let names = PASSED
        .iter()
        .chain(own)
        .copied()
        .chain(settings.env.iter().map(String::as_str));
    let (mut command, output) = (
        Command::new(crate::process::program(&line[0])),
        File::create(log)?,
    );
    command
        .args(&line[1..])
        .current_dir(folder)
        .env_clear()
        .envs(names.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
        .env("ENGRAM_MCP_CONFIG", &config)
        .stdin(File::open(input)?)
        .stdout(output.try_clone()?)
        .stderr(output);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            return Ok(Ending::Failed(format!(
                "can't start `{}` ({error}); install it, or set agent.command",
                line[0]
            )));
        }
    };
    let deadline = Instant::now() + Duration::from_secs(settings.timeout.unwrap_or(900).into());
    let ending = loop {
        match child.try_wait()? {
            Some(status) => break judge(status, &engram_model::text::decode(&fs::read(log)?)),
            None if stop() => break Ending::Stopped,
            None if Instant::now() > deadline => break Ending::OutOfTime,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    };
    end(&mut child);
    Ok(ending)
}

/// Claude Code and Codex can exit 0 after a failure, so their events are read too.
fn judge(status: std::process::ExitStatus, output: &str) -> Ending {
    for event in output
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
    {
        let is_cut_off = event["mcp_servers"]
            .as_array()
            .is_some_and(|servers| !servers.iter().any(|server| server["status"] != "failed"));
        if event["subtype"] == "error_max_turns" {
            return Ending::OutOfTime;
        } else if is_cut_off {
            return Ending::Failed("the agent could not reach engram's MCP server".into());
        } else if event["type"] == "turn.failed"
            || (event["type"] == "result"
                && (event["is_error"] == true || event["subtype"] != "success"))
        {
            return Ending::Failed("the agent reported an error; see its log".into());
        }
    }
    if status.success() {
        Ending::Finished
    } else {
        Ending::Failed(format!("the agent ended with {status}; see its log"))
    }
}

/// Ends the agent and whatever it started.
fn end(child: &mut Child) {
    #[cfg(unix)]
    let _ = Command::new("sh")
        .args(["-c", &format!("kill -s KILL -- -{}", child.id())])
        .output();
    #[cfg(windows)]
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &child.id().to_string()])
        .output();
    _ = child.kill().and_then(|()| child.wait());
}
