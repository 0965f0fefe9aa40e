//! Shows a unified diff to a person: file by file, with the changed words marked.

use askama::Template;
use similar::{ChangeTag, TextDiff};

/// How many lines of one diff are shown.
const MAX_LINES: usize = 200;
/// How many bytes of one line are shown, and compared word by word.
const MAX_LINE_BYTES: usize = 1000;
/// Two lines that have less than this in common are shown whole, with no word marked.
const MIN_LIKENESS: f32 = 0.5;

/// A diff that renders as HTML.
#[derive(Template)]
#[template(path = "diff.html")]
pub(crate) struct Diff<'a> {
    lines: Vec<Line<'a>>,
    lines_left_out: usize,
}

struct Line<'a> {
    kind: Kind,
    /// The pieces of the line's text, each with whether it has changed.
    pieces: Vec<(&'a str, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The name of the file that the next lines are in.
    File,
    /// Stands for unchanged lines that are left out.
    Gap,
    Same,
    Removed,
    Added,
}

impl<'a> Diff<'a> {
    /// Reads a diff of one file or of several. Only with several are their names shown.
    pub(crate) fn new(unified: &'a str) -> Self {
        let mut lines = parse(unified);
        if lines.iter().filter(|line| line.kind == Kind::File).count() == 1 {
            lines.retain(|line| line.kind != Kind::File);
        }
        let lines_left_out = lines.len().saturating_sub(MAX_LINES);
        lines.truncate(MAX_LINES);
        mark_changed_words(&mut lines);
        Self {
            lines,
            lines_left_out,
        }
    }
}

fn parse(unified: &str) -> Vec<Line<'_>> {
    let texts = Vec::from_iter(unified.lines());
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut rest = texts.as_slice();
    while let [text, after @ ..] = rest {
        if let [old, new, hunk, after_header @ ..] = rest
            && let (Some(old), Some(new)) = (old.strip_prefix("--- "), new.strip_prefix("+++ "))
            && hunk.starts_with("@@")
        {
            let path = if new == "/dev/null" { old } else { new };
            let path = path
                .strip_prefix("a/")
                .or(path.strip_prefix("b/"))
                .unwrap_or(path);
            lines.push(Line::new(Kind::File, path));
            rest = after_header;
            continue;
        }
        match text.split_at_checked(1) {
            Some(("+", content)) => lines.push(Line::new(Kind::Added, content)),
            Some(("-", content)) => lines.push(Line::new(Kind::Removed, content)),
            Some((" ", content)) => lines.push(Line::new(Kind::Same, content)),
            Some(("@", _)) if !lines.is_empty() => lines.push(Line::new(Kind::Gap, "⋯")),
            _ => {}
        }
        rest = after;
    }
    lines
}

/// Pairs the removed lines of each change with the added ones, and marks where each pair differs.
fn mark_changed_words(lines: &mut [Line<'_>]) {
    let is_changed = |line: &Line<'_>| matches!(line.kind, Kind::Removed | Kind::Added);
    for change in lines.split_mut(|line| !is_changed(line)) {
        let removed_count = change
            .iter()
            .take_while(|line| line.kind == Kind::Removed)
            .count();
        let (removed, added) = change.split_at_mut(removed_count);
        for (old, new) in removed.iter_mut().zip(added) {
            mark_pair(old, new);
        }
    }
}

fn mark_pair<'a>(old: &mut Line<'a>, new: &mut Line<'a>) {
    let (mut old_rest, _) = old.pieces[0];
    let (mut new_rest, _) = new.pieces[0];
    let words = TextDiff::from_words(old_rest, new_rest);
    if words.ratio() < MIN_LIKENESS {
        return;
    }
    old.pieces.clear();
    new.pieces.clear();
    for word in words.iter_all_changes() {
        let length = word.value().len();
        if word.tag() != ChangeTag::Insert {
            old.pieces
                .push((&old_rest[..length], word.tag() == ChangeTag::Delete));
            old_rest = &old_rest[length..];
        }
        if word.tag() != ChangeTag::Delete {
            new.pieces
                .push((&new_rest[..length], word.tag() == ChangeTag::Insert));
            new_rest = &new_rest[length..];
        }
    }
}

impl<'a> Line<'a> {
    fn new(kind: Kind, text: &'a str) -> Self {
        let shown = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        Self {
            kind,
            pieces: vec![(shown, false)],
        }
    }

    /// Returns the element that holds the line, and its class.
    fn element(&self) -> (&'static str, &'static str) {
        match self.kind {
            Kind::File => ("span", "file"),
            Kind::Gap => ("span", "gap"),
            Kind::Same => ("span", "same"),
            Kind::Removed => ("del", "removed"),
            Kind::Added => ("ins", "added"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Diff;

    #[test]
    fn only_the_changed_word_is_marked_and_text_stays_text() {
        let unified =
            "--- a/kb/a.md\n+++ b/kb/a.md\n@@ -1 +1 @@\n-Fire <b> at six\n+Fire <b> at ten\n";
        let html = Diff::new(unified).to_string();
        assert!(html.contains("at <mark>six</mark></del>"), "{html}");
        assert!(html.contains("at <mark>ten</mark></ins>"), "{html}");
        assert!(!html.contains("<b>") && !html.contains("a.md"), "{html}");
    }
}
