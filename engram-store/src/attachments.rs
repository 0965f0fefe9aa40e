//! Finds the files that notes embed or link to, the way that note-taking tools do.

use std::{collections::VecDeque, fs};

use engram_model::text::{fold, split_path};

use crate::{
    Folder,
    scan::{Filter, is_skipped},
};

impl Folder {
    /// Returns the path of the plain file that is at one of `candidates`. Failing that, it is the
    /// file nearest the top whose path ends in `ending`, in any case.
    ///
    /// A file that is hidden, ignored or behind a symlink is never found.
    #[doc(hidden)]
    pub fn find_attachment(&self, candidates: &[String], ending: &str) -> Option<String> {
        let filter = Filter::new(self.root());
        let is_there = |path: &&String| {
            self.locate(path).is_ok_and(|file| file.is_file()) && filter.lets_through(path)
        };
        if let Some(path) = candidates.iter().find(is_there) {
            return Some(path.clone());
        }

        let ending = fold(&format!("/{ending}"));
        let (_, wanted_name) = split_path(&ending);
        let mut folders = VecDeque::from([String::new()]);
        while let Some(folder) = folders.pop_front() {
            let entries = fs::read_dir(self.root().join(&folder))
                .into_iter()
                .flatten();
            for entry in entries.flatten() {
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type())
                else {
                    continue;
                };
                let path = format!("{folder}{name}");
                if kind.is_dir() && !is_skipped(&name) && !filter.ignores(&path, true) {
                    folders.push_back(format!("{path}/"));
                } else if kind.is_file()
                    && fold(&name) == wanted_name
                    && fold(&format!("/{path}")).ends_with(&ending)
                    && filter.lets_through(&path)
                {
                    return Some(path);
                }
            }
        }
        None
    }
}
