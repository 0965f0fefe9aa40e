use std::{
    env,
    path::{self, PathBuf},
};

use etcetera::BaseStrategy;

use crate::Error;

/// Where engram keeps everything but the domains.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Home {
    /// The config file.
    pub config: PathBuf,
    /// The change history. Without it there is no undo.
    pub data: PathBuf,
    /// Indexes, vectors and hook markers, which are rebuilt if deleted.
    pub cache: PathBuf,
    /// Downloaded models.
    pub models: PathBuf,
}

impl Home {
    /// Everything under one folder.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        let dir = path::absolute(&dir).unwrap_or(dir);
        Self {
            config: dir.join("config.toml"),
            data: dir.join("data"),
            cache: dir.join("cache"),
            models: dir.join("cache/models"),
        }
    }

    pub(crate) fn history(&self) -> engram_store::History {
        engram_store::History::new(self.data.join("history"))
    }

    /// `ENGRAM_HOME` and `ENGRAM_MODELS` where they are set, and else the platform's usual folders.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_env_at(None)
    }

    /// The same, with `dir` in place of `ENGRAM_HOME`.
    #[doc(hidden)]
    pub fn from_env_at(dir: Option<PathBuf>) -> Result<Self, Error> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let mut home = match (
            dir.or(variable("ENGRAM_HOME")),
            etcetera::choose_base_strategy(),
        ) {
            (Some(dir), _) => Self::at(dir),
            (None, Ok(usual)) => Self {
                config: usual.config_dir().join("engram/config.toml"),
                data: usual.data_dir().join("engram"),
                cache: usual.cache_dir().join("engram"),
                models: usual.cache_dir().join("engram/models"),
            },
            (None, Err(_)) => {
                return Err(Error::Invalid(
                    "there is no home folder; set ENGRAM_HOME".into(),
                ));
            }
        };
        if let Some(models) = variable("ENGRAM_MODELS") {
            home.models = path::absolute(&models).unwrap_or(models);
        }
        Ok(home)
    }
}

/// `path` with a leading `~` read as the user's home, as people write it in a config file.
pub(crate) fn expand(path: &str) -> PathBuf {
    match (
        path::Path::new(path).strip_prefix("~"),
        etcetera::home_dir(),
    ) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => path.into(),
    }
}
