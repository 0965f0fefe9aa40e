//! What a benchmark needs before it can open a memory: a home of its own, and the model.

use std::path::{Path, PathBuf};

use engram_index::{Download, Model};
use engram_loop::{Home, Options};

use crate::Outcome;

/// Returns options for the folder `notes` that keep everything in `home`, except the models.
/// Those stay in the user's folder, so that they are downloaded only once.
pub(crate) fn options(notes: &Path, home: &Path) -> Outcome<Options> {
    let mut options = Options::from_env()?;
    let models = options.home.models;
    options.home = Home::at(home);
    options.home.models = models;
    options.roots = vec![notes.to_owned()];
    Ok(options)
}

/// Downloads the default model unless it is there, and returns the user's folder of models.
pub(crate) fn fetch_default_model() -> Outcome<PathBuf> {
    let options = Options::from_env()?;
    let download = Download::new(options.hub.as_deref());
    download.fetch(&Model::DEFAULT, &options.home.models, &mut |_, _| ())?;
    Ok(options.home.models)
}
