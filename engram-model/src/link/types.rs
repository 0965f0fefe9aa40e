//! The public description of a link.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::{self, strip_md};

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

    /// Returns whether this is a markdown link or image whose target is no note.
    pub(crate) fn is_to_file(&self) -> bool {
        matches!(self.form, LinkForm::Markdown | LinkForm::Definition)
            && strip_md(&self.target).is_none()
    }

    /// Returns an untyped link, whose line the caller has yet to set.
    pub(super) fn new(form: LinkForm, target: String, span: Range<usize>) -> Self {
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
