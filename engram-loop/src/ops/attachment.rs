//! Reads the pictures and documents that lie beside the notes.

use engram_graph::join_path;
use engram_model::text::excerpt;

use crate::{Error, caller::Caller};

/// The kinds of file that a reader of a domain may fetch. Source code and settings are not among
/// them, because a domain can be the top of a repository.
const EXTENSIONS: &[&str] = &[
    "avif", "bmp", "gif", "heic", "ico", "jpeg", "jpg", "png", "svg", "tif", "tiff", "webp",
    "flac", "m4a", "mp3", "ogg", "wav", "mkv", "mov", "mp4", "webm", "csv", "doc", "docx",
    "drawio", "epub", "odp", "ods", "odt", "pdf", "ppt", "pptx", "tsv", "txt", "xls", "xlsx",
    "zip",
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
    target.rsplit_once('.').is_some_and(|(_, extension)| {
        EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension))
    })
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
    if !is_attachment(target) {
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
