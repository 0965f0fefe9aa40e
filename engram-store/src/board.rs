//! Short-lived records that every server of an instance must see, such as which forms were sent.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{StoreError, sync::lock};

/// A board in memory is swept of expired notices after every so many new ones.
const PUTS_BETWEEN_SWEEPS: usize = 1000;

/// Notices by key, each of which expires. The default board is in this process's memory.
///
/// A key consists of ASCII letters, digits and `/-_.:`. A notice that can't be read counts as absent.
#[derive(Clone)]
pub struct Board(Arc<dyn Notices>);

/// Where the notices of a board are kept.
pub(crate) trait Notices: Send + Sync {
    /// Returns whether the notice was put up. Unless it `replaces`, it gives way to one that is there.
    fn put(
        &self,
        key: &str,
        bytes: Vec<u8>,
        lifetime: Duration,
        replaces: bool,
    ) -> Result<bool, StoreError>;

    /// Returns the notices whose keys start with `prefix`, in the order of their keys.
    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>, StoreError>;

    fn take(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError>;
}

#[derive(Default)]
struct InMemory {
    /// Each notice, with the time at which it expires.
    notices: BTreeMap<String, (Vec<u8>, Instant)>,
    puts: usize,
}

impl Board {
    pub(crate) fn on(notices: Arc<dyn Notices>) -> Self {
        Self(notices)
    }

    /// Puts a notice up, in place of any under the same key.
    pub fn put(
        &self,
        key: &str,
        notice: &impl Serialize,
        lifetime: Duration,
    ) -> Result<(), StoreError> {
        self.0.put(key, to_bytes(notice), lifetime, true)?;
        Ok(())
    }

    /// Puts a notice up unless the key has one, and returns whether it did.
    pub fn put_new(
        &self,
        key: &str,
        notice: &impl Serialize,
        lifetime: Duration,
    ) -> Result<bool, StoreError> {
        self.0.put(key, to_bytes(notice), lifetime, false)
    }

    /// Returns the notice under `key`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        let mut notices = self.list(key)?.into_iter();
        Ok(notices
            .find(|(other, _)| other == key)
            .map(|(_, notice)| notice))
    }

    /// Returns the notices whose keys start with `prefix`, each with its key.
    pub fn list<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>, StoreError> {
        let read =
            |(key, bytes): (String, Vec<u8>)| Some((key, serde_json::from_slice(&bytes).ok()?));
        Ok(self.0.list(prefix)?.into_iter().filter_map(read).collect())
    }

    /// Takes the notice under `key` down. Of several callers at once, only one gets it.
    pub fn take<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        Ok(self
            .0
            .take(key)?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Takes the notice under `key` down unread.
    pub fn remove(&self, key: &str) -> Result<(), StoreError> {
        self.0.take(key)?;
        Ok(())
    }
}

fn to_bytes(notice: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(notice).expect("a notice can be written as JSON")
}

impl Default for Board {
    fn default() -> Self {
        Self(Arc::new(Mutex::<InMemory>::default()))
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Board").finish_non_exhaustive()
    }
}

impl Notices for Mutex<InMemory> {
    fn put(
        &self,
        key: &str,
        bytes: Vec<u8>,
        lifetime: Duration,
        replaces: bool,
    ) -> Result<bool, StoreError> {
        let now = Instant::now();
        let mut board = lock(self);
        board.puts += 1;
        if board.puts.is_multiple_of(PUTS_BETWEEN_SWEEPS) {
            board.notices.retain(|_, (_, expires)| *expires > now);
        }
        let is_taken = board
            .notices
            .get(key)
            .is_some_and(|(_, expires)| *expires > now);
        if is_taken && !replaces {
            return Ok(false);
        }
        board
            .notices
            .insert(key.to_owned(), (bytes, now + lifetime));
        Ok(true)
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>, StoreError> {
        let now = Instant::now();
        let board = lock(self);
        let notices = (board.notices.range(prefix.to_owned()..))
            .take_while(|(key, _)| key.starts_with(prefix))
            .filter(|(_, (_, expires))| *expires > now);
        Ok(notices
            .map(|(key, (bytes, _))| (key.clone(), bytes.clone()))
            .collect())
    }

    fn take(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let notice = lock(self).notices.remove(key);
        Ok(notice
            .filter(|(_, expires)| *expires > Instant::now())
            .map(|(bytes, _)| bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_hours(1);

    #[test]
    fn a_new_notice_gives_way_to_a_live_one_and_not_to_an_expired_one() {
        let board = Board::default();
        board.put("live", &1, LONG).unwrap();
        board.put("expired", &1, Duration::ZERO).unwrap();

        assert!(!board.put_new("live", &2, LONG).unwrap());
        assert!(board.put_new("expired", &2, LONG).unwrap());
        assert_eq!(
            board.list("").unwrap(),
            [("expired".into(), 2), ("live".into(), 1)]
        );
    }

    #[test]
    fn a_notice_is_taken_once() {
        let board = Board::default();
        board.put("key", &1, LONG).unwrap();
        assert_eq!(board.take("key").unwrap(), Some(1));
        assert_eq!(board.take::<i32>("key").unwrap(), None);
    }
}
