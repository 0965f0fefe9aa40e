//! Where engram keeps everything but the domains.

use std::{
    env,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use engram_store::plumbing::{DataDir, Replica};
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
    /// The database of which the config and the data folder are a copy.
    pub(crate) replica: Option<Arc<Replica>>,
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
            replica: None,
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

    /// Returns the home whose config, records and domains are in the PostgreSQL at `url`, where
    /// several machines can share them. It keeps a copy of them in this home's cache.
    ///
    /// An empty database gets its schema here, and an older one is migrated.
    #[cfg(feature = "postgres")]
    pub fn in_database(&self, url: &str) -> Result<Self, Error> {
        let replica = Replica::connect(url, &self.cache)?;
        Ok(Self {
            config: replica.root().join("config.toml"),
            data: DataDir::in_database(&replica).root().to_owned(),
            replica: Some(replica),
            ..self.clone()
        })
    }

    /// Returns the way to read and write the records.
    #[doc(hidden)]
    pub fn data_dir(&self) -> DataDir {
        match &self.replica {
            Some(replica) => DataDir::in_database(replica),
            None => DataDir::new(&self.data),
        }
    }

    /// Returns the folder that holds both the config and the data, if they are kept as `--home` keeps them.
    pub(crate) fn single_folder(&self) -> Option<&std::path::Path> {
        self.config
            .parent()
            .filter(|folder| self.data == folder.join("data"))
    }

    /// Takes in what other machines have written to the database, if there is one. While that is
    /// away, reading goes on from the copy.
    pub(crate) fn catch_up(&self) {
        if let Some(replica) = &self.replica
            && let Err(error) = replica.catch_up()
        {
            tracing::debug!(%error, "the copy of the database may be behind");
        }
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
            replica: None,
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

/// Returns the path that an environment variable holds, unless it is unset or empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}
