//! The reasons for which an edit is refused.

use crate::problem::Problem;

/// The most lines or headings that an error holds and lists.
pub(super) const MAX_LISTED: usize = 20;

/// Why an edit can't be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The frontmatter has to be mended first.
    #[error(
        "line {}: {}; mend that line first, by hand or by replacing its text",
        .0.line,
        .0.message
    )]
    Frontmatter(Problem),
    /// The field is laid out in a way that can't be edited without touching others.
    #[error(
        "`{0}` can't be changed without rewriting other fields; \
         edit it by hand or by replacing its text"
    )]
    Layout(String),
    /// The key is empty or holds characters that a key should not.
    #[error("`{0}` is not a usable key; use letters, digits and `_`")]
    BadKey(String),
    /// The file's encoding has no place for a character.
    #[error("the file is saved as Windows-1252, which can't hold `{0}`; save it as UTF-8 first")]
    Unencodable(char),
    /// The file holds bytes that could not be decoded, which an edit would lose.
    #[error(
        "the file holds bytes that are not text, and an edit would lose them; \
         save it as UTF-8 first"
    )]
    Damaged,
    /// The result would be past the size limit.
    #[error("the note would be larger than the limit of 32 MiB; split it")]
    TooLarge,
    /// There is no text to add or to look for.
    #[error("the text is empty; give some")]
    Empty,
    /// The text to replace is not there, or is there more than once.
    #[error("{}", text_message(text, lines))]
    #[non_exhaustive]
    Text {
        /// The start of the text.
        text: String,
        /// The first lines on which it stands.
        lines: Vec<usize>,
    },
    /// No section has that heading.
    #[error("section `{heading}` not found; {}", headings_hint(known))]
    #[non_exhaustive]
    NoSection {
        /// The heading asked for.
        heading: String,
        /// The first headings that there are.
        known: Vec<String>,
    },
    /// Several sections have that heading.
    #[error(
        "several sections are headed `{heading}` (lines {}); \
         give its level, as in `## {heading}`, or go by text or lines",
        list(lines)
    )]
    #[non_exhaustive]
    SeveralSections {
        /// The heading asked for.
        heading: String,
        /// The lines of those headings.
        lines: Vec<usize>,
    },
    /// The edit would leave a canvas that Obsidian can't open.
    #[error("this is a canvas, and the edit would damage it; change it in Obsidian")]
    Canvas,
    /// The version of a conflict that is to go stands in the body more than once.
    #[error("`{0}` stands more than once; remove the right line by hand, then use `--keep as-is`")]
    AmbiguousConflict(String),
}

fn text_message(text: &str, lines: &[usize]) -> String {
    if lines.is_empty() {
        return format!("`{text}` is not in the engram; read it again and copy the text exactly");
    }
    let lines = list(lines);
    format!("`{text}` stands more than once (lines {lines}); give more of the text around it")
}

fn headings_hint(known: &[String]) -> String {
    if known.is_empty() {
        return "the engram has no headings".to_owned();
    }
    format!("its headings are: {}", list(known))
}

fn list(items: &[impl ToString]) -> String {
    let listed: Vec<_> = items
        .iter()
        .take(MAX_LISTED)
        .map(ToString::to_string)
        .collect();
    listed.join(", ")
}
