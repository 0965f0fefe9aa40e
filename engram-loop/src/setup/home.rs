//! Where engram keeps everything but the domains.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use engram_store::plumbing::DataDir;
use etcetera::BaseStrategy;

use crate::Error;

/// Where engram keeps everything but the domains.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Home {
    /// The config file.
    pub config: PathBuf,
    /// The folder of the change history, the ledgers and the runs. Without it there is no undo.
    pub data: PathBuf,
    /// The folder of indexes, vectors and hook markers, which are rebuilt if deleted.
    pub cache: PathBuf,
    /// The folder of downloaded models.
    pub models: PathBuf,
}

impl Home {
    /// Puts everything under one folder.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        let folder = absolute(dir.into());
        Self {
            config: folder.join("config.toml"),
            data: folder.join("data"),
            cache: folder.join("cache"),
            models: folder.join("cache/models"),
        }
    }

    /// Follows `ENGRAM_HOME` and `ENGRAM_MODELS` where they are set, and else takes the platform's
    /// usual folders.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_env_at(None)
    }

    /// Like [`from_env`](Self::from_env), with `dir` in place of `ENGRAM_HOME` if it is given.
    pub fn from_env_at(dir: Option<PathBuf>) -> Result<Self, Error> {
        let mut home = match dir.or_else(|| path_variable("ENGRAM_HOME")) {
            Some(folder) => Self::at(folder),
            None => Self::usual()?,
        };
        if let Some(models) = path_variable("ENGRAM_MODELS") {
            home.models = absolute(models);
        }
        Ok(home)
    }

    pub(crate) fn data_dir(&self) -> DataDir {
        DataDir::new(&self.data)
    }

    fn usual() -> Result<Self, Error> {
        let platform = etcetera::choose_base_strategy().map_err(|_| Error::System {
            cause: "there is no home folder; set ENGRAM_HOME".into(),
        })?;
        Ok(Self {
            config: platform.config_dir().join("engram/config.toml"),
            data: platform.data_dir().join("engram"),
            cache: platform.cache_dir().join("engram"),
            models: platform.cache_dir().join("engram/models"),
        })
    }
}

/// Reads a leading `~` as the user's home, as people write it in a config file.
pub(super) fn expand(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), etcetera::home_dir()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn absolute(path: PathBuf) -> PathBuf {
    path::absolute(&path).unwrap_or(path)
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}
