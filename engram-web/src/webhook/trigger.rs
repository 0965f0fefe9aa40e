//! Decides when a domain's reflect queue is worth a call to the runner.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use engram_loop::{Checksum, LoopStatus};

/// What has been seen of one domain's queue. An item is known by the checksum of its version.
#[derive(Default)]
pub(crate) struct Trigger {
    /// The items that were due at the last look.
    due: HashSet<Checksum>,
    /// When an item last joined the queue.
    last_growth: Option<Instant>,
    /// The items that the runner has been told of since its last run.
    announced: HashSet<Checksum>,
    last_run_id: Option<String>,
}

impl Trigger {
    /// Takes a look at the queue, and returns whether to call the runner.
    ///
    /// An item that a person waits on is called for at once. Any other is called for once the
    /// queue has not grown for `quiet`.
    pub(crate) fn fires(&mut self, status: &LoopStatus, now: Instant, quiet: Duration) -> bool {
        let last_run_id = status.last.as_ref().map(|run| run.id.clone());
        if self.last_run_id != last_run_id {
            // The runner must be called again for whatever its run has left. The queue has only
            // got smaller, so it need not settle again.
            self.last_run_id = last_run_id;
            self.announced.clear();
        }

        let due: HashSet<Checksum> = status.versions.iter().copied().collect();
        if !due.is_subset(&self.due) {
            self.last_growth = Some(now);
        }
        self.due = due;

        if status.running || status.paused.is_some() || status.retry_at.is_some() {
            return false;
        }
        let is_settled = self
            .last_growth
            .is_some_and(|growth| now.duration_since(growth) >= quiet);
        let urgent = if is_settled {
            &status.versions[..]
        } else {
            &status.versions[..status.awaited]
        };
        if urgent.iter().all(|item| self.announced.contains(item)) {
            return false;
        }
        self.announced.clone_from(&self.due);
        true
    }
}
