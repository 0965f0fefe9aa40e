//! Asks the system to report changes in folders, and knows when it has heard of all of them.
//!
//! To catch up, a caller creates a marker file and waits until the system reports it. Linux
//! delivers the events of one watcher in order, so every earlier change has then been reported too.
//! No other system promises that, so only Linux is watched.

use std::{
    fmt,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use engram_model::Checksum;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::events::Events;
use crate::{disk, sync::lock};

/// How long a marker may take. If it is later, scanning is quicker than waiting on.
const MARKER_TIMEOUT: Duration = Duration::from_millis(500);

/// The one connection to the system's file events that the listings of a process share.
pub struct Watcher {
    system: Mutex<RecommendedWatcher>,
    pub(super) events: Arc<Events>,
    marker_folder: PathBuf,
    last_marker: Mutex<u64>,
}

impl Watcher {
    /// Starts a watcher that keeps its markers in `marker_folder`, which other processes may share.
    pub fn start(marker_folder: &Path) -> io::Result<Self> {
        let unique = Checksum::of(format!("{} {:?}", std::process::id(), SystemTime::now()));
        let marker_prefix = marker_folder.join(format!("{unique}-"));
        let events = Arc::new(Events::new(marker_prefix.to_string_lossy().into_owned()));
        let receiver = Arc::clone(&events);
        let config = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let system = RecommendedWatcher::new(move |event| receiver.add(event), config)
            .map_err(io::Error::other)?;
        let watcher = Self {
            system: Mutex::new(system),
            events,
            marker_folder: marker_folder.to_owned(),
            last_marker: Mutex::new(0),
        };
        watcher.watch_marker_folder()?;
        Ok(watcher)
    }

    /// Returns once every change that was made before the call has been reported. Where that can't
    /// be made sure of, every listing scans at its next refresh.
    pub fn catch_up(&self) {
        match self.leave_marker() {
            Ok(number) if self.events.wait_for_marker(number, MARKER_TIMEOUT) => return,
            Ok(_) => tracing::info!("file events are late, so the folders are scanned"),
            Err(error) => tracing::info!(%error, "no marker was left, so the folders are scanned"),
        }
        self.events.mark_all_lost();
        // The usual cause is that someone has deleted the cache.
        if let Err(error) = self.watch_marker_folder() {
            tracing::debug!(%error, "the folder of markers can't be watched");
        }
    }

    /// Has the system report changes directly in `folder`.
    pub(super) fn watch(&self, folder: &Path) -> io::Result<()> {
        check_reports_every_change(folder)?;
        let watched = lock(&self.system).watch(folder, RecursiveMode::NonRecursive);
        watched.map_err(|error| match error.kind {
            notify::ErrorKind::Io(error) => error,
            notify::ErrorKind::PathNotFound => io::ErrorKind::NotFound.into(),
            _ => io::Error::other(error),
        })
    }

    pub(super) fn unwatch(&self, folder: &Path) {
        if let Err(error) = lock(&self.system).unwatch(folder) {
            tracing::trace!(%error, "a watch had ended already");
        }
    }

    /// Creates and removes the next marker, and returns its number.
    fn leave_marker(&self) -> io::Result<u64> {
        // Markers are created under the lock, so that they are reported in the order of their
        // numbers.
        let mut last_marker = lock(&self.last_marker);
        *last_marker += 1;
        let path = self.events.marker_path(*last_marker);
        File::create(&path)?;
        fs::remove_file(&path)?;
        Ok(*last_marker)
    }

    fn watch_marker_folder(&self) -> io::Result<()> {
        disk::create_private_dir(&self.marker_folder).map_err(io::Error::other)?;
        self.watch(&self.marker_folder)
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Watcher").finish_non_exhaustive()
    }
}

/// Refuses a folder on a network or FUSE mount, where files change without this kernel's knowledge.
#[cfg(target_os = "linux")]
fn check_reports_every_change(folder: &Path) -> io::Result<()> {
    /// The numbers by which `statfs` names the local file systems.
    const LOCAL_FILE_SYSTEMS: [u32; 8] = [
        0x0000_EF53, // ext2, ext3 and ext4
        0x5846_5342, // XFS
        0x9123_683E, // Btrfs
        0x2FC1_2FC1, // ZFS
        0xF2F5_2010, // F2FS
        0xCA45_1A4E, // bcachefs
        0x0102_1994, // tmpfs
        0x794C_7630, // overlayfs
    ];
    let file_system = rustix::fs::statfs(folder)?.f_type as u32;
    if LOCAL_FILE_SYSTEMS.contains(&file_system) {
        return Ok(());
    }
    let cause = "the file system may change without a report";
    Err(io::Error::new(io::ErrorKind::Unsupported, cause))
}

#[cfg(not(target_os = "linux"))]
fn check_reports_every_change(_folder: &Path) -> io::Result<()> {
    let cause = "only Linux reports changes in order";
    Err(io::Error::new(io::ErrorKind::Unsupported, cause))
}
