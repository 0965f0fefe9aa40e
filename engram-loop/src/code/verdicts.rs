//! The cache of what is known about each note at one commit of one project.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Mutex,
};

use engram_code::{
    Drift,
    plumbing::{is_code, keys_of_path, tokens},
};
use engram_model::{Checksum, text::decode};
use engram_store::plumbing::{DomainId, disk};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::project::{MAX_SOURCE_BYTES, Project};
use crate::{Error, domain::Domain, sync::lock};

/// Raise this when the layout of the file changes, or the rules by which a drift is found.
const VERSION: u32 = 1;
/// After a change to more files than this, judging every note again is as quick as sorting them.
const MAX_CHANGED_FILES: usize = 300;

/// The verdicts that a domain has in memory, by the file in which they are saved.
pub(crate) type KeptVerdicts = Mutex<HashMap<PathBuf, Verdicts>>;

/// What is known about a domain's notes, with one project's code at `head`.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Verdicts {
    /// The checkout's stamp when `head` was read.
    stamp: Option<Checksum>,
    /// The checked-out commit. A new repository has none.
    pub(super) head: Option<String>,
    /// The commits at which a shallow clone is cut off.
    pub(super) cut_off_at: Vec<String>,
    /// Whether the project has any code, once that has been looked at.
    pub(super) has_code: Option<bool>,
    /// The notes that lost their baseline when the head last moved.
    pub(super) lost: HashSet<Checksum>,
    /// The verdict on each version of a note.
    pub(super) by_note: HashMap<Checksum, Verdict>,
}

/// What is known about one version of a note.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub(super) drifts: Vec<Drift>,
    /// The baselines of its claims.
    pub(super) baselines: Vec<String>,
    /// The hashes of the tokens that a change must touch to alter the verdict.
    pub(super) keys: Vec<u64>,
    /// The same for tokens that many files have. These count only when a file loses them.
    pub(super) common_keys: Vec<u64>,
}

/// Runs `work` on the verdicts of `domain` for `project`, which no other thread has meanwhile.
pub(super) fn with_verdicts<T>(
    domain: &Domain,
    project: &Project,
    work: impl FnOnce(&mut Verdicts) -> T,
) -> T {
    let mut kept = lock(&domain.verdicts);
    let file = Verdicts::file(domain, project);
    work(
        kept.entry(file)
            .or_insert_with_key(|file| Verdicts::load(file)),
    )
}

impl Verdicts {
    pub(super) fn file(domain: &Domain, project: &Project) -> PathBuf {
        let key = DomainId::of_folder(&project.folder());
        domain.cache.join(format!("drift-{VERSION}-{key}"))
    }

    /// Reads the cache. One that is missing or damaged is empty.
    fn load(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        let Some((hash, content)) = bytes.split_first_chunk() else {
            return Self::default();
        };
        if u64::from_le_bytes(*hash) != xxh3_64(content) {
            return Self::default();
        }
        postcard::from_bytes(content).unwrap_or_default()
    }

    pub(super) fn save(&self, file: &Path) {
        let content = postcard::to_stdvec(self).unwrap_or_default();
        let bytes = [&xxh3_64(&content).to_le_bytes()[..], &content].concat();
        if let Err(error) = disk::replace(file, &bytes) {
            tracing::debug!(%error, "drift is worked out again the next time");
        }
    }

    pub(super) fn is_current(&self, project: &Project) -> bool {
        self.stamp == Some(project.checkout.head_stamp())
    }

    /// Whether there is a verdict on this version of a note, or none is needed.
    pub(super) fn covers(&self, note: Checksum) -> bool {
        self.head.is_none() || self.has_code == Some(false) || self.by_note.contains_key(&note)
    }

    pub(super) fn drifts_of(&self, note: Checksum) -> &[Drift] {
        self.by_note
            .get(&note)
            .map_or(&[], |verdict| &verdict.drifts)
    }

    /// Moves on to the project's present head, and forgets each verdict that this may alter.
    pub(super) fn follow_head(&mut self, project: &Project) -> Result<(), Error> {
        let stamp = project.checkout.head_stamp();
        let head = project.repository.commit_named("HEAD")?;
        let cut_off_at = project.checkout.shallow_commits();
        if head != self.head || cut_off_at != self.cut_off_at {
            self.lost.clear();
            match (self.head.clone(), &head) {
                (Some(old), Some(new))
                    if cut_off_at == self.cut_off_at
                        && project.repository.is_ancestor(&old, new) =>
                {
                    self.forget_touched(project, &old, new)?;
                }
                _ => self.start_over(project)?,
            }
        }
        self.stamp = Some(stamp);
        self.head = head;
        self.cut_off_at = cut_off_at;
        Ok(())
    }

    /// Forgets every verdict, after a switch of branches or a rewritten history.
    fn start_over(&mut self, project: &Project) -> Result<(), Error> {
        let baselines = self.by_note.values().flat_map(|verdict| &verdict.baselines);
        let baselines: HashSet<&str> = baselines.map(String::as_str).collect();
        let gone = project
            .repository
            .out_of_reach(&Vec::from_iter(baselines), "--all")?;
        for (note, verdict) in &self.by_note {
            if verdict
                .baselines
                .iter()
                .any(|baseline| gone.contains(&**baseline))
            {
                self.lost.insert(*note);
            }
        }
        self.by_note.clear();
        self.has_code = None;
        Ok(())
    }

    /// Forgets the verdicts on notes that name something in a file that differs between the commits.
    fn forget_touched(&mut self, project: &Project, old: &str, new: &str) -> Result<(), Error> {
        let steps = project.repository.steps_between(&[old, new])?;
        let edits = steps.iter().flat_map(|step| &step.edits);
        let edits: Vec<_> = edits.filter(|edit| project.has(&edit.path)).collect();
        if edits.iter().any(|edit| project.has_as_code(&edit.path)) {
            self.has_code = Some(true);
        }
        if edits.len() > MAX_CHANGED_FILES || self.by_note.is_empty() {
            self.by_note.clear();
            return Ok(());
        }

        let code = edits.iter().filter(|edit| is_code(&edit.path));
        let ids = code.flat_map(|edit| [&edit.old, &edit.new]).flatten();
        let ids: Vec<&str> = ids.map(String::as_str).collect();
        let contents = project.repository.contents(&ids, MAX_SOURCE_BYTES)?;
        let keys_in = |id: &Option<String>| -> HashSet<u64> {
            let bytes = id.as_deref().and_then(|id| contents.get(id));
            tokens(&decode(bytes.unwrap_or_default()))
                .map(hash_of_key)
                .collect()
        };
        let mut touched = HashSet::new();
        let mut dropped = HashSet::new();
        for edit in edits {
            let before = keys_in(&edit.old);
            let after = keys_in(&edit.new);
            dropped.extend(before.difference(&after).copied());
            touched.extend(before.into_iter().chain(after));
            touched.extend(keys_of_path(&edit.path).map(hash_of_key));
        }
        self.by_note.retain(|_, verdict| {
            !verdict.keys.iter().any(|key| touched.contains(key))
                && !verdict.common_keys.iter().any(|key| dropped.contains(key))
        });
        Ok(())
    }
}

pub(super) fn hash_of_key(key: &str) -> u64 {
    xxh3_64(key.as_bytes())
}
