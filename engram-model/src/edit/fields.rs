//! Frontmatter edits, made on the text so that comments, order and quoting survive.

use std::ops::Range;

use super::EditError;
use crate::{
    Engram, Field, Value,
    frontmatter::Place,
    text::{self, excerpt, fold, is_word_char, split_lines},
    yaml,
};

impl Engram {
    /// Sets a frontmatter field, adding a block if there is none.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<(), EditError> {
        let (key, value) = (key.trim(), value.into());
        if !key.starts_with(|c| is_word_char(c) || c == '_')
            || key.contains(|c| !is_word_char(c) && !"_-. ".contains(c))
        {
            return Err(EditError::BadKey(excerpt(key, 60)));
        }
        let newline = self.newline();
        let edit = match self.editable(key)? {
            Some((field, _)) if same(&field.value, &value) => return Ok(()),
            Some((field, place)) => self.overwrite(field, place, &value),
            None => {
                let line = format!("{key}: {value}{newline}");
                match &self.frontmatter.inner {
                    Some(inner) => (inner.end..inner.end, line),
                    None => (0..0, format!("---{newline}{line}---{newline}")),
                }
            }
        };
        self.change_field(key, Some(&value), vec![edit])
    }

    /// Removes a frontmatter field, if it is there.
    pub fn unset(&mut self, key: &str) -> Result<(), EditError> {
        let Some((_, place)) = self.editable(key)? else {
            return Ok(());
        };
        self.change_field(key, None, vec![(place.span.clone(), String::new())])
    }

    /// Adds `item` to a list field, in the style that the list has. A single value becomes a list.
    pub fn push(&mut self, key: &str, item: impl Into<Value>) -> Result<(), EditError> {
        let item = item.into();
        let Some((field, place)) = self.editable(key)? else {
            return self.set(key, Value::List(vec![item]));
        };
        let mut items = field.value.items().to_vec();
        if items.iter().any(|old| same(old, &item)) {
            return Ok(());
        }
        let span = self.value_span(place);
        let edit = match (self.bullet_prefix(field, place), &field.value) {
            (Some(prefix), _) => Some((
                place.span.end..place.span.end,
                format!("{prefix}{item}{}", self.newline()),
            )),
            (None, Value::List(old)) if !old.is_empty() => {
                self.text[span.clone()].strip_suffix(']').map(|inner| {
                    let end = span.start + inner.trim_end().trim_end_matches(',').len();
                    (end..end, format!(", {}", yaml::render(&item, true)))
                })
            }
            _ => None,
        };
        items.push(item);
        self.change_or_set(key, Value::List(items), edit.into_iter().collect())
    }

    /// Adds a frontmatter tag, unless it is there.
    pub fn add_tag(&mut self, tag: &str) -> Result<(), EditError> {
        let mut tags = self.summary.tags.clone();
        if tags.iter().any(|old| fold(old) == fold(tag)) {
            return Ok(());
        }
        let key = self.tags_key();
        if self
            .field(key)
            .is_some_and(|field| matches!(field.value, Value::List(_)))
        {
            return self.push(key, tag);
        }
        tags.push(tag.to_owned());
        self.set(
            key,
            Value::List(tags.into_iter().map(Value::Text).collect()),
        )
    }

    /// Respells the tag `old`, in any letter case, in the frontmatter and on observations.
    pub fn rename_tag(&mut self, old: &str, new: &str) -> Result<(), EditError> {
        let old = fold(old);
        let is_old = |tag: &str| tag != new && fold(tag) == old;
        let mut edited = self.clone();
        let mut edits = Vec::new();
        for spans in self
            .observations()
            .iter()
            .map(|observation| &observation.tag_spans)
        {
            let has_new = spans.iter().any(|span| &self.text[span.clone()] == new);
            for span in spans
                .iter()
                .filter(|&span| is_old(&self.text[span.clone()]))
            {
                let rest = self.text[span.end..].trim_start_matches(' ');
                let is_spare = has_new && (rest.is_empty() || rest.starts_with(['#', '\n', '\r']));
                let lead = self.text[..span.start - 1].trim_end_matches(' ').len();
                edits.push(if is_spare {
                    (lead..span.end, String::new())
                } else {
                    (span.clone(), new.to_owned())
                });
            }
        }
        edited.splice(edits)?;

        let key = self.tags_key();
        if let Some(written) = self.summary.tags.iter().find(|tag| is_old(tag))
            && let Some((_, place)) = self.editable(key)?
        {
            let renamed = self
                .summary
                .tags
                .iter()
                .map(|tag| if is_old(tag) { new } else { tag }.to_owned());
            let wanted = text::distinct(renamed);
            let raw = &self.text[place.after_colon..place.span.end];
            let in_tag = |c| is_word_char(c) || "_-/".contains(c);
            let whole_words = raw
                .match_indices(written.as_str())
                .map(|(at, _)| at..at + written.len());
            let first = whole_words.into_iter().find(|span| {
                !raw[..span.start].ends_with(in_tag) && !raw[span.end..].starts_with(in_tag)
            });
            let mut in_place = edited.clone();
            let edit = first.map(|span| {
                let span = place.after_colon + span.start..place.after_colon + span.end;
                let number = self.lines.line_of(span.start);
                let line = self.lines.span(number, number);
                match wanted.len() < self.summary.tags.len() {
                    false => (span, new.to_owned()),
                    // The new tag is there already, so the old one's item goes; a comment on it stays.
                    true if self.text[line.clone()].trim_start().starts_with("- ") => {
                        match self.text[span.end..line.end].find('#') {
                            Some(comment) => (
                                line.start + self.text[line].find('-').unwrap_or(0)
                                    ..span.end + comment,
                                String::new(),
                            ),
                            None => (line, String::new()),
                        }
                    }
                    true => (span.start..span.start, String::new()),
                }
            });
            in_place.splice(edit.into_iter().collect())?;
            let sorted = |tags: &[String]| {
                tags.iter()
                    .cloned()
                    .collect::<std::collections::BTreeSet<_>>()
            };
            if sorted(&in_place.summary.tags) == sorted(&wanted)
                && in_place.frontmatter_problem().is_none()
            {
                edited = in_place;
            } else {
                edited.set(
                    key,
                    Value::List(wanted.into_iter().map(Value::Text).collect()),
                )?;
            }
        }
        *self = edited;
        Ok(())
    }

    fn tags_key(&self) -> &'static str {
        if self.field("tags").is_none() && self.field("tag").is_some() {
            "tag"
        } else {
            "tags"
        }
    }

    /// Tries `edits`, which keep more of the layout, before rewriting the value.
    pub(super) fn change_or_set(
        &mut self,
        key: &str,
        value: Value,
        edits: Vec<(Range<usize>, String)>,
    ) -> Result<(), EditError> {
        self.change_field(key, Some(&value), edits)
            .or_else(|_| self.set(key, value))
    }

    fn editable(&self, key: &str) -> Result<Option<(&Field, &Place)>, EditError> {
        if let Some(problem) = self.frontmatter_problem() {
            return Err(EditError::Frontmatter(problem.clone()));
        }
        let Some(field) = self.field(key) else {
            return Ok(None);
        };
        Ok(Some((
            field,
            field
                .place
                .as_ref()
                .ok_or_else(|| EditError::Layout(key.to_owned()))?,
        )))
    }

    /// Makes the edits only if they give `key` its value and leave every other field as it was.
    fn change_field(
        &mut self,
        key: &str,
        value: Option<&Value>,
        edits: Vec<(Range<usize>, String)>,
    ) -> Result<(), EditError> {
        let mut edited = self.clone();
        edited.splice(edits)?;
        if let Some(problem) = edited
            .problems()
            .iter()
            .find(|p| p.kind == crate::ProblemKind::Limit)
        {
            return Err(EditError::Frontmatter(problem.clone()));
        }
        let name = text::key(key);
        let others = |engram: &Self| -> Vec<_> {
            engram
                .fields()
                .iter()
                .filter(|f| f.key != name)
                .map(|f| (f.key.clone(), f.value.clone()))
                .collect()
        };
        let as_asked = match (edited.field(key), value) {
            (Some(field), Some(value)) => same(&field.value, value),
            (field, value) => field.is_none() && value.is_none(),
        };
        if !as_asked || edited.frontmatter_problem().is_some() || others(self) != others(&edited) {
            return Err(EditError::Layout(key.to_owned()));
        }
        *self = edited;
        Ok(())
    }

    fn overwrite(&self, field: &Field, place: &Place, value: &Value) -> (Range<usize>, String) {
        if let (Some(prefix), Value::List(items)) = (self.bullet_prefix(field, place), value)
            && !items.is_empty()
        {
            let lines = items
                .iter()
                .map(|item| format!("{prefix}{item}{}", self.newline()));
            return (
                self.lines.start(field.line + 1)..place.span.end,
                lines.collect(),
            );
        }
        let span = self.value_span(place);
        let new = match (self.text[span.clone()].chars().next(), value.as_str()) {
            (Some(quote @ ('"' | '\'')), Some(text)) => yaml::quoted(text, quote),
            _ => value.to_string(),
        };
        let lead = if span.start == place.after_colon {
            " "
        } else {
            ""
        };
        (span, format!("{lead}{new}"))
    }

    /// The indent and dash of a list that has one item a line.
    fn bullet_prefix(&self, field: &Field, place: &Place) -> Option<&str> {
        let below = self
            .text
            .get(self.lines.start(field.line + 1)..place.span.end)?;
        let line = split_lines(below).find(|line| line.trim_start().starts_with("- "))?;
        matches!(field.value, Value::List(_))
            .then(|| &line[..line.len() - line.trim_start().len() + 2])
    }

    /// The value's own bytes, without the space before it and the comment after it.
    fn value_span(&self, place: &Place) -> Range<usize> {
        let raw = self.text[place.after_colon..place.span.end].trim_end();
        let parsed =
            |end: usize| yaml::parse(&self.text[place.span.start..place.after_colon + end]).ok();
        let whole = parsed(place.span.end - place.after_colon);
        let last_line = raw.rfind(['\n', '\r']).unwrap_or(0);
        let hashes = raw[last_line..]
            .match_indices('#')
            .map(|(at, _)| last_line + at)
            .take(8);
        let comment = hashes
            .filter(|&at| raw[..at].ends_with([' ', '\t']))
            .find(|&at| parsed(at) == whole);
        let value = raw[..comment.unwrap_or(raw.len())].trim_end();
        let bare = value.trim_start_matches([' ', '\t']);
        let start = if bare.starts_with(['\n', '\r']) {
            0
        } else {
            value.len() - bare.len()
        };
        place.after_colon + start..place.after_colon + value.len()
    }
}

/// Equal but for whether a scalar is text or a literal, which a date does not keep.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && same(&a.1, &b.1))
        }
        _ => a == b || a.as_str().is_some_and(|text| b.as_str() == Some(text)),
    }
}
