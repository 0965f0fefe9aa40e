//! Reads the pictures and documents that lie beside the notes.

use engram_graph::join_path;
use engram_model::text::{excerpt, fold, split_path};

use crate::{Error, caller::Caller, domain::Domain};

/// The pictures, sounds and films, which a reader of a domain may always fetch.
const MEDIA: &[&str] = &[
    "avif", "bmp", "gif", "heic", "ico", "jpeg", "jpg", "png", "svg", "tif", "tiff", "webp",
    "flac", "m4a", "mp3", "ogg", "wav", "mkv", "mov", "mp4", "webm",
];
/// The files that they may fetch if an engram links to one. A domain can be the top of a repository,
/// so source code and settings are in neither list.
const DOCUMENTS: &[&str] = &[
    "csv", "doc", "docx", "drawio", "epub", "odp", "ods", "odt", "pdf", "ppt", "pptx", "tsv",
    "txt", "xls", "xlsx", "zip",
];
/// How much of an unknown name an error repeats.
const SHOWN_NAME_LENGTH: usize = 100;

/// A file that a note embeds or links to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attachment {
    /// The file's path, relative to its domain.
    pub path: String,
    /// The file's content.
    pub bytes: Vec<u8>,
}

/// Whether a link to `target` is to a kind of file that can be an attachment.
pub fn is_attachment(target: &str) -> bool {
    has_extension_among(target, MEDIA) || has_extension_among(target, DOCUMENTS)
}

fn has_extension_among(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extensions
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Whether an engram of `domain` links to a file of the same name as `target`.
fn is_linked(caller: &Caller, domain: &Domain, target: &str) -> Result<bool, Error> {
    let name_of = |path: &str| fold(split_path(path).1);
    let name = name_of(target);
    let engrams = caller.engrams(domain)?;
    let mut links = engrams
        .iter()
        .flat_map(|engram| engram.file_links().iter().chain(&engram.summary().links));
    Ok(links.any(|link| is_attachment(&link.target) && name_of(&link.target) == name))
}

pub(crate) fn attachment(
    caller: &Caller,
    domain: &str,
    folder: &str,
    target: &str,
) -> Result<Attachment, Error> {
    let domain = caller.domain(domain)?;
    let not_found = || Error::NotFound {
        id: excerpt(target, SHOWN_NAME_LENGTH),
        nearest: Vec::new(),
    };
    if !has_extension_among(target, MEDIA) && !is_linked(caller, domain, target)? {
        return Err(not_found());
    }
    let ending = target.trim_start_matches(['.', '/']);
    let mut candidates = Vec::from_iter(join_path(folder, target));
    candidates.push(ending.to_owned());
    let path = domain
        .folder
        .find_attachment(&candidates, ending)
        .ok_or_else(not_found)?;
    let bytes = domain.folder.read(&path)?.ok_or_else(not_found)?;
    Ok(Attachment { path, bytes })
}
