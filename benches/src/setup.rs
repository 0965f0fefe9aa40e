//! What a benchmark needs before it can open a memory: a home of its own, and the model.

use std::path::{Path, PathBuf};

use engram_index::{Download, Instructions, LocalEmbedder, Model};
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

/// Returns the known model `name`, or else the default one. It runs `on` the instructions with that
/// name or on `candle`, or else on the best that there are.
pub(crate) fn embedder(name: Option<&str>, on: Option<&str>) -> Outcome<LocalEmbedder> {
    let model = match name {
        Some(name) => Model::embedder(name).ok_or(format!("the model {name} is not known"))?,
        None => Model::DEFAULT,
    };
    let embedder = LocalEmbedder::new(&model, &fetch(&model)?);
    let instructions = match on {
        None => Some(Instructions::best()),
        Some("candle") => None,
        Some(wanted) => {
            let mut available = Instructions::available().into_iter();
            let found = available.find(|instructions| instructions.to_string() == wanted);
            Some(found.ok_or(format!("this processor has no {wanted}"))?)
        }
    };
    Ok(embedder.running_on(instructions))
}

/// Downloads `model` unless it is there, and returns the user's folder of models.
pub(crate) fn fetch(model: &Model) -> Outcome<PathBuf> {
    let options = Options::from_env()?;
    let download = Download::new(options.hub.as_deref());
    download.fetch(model, &options.home.models, &mut |_, _| ())?;
    Ok(options.home.models)
}
