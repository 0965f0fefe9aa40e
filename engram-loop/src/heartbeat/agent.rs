//! Starts a run's agent, with our prompt, only our MCP server, and none of our secrets.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use engram_store::{
    StoreError,
    plumbing::process::{Exit, Program},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{launch::Launch, output::AgentOutput};
use crate::{Config, Error, Options, setup::AgentSettings};

/// The environment variables that any program needs to run and to reach its own service.
const BASIC_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "APPDATA",
    "COMSPEC",
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "LANG",
    "LOCALAPPDATA",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "PATH",
    "PATHEXT",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "TMPDIR",
    "USER",
    "USERPROFILE",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// How a run's agent ended.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It came to an end by itself.
    Finished,
    /// It reached the limit on time or turns.
    OutOfTime,
    /// It was stopped by a signal or the pause file.
    Stopped,
    /// It failed for this reason.
    Failed(String),
}

/// How the agent starts engram's MCP server.
#[derive(Default)]
pub(super) struct McpServer {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    pub(super) environment: BTreeMap<String, String>,
}

/// Runs the agent that `config` names on `prompt`, for a runner that works against a server.
/// `server` is the command line of the agent's MCP server, and `log` takes the agent's output.
pub fn run_agent(
    config: &Config,
    prompt: &str,
    server: &[String],
    log: &Path,
    should_stop: &dyn Fn() -> bool,
) -> Result<Ending, Error> {
    let Some((program, arguments)) = server.split_first() else {
        return Err(Error::invalid(
            "the command line of the MCP server is empty",
        ));
    };
    let server = McpServer {
        program: program.clone(),
        arguments: arguments.to_vec(),
        environment: BTreeMap::new(),
    };
    server.run_agent(&config.settings.agent, prompt, log, should_stop)
}

impl McpServer {
    /// Returns `engram mcp --run ID`, set up to open the same domains as `options` do.
    pub(super) fn for_run(program: &Path, id: &str, options: &Options) -> Result<Self, Error> {
        if options.home.replica.is_some() {
            return Err(Error::invalid(
                "an agent is never given the way into the database; unset ENGRAM_DATABASE_URL, and \
                 run this against a server with ENGRAM_REMOTE_URL",
            ));
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let home = &options.home;
        let mut arguments = vec!["mcp".into(), "--run".into(), id.to_owned()];
        if let Some(folder) = home.single_folder() {
            arguments.extend(["--home".into(), text(folder)]);
        }
        for root in options.roots.iter().flat_map(std::path::absolute) {
            arguments.extend(["--root".into(), text(&root)]);
        }
        if let Some(project) = &options.project {
            arguments.extend(["--project".into(), text(project)]);
        }
        if let Some(today) = options.today {
            arguments.extend(["--today".into(), today.to_string()]);
        }

        let mut environment = BTreeMap::from([
            ("ENGRAM_OFFLINE".into(), "1".into()),
            ("ENGRAM_MODELS".into(), text(&home.models)),
        ]);
        for (name, value) in std::env::vars_os() {
            if let Some(name) = name.to_str().filter(|name| name.starts_with("XDG_")) {
                environment.insert(name.to_owned(), value.to_string_lossy().into_owned());
            }
        }
        Ok(Self {
            program: text(program),
            arguments,
            environment,
        })
    }

    /// Runs the configured agent on `prompt`, with this as its only MCP server.
    pub(super) fn run_agent(
        &self,
        settings: &AgentSettings,
        prompt: &str,
        log: &Path,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Ending, Error> {
        let ending = self.supervise_agent(settings, prompt, log, should_stop);
        Ok(ending.map_err(|source| StoreError::Io {
            action: "run the agent for",
            path: log.to_owned(),
            source,
        })?)
    }

    fn supervise_agent(
        &self,
        settings: &AgentSettings,
        prompt: &str,
        log: &Path,
        should_stop: &dyn Fn() -> bool,
    ) -> io::Result<Ending> {
        let scratch = tempfile::tempdir()?;
        let config_file = scratch.path().join("mcp.json");
        fs::write(&config_file, self.as_config().to_string())?;
        let prompt_file = scratch.path().join("prompt");
        fs::write(&prompt_file, prompt)?;
        // An agent trusts the folder that it starts in, so that is an empty one.
        let folder = scratch.path().join("work");
        fs::create_dir(&folder)?;

        let mut launch = match Launch::of(&settings.command, self, &config_file.to_string_lossy()) {
            Ok(launch) => launch,
            Err(reason) => return Ok(Ending::Failed(reason)),
        };
        for name in BASIC_VARIABLES
            .iter()
            .copied()
            .chain(settings.env.iter().map(String::as_str))
        {
            launch.pass(name);
        }
        let Launch {
            words,
            mut environment,
        } = launch;
        let Some((name, arguments)) = words.split_first() else {
            return Ok(Ending::Failed(
                "agent.command is empty or has an open quote".into(),
            ));
        };
        environment.push(("ENGRAM_MCP_CONFIG".into(), config_file.into()));
        let program = Program {
            name: name.clone(),
            arguments: arguments.to_vec(),
            folder,
            environment,
            input: File::open(prompt_file)?,
            output: File::create(log)?,
        };

        let timeout = Duration::from_secs(settings.timeout_seconds.into());
        Ok(match program.supervise(timeout, should_stop)? {
            Exit::Ended(status) => match AgentOutput::read(log).ending() {
                Some(ending) => ending,
                None if status.success() => Ending::Finished,
                None => Ending::Failed(format!("the agent ended with {status}; see its log")),
            },
            Exit::NotStarted(error) => Ending::Failed(format!(
                "can't start `{name}` ({error}); install it, or set agent.command"
            )),
            Exit::Stopped => Ending::Stopped,
            Exit::TimedOut => Ending::OutOfTime,
        })
    }

    fn as_config(&self) -> Value {
        json!({ "mcpServers": { "engram": {
            "type": "stdio",
            "command": self.program,
            "args": self.arguments,
            "env": self.environment,
        } } })
    }
}
