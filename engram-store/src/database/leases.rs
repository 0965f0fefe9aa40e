//! Locks that hold across machines.
//!
//! A lock is a lease that its holder renews. One whose holder has died or is paused runs out, and
//! passes to another with a higher number. Every commit names the leases that its thread holds, and
//! the database refuses it if one of them has passed on.

use std::{
    fs::File,
    path::Path,
    sync::Arc,
    thread::{self, ThreadId},
    time::{Duration, Instant},
};

use super::{
    Replica,
    tables::{Fence, unique_id},
};
use crate::{StoreError, disk, sync::lock};

/// How long a lease outlasts its last renewal, and so how long a dead holder keeps others waiting.
const TERM: Duration = Duration::from_secs(5);
/// The first wait for a lease that is taken. Each further one is this much longer.
const POLL_STEP: Duration = Duration::from_millis(1);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A lease under which one thread writes.
pub(super) struct Holding {
    thread: ThreadId,
    fence: Fence,
    is_lost: bool,
}

/// A lock, which lasts until this is dropped.
#[derive(Debug)]
pub struct Held {
    lease: Option<(Arc<Replica>, Fence)>,
    thread: ThreadId,
    /// The lock among this machine's processes. A lease that is only borrowed has none.
    file: Option<File>,
}

impl Replica {
    /// Takes the lease that goes by the name of `path`, and catches up with what its last holder
    /// wrote. Returns `None` if another holds it for all of `timeout`.
    pub(crate) fn try_lock(
        self: &Arc<Self>,
        path: &Path,
        timeout: Duration,
    ) -> Result<Option<Held>, StoreError> {
        let name = self.path_in_tree(path)?;
        let started = Instant::now();
        // A machine's threads queue on a file, so that only one of them asks the database.
        let Some(file) = disk::try_lock(&self.copy.queue_for(&name), timeout)? else {
            return Ok(None);
        };
        let holder = unique_id();
        let mut wait = POLL_STEP;
        let number = loop {
            if let Some(number) = self.tables.take_lease(&name, &holder, TERM)? {
                break number;
            }
            if started.elapsed() >= timeout {
                return Ok(None);
            }
            thread::sleep(wait);
            wait = MAX_POLL_INTERVAL.min(wait + POLL_STEP);
        };
        let mut held = self.borrow(Fence {
            lease: name,
            holder,
            number,
        });
        held.file = Some(file);
        self.catch_up()?;
        Ok(Some(held))
    }

    /// Has this thread's commits depend on a lease that another thread holds, until the result is
    /// dropped.
    pub fn borrow(self: &Arc<Self>, fence: Fence) -> Held {
        let thread = thread::current().id();
        lock(&self.holdings).push(Holding {
            thread,
            fence: fence.clone(),
            is_lost: false,
        });
        Held {
            lease: Some((Arc::clone(self), fence)),
            thread,
            file: None,
        }
    }

    /// Returns the fence under which this thread holds the lease of `path`.
    pub fn fence_of(&self, path: &Path) -> Option<Fence> {
        let name = self.copy.path_in_tree(path)?;
        let mut fences = self.fences_of_this_thread().into_iter();
        fences.find(|fence| fence.lease == name)
    }

    /// Whether a renewal has found that one of this thread's leases has passed to another.
    pub fn has_lost_a_lease(&self) -> bool {
        let thread = thread::current().id();
        lock(&self.holdings)
            .iter()
            .any(|holding| holding.thread == thread && holding.is_lost)
    }

    pub(crate) fn is_locked(&self, path: &Path) -> Result<bool, StoreError> {
        self.tables.is_leased(&self.path_in_tree(path)?)
    }

    pub(super) fn fences_of_this_thread(&self) -> Vec<Fence> {
        let thread = thread::current().id();
        let holdings = lock(&self.holdings);
        let of_this_thread = holdings.iter().filter(|holding| holding.thread == thread);
        of_this_thread
            .map(|holding| holding.fence.clone())
            .collect()
    }

    pub(super) fn renew_leases(&self) {
        let fences: Vec<Fence> = lock(&self.holdings)
            .iter()
            .map(|holding| holding.fence.clone())
            .collect();
        for fence in fences {
            if let Ok(false) = self.tables.extend_lease(&fence, TERM) {
                for holding in lock(&self.holdings).iter_mut() {
                    holding.is_lost |= holding.fence == fence;
                }
            }
        }
    }
}

impl Held {
    /// Asks the database whether the lock is still held, and renews it. Call this before an effect
    /// that no fence can stop, such as a call to another server.
    pub fn confirm(&self) -> Result<(), StoreError> {
        match &self.lease {
            Some((replica, fence)) if !replica.tables.extend_lease(fence, TERM)? => {
                Err(StoreError::LeaseLost)
            }
            _ => Ok(()),
        }
    }
}

impl From<File> for Held {
    fn from(file: File) -> Self {
        Self {
            lease: None,
            thread: thread::current().id(),
            file: Some(file),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let Some((replica, fence)) = &self.lease else {
            return;
        };
        let is_this = |holding: &Holding| holding.thread == self.thread && holding.fence == *fence;
        let mut holdings = lock(&replica.holdings);
        if let Some(position) = holdings.iter().position(is_this) {
            holdings.swap_remove(position);
        }
        drop(holdings);
        if self.file.is_some()
            && let Err(error) = replica.tables.extend_lease(fence, Duration::ZERO)
        {
            tracing::debug!(%error, "a lease is left to run out");
        }
    }
}
