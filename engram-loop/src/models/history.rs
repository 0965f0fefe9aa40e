//! Which embedders a home has used, going by the vectors in its cache.

use engram_index::{Model, VectorStore};
use engram_store::plumbing::disk;

use crate::Home;

/// The file in the cache whose presence says that the better model has been mentioned.
const MENTIONED: &str = "better-model-mentioned";

/// Returns the model of a home whose config names none. A home that has vectors of the first
/// release's default keeps that model, since a switch means embedding everything again.
pub(super) fn usual_model(home: &Home) -> Model {
    // All servers of a database must use one model, whatever their caches hold.
    if home.replica.is_none()
        && !has_vectors_of(home, Model::DEFAULT.name())
        && has_vectors_of(home, Model::MINILM.name())
    {
        Model::MINILM
    } else {
        Model::DEFAULT
    }
}

/// Whether `home` has vectors of a known model, and none yet of the one with this `id`.
pub(super) fn is_switching_to(home: &Home, id: &str) -> bool {
    let mut known = Model::EMBEDDERS.iter();
    !has_vectors_of(home, id) && known.any(|model| has_vectors_of(home, model.name()))
}

/// Says that there is a better model, unless that has been said to this home before.
pub(super) fn mention_better_model(home: &Home) -> Option<String> {
    let marker = home.cache.join(MENTIONED);
    if marker.exists() {
        return None;
    }
    if let Err(error) = disk::replace(&marker, b"") {
        tracing::debug!(%error, "the better model will be mentioned again");
    }
    Some(format!(
        "a newer model ranks better; to switch, run `engram config set embedding.model {}` and then \
         `engram sync`",
        Model::DEFAULT.name()
    ))
}

fn has_vectors_of(home: &Home, id: &str) -> bool {
    let caches = disk::entries(&home.cache.join("domains"));
    caches
        .iter()
        .any(|cache| VectorStore::new(cache, id).exists())
}
