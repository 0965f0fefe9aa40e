//! What a replica asks of its database.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{StoreError, board::Notices};

/// The calls to the database. It is a trait so that only the feature `postgres` needs a driver.
pub(super) trait Tables: Notices {
    /// Returns the next rows after `cursor`, for a copy that has every commit up to `seen`.
    fn changes(&self, seen: &Mark, cursor: &Cursor) -> Result<Changes, StoreError>;

    /// Saves all of `commit` or none of it.
    fn commit(&self, commit: &Commit<'_>) -> Result<(), StoreError>;

    /// Returns the number of the new fence, unless another holder has the lease.
    fn take_lease(
        &self,
        name: &str,
        holder: &str,
        term: Duration,
    ) -> Result<Option<i64>, StoreError>;

    /// Lets a lease last for `term` more, and returns whether it was still held. A term of zero
    /// gives it up.
    fn extend_lease(&self, fence: &Fence, term: Duration) -> Result<bool, StoreError>;

    fn is_leased(&self, name: &str) -> Result<bool, StoreError>;

    /// Returns those of `keys` that have a vector, each with it.
    fn vectors(&self, keys: Vec<Vec<u8>>) -> Result<BTreeMap<Vec<u8>, Vec<u8>>, StoreError>;

    fn put_vectors(&self, vectors: BTreeMap<Vec<u8>, Vec<u8>>) -> Result<(), StoreError>;

    /// Forgets the vectors that were made before `time`, or with none all of them.
    fn forget_vectors(&self, time: Option<SystemTime>) -> Result<(), StoreError>;

    /// Finds out whether a database that has stopped answering is back.
    fn probe(&self);

    /// Returns how often each kind of call has been made, and how long those took.
    fn call_totals(&self) -> BTreeMap<&'static str, CallTotals>;
}

/// A commit, up to which a copy has everything. The default is the start of all history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) position: i64,
    pub(super) commit: String,
}

/// A place in the order of all rows.
#[derive(Clone)]
pub(super) struct Cursor {
    pub(super) position: i64,
    pub(super) path: String,
    /// The byte of the file at which the row starts.
    pub(super) start: i64,
}

/// One page of what has changed.
pub(super) struct Changes {
    pub(super) head: Mark,
    /// Whether the commit that the copy has seen is in the database's history.
    pub(super) knows_seen: bool,
    pub(super) rows: Vec<Row>,
    pub(super) is_last_page: bool,
}

/// A whole file, the deletion of one, or an append to one.
pub(super) struct Row {
    pub(super) place: Cursor,
    pub(super) modified: SystemTime,
    pub(super) content: Option<Vec<u8>>,
}

/// Writes that are saved together.
pub(super) struct Commit<'a> {
    /// A file that has changed since this commit is a conflict, unless it is only appended to.
    pub(super) seen: &'a Mark,
    /// Each write, with its path in the tree.
    pub(super) writes: Vec<(String, &'a super::Write)>,
    /// The leases that the writer must still hold.
    pub(super) fences: Vec<Fence>,
}

/// Proof of one holding of a lease. It is void once another has taken the lease over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fence {
    pub(super) lease: String,
    pub(super) holder: String,
    pub(super) number: i64,
}

/// The calls of one kind that this process has made to the database.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallTotals {
    /// How many there were.
    pub count: u64,
    /// How many of them failed.
    pub failures: u64,
    /// How long their callers waited in all.
    pub time: Duration,
}

impl Cursor {
    /// Returns the place before the first row that is later than `mark`.
    pub(super) fn after(mark: &Mark) -> Self {
        Self {
            position: mark.position + 1,
            path: String::new(),
            start: 0,
        }
    }
}

/// Returns an id that no other commit or holder has.
pub(super) fn unique_id() -> String {
    let mut bytes = [0; size_of::<u128>()];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    format!("{:032x}", u128::from_le_bytes(bytes))
}
