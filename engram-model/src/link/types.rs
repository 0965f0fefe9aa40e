//! The public description of a link.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text;

/// The kind of a link that is no relation.
const UNTYPED: &str = "links_to";

/// A link as written. What it points at is decided by the graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// The relation's type as written, or `links_to`.
    pub kind: String,
    /// What the link names. Empty for a link to a heading of the same engram.
    pub target: String,
    /// What follows `#`.
    pub anchor: Option<String>,
    /// The text shown in place of the target.
    pub label: Option<String>,
    /// The remark in brackets after a relation.
    pub context: Option<String>,
    /// The syntax that the link uses.
    pub form: LinkForm,
    /// The link's line, from 1.
    pub line: usize,
    /// The target's bytes in [`Engram::text`](crate::Engram::text). The span is empty where
    /// YAML escapes hide them.
    pub span: Range<usize>,
    /// The target, `#` and anchor of a wikilink as one text, if it has an anchor. The link may mean
    /// a title that itself holds `#`, such as `Shelf #4`.
    pub unsplit: Option<String>,
}

/// The ways to write a [`Link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkForm {
    /// `[[Target]]`
    Wiki,
    /// `![[Target]]`
    Embed,
    /// `[label](target.md)`
    Markdown,
    /// `[label]: target.md`
    Definition,
    /// `engram://domain/permalink`, bare or as a markdown link's target.
    Address,
    /// `<a href="target.md">`, or another attribute of an HTML or JSX tag.
    Html,
    /// A card of an Obsidian canvas, which gives the path from the top of the vault.
    Canvas,
    /// Logseq's `#name`, or a name in its property `tags`.
    Tag,
    /// Logseq's `((uuid))`, which leads to the page that has that block.
    Block,
    /// The number by which one decision record names another, as in `superseded by ADR-0007`.
    Number,
    /// The relative path in an `import` or a `require` of an MDX page.
    Import,
}

impl Link {
    /// Returns the type in its one spelling: `Depends-On` is `depends_on`.
    pub fn relation(&self) -> String {
        text::key(&self.kind)
    }

    /// Returns whether the link has a type other than `links_to`.
    pub fn is_typed(&self) -> bool {
        self.kind != UNTYPED
    }

    /// Returns whether the target is written as a URL, and so is a path and never a title.
    #[doc(hidden)]
    pub fn is_url(&self) -> bool {
        matches!(
            self.form,
            LinkForm::Markdown | LinkForm::Definition | LinkForm::Html | LinkForm::Import
        )
    }

    /// Returns whether the target is the path of a file that is no note. One with no extension may
    /// be the address of a page.
    pub(crate) fn is_to_file(&self) -> bool {
        let (_, name) = text::split_path(&self.target);
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let names_file = self.form == LinkForm::Import
            || extension.is_some_and(|extension| extension.starts_with(char::is_alphabetic));
        (self.is_url() || self.form == LinkForm::Canvas) && names_file && !text::is_note_file(name)
    }

    /// Returns an untyped link, whose line the caller has yet to set.
    pub(crate) fn new(form: LinkForm, target: String, span: Range<usize>) -> Self {
        Self {
            kind: UNTYPED.into(),
            target,
            anchor: None,
            label: None,
            context: None,
            form,
            line: 0,
            span,
            unsplit: None,
        }
    }
}
