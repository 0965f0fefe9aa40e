//! Changes where the sections of a page stand, and what the page is called.

use engram_model::{EditError, text::fold};

use super::{Page, Section};
use crate::{edits::find_section, error::ReflectError};

/// The frontmatter key whose number places a page among the others.
pub(crate) const ORDER_KEY: &str = "order";

impl Page {
    /// Returns the section with this id or heading, or an error that says that there is none.
    pub(crate) fn existing_section(&self, name: &str) -> Result<&Section, ReflectError> {
        find_section(self, name.trim())
            .ok_or_else(|| ReflectError::not_found(&format!("the section `{name}`")))
    }

    /// Takes the text of the section `id` out, and leaves its record.
    pub(crate) fn cut(&mut self, id: &str) -> Result<(), ReflectError> {
        let mut span = self.existing_section(id)?.span.clone();
        let mut file = self.file.clone();
        if span.end >= file.text().len() {
            // The blank lines before the last section go with it.
            let end_of_text = file.text()[..span.start].trim_end().len();
            span.start = file
                .lines()
                .start(file.lines().line_of(end_of_text) + 1)
                .min(span.start);
        }
        file.splice(vec![(span, String::new())])?;
        *self = Self::new(file);
        Ok(())
    }

    /// Like [`put`](Self::put), but puts the section in front of the one that `before` names.
    pub(crate) fn place(
        &mut self,
        id: &str,
        text: &str,
        before: Option<&str>,
    ) -> Result<(), ReflectError> {
        let Some(before) = before else {
            return Ok(self.put(id, text)?);
        };
        let start = self.existing_section(before)?.span.start;
        Ok(self.put_at(Some(start..start), id, text)?)
    }

    /// Whether another section has the heading of the section `id`.
    pub(crate) fn shares_heading(&self, id: &str) -> bool {
        let heading = self
            .section_with_id(id)
            .map(|section| fold(&section.heading));
        let mut others = self.sections.iter().filter(|section| section.id != id);
        others.any(|other| Some(fold(&other.heading)) == heading)
    }

    /// Whether there is text outside the sections, other than the title. Only people write that.
    pub(crate) fn has_loose_text(&self) -> bool {
        let text = self.file.text();
        let mut start = text.len() - self.file.body().len();
        let mut loose = String::new();
        for section in &self.sections {
            loose += &text[start..section.span.start];
            start = section.span.end;
        }
        loose += &text[start..];
        let mut lines = loose.lines().filter(|line| !line.trim().is_empty());
        let first = lines.next();
        first.is_some_and(|line| !line.starts_with("# ")) || lines.next().is_some()
    }

    /// Changes the page's first H1, and its `title` field if it has one or has no H1.
    pub(crate) fn retitle(&mut self, title: &str) -> Result<(), EditError> {
        let mut file = self.file.clone();
        let heading = self
            .file
            .headings()
            .iter()
            .find(|heading| heading.level == 1);
        if let Some(heading) = heading {
            let length = file.text()[heading.span.clone()].trim_end().len();
            file.splice(vec![(
                heading.span.start..heading.span.start + length,
                format!("# {title}"),
            )])?;
        }
        if heading.is_none() || file.field("title").is_some() {
            file.set("title", title)?;
        }
        *self = Self::new(file);
        Ok(())
    }

    /// Returns the page's place among the others. One with no number comes last.
    pub(crate) fn order(&self) -> u32 {
        let number = self
            .file
            .field(ORDER_KEY)
            .and_then(|field| field.value.as_str()?.parse().ok());
        number.unwrap_or(u32::MAX)
    }
}
