//! A domain's two ledgers, and the caches that keep their length out of a search.
//!
//! `retrievals.jsonl` is read only by consolidation. `events.jsonl` is folded into a record, of
//! which the cache holds a checkpoint. A search reads only the factors that the record gave for the
//! day.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use engram_learn::plumbing::{Event, Happening, Purge, Record, Returned};
use engram_model::{
    Checksum, Date, Engram,
    text::{fold, words},
};
use engram_store::{
    Ledger,
    plumbing::{DataDir, Held, disk, json},
};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, access::Permit, caller::Caller, domain::Domain};

/// A checkpoint is written anew once this many bytes of events have followed it.
const CHECKPOINT_LAG_BYTES: u64 = 128 << 10;
/// How many bytes before a [`Mark`] its checksum covers.
const MARK_BYTES: u64 = 512;
/// How many bytes of a query's keyed hash are kept.
const QUERY_HASH_BYTES: usize = 8;
/// The checkpoint in the domain's cache.
const CHECKPOINT_FILE: &str = "learned-1.json";
const HOW_TO_CLEAR_CANARY: &str = "`engram learn consolidate --dry-run` shows that pass, and \
    `engram learn clear apply` or `clear discard` ends the pause";

/// The ledgers of one domain, as one actor uses them.
pub(crate) struct Ledgers<'a> {
    caller: &'a Caller,
    domain: &'a Domain,
    folder: PathBuf,
}

/// Whose ledgers these are, and the key of their query hashes.
#[derive(Serialize, Deserialize)]
struct Owner {
    name: String,
    root: PathBuf,
    key: [u8; 32],
}

/// An offset in `events.jsonl`, and a checksum of the bytes just before it. A cache that carries a
/// mark is used only if the ledger still has that mark.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Mark(u64, Checksum);

/// What a search needs of the reports, as of one day.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Standings {
    /// The path of each engram whose score is lifted or lowered, with its factor.
    pub(crate) factors: Vec<(String, f32)>,
    /// The paths of the engrams that were reported as contradicted since they were last verified.
    pub(crate) contradicted: BTreeSet<String>,
}

impl<'a> Ledgers<'a> {
    pub(crate) fn of(caller: &'a Caller, domain: &'a Domain) -> Self {
        Self {
            caller,
            domain,
            folder: caller.shared.data.ledgers(domain.id),
        }
    }

    /// Adds events to the ledger of the domain that `permit` is for.
    pub(crate) fn append(
        caller: &Caller,
        permit: Permit<'_>,
        happenings: Vec<Happening>,
    ) -> Result<(), Error> {
        if happenings.is_empty() {
            return Ok(());
        }
        let ledgers = Ledgers::of(caller, permit.domain());
        let day = caller.today();
        let by = &caller.scope().actor;
        let events: Vec<_> = happenings
            .into_iter()
            .map(|what| Event {
                day,
                by: by.clone(),
                what,
            })
            .collect();
        ledgers.owner()?;
        ledgers.events().append(&events)?;
        // Whoever writes also brings the factors up to date, so that a search seldom has to.
        ledgers.standings()?;
        Ok(())
    }

    /// Records that a search for `query` returned `paths` from the domain that `permit` is for.
    pub(crate) fn append_retrieval(
        caller: &Caller,
        permit: Permit<'_>,
        query: &str,
        paths: Vec<String>,
    ) -> Result<(), Error> {
        let ledgers = Ledgers::of(caller, permit.domain());
        let returned = Returned {
            day: caller.today(),
            session: caller.session(),
            query: ledgers.hash(query)?,
            paths,
        };
        // Every search adds a line here, and reports no success of it.
        Ok(retrievals(ledgers.data(), &ledgers.folder).append_unsynced(&[returned])?)
    }

    /// Keeps others from deciding on the same record, until the result is dropped.
    pub(crate) fn lock(caller: &Caller, permit: Permit<'_>) -> Result<Held, Error> {
        let folder = Ledgers::of(caller, permit.domain()).folder;
        Ok(caller.shared.data.lock(&folder.join("turn.lock"))?)
    }

    /// Whether anything has been learned in this domain.
    pub(crate) fn exist(&self) -> bool {
        self.events().path().exists()
    }

    /// Returns the length of the events in bytes, which grows with every event.
    pub(crate) fn length(&self) -> u64 {
        self.events().path().metadata().map_or(0, |file| file.len())
    }

    /// Returns the retrievals from `first_day` on.
    pub(crate) fn retrievals_since(&self, first_day: Date) -> Result<Vec<Returned>, Error> {
        let mut recent = Vec::new();
        retrievals(self.data(), &self.folder).read_from(0, |returned| {
            if returned.day >= first_day {
                recent.push(returned);
            }
        })?;
        Ok(recent)
    }

    /// Returns a hash that is equal for queries with the same words, and of no use for guessing
    /// them without the key.
    pub(crate) fn hash(&self, query: &str) -> Result<String, Error> {
        let key = self.owner()?.key;
        let mut hmac = Hmac::<sha2::Sha256>::new_from_slice(&key).expect("HMAC takes any key");
        hmac.update(words(&fold(query)).collect::<Vec<_>>().join(" ").as_bytes());
        let digest = hmac.finalize().into_bytes();
        let kept = digest[..QUERY_HASH_BYTES].iter();
        Ok(kept.map(|byte| format!("{byte:02x}")).collect())
    }

    /// Returns what all events so far add up to.
    pub(crate) fn record(&self) -> Result<Record, Error> {
        let path = self.domain.cache.join(CHECKPOINT_FILE);
        let (start, mut record) = match read_cache::<(Mark, Record)>(&path) {
            Some((mark @ Mark(offset, _), record)) if self.mark(offset) == Some(mark) => {
                (offset, record)
            }
            _ => (0, Record::default()),
        };
        let end = self
            .events()
            .read_from(start, |event| record.apply(event))?;
        if end > start + CHECKPOINT_LAG_BYTES
            && let Some(mark) = self.mark(end)
        {
            write_cache(&path, &(mark, &record));
        }
        Ok(record)
    }

    /// Says why the canary has paused learning and how to end the pause, if it has.
    pub(crate) fn canary(&self) -> Result<Option<String>, Error> {
        let canary = self.record()?.canary;
        Ok(canary.map(|canary| format!("{}; {HOW_TO_CLEAR_CANARY}", canary.why)))
    }

    /// Takes the text of `engram` out of the ledger of the domain that `permit` is for, in which it
    /// has had `paths`.
    pub(crate) fn purge(
        caller: &Caller,
        permit: Permit<'_>,
        engram: &Engram,
        paths: BTreeSet<String>,
    ) -> Result<(), Error> {
        let ledgers = Ledgers::of(caller, permit.domain());
        if !ledgers.exist() {
            return Ok(());
        }
        let _turn = Ledgers::lock(caller, permit)?;
        ledgers
            .events()
            .rewrite(|events| Purge::new(engram, paths.clone()).apply(events))?;
        Ok(disk::remove_if_present(
            &ledgers.domain.cache.join(CHECKPOINT_FILE),
        )?)
    }

    /// Returns what the reports amount to today.
    pub(crate) fn standings(&self) -> Result<Standings, Error> {
        let today = self.caller.today();
        let Some(end) = self.mark(self.length()) else {
            return Ok(Standings::default());
        };
        let path = self.domain.cache.join("factors-2.json");
        if let Some((mark, day, standings)) = read_cache::<(Mark, Date, Standings)>(&path)
            && mark == end
            && day == today
        {
            return Ok(standings);
        }
        let mut standings = Standings::default();
        for (path, tally) in self.record()?.tallies {
            let strength = tally.strength(today);
            if strength.contradicted > 0 {
                standings.contradicted.insert(path.clone());
            }
            if strength.factor != 1.0 {
                standings.factors.push((path, strength.factor));
            }
        }
        write_cache(&path, &(end, today, &standings));
        Ok(standings)
    }

    fn data(&self) -> &DataDir {
        &self.caller.shared.data
    }

    fn events(&self) -> Ledger<Event> {
        self.data().ledger(&self.folder.join(DataDir::EVENTS_FILE))
    }

    /// Reads the owner's file, and creates it with a new key if there is none.
    fn owner(&self) -> Result<Owner, Error> {
        let path = self.folder.join("owner.json");
        if let Some(owner) = json::load(&path)? {
            return Ok(owner);
        }
        self.domain.enroll(&self.caller.shared.data)?;
        let _lock = self.data().lock(&path.with_extension("lock"))?;
        if let Some(owner) = json::load(&path)? {
            return Ok(owner);
        }
        let mut owner = Owner {
            name: self.domain.name.clone(),
            root: self.domain.folder.root().to_owned(),
            key: Default::default(),
        };
        getrandom::fill(&mut owner.key).map_err(|error| Error::System {
            cause: format!("the system gives no random bytes: {error}"),
        })?;
        self.data().save(&path, &owner)?;
        Ok(owner)
    }

    /// Returns the mark at `offset`, or `None` if the ledger is missing or shorter than that.
    fn mark(&self, offset: u64) -> Option<Mark> {
        let length = offset.min(MARK_BYTES);
        let mut bytes = vec![0; length as usize];
        let mut file = File::open(self.events().path()).ok()?;
        file.seek(SeekFrom::Start(offset - length)).ok()?;
        file.read_exact(&mut bytes).ok()?;
        Some(Mark(offset, Checksum::of(bytes)))
    }
}

/// Forgets the retrievals before `day` in every domain, open or not.
pub(crate) fn prune_retrievals(data: &DataDir, day: Date) -> Result<(), Error> {
    for folder in data.all_ledgers() {
        retrievals(data, &folder).retain(|returned| returned.day >= day)?;
    }
    Ok(())
}

fn retrievals(data: &DataDir, folder: &Path) -> Ledger<Returned> {
    data.ledger(&folder.join("retrievals.jsonl"))
}

fn read_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Without the cache the next call only takes longer, so a failure is only logged.
fn write_cache(path: &Path, content: &impl Serialize) {
    let bytes = serde_json::to_vec(content).unwrap_or_default();
    if let Err(error) = disk::replace(path, &bytes) {
        tracing::debug!(%error, "a cache of the ledger was not written");
    }
}
