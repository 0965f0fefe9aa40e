//! Tests the store on real folders.

mod ledger;
mod scanning;

use std::{fs, path::Path};

use engram_store::Folder;

fn folder_with(root: &Path, files: &[(&str, &str)]) -> Folder {
    fs::create_dir_all(root).unwrap();
    for (path, text) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Folder::open(root).unwrap()
}
