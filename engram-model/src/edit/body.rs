//! Edits of the text below the frontmatter, and of links wherever they stand.

use std::ops::Range;

use super::EditError;
use crate::{
    Engram, Heading, Link,
    text::{excerpt, fold, split_lines},
};

impl Engram {
    /// Adds lines at the end.
    pub fn append(&mut self, text: &str) -> Result<(), EditError> {
        self.insert_lines(self.text.len(), text)
    }

    /// Adds lines at the end of a section.
    pub fn append_to_section(&mut self, heading: &str, text: &str) -> Result<(), EditError> {
        let (_, span) = self.section(heading)?;
        self.insert_lines(self.end_of_content(span), text)
    }

    /// Replaces `old`, which must stand exactly once in the file.
    pub fn replace(&mut self, old: &str, new: &str) -> Result<(), EditError> {
        if old.is_empty() {
            return Err(EditError::Empty);
        }
        let find = |old: &str| -> Vec<_> {
            self.text
                .match_indices(old)
                .take(20)
                .map(|(at, _)| at..at + old.len())
                .collect()
        };
        let mut spans = find(old);
        if spans.is_empty() {
            spans = find(&self.localise(old));
        }
        if let [span] = &spans[..] {
            return self.replace_span(span.clone(), self.localise(new));
        }
        let lines = spans
            .iter()
            .map(|span| self.lines.line_of(span.start))
            .collect();
        Err(EditError::Text {
            text: excerpt(old, 60),
            lines,
        })
    }

    /// The one section with this heading. See [`sections`](Self::sections).
    pub fn section(&self, heading: &str) -> Result<(&Heading, Range<usize>), EditError> {
        let mut sections = self.sections(heading);
        let heading = excerpt(heading, 80);
        match sections.len() {
            1 => Ok(sections.remove(0)),
            0 => {
                let known = self
                    .headings()
                    .iter()
                    .take(20)
                    .map(|heading| excerpt(&heading.text, 80))
                    .collect();
                Err(EditError::NoSection { heading, known })
            }
            _ => Err(EditError::SeveralSections {
                heading,
                lines: sections.iter().map(|(h, _)| h.line).collect(),
            }),
        }
    }

    /// Replaces what stands under a heading, subsections included. `content` may repeat the heading.
    pub fn replace_section(&mut self, heading: &str, content: &str) -> Result<(), EditError> {
        let (heading, span) = self.section(heading)?;
        let mut content = content.trim_start_matches(['\n', '\r']);
        let first_line = split_lines(content).next().unwrap_or_default();
        if first_line.starts_with('#')
            && fold(first_line.trim().trim_matches('#')) == fold(&heading.text)
        {
            content = content[first_line.len()..].trim_start_matches(['\n', '\r']);
        }
        // The blank lines around the old content are layout, and stay.
        let end = self.end_of_content(span);
        let blank = split_lines(&self.text[heading.span.end..end])
            .take_while(|line| line.trim().is_empty());
        let start = heading.span.end + blank.map(str::len).sum::<usize>();
        let new = if content.trim().is_empty() {
            String::new()
        } else {
            self.as_lines(start, content)
        };
        self.replace_span(start..end, new)
    }

    /// Gives links new targets, each written exactly as given. Labels and anchors stay.
    #[doc(hidden)]
    pub fn retarget(&mut self, links: &[(Link, String)]) -> Result<(), EditError> {
        let body_line = self
            .lines
            .line_of(self.frontmatter.body_start.saturating_sub(1));
        let in_frontmatter =
            |link: &Link| self.frontmatter.inner.is_some() && link.line < body_line;
        let (head, body): (Vec<_>, Vec<_>) =
            links.iter().partition(|(link, _)| in_frontmatter(link));
        let as_edit = |(link, new): &&(Link, String)| (link.span.clone(), new.clone());
        let mut edited = self.clone();
        edited.splice(body.iter().map(as_edit).collect())?;
        // Last field first, so that the spans of the others stay valid.
        for field in self.fields().iter().rev() {
            let own: Vec<_> = head
                .iter()
                .copied()
                .filter(|(link, _)| link.kind == field.key)
                .collect();
            if own.is_empty() {
                continue;
            }
            let edits = own
                .iter()
                .filter(|(link, _)| !link.span.is_empty())
                .map(as_edit)
                .collect();
            if self.frontmatter_problem().is_some() {
                edited.splice(edits)?;
                continue;
            }
            let value = field.value.map_scalars(&|scalar| {
                own.iter().fold(scalar.to_owned(), |text, (link, new)| {
                    match text == link.target {
                        true => new.clone(),
                        false => ["]]", "|", "#"].iter().fold(text, |text, end| {
                            text.replace(
                                &format!("[[{}{end}", link.target),
                                &format!("[[{new}{end}"),
                            )
                        }),
                    }
                })
            });
            let mut in_place = edited.clone();
            in_place.splice(edits.clone())?;
            let all_found = edits.len() == own.len()
                && in_place.summary.links.len() == self.summary.links.len();
            let plain = !own
                .iter()
                .any(|(_, new)| new.contains(['"', '\'', '\\', ',', ':', '#']));
            if all_found && plain && in_place.frontmatter_problem().is_none() {
                edited = in_place;
            } else {
                edited.change_or_set(&field.key, value, edits)?;
            }
        }
        *self = edited;
        Ok(())
    }

    /// Adds the bullets `- kind link` after the last relation at the margin, or else at the end.
    #[doc(hidden)]
    pub fn add_relations(&mut self, relations: &[(&str, &str)]) -> Result<(), EditError> {
        let bullets: String = relations
            .iter()
            .map(|(kind, link)| format!("- {kind} {link}\n"))
            .collect();
        let typed: std::collections::HashSet<_> = self
            .summary
            .links
            .iter()
            .filter(|link| link.is_typed())
            .map(|link| link.line)
            .collect();
        let last = self.body.bullets.iter().rev().find(|bullet| {
            self.text[bullet.span.clone()].starts_with("- ")
                && typed.contains(&self.lines.line_of(bullet.span.start))
        });
        let at = last
            .map(|bullet| bullet.span.end)
            .or(self.body.open_fence)
            .unwrap_or(self.text.len());
        let previous = self.lines.line_of(at.saturating_sub(1));
        let in_list = self.body.bullets.iter().any(|bullet| bullet.span.end == at);
        let after_text = at > self.frontmatter.body_start
            && !self.text[self.lines.span(previous, previous)]
                .trim()
                .is_empty();
        let gap = if after_text && !in_list { "\n" } else { "" };
        let mut edited = self.clone();
        edited.insert_lines(at, &format!("{gap}{bullets}"))?;
        // An HTML block that is never closed would swallow it, so then it goes before that block.
        let relations = |engram: &Self| {
            engram
                .summary
                .links
                .iter()
                .filter(|link| link.is_typed())
                .count()
        };
        if let Some(&open) = self
            .body
            .block_starts
            .last()
            .filter(|_| relations(&edited) == relations(self))
        {
            return self.replace_span(open..open, self.localise(&format!("\n{bullets}\n")));
        }
        *self = edited;
        Ok(())
    }

    fn insert_lines(&mut self, at: usize, text: &str) -> Result<(), EditError> {
        if text.trim().is_empty() {
            return Err(EditError::Empty);
        }
        self.replace_span(at..at, self.as_lines(at, text))
    }

    /// `text` as whole lines that can stand at `at`.
    fn as_lines(&self, at: usize, text: &str) -> String {
        let mid_line = at > 0 && !self.text[..at].ends_with(['\n', '\r']);
        self.localise(&format!(
            "{}{}\n",
            if mid_line { "\n" } else { "" },
            text.trim_end_matches(['\n', '\r'])
        ))
    }

    /// The end of the last line in `span` that is not blank.
    fn end_of_content(&self, span: Range<usize>) -> usize {
        let filled = span.start + self.text[span].trim_end().len();
        self.lines
            .start(self.lines.line_of(filled.saturating_sub(1)) + 1)
    }
}
