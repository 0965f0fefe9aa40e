//! Edits of the fields that are not written in YAML: TOML, Logseq's properties, and Dataview's.

use super::{error::EditError, splice::Replacement};
use crate::{
    dialect::Dialect,
    engram::Engram,
    frontmatter::{Syntax, properties, toml},
    text,
    value::Value,
};

impl Engram {
    /// Whether the field `key` is, or would be, written in another syntax than YAML.
    pub(super) fn has_other_syntax(&self, key: &str) -> bool {
        let is_inline =
            self.frontmatter.get(&text::key(key)).is_none() && self.field(key).is_some();
        self.frontmatter.syntax != Syntax::Yaml || is_inline
    }

    /// Gives `key` its `value`, or removes it for `None`, in the syntax that the file has.
    pub(super) fn rewrite_field(
        &mut self,
        key: &str,
        value: Option<&Value>,
    ) -> Result<(), EditError> {
        if let Some(problem) = self.frontmatter_problem() {
            return Err(EditError::Frontmatter(problem.clone()));
        }
        let unwritable = || EditError::Layout(key.to_owned());
        let replacement = match self.frontmatter.syntax {
            Syntax::Toml => self.rewrite_toml(key, value).ok_or_else(unwritable)?,
            Syntax::Json => return Err(unwritable()),
            Syntax::Yaml | Syntax::Properties => self.rewrite_property(key, value),
        };
        let edited = self.spliced(vec![replacement])?;
        let is_as_wanted = match (edited.field(key), value) {
            (Some(field), Some(value)) => field.value.scalars() == value.scalars(),
            (field, value) => field.is_none() && value.is_none(),
        };
        if !is_as_wanted || edited.frontmatter_problem().is_some() {
            return Err(unwritable());
        }
        *self = edited;
        Ok(())
    }

    fn rewrite_toml(&self, key: &str, value: Option<&Value>) -> Option<Replacement> {
        let inner = self.frontmatter.inner?.range();
        let is_for_zola = self.conventions.dialect() == Dialect::Zola;
        let block = toml::with_field(&self.text[inner.clone()], key, value, is_for_zola)?;
        Some((inner, self.with_own_newlines(&block)))
    }

    fn rewrite_property(&self, key: &str, value: Option<&Value>) -> Replacement {
        let place = self.field(key).and_then(|field| field.place);
        let end = self.frontmatter.body_start;
        let written = value.map(|value| properties::write_value(key, value));
        match (place, written) {
            (Some(place), Some(written)) => {
                let old = place.after_colon();
                let length = self.text[old.clone()].trim_end().len();
                (old.start..old.start + length, format!(" {written}"))
            }
            (Some(place), None) => {
                let span = place.whole();
                // A field within a line goes with its brackets.
                let bracket = usize::from(self.text[..span.start].ends_with(['[', '(']));
                (span.start - bracket..span.end + bracket, String::new())
            }
            (None, Some(written)) => {
                let is_line_open = end > 0 && !self.text[..end].ends_with(['\n', '\r']);
                let before = if is_line_open { "\n" } else { "" };
                // The first properties of a page are set off from its first block.
                let after = if end == 0 && !self.text.is_empty() {
                    "\n"
                } else {
                    ""
                };
                let is_item = self.text[..end].trim_start().starts_with("- ");
                let indent = if is_item { "  " } else { "" };
                let line = format!("{before}{indent}{key}:: {written}\n{after}");
                (end..end, self.with_own_newlines(&line))
            }
            (None, None) => (end..end, String::new()),
        }
    }
}
