//! The part of an engram that is kept in indexes and link graphs.

use serde::{Deserialize, Serialize};

use crate::{
    checksum::Checksum,
    date::Date,
    lifecycle::{Status, Window},
    link::Link,
    text::{split_path, strip_md},
};

/// What links and search need to know of an engram without reading it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The file, relative to its domain, with `/`.
    pub path: String,
    /// The `title` field, else the first H1, else the file stem.
    pub title: String,
    /// The `permalink` field, else the path without `.md`.
    pub permalink: String,
    /// Other names that links may use.
    pub aliases: Vec<String>,
    /// The frontmatter's tags.
    pub tags: Vec<String>,
    /// The frontmatter's `type`.
    pub kind: Option<String>,
    /// The frontmatter's `description`.
    pub description: Option<String>,
    /// How far the engram is to be trusted.
    pub status: Status,
    /// When the engram held.
    pub window: Window,
    /// The `recorded_at` field, else the day of `generated`.
    pub recorded_at: Option<Date>,
    /// How much the engram matters, from 0 to 10.
    pub salience: Option<f32>,
    /// Outgoing links, in the order written.
    pub links: Vec<Link>,
    /// The version of the file that this describes.
    pub checksum: Checksum,
    /// Whether the note holds two versions of something, from a merge that nobody has settled.
    #[serde(default)]
    pub has_conflict: bool,
}

impl Summary {
    /// Returns whether the engram holds on `day`: its window covers the day, and it is not retired.
    /// One that is superseded from a later day still holds.
    pub fn is_current(&self, day: Date) -> bool {
        let superseded_later = self.status.is_superseded() && self.window.valid_to.is_some();
        self.window.covers(day) && (!self.status.is_retired() || superseded_later)
    }

    /// Returns the path without `.md`.
    pub fn bare_path(&self) -> &str {
        strip_md(&self.path).unwrap_or(&self.path)
    }

    /// Returns the file name without `.md`.
    pub fn stem(&self) -> &str {
        let (_, stem) = split_path(self.bare_path());
        stem
    }

    /// Returns the folder within the domain, which is empty at the root.
    pub fn folder(&self) -> &str {
        let (folder, _) = split_path(&self.path);
        folder
    }

    /// Returns whether the file lies under a folder named `templates`.
    pub fn is_template(&self) -> bool {
        self.folder()
            .split('/')
            .any(|folder| folder.eq_ignore_ascii_case("templates"))
    }

    /// Returns whether the file lies under `journal/`, where a domain keeps its journal.
    pub fn is_journal(&self) -> bool {
        self.path.starts_with("journal/")
    }

    /// Returns whether the file is a journal file or `STATE.md`, which pass work between sessions.
    pub fn is_handover(&self) -> bool {
        self.is_journal() || self.path == "STATE.md"
    }

    /// Returns whether the file is an `index.md` or `log.md`, which only list other notes.
    pub fn is_listing(&self) -> bool {
        ["index", "log"]
            .iter()
            .any(|name| self.stem().eq_ignore_ascii_case(name))
    }
}
