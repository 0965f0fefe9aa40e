//! The command line and the environment with which a timer starts a loop.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use super::{Scheduler, TimerRequest};
use crate::{Error, Memory, setup::path_variable};

/// The programs that a run may start. An agent from npm needs `node` too.
const NEEDED_PROGRAMS: [&str; 6] = ["git", "ssh", "gpg", "claude", "codex", "node"];
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// The variables that say where things are. They hold no secret, so the timer gets them.
const PATH_VARIABLES: [&str; 9] = [
    "ENGRAM_MODELS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];
/// How the names of the variables start that a run may need, and that may hold a secret.
const PRIVATE_PREFIXES: [&str; 10] = [
    "ANTHROPIC_",
    "CLAUDE_CODE_OAUTH_",
    "CLAUDE_CODE_USE_",
    "CODEX_API_KEY",
    "OPENAI_",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "SSH_AUTH_SOCK",
    "https_proxy",
];

pub(super) struct Call {
    /// The program, and then its arguments.
    pub(super) words: Vec<String>,
    pub(super) environment: Vec<(&'static str, String)>,
    pub(super) notices: Vec<String>,
}

impl Call {
    pub(super) fn new(
        memory: &Memory,
        request: &TimerRequest<'_>,
        domain: &str,
        scheduler: Scheduler,
    ) -> Result<Self, Error> {
        let options = &memory.caller.shared.options;
        if options.home.replica.is_some() {
            return Err(Error::invalid(
                "a timer is never given the way into the database; unset ENGRAM_DATABASE_URL, and name a server with --remote",
            ));
        }
        let mut words = vec![
            text_of(&request.program)?,
            request.kind.to_string(),
            "run".into(),
            format!("--domain={domain}"),
            format!("--runner={scheduler}"),
            "--idle-ok".into(),
        ];
        words.extend(options_of_place(memory, request)?);
        if let Some((_, token_file)) = &request.remote {
            words.push(format!("--token-file={}", text_of(token_file)?));
        }

        let settings = &memory.config().settings;
        let agent =
            shlex::split(&settings.agent.command).and_then(|words| words.into_iter().next());
        let mut environment = vec![("PATH", search_path(&request.program, agent.as_deref()))];
        for name in PATH_VARIABLES {
            if let Some(folder) = path_variable(name) {
                environment.push((name, text_of(&folder)?));
            }
        }
        environment.extend(options.offline.then(|| ("ENGRAM_OFFLINE", "1".to_owned())));

        let values = environment.iter().map(|(_, value)| value);
        if let Some(text) = words
            .iter()
            .chain(values)
            .find(|text| text.contains(char::is_control))
        {
            return Err(Error::Invalid(format!(
                "a timer can't hold the control character in {text:?}; rename that"
            )));
        }
        Ok(Self {
            words,
            environment,
            notices: Vec::from_iter(notice_of_withheld_variables(memory)),
        })
    }
}

/// Returns the options that say where the domain is, if that is not in the user's usual home.
pub(super) fn options_of_place(
    memory: &Memory,
    request: &TimerRequest<'_>,
) -> Result<Vec<String>, Error> {
    let options = &memory.caller.shared.options;
    let mut words = Vec::new();
    if let Some(folder) = options.home.single_folder() {
        words.push(format!("--home={}", text_of(folder)?));
    }
    for root in &options.roots {
        words.push(format!("--root={}", text_of(root)?));
    }
    if let Some((url, _)) = &request.remote {
        words.push(format!("--remote={url}"));
    }
    Ok(words)
}

/// Returns the folders of our PATH that hold a program which the run needs, and then the system's.
/// A whole PATH can be too long for a line of cron.
fn search_path(engram: &Path, agent: Option<&str>) -> String {
    let present = env::var_os("PATH").unwrap_or_default();
    let is_needed = |folder: &PathBuf| {
        let mut programs = NEEDED_PROGRAMS
            .into_iter()
            .chain(agent.filter(|name| !name.contains('/')));
        folder.is_absolute() && programs.any(|program| folder.join(program).is_file())
    };
    let needed = env::split_paths(&present)
        .filter(is_needed)
        .chain(engram.parent().map(Path::to_owned));
    let mut folders = Vec::new();
    for folder in needed.chain(SYSTEM_FOLDERS.map(PathBuf::from)) {
        let folder = folder.to_string_lossy().into_owned();
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders.join(":")
}

fn notice_of_withheld_variables(memory: &Memory) -> Option<String> {
    let config = memory.config();
    let mut named = config.settings.agent.env.clone();
    for key in ["github.token_env", "embedding.api_key_env"] {
        named.extend(config.get(key).ok().and_then(|setting| setting.value));
    }
    let mut withheld: Vec<String> = env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| {
            named.contains(name)
                || PRIVATE_PREFIXES
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
        })
        .collect();
    withheld.sort();
    (!withheld.is_empty()).then(|| {
        format!(
            "the timer does not get {}, because a timer's file must hold no secret; set what the run needs in the scheduler itself",
            withheld.join(", ")
        )
    })
}

/// Returns the absolute form of `path`, since a timer starts in another folder.
fn text_of(path: &Path) -> Result<String, Error> {
    let text = path::absolute(path)
        .ok()
        .and_then(|path| path.into_os_string().into_string().ok());
    text.ok_or_else(|| {
        Error::Invalid(format!(
            "a timer can't name {}; move it to a path in Unicode",
            path.display()
        ))
    })
}
