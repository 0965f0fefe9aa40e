//! A temporary home and domain for the unit tests.

use std::{fs, path::PathBuf};

use engram_loop::{Home, Memory, Options};

/// A manifest that switches on every optional feature.
pub(crate) const EVERYTHING_ON: (&str, &str) = (
    "MANIFEST.md",
    "---\njournal: on\nreflection: on\nlearn: on\n---\n",
);

/// A home with one domain, `kb`, and no model.
pub(crate) struct Fixture {
    dir: tempfile::TempDir,
}

impl Fixture {
    /// Creates the domain with these paths and texts.
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let fixture = Self {
            dir: tempfile::tempdir().unwrap(),
        };
        fs::create_dir(fixture.root()).unwrap();
        for (path, text) in files {
            fs::write(fixture.root().join(path), text).unwrap();
        }
        fixture
    }

    /// Returns the text of a file in the domain.
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new(Home::at(self.dir.path().join("home")));
        options.roots = vec![self.root()];
        options.offline = true;
        options
    }

    pub(crate) fn memory(&self) -> Memory {
        Memory::open(self.options()).unwrap()
    }

    /// Opens the home alone, in which no domain is registered.
    pub(crate) fn memory_without_domains(&self) -> Memory {
        let mut options = self.options();
        options.roots.clear();
        Memory::open(options).unwrap()
    }

    fn root(&self) -> PathBuf {
        self.dir.path().join("kb")
    }
}
