use std::ops::Range;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::inside;
use crate::{
    Address, Field,
    address::SCHEMES,
    text::{self, Lines, is_word_char, split_lines, squeeze, strip_md},
};

/// A link as written. What it points at is decided by the graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// The relation's type as written, or `links_to`.
    pub kind: String,
    /// What it names. Empty for a link to a heading of the same engram.
    pub target: String,
    /// What follows `#`.
    pub anchor: Option<String>,
    /// The text shown in place of the target.
    pub label: Option<String>,
    /// The remark in brackets after a relation.
    pub context: Option<String>,
    /// The syntax it uses.
    pub form: LinkForm,
    /// Its line, from 1.
    pub line: usize,
    /// The target's bytes in [`Engram::text`](crate::Engram::text); empty where YAML escapes hide them.
    pub span: Range<usize>,
    /// Target and anchor as one text, for a title that itself holds `#`.
    #[doc(hidden)]
    pub unsplit: Option<String>,
}

/// The ways to write a [`Link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkForm {
    /// `[[Target]]`
    Wiki,
    /// `![[Target]]`
    Embed,
    /// `[label](target.md)`
    Markdown,
    /// `[label]: target.md`
    Definition,
    /// `engram://domain/permalink`, bare or as a markdown link's target.
    Address,
}

const UNTYPED: &str = "links_to";
/// Longer than any path, and short enough that looking for a link's end stays cheap.
const MAX_LINK: usize = 2048;

impl Link {
    /// The type in its one spelling: `Depends-On` is `depends_on`.
    pub fn relation(&self) -> String {
        text::key(&self.kind)
    }

    /// Whether it has a type of its own.
    pub fn is_typed(&self) -> bool {
        self.kind != UNTYPED
    }

    /// Whether it is a markdown link or image whose target is no note.
    pub(super) fn is_to_file(&self) -> bool {
        matches!(self.form, LinkForm::Markdown | LinkForm::Definition)
            && strip_md(&self.target).is_none()
    }

    fn new(form: LinkForm, target: String, span: Range<usize>) -> Self {
        let (anchor, label, context, unsplit) = (None, None, None, None);
        Self {
            kind: UNTYPED.into(),
            target,
            anchor,
            label,
            context,
            form,
            line: 0,
            span,
            unsplit,
        }
    }
}

/// Link syntax, which may lead outside (`link` is then absent).
pub(super) struct Found {
    pub(super) whole: Range<usize>,
    pub(super) link: Option<Link>,
}

impl Found {
    /// Gives the link a type if `bullet` is one word, or a quoted phrase, and this link.
    pub(super) fn read_as_relation(&mut self, text: &str, bullet: &Range<usize>) {
        let (Some(link), Some(before), Some(after)) = (
            &mut self.link,
            text.get(bullet.start..self.whole.start),
            text.get(self.whole.end..bullet.end),
        ) else {
            return;
        };
        let word = before.trim_end().trim_end_matches(':');
        let kind = match word
            .strip_prefix(['"', '“'])
            .and_then(|rest| rest.strip_suffix(['"', '”']))
        {
            Some(phrase) => phrase.trim(),
            None if word
                .chars()
                .all(|c| is_word_char(c) || c == '_' || c == '-') =>
            {
                word
            }
            None => return,
        };
        let mut after = after.trim();
        while let Some((rest, last)) = after.rsplit_once('#')
            && !last.is_empty()
            && !last.contains(|c: char| c.is_whitespace() || c == ')')
        {
            after = rest.trim_end();
        }
        let context = after
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        if kind.contains(char::is_alphabetic)
            && word.len() < before.len()
            && (after.is_empty() || context.is_some())
        {
            link.kind = kind.to_owned();
            link.context = context.map(squeeze);
        }
    }
}

/// The links in `block` that start outside `code`.
pub(super) fn inline(
    text: &str,
    block: Range<usize>,
    code: &[Range<usize>],
    lines: &Lines,
) -> Vec<Found> {
    let mut found = scan(&text[..block.end], block.start, code);
    for link in found.iter_mut().filter_map(|found| found.link.as_mut()) {
        link.line = lines.line_of(link.span.start);
    }
    found
}

/// The wikilinks and addresses in a frontmatter value, typed by its key.
pub(crate) fn in_field(field: &Field, text: &str, lines: &Lines, links: &mut Vec<Link>) {
    let mut rest = field
        .place
        .as_ref()
        .map_or(0..0, |place| place.after_colon..place.span.end);
    for scalar in field.value.scalars() {
        for Found { whole, link } in scan(scalar, 0, &[]) {
            let Some(mut link) = link.filter(|link| link.form != LinkForm::Markdown) else {
                continue;
            };
            link.kind.clone_from(&field.key);
            link.line = field.line;
            let near =
                rest.start..text.floor_char_boundary(rest.end.min(rest.start + 8 * MAX_LINK));
            link.span = match text[near].find(&scalar[whole.clone()]) {
                Some(at) => {
                    let start = rest.start + at;
                    rest.start = start + whole.len();
                    link.line = lines.line_of(start);
                    start + link.span.start - whole.start..start + link.span.end - whole.start
                }
                None => 0..0,
            };
            links.push(link);
        }
    }
}

/// The `[label]: target.md` lines in `gap`, a stretch that belongs to no block.
pub(super) fn definitions(text: &str, gap: Range<usize>, lines: &Lines, links: &mut Vec<Link>) {
    let mut at = gap.start;
    for line in split_lines(&text[gap]) {
        if line.trim_start().starts_with('[')
            && let Some(colon) = line.find("]:")
            && let Some((span, _)) = destination(&text[..at + line.len()], at + colon + 2)
            && let Some(mut link) = markdown_link(text, span, LinkForm::Definition)
        {
            link.line = lines.line_of(at);
            links.push(link);
        }
        at += line.len();
    }
}

fn scan(text: &str, mut at: usize, code: &[Range<usize>]) -> Vec<Found> {
    let bytes = text.as_bytes();
    let mut found: Vec<Found> = Vec::new();
    let mut open_brackets = Vec::new();
    let mut floor = at;
    while let Some(step) = bytes
        .get(at..)
        .and_then(|rest| rest.iter().position(|b| b"[]:\\".contains(b)))
    {
        at += step;
        let hit = match bytes[at] {
            _ if inside(code, at) => None,
            b'\\' => {
                at += 1;
                None
            }
            b'[' => wikilink(text, at, floor).or_else(|| {
                open_brackets.push(at);
                None
            }),
            b']' => open_brackets
                .pop()
                .and_then(|open| inline_link(text, open, at)),
            _ => bare_address(text, at, floor),
        };
        at = hit.as_ref().map_or(at + 1, |hit| hit.whole.end);
        if let Some(hit) = hit {
            floor = hit.whole.end;
            found.push(hit);
        }
    }
    found
}

fn wikilink(text: &str, open: usize, floor: usize) -> Option<Found> {
    let rest = text[open..].strip_prefix("[[")?;
    let mut depth = 0;
    let mut length = None;
    for (at, pair) in rest.as_bytes().windows(2).enumerate().take(MAX_LINK) {
        match pair {
            b"]]" if depth == 0 => {
                length = Some(at);
                break;
            }
            b"[[" | [b'\n' | b'\r', _] => return None,
            [b'[', _] => depth += 1,
            [b']', _] if depth == 0 => return None,
            [b']', _] => depth -= 1,
            _ => {}
        }
    }
    let inner = &rest[..length?];
    let end = open + inner.len() + 4;
    // `[[1]](https://…)` is a markdown link whose label has brackets, as is `[[[A]]](…)`.
    if inner.trim().is_empty() || text[end..].starts_with("(http") {
        return None;
    }
    let (reference, label) = match inner.split_once('|') {
        Some((reference, label)) => (
            reference.strip_suffix('\\').unwrap_or(reference),
            Some(label.trim().to_owned()),
        ),
        None => (inner, None),
    };
    let start = open + 2 + reference.len() - reference.trim_start().len();
    let reference = reference.trim();
    let hash = reference.match_indices('#').map(|(at, _)| at).find(|&at| {
        reference[at + 1..]
            .chars()
            .next()
            .is_some_and(|next| !next.is_whitespace() && next != '#')
    });
    let target = reference[..hash.unwrap_or(reference.len())].trim_end();
    let embed = open > floor && text[..open].ends_with('!');
    let form = if embed {
        LinkForm::Embed
    } else {
        LinkForm::Wiki
    };
    let link = Link {
        anchor: hash.map(|at| reference[at + 1..].to_owned()),
        unsplit: hash.map(|_| reference.to_owned()),
        label,
        ..Link::new(form, target.to_owned(), start..start + target.len())
    };
    Some(Found {
        whole: open - usize::from(embed)..end,
        link: Some(link),
    })
}

fn inline_link(text: &str, open: usize, close: usize) -> Option<Found> {
    text[close..].strip_prefix("](")?;
    let (span, after) = destination(text, close + 2)?;
    let tail = &text[after..text.floor_char_boundary(after + MAX_LINK)];
    let mut rest = tail.trim_start();
    if let Some(quote) = rest.chars().next().filter(|c| ['"', '\''].contains(c)) {
        rest = rest[1..].split_once(quote)?.1.trim_start();
    }
    let end = after + tail.len() - rest.strip_prefix(')')?.len();
    let mut link = markdown_link(text, span, LinkForm::Markdown);
    if let Some(link) = &mut link {
        link.label = Some(text::excerpt(&text[open + 1..close], 200));
    }
    Some(Found {
        whole: open..end,
        link,
    })
}

/// The destination that starts at `from`, and where the text after it starts.
fn destination(text: &str, from: usize) -> Option<(Range<usize>, usize)> {
    let window = &text[from..text.floor_char_boundary(from + MAX_LINK)];
    let rest = window.trim_start_matches([' ', '\t']);
    let start = from + window.len() - rest.len();
    if let Some(bracketed) = rest.strip_prefix('<') {
        let end = start + 1 + bracketed.find('>')?;
        return Some((start + 1..end, end + 1));
    }
    let mut depth = 0;
    let length = rest.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        !(0..=32).contains(&depth) || byte.is_ascii_whitespace()
    });
    let end = start + length.unwrap_or(rest.len());
    Some((start..end, end))
}

fn markdown_link(text: &str, span: Range<usize>, form: LinkForm) -> Option<Link> {
    let written = &text[span.clone()];
    let (path, anchor) = written
        .split_once('#')
        .map_or((written, None), |(path, anchor)| (path, Some(anchor)));
    let target = percent_decode_str(path).decode_utf8_lossy().into_owned();
    let has_scheme = path.starts_with("//")
        || path
            .split('/')
            .next()
            .is_some_and(|first| first.contains(':'));
    let form = match Address::parse(&target) {
        Some(_) => LinkForm::Address,
        None if !has_scheme && !path.is_empty() => form,
        None => return None,
    };
    Some(Link {
        anchor: anchor.map(str::to_owned),
        ..Link::new(form, target, span.start..span.start + path.len())
    })
}

fn bare_address(text: &str, colon: usize, floor: usize) -> Option<Found> {
    text[colon..].strip_prefix("://")?;
    let before = &text[floor.min(colon)..colon];
    let name = SCHEMES
        .iter()
        .map(|scheme| scheme.trim_end_matches("://"))
        .find(|name| before.ends_with(name))?;
    let start = colon - name.len();
    let rest = &text[start..text.floor_char_boundary(start + MAX_LINK)];
    let length = rest
        .find(|c: char| c.is_whitespace() || "<>\"'`()[]|".contains(c))
        .unwrap_or(rest.len());
    let span = start
        ..start
            + rest[..length]
                .trim_end_matches(['.', ',', ';', ':', '!', '?', '*'])
                .len();
    let link = markdown_link(text, span.clone(), LinkForm::Address)
        .filter(|link| link.form == LinkForm::Address)?;
    Some(Found {
        whole: span,
        link: Some(link),
    })
}
