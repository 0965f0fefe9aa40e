//! The part of an engram that is kept in indexes and link graphs.

use serde::{Deserialize, Serialize};

use crate::{
    checksum::Checksum,
    date::Date,
    dialect::Dialect,
    lifecycle::{Status, Window},
    link::Link,
    pin::Pin,
    text::{split_path, strip_md},
};

/// What links and search need to know of an engram without reading it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The file, relative to its domain, with `/`.
    pub path: String,
    /// The `title` field, else an H1 with which the note starts, else the file stem.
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
    /// What the other engram crates need to know of the note besides.
    #[doc(hidden)]
    #[serde(default)]
    pub traits: Traits,
}

/// What a note's dialect, place and form say about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traits {
    /// The dialect in which it was read.
    pub dialect: Dialect,
    /// The ids by which a link may name it: its own, its blocks', and its number as a record.
    pub other_names: Vec<String>,
    /// Its address on a site, if that is not its path.
    pub(crate) route: Option<String>,
    /// The day on which its fields say that it was last changed.
    pub updated: Option<Date>,
    pub(crate) is_template: bool,
    /// Whether its title is its first heading.
    pub has_heading_as_title: bool,
    /// An H1 that has text before it. Earlier releases took it for the title, and linked to it.
    pub late_heading: Option<String>,
    /// Whether it is an architecture decision record.
    pub is_decision: bool,
    /// Whether it is a page of Logseq's journal.
    pub is_daily: bool,
    /// How far it is pinned.
    pub pin: Option<Pin>,
}

impl Summary {
    /// A heading with which this many notes start is the title of none.
    #[doc(hidden)]
    pub const MANY_NOTES: usize = 3;

    /// Returns the title to show, given how many notes of the domain have it as their heading.
    #[doc(hidden)]
    pub fn title_among(&self, notes_with_heading: usize) -> &str {
        if self.traits.has_heading_as_title && notes_with_heading >= Self::MANY_NOTES {
            self.stem()
        } else {
            &self.title
        }
    }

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

    /// Returns whether the file is a template: it lies in the folder that its tool's settings name,
    /// or else under one named `templates` and has placeholders or blanks to fill in.
    pub fn is_template(&self) -> bool {
        self.traits.is_template
    }

    /// Returns whether the file is an Obsidian canvas.
    #[doc(hidden)]
    pub fn is_canvas(&self) -> bool {
        self.path.ends_with(crate::canvas::EXTENSION)
    }

    /// Returns whether the file lies under `journal/`, where a domain keeps its journal.
    pub fn is_journal(&self) -> bool {
        self.path.starts_with("journal/")
    }

    /// Returns whether the file passes work between sessions: a journal file, `STATE.md`,
    /// `LEDGER.md` or `HYPOTHESES.md`.
    pub fn is_handover(&self) -> bool {
        self.is_journal() || ["STATE.md", "LEDGER.md", "HYPOTHESES.md"].contains(&&*self.path)
    }

    /// Returns whether the file is a house rule: it lies in `house-rules/` and has that type.
    pub fn is_house_rule(&self) -> bool {
        let is_of_type = |kind: &String| kind.eq_ignore_ascii_case("house-rule");
        self.folder().eq_ignore_ascii_case("house-rules")
            && self.kind.as_ref().is_some_and(is_of_type)
    }

    /// Returns whether the file only lists other notes: an `index.md`, a `log.md`, the `MEMORY.md`
    /// of Claude Code, or a canvas.
    pub fn is_listing(&self) -> bool {
        self.is_canvas()
            || self.stem() == "MEMORY"
            || ["index", "log"]
                .iter()
                .any(|name| self.stem().eq_ignore_ascii_case(name))
    }
}
