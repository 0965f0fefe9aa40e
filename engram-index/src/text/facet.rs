//! The properties of a note that a search can filter by.

use engram_model::{
    Status,
    text::{self, fold},
};

use crate::hash::hash;

/// A longer term is replaced by its hash, since a field's value can be of any length.
const MAX_TERM_BYTES: usize = 120;

/// Something that a note has. All are compared without case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Facet {
    /// Its status.
    Status(String),
    /// Its `type`.
    Type(String),
    /// A tag of its frontmatter or its text, or a parent of one: `paint` for `paint/blue`.
    Tag(String),
    /// The category of an observation.
    Category(String),
    /// A frontmatter key and its value, or an item of its list.
    Field(String, String),
    /// Its permalink.
    Permalink(String),
    /// Its folder, or one above that.
    Folder(String),
    /// The heading from which it has its title.
    #[doc(hidden)]
    Heading(String),
    /// It is a decision record that is superseded, and only its successor tells from which day.
    #[doc(hidden)]
    SupersededDecision,
}

impl Facet {
    /// Returns the term under which the index holds this facet.
    pub(crate) fn term(&self) -> String {
        let term = match self {
            Self::Status(status) => format!("status:{}", Status::new(status)),
            Self::Type(kind) => format!("type:{}", fold(kind)),
            Self::Tag(tag) => format!("tag:{}", fold(tag.trim_start_matches('#'))),
            Self::Category(category) => format!("category:{}", fold(category)),
            Self::Field(key, value) => {
                // A link such as `[[Kiln]]` is found by its bare name.
                let value = fold(value);
                format!(
                    "field:{}={}",
                    text::key(key),
                    value.trim_matches(['[', ']'])
                )
            }
            Self::Permalink(permalink) => format!("permalink:{}", fold(permalink)),
            Self::Folder(folder) => format!("folder:{}", fold(folder)),
            Self::Heading(heading) => format!("heading:{}", fold(heading)),
            Self::SupersededDecision => "superseded-decision".to_owned(),
        };
        if term.len() > MAX_TERM_BYTES {
            format!("long:{:x}", hash(term))
        } else {
            term
        }
    }
}
