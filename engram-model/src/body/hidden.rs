//! Finds formulas and Obsidian's comments. Nothing in them is a link or a tag.

use std::ops::Range;

use crate::span::any_contains;

const COMMENT: &str = "%%";
const DISPLAY_FORMULA: &str = "$$";
/// The longest formula within a line. This keeps the cost linear.
const MAX_FORMULA_BYTES: usize = 1024;

/// Follows the comments and formulas of a note from one block to the next.
pub(super) struct Hidden {
    /// Where the last `%%` of the note stands, if it has comments at all. One that nothing follows
    /// opens none.
    last_comment_mark: Option<usize>,
    last_formula_mark: Option<usize>,
    /// The mark that ends what an earlier block has opened.
    awaited: Option<&'static str>,
}

impl Hidden {
    pub(super) fn new(text: &str, has_comments: bool) -> Self {
        let last = |mark: &str| {
            if text.contains(mark) {
                text.rfind(mark)
            } else {
                None
            }
        };
        Self {
            last_comment_mark: last(COMMENT).filter(|_| has_comments),
            last_formula_mark: last(DISPLAY_FORMULA),
            awaited: None,
        }
    }

    /// Adds the comments and formulas in `text[block]` to the sorted `literals`, which stay sorted.
    pub(super) fn add_to(
        &mut self,
        literals: &mut Vec<Range<usize>>,
        text: &str,
        block: Range<usize>,
    ) {
        let may_have_any = self.awaited.is_some()
            || self.last_comment_mark.is_some()
            || text[block.clone()].contains('$');
        if !may_have_any {
            return;
        }
        let mut spans = Vec::new();
        let mut start = block.start;
        let mut cursor = block.start;
        while let Some(distance) = text[cursor..block.end].find(['%', '$']) {
            let offset = cursor + distance;
            let rest = &text[offset..block.end];
            let opens = |mark: &str, last: Option<usize>| {
                rest.starts_with(mark) && last >= Some(offset + mark.len())
            };
            cursor = offset + 1;
            if any_contains(literals, offset) || text[..offset].ends_with('\\') {
                continue;
            }
            if let Some(mark) = self.awaited {
                if rest.starts_with(mark) {
                    cursor = offset + mark.len();
                    spans.push(start..cursor);
                    self.awaited = None;
                }
            } else if opens(COMMENT, self.last_comment_mark)
                || opens(DISPLAY_FORMULA, self.last_formula_mark)
            {
                let mark = if rest.starts_with(COMMENT) {
                    COMMENT
                } else {
                    DISPLAY_FORMULA
                };
                start = offset;
                cursor = offset + mark.len();
                self.awaited = Some(mark);
            } else if let Some(length) = formula_length(rest) {
                cursor = offset + length;
                spans.push(offset..cursor);
            }
        }
        if self.awaited.is_some() {
            spans.push(start..block.end);
        }
        // A formula that never closed must not hide the rest of the note.
        self.awaited = self.awaited.filter(|mark| *mark == COMMENT);
        literals.retain(|literal| !any_contains(&spans, literal.start));
        literals.extend(spans);
        literals.sort_by_key(|span| span.start);
    }
}

/// Returns the length of the `$formula$` with which `text` starts. As no space may stand inside its
/// marks and no digit after them, `$5 or $6` is none.
fn formula_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix('$')?;
    let reach = &rest[..rest.floor_char_boundary(MAX_FORMULA_BYTES)];
    let end = reach.find(['$', '\n', '\r'])?;
    let after = rest[end..].strip_prefix('$')?;
    let is_formula = end > 0
        && rest[..end].trim() == &rest[..end]
        && !after.starts_with(|next: char| next.is_ascii_digit());
    is_formula.then_some(text.len() - after.len())
}
