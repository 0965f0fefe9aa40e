//! Lets the servers of one database embed each passage once between them.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use engram_index::{Embedder, IndexError, Role, Thresholds};
use engram_store::{
    StoreError,
    plumbing::{DataDir, Held, Replica},
};
use sha2::{Digest, Sha256};

use crate::Home;

/// How long a server waits for the turn to embed, before it looks whether another has done its work.
const TURN_TIMEOUT: Duration = Duration::from_millis(50);
/// After this long without the turn, a server embeds all the same.
const MAX_WAIT: Duration = Duration::from_secs(30);

type Key = Vec<u8>;

/// An embedder that takes a passage's vector from the database if it is there, and else puts it there.
pub(super) struct SharedVectors {
    model: Arc<dyn Embedder>,
    replica: Arc<Replica>,
}

impl SharedVectors {
    /// Returns `model`, with its vectors shared if `home` is in a database.
    pub(super) fn around(model: Arc<dyn Embedder>, home: &Home) -> Arc<dyn Embedder> {
        match home.replica.clone() {
            Some(replica) => Arc::new(Self { model, replica }),
            None => model,
        }
    }

    fn key_of(&self, text: &str) -> Key {
        Sha256::digest(format!("{}\n{text}", self.id())).to_vec()
    }

    /// Fills `known` from the database until it has all of `keys`, or until it is this server's
    /// turn to embed the rest. Returns that turn.
    fn fetch_or_take_turn(
        &self,
        keys: &[Key],
        known: &mut BTreeMap<Key, Vec<f32>>,
    ) -> Result<Option<Held>, StoreError> {
        let data = DataDir::in_database(&self.replica);
        let started = Instant::now();
        let mut turn = None;
        loop {
            let missing = keys.iter().filter(|key| !known.contains_key(*key));
            let stored = self.replica.vectors(missing.cloned().collect())?;
            known.extend(
                stored
                    .into_iter()
                    .map(|(key, bytes)| (key, from_bytes(&bytes))),
            );
            let has_all = keys.iter().all(|key| known.contains_key(key));
            if has_all || turn.is_some() || started.elapsed() > MAX_WAIT {
                return Ok(turn);
            }
            turn = data.try_lock(&data.root().join("embedding.lock"), TURN_TIMEOUT)?;
        }
    }
}

impl Embedder for SharedVectors {
    fn id(&self) -> &str {
        self.model.id()
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        if role != Role::Passage {
            return self.model.embed(texts, role);
        }
        let keys: Vec<Key> = texts.iter().map(|text| self.key_of(text)).collect();
        let mut known = BTreeMap::new();
        let _turn = self
            .fetch_or_take_turn(&keys, &mut known)
            .unwrap_or_else(|error| {
                tracing::debug!(%error, "some passages are embedded without the database");
                None
            });

        let pairs = keys.iter().zip(texts);
        let (new_keys, new_texts): (Vec<&Key>, Vec<&str>) =
            pairs.filter(|(key, _)| !known.contains_key(*key)).unzip();
        if !new_texts.is_empty() {
            let vectors = self.model.embed(&new_texts, role)?;
            let new: Vec<_> = new_keys.into_iter().cloned().zip(vectors).collect();
            // A vector that the index will refuse must not be handed to every other server.
            let sound = new.iter().filter(|(_, vector)| {
                !vector.is_empty() && vector.iter().all(|value| value.is_finite())
            });
            let stored = sound.map(|(key, vector)| (key.clone(), to_bytes(vector)));
            if let Err(error) = self.replica.put_vectors(stored.collect()) {
                tracing::debug!(%error, "some vectors stay on this server");
            }
            known.extend(new);
        }
        Ok(keys
            .iter()
            .filter_map(|key| known.get(key).cloned())
            .collect())
    }

    fn load(&self) -> Result<(), IndexError> {
        self.model.load()
    }

    fn thresholds(&self) -> Option<Thresholds> {
        self.model.thresholds()
    }
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    let (values, _) = bytes.as_chunks();
    values.iter().copied().map(f32::from_le_bytes).collect()
}
