//! A domain's two ledgers, and the caches that keep their length out of a search.
//!
//! `retrievals.jsonl` is read only by consolidation. `events.jsonl` is folded into a record, of which the
//! cache holds a checkpoint; a search reads only the factors that the record gave for the day.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use engram_learn::plumbing::{Event, Record, Returned};
use engram_model::{Checksum, Date, text::fold};
use engram_store::{Ledger, disk};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Memory, domain::Domain};

/// A checkpoint is written anew once so many bytes of events lie behind it.
const LAG: u64 = 1 << 17;

pub(super) struct Ledgers<'a> {
    domain: &'a Domain,
    dir: PathBuf,
}

/// Whose ledgers these are, and the key of their query hashes.
#[derive(Serialize, Deserialize)]
struct Owner {
    name: String,
    root: PathBuf,
    key: [u8; 32],
}

/// A place in `events.jsonl`, and a checksum of the bytes before it.
type Mark = (u64, Checksum);

impl Memory {
    /// The ledgers follow a domain by its folder, or by its name if the folder has moved.
    pub(super) fn ledgers<'a>(&self, domain: &'a Domain) -> Ledgers<'a> {
        let all = self.home().data.join("learn");
        let dir = all.join(domain.cache.file_name().unwrap_or_default());
        let left_behind = |other: &PathBuf| {
            let owner = engram_store::json::load::<Owner>(&other.join("owner.json")).ok()??;
            (fold(&owner.name) == fold(&domain.name) && !owner.root.exists())
                .then(|| (other.clone(), owner))
        };
        let others = (!dir.exists())
            .then(|| std::fs::read_dir(&all).ok())
            .flatten()
            .into_iter()
            .flatten();
        if let Some((old, owner)) = others
            .flatten()
            .find_map(|entry| left_behind(&entry.path()))
        {
            let owner = Owner {
                root: domain.folder.root().to_owned(),
                ..owner
            };
            _ = std::fs::rename(old, &dir)
                .map(|()| engram_store::json::save(&dir.join("owner.json"), &owner));
        }
        Ledgers { domain, dir }
    }

    /// Forgets the retrievals before `day` in every domain.
    pub(crate) fn prune_retrievals(&self, day: Date) -> Result<(), Error> {
        for dir in std::fs::read_dir(self.home().data.join("learn"))
            .into_iter()
            .flatten()
            .flatten()
        {
            retrievals(&dir.path()).retain(|returned| returned.day >= day)?;
        }
        Ok(())
    }
}

fn retrievals(dir: &Path) -> Ledger<Returned> {
    Ledger::new(dir.join("retrievals.jsonl"))
}

fn cached<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Without the cache the next call only takes longer.
fn cache(path: &Path, content: &impl Serialize) {
    _ = serde_json::to_vec(content).map(|bytes| disk::replace(path, &bytes));
}

impl Ledgers<'_> {
    fn events(&self) -> Ledger<Event> {
        Ledger::new(self.dir.join("events.jsonl"))
    }

    pub(super) fn retrievals(&self) -> Ledger<Returned> {
        retrievals(&self.dir)
    }

    pub(super) fn exist(&self) -> bool {
        self.events().path().exists()
    }

    pub(super) fn lock(&self) -> Result<File, Error> {
        Ok(disk::lock(&self.dir.join("turn.lock"))?)
    }

    fn owner(&self) -> Result<Owner, Error> {
        let (path, name) = (self.dir.join("owner.json"), &self.domain.name);
        if let Some(owner) =
            engram_store::json::load::<Owner>(&path)?.filter(|owner| owner.name == *name)
        {
            return Ok(owner);
        }
        let _lock = disk::lock(&path.with_extension("lock"))?;
        let mut key = [0; 32];
        getrandom::fill(&mut key)
            .map_err(|why| Error::Invalid(format!("the system gives no random bytes: {why}")))?;
        let key = engram_store::json::load::<Owner>(&path)?.map_or(key, |owner| owner.key);
        let owner = Owner {
            name: name.clone(),
            root: self.domain.folder.root().to_owned(),
            key,
        };
        engram_store::json::save(&path, &owner)?;
        Ok(owner)
    }

    /// Equal for queries with the same words, and of no use for guessing them without the key.
    pub(super) fn hash(&self, query: &str) -> Result<String, Error> {
        let mut mac =
            Hmac::<sha2::Sha256>::new_from_slice(&self.owner()?.key).expect("HMAC takes any key");
        mac.update(
            engram_model::text::words(&fold(query))
                .collect::<Vec<_>>()
                .join(" ")
                .as_bytes(),
        );
        Ok(mac.finalize().into_bytes()[..8]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect())
    }

    fn mark(&self, offset: u64) -> Option<Mark> {
        let (mut file, mut tail) = (
            File::open(self.events().path()).ok()?,
            vec![0; offset.min(512) as usize],
        );
        file.seek(SeekFrom::Start(offset - tail.len() as u64))
            .and_then(|_| file.read_exact(&mut tail))
            .ok()?;
        Some((offset, Checksum::of(tail)))
    }

    pub(super) fn record(&self) -> Result<Record, Error> {
        let path = self.domain.cache.join("learned-1.json");
        let checkpoint =
            cached::<(Mark, Record)>(&path).filter(|(mark, _)| self.mark(mark.0) == Some(*mark));
        let (start, mut record) = checkpoint
            .map(|(mark, record)| (mark.0, record))
            .unwrap_or_default();
        let end = self
            .events()
            .read_from(start, |event| record.apply(event))?;
        if let Some(mark) = self.mark(end).filter(|_| end > start + LAG) {
            cache(&path, &(mark, &record));
        }
        Ok(record)
    }

    /// The factor of each engram that has one other than 1.
    pub(super) fn factors(&self, today: Date) -> Result<Vec<(String, f32)>, Error> {
        let Some(now) = self
            .events()
            .path()
            .metadata()
            .ok()
            .and_then(|file| self.mark(file.len()))
        else {
            return Ok(Vec::new());
        };
        let path = self.domain.cache.join("factors-1.json");
        if let Some((.., factors)) =
            cached::<(Mark, Date, _)>(&path).filter(|own| (own.0, own.1) == (now, today))
        {
            return Ok(factors);
        }
        let each = self
            .record()?
            .tallies
            .into_iter()
            .map(|(path, tally)| (path, tally.strength(today).factor));
        let factors: Vec<_> = each.filter(|(_, factor)| *factor != 1.0).collect();
        cache(&path, &(now, today, &factors));
        Ok(factors)
    }

    /// Whoever writes also brings the factors up to date, so that a search seldom has to.
    pub(super) fn append(&self, events: &[Event], today: Date) -> Result<(), Error> {
        self.owner()?;
        self.events().append(events)?;
        self.factors(today).map(drop)
    }
}
