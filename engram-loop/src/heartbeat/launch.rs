//! How each kind of agent is started for a run: with the user's provider, and with no tool but ours.

use std::{env, ffi::OsString, fs};

use serde_json::json;
use toml_edit::{DocumentMut, InlineTable, Item, Value};

use super::agent::McpServer;
use crate::setup::path_variable;

const CLAUDE_CODE_COMMAND: &str = "claude -p --output-format stream-json --verbose \
    --strict-mcp-config --allowedTools mcp__engram__* --permission-mode dontAsk --max-turns 120 \
    --no-session-persistence --settings {\"disableAllHooks\":true}";
/// How the names of the variables start that hold Claude Code's sign-in and choose its provider.
const CLAUDE_CODE_PREFIXES: [&str; 7] = [
    "ANTHROPIC_",
    "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_DISABLE_",
    "CLAUDE_CODE_OAUTH_",
    "CLAUDE_CODE_SKIP_",
    "CLAUDE_CODE_USE_",
    "CLAUDE_CONFIG_DIR",
];
/// The switch of each cloud, and how the names of its variables start. They hold credentials, so
/// they are passed on only where that cloud is the provider.
const CLAUDE_CODE_CLOUDS: [(&str, &[&str]); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_"]),
    ("CLAUDE_CODE_USE_FOUNDRY", &["AZURE_"]),
    (
        "CLAUDE_CODE_USE_VERTEX",
        &[
            "CLOUD_ML_REGION",
            "CLOUDSDK_",
            "GCLOUD_",
            "GOOGLE_",
            "VERTEX_",
        ],
    ),
];

const CODEX_COMMAND: &str = "codex exec --json --ephemeral --skip-git-repo-check \
    --ignore-user-config --sandbox read-only";
/// The settings that take Codex's own tools away.
const CODEX_WITHOUT_TOOLS: [&str; 11] = [
    "features.shell_tool=false",
    "web_search=\"disabled\"",
    "features.view_image=false",
    "features.multi_agent=false",
    "features.apps=false",
    "features.plugins=false",
    "features.image_generation=false",
    "features.hooks=false",
    "features.goals=false",
    "features.browser_use=false",
    "features.computer_use=false",
];
const CODEX_VARIABLES: [&str; 5] = [
    "CODEX_API_KEY",
    "CODEX_CA_CERTIFICATE",
    "CODEX_HOME",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
];
/// The user's settings that say where Codex sends a conversation, and how it signs in there.
const CODEX_PROVIDER_KEYS: [&str; 7] = [
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "model",
    "model_provider",
    "openai_base_url",
    "oss_provider",
];

/// How to start one kind of agent.
#[derive(Default)]
pub(super) struct Launch {
    /// The program, and then its arguments.
    pub(super) words: Vec<String>,
    /// The environment variables that choose the agent's provider and sign it in there.
    pub(super) environment: Vec<(String, OsString)>,
}

impl Launch {
    /// Says how to start `command`: a known agent, or a command line of the user's own. The error
    /// is a sentence for the user.
    pub(super) fn of(command: &str, server: &McpServer, config_file: &str) -> Result<Self, String> {
        match command {
            "claude-code" => Ok(Self::claude_code(config_file)),
            "codex" => Ok(Self::codex(server, &codex_settings()?)),
            line => Ok(Self::custom(line, config_file)),
        }
    }

    fn starting_with(line: &str) -> Self {
        Self {
            words: line.split(' ').map(str::to_owned).collect(),
            environment: Vec::new(),
        }
    }

    fn claude_code(config_file: &str) -> Self {
        let mut launch = Self::starting_with(CLAUDE_CODE_COMMAND);
        launch
            .words
            .extend(["--tools", "", "--mcp-config", config_file].map(str::to_owned));
        launch.pass_prefixed(&CLAUDE_CODE_PREFIXES);
        let in_settings = claude_code_variables().unwrap_or_default();
        for (switch, prefixes) in CLAUDE_CODE_CLOUDS {
            let value = match &in_settings[switch] {
                serde_json::Value::Null => env::var(switch).unwrap_or_default(),
                value => value.to_string(),
            };
            if !matches!(value.trim_matches('"'), "" | "0" | "false") {
                launch.pass_prefixed(prefixes);
            }
        }
        launch
    }

    /// Codex is told to ignore the user's `settings`, for their tools and hooks. Those on the
    /// provider are given to it again.
    fn codex(server: &McpServer, settings: &InlineTable) -> Self {
        let mut launch = Self::starting_with(CODEX_COMMAND);
        CODEX_VARIABLES.iter().for_each(|name| launch.pass(name));
        CODEX_WITHOUT_TOOLS
            .iter()
            .for_each(|setting| launch.set(setting));

        let entry = |table: &str, name: Option<&Value>| {
            settings
                .get(table)?
                .as_inline_table()?
                .get(name?.as_str()?)?
                .as_inline_table()
        };
        let profile = entry("profiles", settings.get("profile"));
        let chosen = |key: &str| {
            profile
                .and_then(|profile| profile.get(key))
                .or(settings.get(key))
        };
        for key in CODEX_PROVIDER_KEYS {
            if let Some(value) = chosen(key) {
                launch.set(&format!("{key}={}", value.clone().decorated("", "")));
            }
        }
        let provider_name = chosen("model_provider")
            .and_then(Value::as_str)
            .unwrap_or_default();
        if let Some(provider) = entry("model_providers", chosen("model_provider")) {
            let provider = launch.with_secrets_in_environment(provider.clone());
            launch.set(&format!(
                "model_providers={}",
                InlineTable::from_iter([(provider_name, provider)])
            ));
        }
        if provider_name.contains("bedrock") {
            launch.pass_prefixed(&["AWS_"]);
        }

        let server_settings = [
            ("command", json!(server.program).to_string()),
            ("args", json!(server.arguments).to_string()),
            (
                "env",
                InlineTable::from_iter(&server.environment).to_string(),
            ),
            ("required", json!(true).to_string()),
            ("default_tools_approval_mode", json!("approve").to_string()),
        ];
        for (key, value) in server_settings {
            launch.set(&format!("mcp_servers.engram.{key}={value}"));
        }
        launch.words.push("-".into());
        launch
    }

    /// Passes on the variables that a Codex `provider` names. Anyone on the machine can read a
    /// command line, so a token or a header that is written in the settings becomes a variable too.
    fn with_secrets_in_environment(&mut self, mut provider: InlineTable) -> InlineTable {
        let mut table = |key: &str| {
            provider
                .remove(key)
                .and_then(|value| value.as_inline_table().cloned())
                .unwrap_or_default()
        };
        let mut named_headers = table("env_http_headers");
        let written_headers = table("http_headers");
        let named = named_headers
            .iter()
            .map(|(_, name)| name)
            .chain(provider.get("env_key"));
        named
            .filter_map(Value::as_str)
            .for_each(|name| self.pass(name));

        let mut hide = |secret: &Value| {
            let name = format!("ENGRAM_PROVIDER_SECRET_{}", self.environment.len());
            self.environment
                .push((name.clone(), secret.as_str().unwrap_or_default().into()));
            Value::from(name)
        };
        for (header, value) in &written_headers {
            named_headers.insert(header, hide(value));
        }
        if let Some(token) = provider.remove("experimental_bearer_token") {
            provider.insert("env_key", hide(&token));
        }
        provider.insert("env_http_headers", named_headers.into());
        provider.fmt();
        provider
    }

    fn custom(line: &str, config_file: &str) -> Self {
        // On Windows a backslash parts folders, and must not be read as an escape.
        let line = if cfg!(windows) {
            line.replace('\\', "/")
        } else {
            line.to_owned()
        };
        let words = shlex::split(&line).unwrap_or_default().into_iter();
        Self {
            words: words
                .map(|word| word.replace("{mcp_config}", config_file))
                .collect(),
            ..Self::default()
        }
    }

    /// Adds one of Codex's settings, as `key=value`.
    fn set(&mut self, setting: &str) {
        self.words.extend(["-c".into(), setting.to_owned()]);
    }

    /// Passes on the variable `name`, if it is set.
    pub(super) fn pass(&mut self, name: &str) {
        self.environment
            .extend(env::var_os(name).map(|value| (name.to_owned(), value)));
    }

    fn pass_prefixed(&mut self, prefixes: &[&str]) {
        for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                self.pass(&name);
            }
        }
    }
}

/// Returns the variables that the user's settings for Claude Code set, which may choose a cloud.
fn claude_code_variables() -> Option<serde_json::Value> {
    let moved = path_variable("CLAUDE_CONFIG_DIR");
    let folder = moved.or_else(|| Some(env::home_dir()?.join(".claude")))?;
    let bytes = fs::read(folder.join("settings.json")).ok()?;
    let settings: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
    settings.get("env").cloned()
}

/// Reads the user's settings for Codex. Without them, notes could go to the wrong provider.
fn codex_settings() -> Result<InlineTable, String> {
    let moved = path_variable("CODEX_HOME");
    let folder = moved.or_else(|| Some(env::home_dir()?.join(".codex")));
    let Some(path) = folder
        .map(|folder| folder.join("config.toml"))
        .filter(|path| path.exists())
    else {
        return Ok(InlineTable::new());
    };
    let settings = fs::read_to_string(&path)
        .ok()
        .and_then(|text| parse_settings(&text));
    settings.ok_or_else(|| {
        format!(
            "{} is not readable TOML, so Codex's provider is unknown; mend it",
            path.display()
        )
    })
}

fn parse_settings(text: &str) -> Option<InlineTable> {
    let document: DocumentMut = text.parse().ok()?;
    let value = Item::Table(document.into_table()).into_value().ok()?;
    value.as_inline_table().cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codex_keeps_the_provider_of_its_profile_and_shows_no_secret() {
        let settings = "profile = 'work'\nmodel = 'small' # cheap\n\
            [profiles.work]\nmodel_provider = 'gateway'\n\
            [model_providers.gateway]\nbase_url = 'https://gateway.example' # ours\n\
            experimental_bearer_token = 'hunter2'\n\
            [model_providers.gateway.http_headers]\nX-Key = 'hunter3'\n\
            [mcp_servers.other]\ncommand = 'other'\n";

        let launch = Launch::codex(&McpServer::default(), &parse_settings(settings).unwrap());

        let line = launch.words.join(" ");
        for kept in [
            "model='small' -c",
            "model_provider='gateway'",
            "https://gateway.example",
        ] {
            assert!(line.contains(kept), "{line}");
        }
        for dropped in ["hunter", "other", "#"] {
            assert!(!line.contains(dropped), "{line}");
        }
        assert!(
            launch
                .environment
                .iter()
                .any(|(_, value)| value == "hunter2")
        );
    }
}
