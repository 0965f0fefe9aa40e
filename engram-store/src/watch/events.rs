//! Collects what the system reports, until someone asks for it.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// With more reported paths than this in one domain, a scan is quicker than a look at each.
const MAX_REPORTED_PATHS: usize = 2000;

/// What the system has reported on one domain.
#[derive(Debug, PartialEq)]
pub(super) enum Reported {
    /// Something may have happened at these paths, and nowhere else.
    Paths(BTreeSet<PathBuf>),
    /// Events were lost, so anything may have happened.
    Anything,
}

/// The reports that wait, shared between the system's thread and ours.
pub(super) struct Events {
    /// The start of the path of each of our markers. The marker's number follows it.
    marker_prefix: String,
    state: Mutex<State>,
    marker_seen: Condvar,
}

#[derive(Default)]
struct State {
    /// What waits for each followed domain, by its root.
    reports: HashMap<PathBuf, Reported>,
    last_marker_seen: u64,
}

impl Events {
    pub(super) fn new(marker_prefix: String) -> Self {
        Self {
            marker_prefix,
            state: Mutex::default(),
            marker_seen: Condvar::new(),
        }
    }

    pub(super) fn marker_path(&self, number: u64) -> PathBuf {
        format!("{}{number}", self.marker_prefix).into()
    }

    /// Takes in one report from the system.
    pub(super) fn add(&self, event: notify::Result<notify::Event>) {
        match event {
            Ok(event) if !event.need_rescan() => {
                for path in &event.paths {
                    self.add_path(path);
                }
            }
            _ => {
                tracing::info!("file events were lost, so the folders are scanned");
                self.mark_all_lost();
            }
        }
    }

    pub(super) fn mark_all_lost(&self) {
        for reported in self.state().reports.values_mut() {
            *reported = Reported::Anything;
        }
    }

    /// Returns what was reported on the domain at `root` since the last call. The first call
    /// starts to follow it.
    pub(super) fn take(&self, root: &Path) -> Reported {
        let nothing = Reported::Paths(BTreeSet::new());
        let reported = self.state().reports.insert(root.to_owned(), nothing);
        reported.unwrap_or(Reported::Anything)
    }

    /// Waits until the marker `number` has been reported, and returns whether it was in time.
    pub(super) fn wait_for_marker(&self, number: u64, timeout: Duration) -> bool {
        let is_outstanding = |state: &mut State| state.last_marker_seen < number;
        let (_state, wait) = self
            .marker_seen
            .wait_timeout_while(self.state(), timeout, is_outstanding)
            .unwrap_or_else(PoisonError::into_inner);
        !wait.timed_out()
    }

    fn add_path(&self, path: &Path) {
        let mut state = self.state();
        if let Some(number) = self.marker_number(path) {
            state.last_marker_seen = state.last_marker_seen.max(number);
            self.marker_seen.notify_all();
            return;
        }
        for (root, reported) in &mut state.reports {
            if let Reported::Paths(paths) = reported
                && path.starts_with(root)
            {
                paths.insert(path.to_owned());
                if paths.len() > MAX_REPORTED_PATHS {
                    *reported = Reported::Anything;
                }
            }
        }
    }

    fn marker_number(&self, path: &Path) -> Option<u64> {
        let number = path.to_str()?.strip_prefix(&self.marker_prefix)?;
        number.parse().ok()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
