//! Which of a folder's files are the domain's notes, and what to say of those that were not read.

use engram_model::Manifest;
use engram_store::{Folder, Scan, Unread};

/// Returns the manifest of `folder`, and those files of its `scan` that are notes.
pub(super) fn select_notes(folder: &Folder, mut scan: Scan) -> (Manifest, Scan) {
    let manifest = read_manifest(folder, &mut scan.unread);
    if has_pages(&manifest) {
        scan.files.retain(|file| !is_page(&file.path));
    }
    (manifest, scan)
}

/// Returns the manifest. One that can't be read counts as empty, and is added to `unread`.
pub(super) fn read_manifest(folder: &Folder, unread: &mut Vec<Unread>) -> Manifest {
    folder.manifest().unwrap_or_else(|error| {
        unread.push(Unread::new(Manifest::PATH, &error));
        Manifest::default()
    })
}

pub(super) fn has_pages(manifest: &Manifest) -> bool {
    manifest.is_on("reflection")
}

/// Whether `path` is a page for people, and so no note, in a domain that has pages.
pub(super) fn is_page(path: &str) -> bool {
    path.starts_with(engram_reflect::FOLDER)
}

/// Returns one notice for each file of `domain` that was not read.
pub(crate) fn describe_unread(domain: &str, mut unread: Vec<Unread>) -> Vec<String> {
    unread.sort();
    unread.dedup();
    unread
        .iter()
        .map(|file| format!("{domain}/{} was not read: {}", file.path, file.reason))
        .collect()
}
