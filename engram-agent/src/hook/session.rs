//! What the hooks remember of a session: counts and hashes in the cache, and never a prompt's text.

use std::{collections::BTreeSet, fs, path::PathBuf, time::Duration};

use engram_loop::{JournalMode, Memory};
use engram_model::Checksum;
use engram_store::disk;
use serde::{Deserialize, Serialize};

use super::Payload;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Session {
    /// Names the session in journal entries.
    pub(super) tag: String,
    pub(super) prompts: usize,
    pub(super) offered: BTreeSet<Checksum>,
    pub(super) nudged: bool,
    pub(super) holds: usize,
    /// The journal entries that were there when the session was first seen.
    earlier: BTreeSet<Checksum>,
}

const KEPT: Duration = Duration::from_secs(30 * 86_400);

pub(super) fn tag(session: &str) -> String {
    Checksum::of(session).to_string()[..8].to_owned()
}

fn folder(memory: &Memory) -> PathBuf {
    memory.home().cache.join("hooks")
}

/// Each recent entry of a domain's journal: a hash of its place, and its session.
fn entries(memory: &Memory, domain: &str) -> Vec<(Checksum, Option<String>)> {
    let all = memory.journal(Some(domain), 2).unwrap_or_default();
    let days = all
        .chunk_by(|a, b| a.day == b.day)
        .flat_map(|day| day.iter().enumerate());
    days.map(|(index, own)| {
        (
            Checksum::of(format!("{domain} {} {index}", own.day)),
            own.entry.session.clone(),
        )
    })
    .collect()
}

impl Session {
    /// Changes the record under a lock. Gives `None` unless it was saved, since a hook that can't
    /// remember what it said would say it for ever.
    pub(super) fn update<T>(
        memory: &Memory,
        payload: &Payload,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let id = Checksum::of(payload.session()?).to_string();
        let path = folder(memory).join(&id);
        let _lock =
            disk::try_lock(&folder(memory).join("lock"), Duration::from_millis(500)).ok()??;
        let mut session = fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_else(|| {
                let required = memory
                    .routes()
                    .into_iter()
                    .filter(|route| route.journal == JournalMode::Required);
                let earlier = required
                    .flat_map(|route| entries(memory, &route.name))
                    .map(|(place, _)| place)
                    .collect();
                Self {
                    tag: payload.session().map(tag).unwrap_or_default(),
                    earlier,
                    ..Self::default()
                }
            });
        let result = change(&mut session);
        fs::write(path, serde_json::to_vec(&session).ok()?)
            .ok()
            .map(|()| result)
    }

    /// Whether the journal has an entry with this session's tag, or a new one with none.
    pub(super) fn has_written(&self, memory: &Memory, domain: &str) -> bool {
        entries(memory, domain).iter().any(|(place, session)| {
            session
                .as_ref()
                .map_or(!self.earlier.contains(place), |tag| *tag == self.tag)
        })
    }

    pub(super) fn prune(memory: &Memory) {
        let is_old = |entry: &fs::DirEntry| {
            entry
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT))
        };
        let records = fs::read_dir(folder(memory))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name() != "lock");
        records
            .filter(is_old)
            .for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}
