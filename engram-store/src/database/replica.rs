//! One process's way to the database: it follows the changes, and commits its own.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant, SystemTime},
};

use super::{
    copy::LocalCopy,
    leases::Holding,
    tables::{CallTotals, Changes, Commit, Cursor, Mark, Row, Tables},
};
use crate::{Board, StoreError, sync::lock};

/// How often a replica catches up unasked, renews its leases, and sends what has waited.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);
/// How many appends wait for a database that is away. Further ones are dropped.
const MAX_WAITING_APPENDS: usize = 10_000;
/// How often a rewrite starts over because the file has changed under it.
const MAX_REWRITE_ATTEMPTS: usize = 20;

/// A database, and this machine's copy of its files.
pub struct Replica {
    pub(super) tables: Arc<dyn Tables>,
    pub(super) copy: LocalCopy,
    /// The leases that this process's threads write under.
    pub(super) holdings: Mutex<Vec<Holding>>,
    instance: String,
    /// Is held while a thread catches up, so that the others can share its result.
    catching_up: Mutex<()>,
    /// When the last successful catch-up began.
    current_as_of: Mutex<Instant>,
    waiting_appends: Mutex<BTreeMap<PathBuf, Vec<Vec<u8>>>>,
}

/// A change to one file of the copy.
#[derive(Debug)]
pub struct Write {
    path: PathBuf,
    pub(super) content: Option<Vec<u8>>,
    pub(super) is_append: bool,
    pub(super) modified: SystemTime,
}

impl Write {
    /// Gives the file at `path` this content, or with none removes it.
    pub fn set(path: impl Into<PathBuf>, content: Option<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            content,
            is_append: false,
            modified: SystemTime::now(),
        }
    }

    /// Lets the file keep the time at which it was last changed elsewhere.
    #[must_use]
    pub fn modified_at(self, modified: SystemTime) -> Self {
        Self { modified, ..self }
    }

    fn is_empty_append(&self) -> bool {
        self.is_append && self.content.as_ref().is_none_or(Vec::is_empty)
    }

    pub(crate) fn append(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Self {
        Self {
            is_append: true,
            ..Self::set(path, Some(bytes))
        }
    }
}

impl Replica {
    /// Connects to the PostgreSQL at `url`, migrates its schema, and brings the copy under `cache`
    /// up to date.
    #[cfg(feature = "postgres")]
    pub fn connect(url: &str, cache: &Path) -> Result<Arc<Self>, StoreError> {
        let (tables, instance) = super::postgres::Postgres::connect(url)?;
        let replica = Arc::new(Self {
            tables: Arc::new(tables),
            copy: LocalCopy::open(&cache.join("database").join(&instance))?,
            holdings: Mutex::default(),
            instance,
            catching_up: Mutex::default(),
            current_as_of: Mutex::new(Instant::now()),
            waiting_appends: Mutex::default(),
        });
        replica.follow(replica.copy.mark())?;
        // A long catch-up must not hold up the renewal of leases, so each has a thread.
        repeat(Arc::downgrade(&replica), Self::renew_leases);
        repeat(Arc::downgrade(&replica), Self::keep_up);
        Ok(replica)
    }

    /// Returns the top of the copy.
    pub fn root(&self) -> &Path {
        &self.copy.root
    }

    /// Returns the id that all servers on this database share.
    pub fn instance(&self) -> &str {
        &self.instance
    }

    /// Returns once the copy has every commit that was made before the call.
    pub fn catch_up(&self) -> Result<(), StoreError> {
        let asked = Instant::now();
        let _turn = lock(&self.catching_up);
        if *lock(&self.current_as_of) > asked {
            return Ok(());
        }
        self.follow(self.copy.mark())
    }

    /// Compares the whole copy with the database, and repairs what differs.
    pub fn verify(&self) -> Result<(), StoreError> {
        let _turn = lock(&self.catching_up);
        self.follow(None)
    }

    /// Runs `work` while this process leaves the copy as it is.
    pub fn while_frozen<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = lock(&self.catching_up);
        work()
    }

    /// Returns for how long the copy may have missed commits.
    pub fn age(&self) -> Duration {
        lock(&self.current_as_of).elapsed()
    }

    /// Returns how many commits the copy has.
    pub fn position(&self) -> i64 {
        self.seen().position
    }

    /// Saves `writes` in one transaction, under the leases that this thread holds. A file that has
    /// changed since the copy last caught up is a conflict.
    ///
    /// The copy catches up by itself, so whoever reads a file and then writes it must hold its lock.
    pub fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        self.commit_after(&self.seen(), writes)
    }

    /// Returns the vectors that are stored under any of `keys`.
    pub fn vectors(&self, keys: Vec<Vec<u8>>) -> Result<BTreeMap<Vec<u8>, Vec<u8>>, StoreError> {
        self.tables.vectors(keys)
    }

    /// Stores `vectors` under their keys, for the other machines to use.
    pub fn put_vectors(&self, vectors: BTreeMap<Vec<u8>, Vec<u8>>) -> Result<(), StoreError> {
        self.tables.put_vectors(vectors)
    }

    /// Forgets the vectors that were stored before `time`, or with none all of them.
    pub fn forget_vectors(&self, time: Option<SystemTime>) -> Result<(), StoreError> {
        self.tables.forget_vectors(time)
    }

    /// Returns the board that all servers on this database see.
    pub fn board(&self) -> Board {
        Board::on(self.tables.clone())
    }

    /// Returns how often this process has made each kind of call, and how long those took.
    pub fn call_totals(&self) -> BTreeMap<&'static str, CallTotals> {
        self.tables.call_totals()
    }

    /// Commits the writes that `plan` works out from the copy. Any change to their files since the
    /// plan began is a conflict.
    pub(crate) fn commit_planned(
        &self,
        plan: impl FnOnce() -> Result<Vec<Write>, StoreError>,
    ) -> Result<(), StoreError> {
        let seen = self.seen();
        self.commit_after(&seen, &plan()?)
    }

    /// Like [`commit_planned`](Self::commit_planned), and plans again after a conflict.
    pub(crate) fn commit_replanned(
        &self,
        mut plan: impl FnMut() -> Result<Vec<Write>, StoreError>,
    ) -> Result<(), StoreError> {
        for _ in 1..MAX_REWRITE_ATTEMPTS {
            match self.commit_planned(&mut plan) {
                Err(StoreError::Conflict(_)) => self.catch_up()?,
                outcome => return outcome,
            }
        }
        self.commit_planned(plan)
    }

    /// Adds `bytes` to the file at `path` within a second or so, unless this process dies first.
    pub(crate) fn append_soon(&self, path: &Path, bytes: Vec<u8>) {
        let mut waiting = lock(&self.waiting_appends);
        let pieces = waiting.entry(path.to_owned()).or_default();
        if pieces.len() < MAX_WAITING_APPENDS {
            pieces.push(bytes);
        }
    }

    pub(super) fn path_in_tree(&self, file: &Path) -> Result<String, StoreError> {
        self.copy
            .path_in_tree(file)
            .ok_or_else(|| StoreError::BadPath {
                path: file.display().to_string(),
                reason: "is not in the database",
            })
    }

    fn seen(&self) -> Mark {
        self.copy.mark().unwrap_or_default()
    }

    fn commit_after(&self, seen: &Mark, writes: &[Write]) -> Result<(), StoreError> {
        if writes.is_empty() {
            return Ok(());
        }
        let mut commit = Commit {
            seen,
            writes: Vec::new(),
            fences: self.fences_of_this_thread(),
        };
        // An empty row would take the place of the next append.
        for write in writes.iter().filter(|write| !write.is_empty_append()) {
            commit.writes.push((self.path_in_tree(&write.path)?, write));
        }
        self.tables.commit(&commit)?;
        // The writes are saved, so the caller must hear of success whatever happens now.
        if let Err(error) = self.catch_up() {
            tracing::warn!(%error, "the copy gets a saved change later");
        }
        Ok(())
    }

    /// Brings the copy from the commit `seen` to the head. With none, it goes over every file.
    fn follow(&self, seen: Option<Mark>) -> Result<(), StoreError> {
        let began = Instant::now();
        match seen {
            Some(seen) => {
                let changes = self.tables.changes(&seen, &Cursor::after(&seen))?;
                if changes.head != seen {
                    let _lock = self.copy.lock()?;
                    self.apply_news(&seen, changes)?;
                }
            }
            None => {
                let _lock = self.copy.lock()?;
                self.apply_everything()?;
            }
        }
        *lock(&self.current_as_of) = began;
        Ok(())
    }

    /// Applies `changes`, which were read for a copy at `seen` before the copy was locked.
    fn apply_news(&self, seen: &Mark, mut changes: Changes) -> Result<(), StoreError> {
        let Some(present) = self.copy.mark() else {
            return self.apply_everything();
        };
        if present != *seen {
            // Another process has moved the copy on, so those rows may be out of date.
            changes = self.tables.changes(&present, &Cursor::after(&present))?;
        }
        if !changes.knows_seen {
            tracing::warn!(
                "the database does not know this copy's last commit, so all is compared"
            );
            return self.apply_everything();
        }
        let head = self.apply_pages(&present, changes, |row| self.copy.apply(row).map(drop))?;
        self.copy.set_mark(head)
    }

    fn apply_everything(&self) -> Result<(), StoreError> {
        let start = Mark::default();
        let changes = self.tables.changes(&start, &Cursor::after(&start))?;
        let mut lengths = HashMap::new();
        let head = self.apply_pages(&start, changes, |row| {
            let length =
                row.place.start.unsigned_abs() + row.content.as_ref().map_or(0, Vec::len) as u64;
            lengths.insert(self.copy.check(row)?, length);
            Ok(())
        })?;
        self.copy.trim_to(&lengths)?;
        self.copy.set_mark(head)
    }

    /// Applies `page` and those after it, and returns the head that the last one saw. A file that
    /// changes meanwhile moves to the end of the order, so no page can miss it.
    fn apply_pages(
        &self,
        seen: &Mark,
        mut page: Changes,
        mut apply: impl FnMut(&Row) -> Result<(), StoreError>,
    ) -> Result<Mark, StoreError> {
        loop {
            for row in &page.rows {
                apply(row)?;
            }
            match page.rows.last() {
                Some(last) if !page.is_last_page => {
                    page = self.tables.changes(seen, &last.place)?
                }
                _ => return Ok(page.head),
            }
        }
    }

    fn keep_up(&self) {
        self.tables.probe();
        match self.catch_up() {
            Ok(()) => self.send_waiting_appends(),
            Err(error) => tracing::debug!(%error, "the copy can't catch up"),
        }
    }

    fn send_waiting_appends(&self) {
        let waiting = std::mem::take(&mut *lock(&self.waiting_appends));
        let writes: Vec<Write> = waiting
            .into_iter()
            .map(|(path, pieces)| Write::append(path, pieces.concat()))
            .collect();
        if let Err(error) = self.commit(&writes) {
            tracing::warn!(%error, "some records of use were not saved");
        }
    }
}

/// Calls `work` at each interval on a thread of its own, until the replica is dropped.
fn repeat(replica: Weak<Replica>, work: fn(&Replica)) {
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(UPKEEP_INTERVAL);
            let Some(replica) = replica.upgrade() else {
                return;
            };
            work(&replica);
        }
    });
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.send_waiting_appends();
    }
}

// A panic leaves nothing half done that the next catch-up does not finish. The released types that
// hold a replica, such as `Ledger`, have these two traits.
impl UnwindSafe for Replica {}
impl RefUnwindSafe for Replica {}

/// Two replicas are equal if they keep the same copy.
impl PartialEq for Replica {
    fn eq(&self, other: &Self) -> bool {
        self.root() == other.root()
    }
}

impl Eq for Replica {}

impl fmt::Debug for Replica {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Replica")
            .field("root", &self.root())
            .finish_non_exhaustive()
    }
}
