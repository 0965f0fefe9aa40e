//! Adds relations, and points links at other targets wherever they stand.

use std::{collections::HashSet, ops::Range};

use super::{error::EditError, splice::Replacement};
use crate::{
    engram::Engram,
    frontmatter::{Field, Syntax},
    link::{Link, LinkForm},
    text::is_tag_char,
};

/// A target with one of these characters may change what the YAML around it means.
const YAML_SYNTAX: [char; 6] = ['"', '\'', '\\', ',', ':', '#'];

impl Engram {
    /// Gives links new targets, each written exactly as given. Labels and anchors stay.
    ///
    /// The links must be from this engram as it is, because any edit moves their spans.
    ///
    /// # Panics
    ///
    /// May panic on a link that is from another text.
    pub fn retarget(&mut self, links: &[(Link, String)]) -> Result<(), EditError> {
        let (in_frontmatter, in_body): (Vec<_>, Vec<_>) = links
            .iter()
            .map(|(link, new_target)| Retarget { link, new_target })
            .partition(|retarget| self.is_in_frontmatter(retarget.link));
        let in_body = in_body
            .iter()
            .map(|retarget| self.replacement_in_body(retarget));
        let mut edited = self.spliced(in_body.collect())?;
        if self.frontmatter_problem().is_some() {
            // A value in broken frontmatter can't be rewritten, but its text can be replaced.
            edited.splice(visible_replacements(&in_frontmatter))?;
        } else {
            // The last field comes first, so that the spans in the others stay valid.
            for field in self.fields().iter().rev() {
                let mut in_field = in_frontmatter.clone();
                in_field.retain(|retarget| self.field_at(retarget.link.line) == Some(field));
                if !in_field.is_empty() {
                    self.retarget_field(field, &in_field, &mut edited)?;
                }
            }
        }
        *self = edited;
        Ok(())
    }

    /// Puts new text in place of whole wikilinks, brackets included. In the frontmatter, a link
    /// stays as it is if its new text is no wikilink or would need quotes.
    #[doc(hidden)]
    pub fn rewrite_wikilinks(&mut self, rewrites: &[(Link, String)]) -> Result<(), EditError> {
        let mut replacements = Vec::new();
        for (link, text) in rewrites {
            if let Some(span) = self.span_of_wikilink(link)
                && self.can_rewrite_wikilink(link, text)
            {
                replacements.push((span.clone(), self.escaped_at(span.start, text)));
            }
        }
        self.splice(replacements)
    }

    /// Whether [`rewrite_wikilinks`](Self::rewrite_wikilinks) would put `text` in place of `link`.
    #[doc(hidden)]
    pub fn can_rewrite_wikilink(&self, link: &Link, text: &str) -> bool {
        let fits = link.span.start >= self.frontmatter.body_start
            || (text.starts_with("[[") && !text.contains(['"', '\'', '\\']));
        // A heading's text is its anchor, and may be the title.
        let headings = self.headings();
        let is_in_heading = headings.binary_search_by_key(&link.line, |heading| heading.line);
        fits && is_in_heading.is_err()
            && !self.summary.is_canvas()
            && self.span_of_wikilink(link).is_some()
    }

    /// Returns the span of a wikilink with its brackets, and without the `!` of an embed.
    fn span_of_wikilink(&self, link: &Link) -> Option<Range<usize>> {
        if link.span.is_empty() || !matches!(link.form, LinkForm::Wiki | LinkForm::Embed) {
            return None;
        }
        let start = self.text.get(..link.span.start)?.rfind("[[")?;
        let end = link.span.end + self.text.get(link.span.end..)?.find("]]")? + "]]".len();
        Some(start..end)
    }

    /// Returns the text of a `link` as it must be written at `offset`. In a table, a bar would end
    /// the cell.
    fn escaped_at(&self, offset: usize, link: &str) -> String {
        let line_start = self.lines.start(self.lines.line_of(offset));
        if self.body.table_rows.binary_search(&line_start).is_ok() {
            link.replace('|', "\\|")
        } else {
            link.to_owned()
        }
    }

    fn replacement_in_body(&self, retarget: &Retarget<'_>) -> Replacement {
        let span = retarget.link.span.clone();
        let target = retarget.new_target;
        let is_hashtag =
            retarget.link.form == LinkForm::Tag && self.text[..span.start].ends_with('#');
        let needs_brackets = match retarget.link.form {
            LinkForm::Tag if is_hashtag => !target.chars().all(is_tag_char),
            LinkForm::Tag => target.contains(','),
            _ => false,
        };
        if needs_brackets {
            return (span, format!("[[{target}]]"));
        }
        (span.clone(), self.escaped_at(span.start, target))
    }

    fn field_at(&self, line: usize) -> Option<&Field> {
        self.fields().iter().rfind(|field| field.line <= line)
    }

    /// Whether `link` stands in YAML, where a new target may need quotes.
    fn is_in_frontmatter(&self, link: &Link) -> bool {
        if self.frontmatter.syntax != Syntax::Yaml {
            return false;
        }
        let last_byte = self.frontmatter.body_start.saturating_sub(1);
        self.frontmatter.inner.is_some() && link.line < self.lines.line_of(last_byte)
    }

    /// Retargets the links of `field` in `edited`, a copy of this engram that is being changed.
    fn retarget_field(
        &self,
        field: &Field,
        retargets: &[Retarget<'_>],
        edited: &mut Self,
    ) -> Result<(), EditError> {
        let replacements = visible_replacements(retargets);
        let in_place = edited.spliced(replacements.clone())?;
        let has_all_links = replacements.len() == retargets.len()
            && in_place.summary.links.len() == self.summary.links.len();
        let may_need_quotes = retargets
            .iter()
            .any(|retarget| retarget.new_target.contains(YAML_SYNTAX));
        if has_all_links && !may_need_quotes && in_place.frontmatter_problem().is_none() {
            *edited = in_place;
            return Ok(());
        }

        let value = field.value.map_text(&|old| {
            let mut text = old.to_owned();
            for retarget in retargets {
                text = retarget.apply_to(text);
            }
            text
        });
        edited.change_or_set(&field.key, value, replacements)
    }

    /// Adds a bullet `- kind link` for each pair, such as `("part_of", "[[Studio]]")`.
    ///
    /// The bullets go after the last relation at the margin, or else at the end.
    pub fn add_relations(&mut self, relations: &[(&str, &str)]) -> Result<(), EditError> {
        let bullets: String = relations
            .iter()
            .map(|(kind, link)| format!("- {kind} {link}\n"))
            .collect();
        let offset = self
            .end_of_last_relation()
            .or(self.body.open_fence)
            .unwrap_or(self.text.len());
        let gap = if self.follows_prose(offset) { "\n" } else { "" };
        let mut edited = self.clone();
        edited.insert_lines(offset, &format!("{gap}{bullets}"))?;

        // An HTML block that is never closed swallows the bullets, so they go before that block.
        let were_swallowed = edited.relations().count() == self.relations().count();
        if were_swallowed && let Some(&last_block) = self.block_starts().last() {
            let list = self.with_own_newlines(&format!("\n{bullets}\n"));
            return self.replace_span(last_block..last_block, list);
        }
        *self = edited;
        Ok(())
    }

    fn relations(&self) -> impl Iterator<Item = &Link> {
        self.summary.links.iter().filter(|link| link.is_typed())
    }

    /// Returns the end of the last bullet at the margin that is a relation.
    fn end_of_last_relation(&self) -> Option<usize> {
        let relation_lines: HashSet<_> = self.relations().map(|link| link.line).collect();
        for (span, _) in self.bullets().rev() {
            let line = self.lines.line_of(span.start);
            if relation_lines.contains(&line) && self.text[span.clone()].starts_with("- ") {
                return Some(span.end);
            }
        }
        None
    }

    /// Returns whether the line before `offset` is text of the body that ends no bullet.
    fn follows_prose(&self, offset: usize) -> bool {
        if offset <= self.frontmatter.body_start {
            return false;
        }
        let line = self.lines.line_of(offset - 1);
        let is_blank = self.text[self.lines.span(line, line)].trim().is_empty();
        !is_blank && !self.bullets().any(|(span, _)| span.end == offset)
    }
}

/// A link, and the target that it is to get.
#[derive(Clone)]
struct Retarget<'a> {
    link: &'a Link,
    new_target: &'a str,
}

impl Retarget<'_> {
    fn replacement(&self) -> Replacement {
        (self.link.span.clone(), self.new_target.to_owned())
    }

    /// Changes the target in a frontmatter string, which is either an address or holds wikilinks.
    fn apply_to(&self, mut text: String) -> String {
        let old = &self.link.target;
        let new = self.new_target;
        if text == *old {
            return new.to_owned();
        }
        for end in ["]]", "|", "#"] {
            text = text.replace(&format!("[[{old}{end}"), &format!("[[{new}{end}"));
        }
        text
    }
}

/// Returns the replacements for the frontmatter links whose targets no YAML escape hides.
fn visible_replacements(retargets: &[Retarget<'_>]) -> Vec<Replacement> {
    retargets
        .iter()
        .filter(|retarget| !retarget.link.span.is_empty())
        .map(Retarget::replacement)
        .collect()
}
