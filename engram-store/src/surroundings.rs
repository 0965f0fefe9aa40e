//! Looks in and above a domain's folder for the marker of the tool that owns it.

use std::{fs, path::Path};

use engram_model::{Conventions, Dialect, MAX_NOTE_BYTES, Surroundings, text::decode};

use crate::Folder;

/// How many folders above a domain are looked at. None above the top of a repository is.
const MAX_LEVELS_UP: usize = 3;

/// The domain's folder, or one above it.
struct Level<'a> {
    folder: &'a Path,
    way_to_domain: String,
}

impl Folder {
    /// Returns how the notes here are read and written, going by the marker file of their tool. A
    /// `chosen` dialect holds whatever markers there are.
    pub fn conventions(&self, chosen: Option<Dialect>) -> Conventions {
        let mut levels = Vec::new();
        let mut way_to_domain = String::new();
        for folder in self.root().ancestors().take(MAX_LEVELS_UP + 1) {
            // Tools keep their own settings in the user's home, under the names of their markers.
            if folder != self.root() && std::env::home_dir().is_some_and(|home| home == folder) {
                break;
            }
            levels.push(Level {
                folder,
                way_to_domain: way_to_domain.clone(),
            });
            if folder.join(".git").exists() {
                break;
            }
            let name = folder.file_name().unwrap_or_default().display();
            way_to_domain = format!("{name}/{way_to_domain}");
        }
        Conventions::detect(chosen, &levels)
    }
}

impl Surroundings for Level<'_> {
    fn has(&self, path: &str) -> bool {
        self.folder.join(path).exists()
    }

    fn text_of(&self, path: &str) -> String {
        let file = self.folder.join(path);
        let is_small_file = fs::metadata(&file)
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_NOTE_BYTES as u64);
        if !is_small_file {
            return String::new();
        }
        decode(&fs::read(file).unwrap_or_default())
    }

    fn way_to_domain(&self) -> &str {
        &self.way_to_domain
    }
}
