//! Which of a folder's files are the domain's notes, and what to say of those that were not read.

use engram_model::{Conventions, Dialect, Manifest};
use engram_store::{Folder, Scan, Unread};

/// A folder with no marker is taken for a site if one in this many of its notes is MDX.
const MAX_NOTES_PER_MDX_PAGE: usize = 5;

/// Returns the conventions of `folder`: those of the `chosen` dialect, else those that its marker
/// tells, else those of a site if the notes of its `scan` look like one.
pub(super) fn conventions_of(folder: &Folder, chosen: Option<Dialect>, scan: &Scan) -> Conventions {
    let conventions = folder.conventions(chosen);
    if chosen.is_some() || conventions.dialect() != Dialect::Markdown {
        return conventions;
    }
    let files = scan.files.iter();
    let pages = files.filter(|file| file.path.ends_with(".mdx")).count();
    if pages > 0 && pages * MAX_NOTES_PER_MDX_PAGE >= scan.files.len() {
        return Dialect::Site.into();
    }
    conventions
}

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
