//! The notes that have a second name. An edit through that name causes no event in the domain.

use std::{collections::HashMap, path::Path, time::SystemTime};

use rayon::prelude::*;

use crate::{FileStamp, Scan, scan::nanos_since_1970};

/// The hard-linked notes of a watched domain, each of which is looked at for every refresh.
#[derive(Debug, Default)]
pub(super) struct HardLinks {
    files: HashMap<String, FileStamp>,
    /// When they were last looked at, in nanoseconds since 1970.
    checked: i64,
}

impl HardLinks {
    pub(super) fn of(scan: &Scan) -> Self {
        let linked = scan.files.iter().filter(|file| file.is_hard_linked);
        Self {
            files: linked
                .map(|file| (file.path.clone(), file.clone()))
                .collect(),
            checked: scan.started,
        }
    }

    /// Records what is at `path` now.
    pub(super) fn put(&mut self, path: &str, file: Option<&FileStamp>) {
        match file.filter(|file| file.is_hard_linked) {
            Some(file) => self.files.insert(path.to_owned(), file.clone()),
            None => self.files.remove(path),
        };
    }

    /// Returns the paths of those that may have changed since the last call.
    pub(super) fn take_changed(&mut self, root: &Path) -> Vec<String> {
        let now = nanos_since_1970(SystemTime::now());
        let last_checked = std::mem::replace(&mut self.checked, now);
        let is_unchanged = |file: &FileStamp| {
            let metadata = root.join(&file.path).symlink_metadata();
            let current = metadata.map(|metadata| FileStamp::new(file.path.clone(), &metadata));
            file.settled <= last_checked && current.is_ok_and(|current| current == *file)
        };
        let files = self.files.par_iter();
        let changed = files.filter(|(_, file)| !is_unchanged(file));
        changed.map(|(path, _)| path.clone()).collect()
    }
}
