//! A note as a reader takes it in, without scripts, markup and pasted files.

use crate::{body::pasted_data, canvas, engram::Engram, text::split_lines};

impl Engram {
    /// Returns this note without what is no text, or `None` if it has nothing of that kind. Lines
    /// keep their numbers, except in a canvas.
    #[doc(hidden)]
    pub fn readable(&self) -> Option<Self> {
        let text = if self.summary.is_canvas() {
            canvas::prose(&self.text)
        } else {
            self.text_without_markup()?
        };
        // The result is plain markdown, whatever this file was.
        let path = format!("{}.md", self.summary.bare_path());
        let mut readable = Self::parse_as(&path, text.as_bytes(), &self.conventions);
        readable.summary.title.clone_from(&self.summary.title);
        Some(readable)
    }

    fn text_without_markup(&self) -> Option<String> {
        let mut spans = pasted_data(&self.text);
        spans.extend(self.body.markup.iter().map(|span| span.range()));
        if spans.is_empty() {
            return None;
        }
        spans.sort_by_key(|span| span.start);
        let mut text = String::new();
        let mut copied_to = 0;
        for span in spans {
            let start = span.start.max(copied_to);
            text += &self.text[copied_to..start];
            copied_to = span.end.max(start);
            let lines = split_lines(&self.text[start..copied_to]);
            text.extend(lines.map(|line| &line[line.trim_end_matches(['\r', '\n']).len()..]));
        }
        Some(text + &self.text[copied_to..])
    }
}
