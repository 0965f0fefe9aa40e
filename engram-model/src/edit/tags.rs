//! Adds and renames tags.

use std::{collections::BTreeSet, ops::Range};

use super::{error::EditError, splice::Replacement};
use crate::{
    engram::Engram,
    frontmatter::Place,
    text::{distinct, fold, is_tag_char},
    value::Value,
};

impl Engram {
    /// Adds a frontmatter tag, unless it is there.
    pub fn add_tag(&mut self, tag: &str) -> Result<(), EditError> {
        if self.summary.tags.iter().any(|old| fold(old) == fold(tag)) {
            return Ok(());
        }
        let key = self.tags_key();
        if let Some(field) = self.field(key)
            && matches!(field.value, Value::List(_))
        {
            return self.push(key, tag);
        }
        let mut tags = self.summary.tags.clone();
        tags.push(tag.to_owned());
        self.set(key, tag_list(tags))
    }

    /// Respells the tag `old`, in any letter case, in the frontmatter and in the text.
    pub fn rename_tag(&mut self, old: &str, new: &str) -> Result<(), EditError> {
        let rename = Rename {
            folded_old: fold(old),
            new,
        };
        // The body comes first, so that the spans in the frontmatter stay valid.
        let mut edited = self.spliced(self.rename_in_body(&rename))?;
        self.rename_in_frontmatter(&rename, &mut edited)?;
        *self = edited;
        Ok(())
    }

    fn rename_in_body(&self, rename: &Rename<'_>) -> Vec<Replacement> {
        let mut replacements = self.rename_on_observations(rename);
        let observations = self.observations().iter();
        let done: BTreeSet<usize> = observations
            .flat_map(|observation| &observation.tag_spans)
            .map(|span| span.start)
            .collect();
        for span in self.body.tags.iter().map(|span| span.range()) {
            if !done.contains(&span.start) && rename.applies_to(&self.text[span.clone()]) {
                replacements.push((span, rename.new.to_owned()));
            }
        }
        replacements
    }

    fn rename_on_observations(&self, rename: &Rename<'_>) -> Vec<Replacement> {
        let mut replacements = Vec::new();
        for observation in self.observations() {
            let spans = &observation.tag_spans;
            let has_new = spans
                .iter()
                .any(|span| &self.text[span.clone()] == rename.new);
            for span in spans {
                if !rename.applies_to(&self.text[span.clone()]) {
                    continue;
                }
                // A tag in mid-sentence is one of its words, so it stays even as a repeat.
                let rest = self.text[span.end..].trim_start_matches(' ');
                let is_trailing = rest.is_empty() || rest.starts_with(['#', '\n', '\r']);
                if has_new && is_trailing {
                    let hash = span.start - 1;
                    let start = self.text[..hash].trim_end_matches(' ').len();
                    replacements.push((start..span.end, String::new()));
                } else {
                    replacements.push((span.clone(), rename.new.to_owned()));
                }
            }
        }
        replacements
    }

    /// Renames one of this engram's frontmatter tags in `edited`, a copy that is being changed.
    fn rename_in_frontmatter(
        &self,
        rename: &Rename<'_>,
        edited: &mut Self,
    ) -> Result<(), EditError> {
        let old_tags = &self.summary.tags;
        let Some(written) = old_tags.iter().find(|tag| rename.applies_to(tag)) else {
            return Ok(());
        };
        let key = self.tags_key();
        let Some((_, place)) = self.editable_field(key)? else {
            return Ok(());
        };
        let new_tags = distinct(old_tags.iter().map(|tag| rename.apply(tag).to_owned()));
        let is_merge = new_tags.len() < old_tags.len();

        if self.has_other_syntax(key) {
            return edited.set(key, tag_list(new_tags));
        }
        // An edit in place keeps the list's layout and comments, so it is tried first.
        let replacement = match self.find_whole_tag(place, written) {
            Some(span) if is_merge => Some((self.list_item_to_remove(span), String::new())),
            Some(span) => Some((span, rename.new.to_owned())),
            None => None,
        };
        let in_place = edited.spliced(Vec::from_iter(replacement))?;
        let has_new_tags =
            BTreeSet::from_iter(&in_place.summary.tags) == BTreeSet::from_iter(&new_tags);
        if has_new_tags && in_place.frontmatter_problem().is_none() {
            *edited = in_place;
            return Ok(());
        }
        edited.set(key, tag_list(new_tags))
    }

    /// Returns where `tag` first stands in the field at `place`, other than within a longer tag.
    fn find_whole_tag(&self, place: Place, tag: &str) -> Option<Range<usize>> {
        let value_span = place.after_colon();
        let value = &self.text[value_span.clone()];
        for (start, _) in value.match_indices(tag) {
            let end = start + tag.len();
            if !value[..start].ends_with(is_tag_char) && !value[end..].starts_with(is_tag_char) {
                return Some(value_span.start + start..value_span.start + end);
            }
        }
        None
    }

    /// Returns the span of the `- tag` line around `tag`, short of any comment on it. The span is
    /// empty if the tag has no such line to itself.
    fn list_item_to_remove(&self, tag: Range<usize>) -> Range<usize> {
        let number = self.lines.line_of(tag.start);
        let line = self.lines.span(number, number);
        let item = self.text[line.clone()].trim_start();
        if !item.starts_with("- ") {
            return tag.start..tag.start;
        }
        let dash = line.end - item.len();
        match self.text[tag.end..line.end].find('#') {
            Some(distance) => dash..tag.end + distance,
            None => line,
        }
    }

    /// Returns the key under which this engram keeps its tags, or would keep them.
    fn tags_key(&self) -> &'static str {
        if self.field("tags").is_none() && self.field("tag").is_some() {
            "tag"
        } else {
            "tags"
        }
    }
}

/// The renaming of one tag.
struct Rename<'a> {
    folded_old: String,
    new: &'a str,
}

impl Rename<'_> {
    fn applies_to(&self, tag: &str) -> bool {
        tag != self.new && fold(tag) == self.folded_old
    }

    fn apply<'a>(&'a self, tag: &'a str) -> &'a str {
        if self.applies_to(tag) { self.new } else { tag }
    }
}

fn tag_list(tags: Vec<String>) -> Value {
    Value::List(tags.into_iter().map(Value::Text).collect())
}
