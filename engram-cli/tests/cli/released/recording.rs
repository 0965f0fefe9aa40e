//! Reads and writes the recordings in `fixtures/released`.

use std::{env, fs, io::Write, path::Path};

use super::surface::Surface;
use crate::repository;

/// Names the folder to record into. Without it, the tests only compare.
const RECORD_VARIABLE: &str = "ENGRAM_RECORD_RELEASE";

/// Fails if `current` breaks what any release recorded in the file `name`.
pub(super) fn assert_keeps_releases(name: &str, current: &Surface) {
    let releases = repository().join("fixtures/released");
    if let Ok(release) = env::var(RECORD_VARIABLE) {
        record(&releases.join(release), name, current);
    }

    let mut is_recorded = false;
    for release in fs::read_dir(&releases).unwrap() {
        let release = release.unwrap();
        let path = release.path().join(name);
        // A part that first came with a later release has no file in the earlier ones.
        if !path.exists() {
            continue;
        }
        is_recorded = true;
        let released = Surface::parse(&fs::read_to_string(&path).unwrap());
        let breaks = current.breaks(&released);
        assert!(
            breaks.is_empty(),
            "this breaks fixtures/released/{}/{name}:\n{}",
            release.file_name().display(),
            breaks.join("\n")
        );
    }
    assert!(is_recorded, "no release has recorded {name}");
}

/// Writes a recording, and refuses to replace one.
fn record(folder: &Path, name: &str, surface: &Surface) {
    fs::create_dir_all(folder).unwrap();
    let mut file = fs::File::create_new(folder.join(name))
        .expect("a recording is never replaced; record into a folder with the next number");
    write!(file, "{surface}").unwrap();
}
