//! Gives each measured binary the made-up vectors of its corpus.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use engram_loop::Memory;

use super::instance::Instance;
use crate::{Outcome, corpus::SyntheticEmbedder, setup};

/// How the name of a vector file starts, within a domain's cache.
const VECTOR_FILE_PREFIX: &str = "vectors-";

/// Leaves each instance with a current text index and a vector for every passage. All of them
/// must hold the same corpus.
///
/// Binaries may differ in the format of their text index, so each builds its own. They share the
/// format of the vector file, so this benchmark's library writes one and the others get a copy.
pub(crate) fn give_synthetic_vectors(instances: &[Instance]) -> Outcome {
    let Some((first, others)) = instances.split_first() else {
        return Ok(());
    };
    let mut options = setup::options(&first.root, &first.home)?;
    options.embedder = Some(Arc::new(SyntheticEmbedder));
    Memory::open(options)?.sync(&[], false)?;

    for other in others {
        other.run(&["sync", "--text-only"])?;
        copy_vector_files(&domain_cache(first)?, &domain_cache(other)?)?;
    }
    for instance in instances {
        let status = instance.run(&["sync", "--text-only"])?;
        if status["domains"][0]["vectors_pending"] != 0 {
            return Err(instance.explain("it can't use the made-up vectors").into());
        }
    }
    Ok(())
}

/// Returns the cache folder of the instance's only domain.
fn domain_cache(instance: &Instance) -> Outcome<PathBuf> {
    let mut entries = fs::read_dir(instance.home.join("cache/domains"))?;
    let entry = entries.next().ok_or("the domain has no cache")??;
    Ok(entry.path())
}

fn copy_vector_files(from: &Path, to: &Path) -> Outcome {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name.to_string_lossy().starts_with(VECTOR_FILE_PREFIX) {
            fs::copy(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}
