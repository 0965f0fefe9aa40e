use serde::{Deserialize, Serialize};

use crate::{
    Checksum, Date, Link, Status, Window,
    text::{split_path, strip_md},
};

/// What links and search need to know of an engram without reading it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The file, relative to its domain, with `/`.
    pub path: String,
    /// `title`, else the first H1, else the file stem.
    pub title: String,
    /// `permalink`, else the path without `.md`.
    pub permalink: String,
    /// Other names that links may use.
    pub aliases: Vec<String>,
    /// The frontmatter's tags.
    pub tags: Vec<String>,
    /// The frontmatter's `type`.
    pub kind: Option<String>,
    /// The frontmatter's `description`.
    pub description: Option<String>,
    /// How far it is to be trusted.
    pub status: Status,
    /// When it held.
    pub window: Window,
    /// `recorded_at`, else the day of `generated`.
    pub recorded_at: Option<Date>,
    /// How much it matters, 0 to 10.
    pub salience: Option<f32>,
    /// Outgoing links, in the order written.
    pub links: Vec<Link>,
    /// The version of the file that this describes.
    pub checksum: Checksum,
}

impl Summary {
    /// Whether it holds on `day`: the window covers the day, and it is not retired. One that is
    /// superseded from a later day still holds.
    pub fn is_current(&self, day: Date) -> bool {
        let superseded_later = self.status.is_superseded() && self.window.valid_to.is_some();
        self.window.covers(day) && (!self.status.is_retired() || superseded_later)
    }

    /// The path without `.md`.
    #[doc(hidden)]
    pub fn bare_path(&self) -> &str {
        strip_md(&self.path).unwrap_or(&self.path)
    }

    /// The file name without `.md`.
    pub fn stem(&self) -> &str {
        split_path(self.bare_path()).1
    }

    /// The folder within the domain; empty at the root.
    pub fn folder(&self) -> &str {
        split_path(&self.path).0
    }

    /// Whether it lies under a folder named `templates`.
    pub fn is_template(&self) -> bool {
        self.folder()
            .split('/')
            .any(|folder| folder.eq_ignore_ascii_case("templates"))
    }

    /// Whether it lies where a domain keeps its journal.
    #[doc(hidden)]
    pub fn is_journal(&self) -> bool {
        self.path.starts_with("journal/")
    }

    /// Whether it is a journal file or the state beside it.
    #[doc(hidden)]
    pub fn is_handover(&self) -> bool {
        self.is_journal() || self.path == "STATE.md"
    }

    /// Whether it is an `index.md` or `log.md`, which list other notes and claim nothing.
    #[doc(hidden)]
    pub fn is_listing(&self) -> bool {
        ["index", "log"]
            .iter()
            .any(|name| self.stem().eq_ignore_ascii_case(name))
    }
}
