//! Gives each measured binary the made-up vectors of its corpus.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use engram_index::Model;
use engram_loop::{Home, Memory, Options};

use super::instance::Instance;
use crate::{Outcome, corpus::SyntheticEmbedder, setup};

/// How the name of a vector file starts, within a domain's cache.
const VECTOR_FILE_PREFIX: &str = "vectors-";

/// Leaves each instance with a current text index and a vector for every passage. All of them
/// must hold the same corpus.
///
/// Binaries may differ in the format of their text index, so each builds its own. They share the
/// format of the vector file, so this benchmark's library writes every such file in the first
/// instance's home, under the name of the model that the binary uses, and moves it to its owner.
pub(crate) fn give_synthetic_vectors(instances: &[Instance]) -> Outcome {
    let Some((first, others)) = instances.split_first() else {
        return Ok(());
    };
    for other in others {
        write_vectors(first, model_of(other)?)?;
        move_vector_files(&domain_cache(first)?, &domain_cache(other)?)?;
    }
    write_vectors(first, model_of(first)?)?;

    for instance in instances {
        let status = instance.run(&["sync", "--text-only"])?;
        if status["domains"][0]["vectors_pending"] != 0 {
            return Err(instance.explain("it can't use the made-up vectors").into());
        }
    }
    Ok(())
}

/// Puts a vector for every passage into the database at `url`, working in the new folder `home`.
pub(crate) fn share_synthetic_vectors(url: &str, home: &Path) -> Outcome {
    let mut options = Options::new(Home::at(home).in_database(url)?);
    options.embedder = Some(Arc::new(SyntheticEmbedder(Model::DEFAULT)));
    Memory::open(options)?.sync(&[], false)?;
    Ok(())
}

/// Builds the instance's text index, and returns its default model once that is downloaded.
fn model_of(instance: &Instance) -> Outcome<Model> {
    let status = instance.run(&["sync", "--text-only"])?;
    let name = status["model"].as_str().unwrap_or_default();
    let model = Model::embedder(name).ok_or_else(|| instance.explain("its model is not known"))?;
    setup::fetch(&model)?;
    Ok(model)
}

fn write_vectors(instance: &Instance, model: Model) -> Outcome {
    let mut options = setup::options(&instance.root, &instance.home)?;
    options.embedder = Some(Arc::new(SyntheticEmbedder(model)));
    Memory::open(options)?.sync(&[], false)?;
    Ok(())
}

/// Returns the cache folder of the instance's only domain.
fn domain_cache(instance: &Instance) -> Outcome<PathBuf> {
    let mut entries = fs::read_dir(instance.home.join("cache/domains"))?;
    let entry = entries.next().ok_or("the domain has no cache")??;
    Ok(entry.path())
}

fn move_vector_files(from: &Path, to: &Path) -> Outcome {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name.to_string_lossy().starts_with(VECTOR_FILE_PREFIX) {
            fs::rename(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}
