//! Where things lie in a domain's `reflections/` folder.

use engram_model::text::{excerpt, strip_md};

use crate::error::ReflectError;

/// The folder of a domain that holds the pages.
pub const FOLDER: &str = "reflections/";
/// The path of the pact, which is the agreement between people and the agent on the pages.
pub const PACT: &str = "reflections/PACT.md";
/// The pact's path within the folder.
pub(crate) const PACT_NAME: &str = "PACT.md";
/// The path of a copy of the pact as the agent last took it in.
pub(crate) const SEEN_PACT: &str = "reflections/.reflected/PACT.md";
/// Takes the place of a page's `.md` in the name of its file of threads.
pub(crate) const THREADS_SUFFIX: &str = ".threads.md";
/// How many characters of a bad name an error message repeats.
pub(crate) const SHOWN_NAME_CHARS: usize = 100;

/// Returns whether `page` names the pact, as `PACT.md` or as `reflections/PACT.md`.
pub fn is_pact(page: &str) -> bool {
    page.trim().trim_start_matches(FOLDER) == PACT_NAME
}

/// Returns whether a path within the folder is one that a page may have.
pub(crate) fn is_page(path: &str) -> bool {
    let Some(stem) = strip_md(path) else {
        return false;
    };
    let is_reserved =
        path.eq_ignore_ascii_case(PACT_NAME) || stem.to_lowercase().ends_with(".threads");
    !is_reserved && path.split('/').all(is_plain_component)
}

/// Returns whether a part of a path is visible, and leads out of the folder on no system.
fn is_plain_component(component: &str) -> bool {
    !component.is_empty()
        && !component.starts_with('.')
        && !component.contains(char::is_control)
        && !component.contains(['\\', ':'])
}

/// Returns a page's path within the folder. `name` may have the folder, and may lack the `.md`.
pub(crate) fn page_path(name: &str) -> Result<String, ReflectError> {
    let name = name.trim().trim_start_matches(FOLDER);
    let mut path = name.to_owned();
    if strip_md(name).is_none() {
        path += ".md";
    }
    if !is_page(&path) {
        return Err(ReflectError::Path(excerpt(name, SHOWN_NAME_CHARS)));
    }
    Ok(path)
}

/// Returns the path of the file of threads beside a page.
pub(crate) fn threads_path(page: &str) -> String {
    let stem = strip_md(page).unwrap_or(page);
    format!("{FOLDER}{stem}{THREADS_SUFFIX}")
}

/// Returns the path at which a section's text is kept as the agent last left it.
pub(crate) fn kept_path(page: &str, section_id: &str) -> String {
    let stem = strip_md(page).unwrap_or(page);
    format!("{FOLDER}.reflected/{stem}/{section_id}.md")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_can_be_named_with_or_without_folder_and_extension() {
        for name in ["kiln", "kiln.md", " reflections/kiln.md "] {
            assert_eq!(page_path(name).unwrap(), "kiln.md");
        }
    }

    #[test]
    fn a_page_cannot_leave_the_folder_or_take_a_reserved_name() {
        for name in [
            "../kiln",
            "/kiln",
            "c:kiln",
            ".reflected/a",
            "pact",
            "a.threads",
        ] {
            assert!(page_path(name).is_err(), "{name}");
        }
    }
}
