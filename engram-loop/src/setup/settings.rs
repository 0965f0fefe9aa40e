//! The config file as typed values, and the one set of defaults.

use std::{collections::BTreeMap, path::PathBuf};

use engram_model::Dialect;
use serde::Deserialize;

use super::{github::GitHubSettings, home::expand};

pub(super) const DEFAULT_AGENT_COMMAND: &str = "claude-code";
pub(super) const DEFAULT_AGENT_SECONDS: u32 = 900;
pub(super) const DEFAULT_EMBEDDING_SECONDS: u32 = 60;

/// Every setting. The file `keys.rs` says what each one does.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) actor: Option<String>,
    pub(crate) autocommit: bool,
    pub(crate) autopush: bool,
    pub(crate) autofetch: bool,
    pub(crate) embedding: EmbeddingSettings,
    pub(crate) models: ModelSettings,
    pub(crate) public_url: Option<String>,
    pub(crate) agent: AgentSettings,
    pub(crate) github: GitHubSettings,
    pub(crate) domains: BTreeMap<String, DomainSettings>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub(crate) struct EmbeddingSettings {
    pub(crate) model: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) api_key_env: Option<String>,
    pub(crate) query_prefix: Option<String>,
    pub(crate) passage_prefix: Option<String>,
    #[serde(rename = "timeout")]
    pub(crate) timeout_seconds: u32,
    pub(crate) hooks: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ModelSettings {
    pub(crate) contradiction: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub(crate) struct AgentSettings {
    pub(crate) command: String,
    #[serde(rename = "timeout")]
    pub(crate) timeout_seconds: u32,
    pub(crate) env: Vec<String>,
    pub(crate) learn: bool,
    pub(crate) daily_cap: Option<f64>,
    pub(crate) monthly_cap: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct DomainSettings {
    pub(super) path: String,
    #[serde(default)]
    projects: Vec<String>,
    pub(crate) autocommit: Option<bool>,
    pub(crate) autopush: Option<bool>,
    pub(crate) check: Option<String>,
    #[serde(default)]
    pub(crate) run_reads: Vec<String>,
    #[serde(default)]
    pub(crate) pull_requests: bool,
    #[serde(default)]
    pub(crate) auto_keep: bool,
    pub(crate) repository: Option<String>,
    pub(crate) remote: Option<String>,
    pub(crate) rights_from: Option<String>,
    pub(crate) dialect: Option<Dialect>,
}

impl Default for EmbeddingSettings {
    fn default() -> Self {
        Self {
            model: None,
            url: None,
            api_key_env: None,
            query_prefix: None,
            passage_prefix: None,
            timeout_seconds: DEFAULT_EMBEDDING_SECONDS,
            hooks: false,
        }
    }
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            command: DEFAULT_AGENT_COMMAND.into(),
            timeout_seconds: DEFAULT_AGENT_SECONDS,
            env: Vec::new(),
            learn: false,
            daily_cap: None,
            monthly_cap: None,
        }
    }
}

#[cfg(feature = "models")]
impl EmbeddingSettings {
    /// Returns the model's folder, if the setting is a path and not a model's name.
    pub(crate) fn folder(&self) -> Option<PathBuf> {
        let path = expand(self.model.as_deref()?);
        path.is_absolute().then_some(path)
    }
}

impl DomainSettings {
    pub(crate) fn root(&self) -> PathBuf {
        expand(&self.path)
    }

    /// Returns the folders that the `projects` setting names.
    pub(crate) fn project_folders(&self) -> Vec<PathBuf> {
        let folders = self.projects.iter().map(|project| expand(project));
        folders
            .map(|folder| dunce::canonicalize(&folder).unwrap_or(folder))
            .collect()
    }
}
