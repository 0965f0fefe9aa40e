//! `Memory` on real folders, real indexes and the real model.

#[cfg(unix)]
mod exchanging;
mod learning;
mod meaning;
mod searching;
mod writing;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use engram_loop::{Home, Memory, Options, Search, SearchMode};

/// The domains `kb` and `other` under a temporary home. A path that starts with `other/` is in the second.
struct World {
    dir: tempfile::TempDir,
}

impl World {
    fn new(files: &[(&str, &str)]) -> Self {
        let world = Self {
            dir: tempfile::tempdir().unwrap(),
        };
        ["kb", "other"]
            .iter()
            .for_each(|name| fs::create_dir(world.dir.path().join(name)).unwrap());
        files.iter().for_each(|(path, text)| world.put(path, text));
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.dir
            .path()
            .join(if path.starts_with("other/") { "" } else { "kb" })
            .join(path)
    }

    fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn options(&self) -> Options {
        let mut options = Options::new(Home::at(self.dir.path().join("home")));
        options.roots = vec![self.path(""), self.path("other/")];
        (options.today, options.actor, options.offline) =
            ("2026-06-10".parse().ok(), Some("human:test".into()), true);
        options
    }

    fn open(&self) -> Memory {
        Memory::open(self.options()).unwrap()
    }

    fn open_with_model(&self) -> Memory {
        let mut options = self.options();
        options.home.models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
        (options.offline, options.hub) = (false, std::env::var("HF_ENDPOINT").ok());
        Memory::open(options).unwrap()
    }

    /// The paths that a text search finds, from a fresh handle.
    fn find(&self, query: &str) -> Vec<String> {
        let mut search = Search::new(query);
        search.mode = SearchMode::Text;
        paths(&self.open(), &search)
    }

    /// The bytes and modification time of everything in both domains.
    fn tree(&self) -> BTreeMap<PathBuf, (Option<Vec<u8>>, SystemTime)> {
        let (mut tree, mut open) = (BTreeMap::new(), vec![self.path(""), self.path("other/")]);
        while let Some(path) = open.pop() {
            open.extend(
                fs::read_dir(&path)
                    .into_iter()
                    .flatten()
                    .map(|entry| entry.unwrap().path()),
            );
            tree.insert(
                path.clone(),
                (
                    fs::read(&path).ok(),
                    path.metadata().unwrap().modified().unwrap(),
                ),
            );
        }
        tree
    }
}

fn paths(memory: &Memory, search: &Search) -> Vec<String> {
    memory
        .search(search)
        .unwrap()
        .hits
        .into_iter()
        .map(|hit| hit.path)
        .collect()
}
