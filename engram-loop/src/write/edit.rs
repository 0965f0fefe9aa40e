//! The requests that say how an engram is to change.

use engram_graph::NewEngram;
use engram_model::{EditError, Engram, Value};

use crate::Error;

/// One edit in place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Adds lines at the end.
    Append(String),
    /// Adds lines, the second text, at the end of the section that the first names.
    AppendToSection(String, String),
    /// Replaces the first text, which must stand exactly once, by the second.
    Replace(String, String),
    /// Replaces what stands under the heading that the first text names by the second.
    ReplaceSection(String, String),
    /// Sets a frontmatter field.
    Set(String, Value),
    /// Removes a frontmatter field.
    Unset(String),
    /// Adds a tag.
    AddTag(String),
    /// Replaces the whole text, frontmatter included, as an editor does.
    ReplaceAll(String),
}

/// The edits of one change, in the form in which a command or a tool takes them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EditRequest {
    /// Text that stands exactly once in the file, and is to be replaced.
    pub replace: Option<String>,
    /// What takes the place of `replace`.
    pub with: Option<String>,
    /// The heading of the section that `content` and `append` apply to.
    pub section: Option<String>,
    /// The section's new text.
    pub content: Option<String>,
    /// Lines to add at the end of the section, or else of the file.
    pub append: Vec<String>,
    /// Frontmatter fields to set.
    pub set: Vec<(String, Value)>,
    /// Frontmatter fields to remove.
    pub unset: Vec<String>,
    /// Tags to add.
    pub tags: Vec<String>,
}

/// What takes the place of a superseded engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Successor {
    /// An engram that is still to be written.
    New(NewEngram),
    /// The engram with this id.
    Existing(String),
}

impl Edit {
    pub(super) fn apply(&self, engram: &mut Engram) -> Result<(), EditError> {
        match self {
            Self::Append(text) => engram.append(text),
            Self::AppendToSection(heading, text) => engram.append_to_section(heading, text),
            Self::Replace(old, new) => engram.replace(old, new),
            Self::ReplaceSection(heading, text) => engram.replace_section(heading, text),
            Self::Set(key, value) if key == "tags" => {
                let tags = value.tags().into_iter().map(Value::Text);
                engram.set(key, Value::List(tags.collect()))
            }
            Self::Set(key, value) => engram.set(key, value.clone()),
            Self::ReplaceAll(text) => engram.replace_all(text),
            Self::Unset(key) => engram.unset(key),
            Self::AddTag(tags) => {
                for tag in Value::from(tags.as_str()).tags() {
                    engram.add_tag(&tag)?;
                }
                Ok(())
            }
        }
    }
}

impl EditRequest {
    /// Returns the edits in the order of the request's fields, for
    /// [`Writer::edit`](crate::Writer::edit).
    pub fn into_edits(self) -> Result<Vec<Edit>, Error> {
        let mut edits = Vec::new();
        if let Some(old) = self.replace {
            let new = self
                .with
                .ok_or_else(|| Error::invalid("`replace` needs `with`"))?;
            edits.push(Edit::Replace(old, new));
        }
        if let Some(content) = self.content {
            let Some(heading) = self.section.clone() else {
                let message = "`content` needs `section`; or use `append` or `replace`";
                return Err(Error::invalid(message));
            };
            edits.push(Edit::ReplaceSection(heading, content));
        }
        for text in self.append {
            edits.push(match &self.section {
                Some(heading) => Edit::AppendToSection(heading.clone(), text),
                None => Edit::Append(text),
            });
        }
        edits.extend(
            self.set
                .into_iter()
                .map(|(key, value)| Edit::Set(key, value)),
        );
        edits.extend(self.unset.into_iter().map(Edit::Unset));
        edits.extend(self.tags.into_iter().map(Edit::AddTag));
        Ok(edits)
    }
}
