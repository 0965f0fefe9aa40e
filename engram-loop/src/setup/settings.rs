use serde::Serialize;

/// A key of the config file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Its dotted name.
    pub key: String,
    /// Its value, or else its default; absent if it has neither.
    pub value: Option<String>,
    /// Whether the file sets it.
    pub set: bool,
    /// What it does.
    pub about: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Switch,
    Seconds,
    Folders,
    Names,
}

pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    pub(super) default: Option<&'static str>,
    pub(super) about: &'static str,
}

const fn key(
    name: &'static str,
    kind: Kind,
    default: Option<&'static str>,
    about: &'static str,
) -> Key {
    Key {
        name,
        kind,
        default,
        about,
    }
}

pub(super) const GLOBAL: &[Key] = &[
    key(
        "agent.command",
        Kind::Text,
        Some("claude-code"),
        "The agent of unattended runs: claude-code, codex, or a command line",
    ),
    key(
        "agent.timeout",
        Kind::Seconds,
        Some("900"),
        "Seconds that it may take",
    ),
    key(
        "agent.env",
        Kind::Names,
        None,
        "Further environment variables to pass to it (comma-separated)",
    ),
    key(
        "agent.learn",
        Kind::Switch,
        Some("false"),
        "Have the learn run start it too",
    ),
    key(
        "github.api",
        Kind::Text,
        Some("https://api.github.com"),
        "GitHub's REST API",
    ),
    key(
        "github.token_env",
        Kind::Text,
        Some("GITHUB_TOKEN"),
        "The environment variable that holds its token",
    ),
    key(
        "public_url",
        Kind::Text,
        None,
        "Names this machine as the home of a team domain's loops",
    ),
    key(
        "actor",
        Kind::Text,
        None,
        "Who signs your changes; else human: and your login name",
    ),
    key(
        "autocommit",
        Kind::Switch,
        Some("false"),
        "Make each change a git commit, in every domain",
    ),
    key(
        "autopush",
        Kind::Switch,
        Some("false"),
        "Push after each such commit",
    ),
    key(
        "embedding.model",
        Kind::Text,
        Some("sentence-transformers/all-MiniLM-L6-v2"),
        "A known model, a model folder, a model at embedding.url, or none",
    ),
    key(
        "embedding.url",
        Kind::Text,
        None,
        "The base URL of an OpenAI-compatible endpoint",
    ),
    key(
        "embedding.api_key_env",
        Kind::Text,
        None,
        "The environment variable that holds its key",
    ),
    key(
        "embedding.timeout",
        Kind::Seconds,
        Some("60"),
        "Seconds to wait for it",
    ),
    key(
        "embedding.hooks",
        Kind::Switch,
        Some("false"),
        "Let hooks send your prompts to it",
    ),
    key(
        "models.contradiction",
        Kind::Switch,
        Some("false"),
        "Allow the download of the 290 MB model of possible-contradiction",
    ),
];

/// The keys under `domains.NAME`.
pub(super) const PER_DOMAIN: &[Key] = &[
    key("path", Kind::Text, None, "The domain's folder"),
    key(
        "projects",
        Kind::Folders,
        None,
        "Offer it to agents only under these folders (comma-separated)",
    ),
    key(
        "run_reads",
        Kind::Names,
        None,
        "Further domains that its unattended runs may read (comma-separated)",
    ),
    key(
        "pull_requests",
        Kind::Switch,
        Some("false"),
        "Let its runs push branches and open pull requests",
    ),
    key(
        "repository",
        Kind::Text,
        None,
        "owner/name on GitHub; else from the remote named origin",
    ),
    key("autocommit", Kind::Switch, None, "Overrides autocommit"),
    key("autopush", Kind::Switch, None, "Overrides autopush"),
    key(
        "auto_keep",
        Kind::Switch,
        Some("false"),
        "Keep low-risk changes of consolidation without asking, once you nearly always have",
    ),
    key(
        "check",
        Kind::Text,
        None,
        "A shell command whose result `engram wake` shows",
    ),
];
