//! Frontmatter edits, made on the text so that comments, order and quoting survive.

use std::ops::Range;

use super::{error::EditError, splice::Replacement};
use crate::{
    compact::Span,
    engram::Engram,
    frontmatter::{Field, Place},
    problem::{Problem, ProblemKind},
    text::{self, excerpt, is_word_char, split_lines},
    value::Value,
    yaml,
};

/// The most characters of a key that an error quotes.
const MAX_QUOTED_CHARS: usize = 60;
/// How many `#` on a value's last line are tried as the start of a comment. Each try parses YAML.
const MAX_COMMENT_TRIES: usize = 8;

impl Engram {
    /// Sets a frontmatter field, adding a block if there is none.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<(), EditError> {
        let key = key.trim();
        let value = value.into();
        if !is_usable_key(key) {
            return Err(EditError::BadKey(excerpt(key, MAX_QUOTED_CHARS)));
        }
        if key == "status"
            && value
                .as_str()
                .is_some_and(|status| self.restate_status(status))
        {
            return Ok(());
        }
        if self.has_other_syntax(key) {
            return self.rewrite_field(key, Some(&value));
        }
        let replacement = match self.editable_field(key)? {
            Some((field, _)) if field.value.is_equivalent(&value) => return Ok(()),
            Some((field, place)) => self.overwrite_value(field, place, &value),
            None => self.insert_field(key, &value),
        };
        self.change_field(key, Some(&value), vec![replacement])
    }

    /// Removes a frontmatter field, if it is there.
    pub fn unset(&mut self, key: &str) -> Result<(), EditError> {
        if self.has_other_syntax(key) {
            return self.rewrite_field(key, None);
        }
        let Some((_, place)) = self.editable_field(key)? else {
            return Ok(());
        };
        self.change_field(key, None, vec![(place.whole(), String::new())])
    }

    /// Adds `item` to a list field, in the style that the list has. A single value becomes a list.
    pub fn push(&mut self, key: &str, item: impl Into<Value>) -> Result<(), EditError> {
        let item = item.into();
        let Some((field, place)) = self.editable_field(key)? else {
            return self.set(key, Value::List(vec![item]));
        };
        let mut items = field.value.items().to_vec();
        if items.iter().any(|old| old.is_equivalent(&item)) {
            return Ok(());
        }
        if self.has_other_syntax(key) {
            items.push(item);
            return self.set(key, Value::List(items));
        }
        let insertion = self.insert_item(field, place, &item);
        items.push(item);
        self.change_or_set(key, Value::List(items), Vec::from_iter(insertion))
    }

    /// Gives `key` its value through `replacements`, which keep more of the layout. If they don't
    /// achieve that, rewrites the whole value.
    pub(super) fn change_or_set(
        &mut self,
        key: &str,
        value: Value,
        replacements: Vec<Replacement>,
    ) -> Result<(), EditError> {
        if self.change_field(key, Some(&value), replacements).is_ok() {
            return Ok(());
        }
        self.set(key, value)
    }

    /// Returns the field `key` and its place, or an error if it can't be edited safely.
    pub(super) fn editable_field(&self, key: &str) -> Result<Option<(&Field, Place)>, EditError> {
        if let Some(problem) = self.frontmatter_problem() {
            return Err(EditError::Frontmatter(problem.clone()));
        }
        let Some(field) = self.field(key) else {
            return Ok(None);
        };
        match field.place {
            Some(place) => Ok(Some((field, place))),
            None => Err(EditError::Layout(key.to_owned())),
        }
    }

    /// Returns the first problem that makes the fields unreliable.
    pub(super) fn frontmatter_problem(&self) -> Option<&Problem> {
        self.problems()
            .iter()
            .find(|problem| matches!(problem.kind, ProblemKind::Frontmatter | ProblemKind::Limit))
    }

    /// Makes the replacements only if they give `key` the `wanted` value, or remove it for `None`,
    /// and leave every other field as it was.
    fn change_field(
        &mut self,
        key: &str,
        wanted: Option<&Value>,
        replacements: Vec<Replacement>,
    ) -> Result<(), EditError> {
        let edited = self.spliced(replacements)?;
        for problem in edited.problems() {
            if problem.kind == ProblemKind::Limit {
                return Err(EditError::Frontmatter(problem.clone()));
            }
        }
        let is_as_wanted = match (edited.field(key), wanted) {
            (Some(field), Some(wanted)) => field.value.is_equivalent(wanted),
            (None, None) => true,
            _ => false,
        };
        let keeps_the_rest = self.fields_except(key) == edited.fields_except(key);
        if !is_as_wanted || !keeps_the_rest || edited.frontmatter_problem().is_some() {
            return Err(EditError::Layout(key.to_owned()));
        }
        *self = edited;
        Ok(())
    }

    fn fields_except(&self, key: &str) -> Vec<(&str, &Value)> {
        let key = text::key(key);
        self.fields()
            .iter()
            .filter(|field| field.key != key)
            .map(|field| (field.key.as_str(), &field.value))
            .collect()
    }

    /// Plans a field at the end of the frontmatter, or in a block of its own if there is none.
    fn insert_field(&self, key: &str, value: &Value) -> Replacement {
        let newline = self.newline();
        let line = format!("{key}: {value}{newline}");
        match self.frontmatter.inner.map(Span::range) {
            Some(inner) => (inner.end..inner.end, line),
            None => (0..0, format!("---{newline}{line}---{newline}")),
        }
    }

    /// Plans an item at the end of a list. Returns `None` if there is no list style to follow.
    fn insert_item(&self, field: &Field, place: Place, item: &Value) -> Option<Replacement> {
        if let Some(prefix) = self.bullet_prefix(field, place) {
            let end = place.whole().end;
            return Some((end..end, format!("{prefix}{item}{}", self.newline())));
        }
        if !matches!(&field.value, Value::List(items) if !items.is_empty()) {
            return None;
        }
        let list = self.value_span(place);
        let unclosed = self.text[list.clone()].strip_suffix(']')?;
        let end = list.start + unclosed.trim_end().trim_end_matches(',').len();
        let item = yaml::render(item, yaml::Context::Flow);
        Some((end..end, format!(", {item}")))
    }

    /// Plans a change of the field's value that keeps its list style, its quotes and its comment.
    fn overwrite_value(&self, field: &Field, place: Place, value: &Value) -> Replacement {
        if let Value::List(items) = value
            && !items.is_empty()
            && let Some(prefix) = self.bullet_prefix(field, place)
        {
            let newline = self.newline();
            let lines = items.iter().map(|item| format!("{prefix}{item}{newline}"));
            return (self.lines_below_key(field, place), lines.collect());
        }
        let span = self.value_span(place);
        let first_char = self.text[span.clone()].chars().next();
        let mut new = match (first_char, value.as_str()) {
            (Some(quote @ ('"' | '\'')), Some(text)) => yaml::quoted(text, quote),
            _ => value.to_string(),
        };
        if span.start == place.after_colon().start {
            new.insert(0, ' ');
        }
        (span, new)
    }

    fn lines_below_key(&self, field: &Field, place: Place) -> Range<usize> {
        self.lines.start(field.line + 1)..place.whole().end
    }

    /// Returns the indent and dash of a list that has one item a line.
    fn bullet_prefix(&self, field: &Field, place: Place) -> Option<&str> {
        if !matches!(field.value, Value::List(_)) {
            return None;
        }
        let below = self.text.get(self.lines_below_key(field, place))?;
        for line in split_lines(below) {
            if let Some(item) = line.trim_start().strip_prefix("- ") {
                return Some(&line[..line.len() - item.len()]);
            }
        }
        None
    }

    /// Returns the value's own bytes, without the space before it and the comment after it.
    fn value_span(&self, place: Place) -> Range<usize> {
        let after_colon = place.after_colon();
        let end = self.comment_start(place).unwrap_or(after_colon.end);
        let padded = self.text[after_colon.start..end].trim_end();
        let end = after_colon.start + padded.len();
        let value = padded.trim_start_matches([' ', '\t']);
        if value.starts_with(['\n', '\r']) {
            return after_colon.start..end;
        }
        end - value.len()..end
    }

    /// Returns where a comment starts on the field's last line. A `#` starts one if the field
    /// reads the same without the text from there on.
    fn comment_start(&self, place: Place) -> Option<usize> {
        let read_up_to = |end: usize| yaml::parse(&self.text[place.whole().start..end]).ok();
        let whole_field = read_up_to(place.whole().end);
        let value_start = place.after_colon().start;
        let value = self.text[place.after_colon()].trim_end();
        let last_line = value.rfind(['\n', '\r']).unwrap_or(0);
        for (distance, _) in value[last_line..]
            .match_indices('#')
            .take(MAX_COMMENT_TRIES)
        {
            let hash = value_start + last_line + distance;
            if self.text[..hash].ends_with([' ', '\t']) && read_up_to(hash) == whole_field {
                return Some(hash);
            }
        }
        None
    }
}

fn is_usable_key(key: &str) -> bool {
    key.starts_with(|first| is_word_char(first) || first == '_')
        && key
            .chars()
            .all(|character| is_word_char(character) || "_-. ".contains(character))
}
