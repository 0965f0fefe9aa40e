//! Cuts the blocks of an engram into sentences, and drops what can change without changing a claim.

use std::ops::Range;

use engram_model::{Engram, LinkForm};

/// How much of a block is read.
const MAX_BLOCK_BYTES: usize = 20_000;
/// What is left of a wikilink.
const EMPTY_LINK: &str = "[[]]";
const SENTENCE_ENDS: [char; 4] = ['.', '!', '?', '。'];
/// These end in a dot, and end no sentence.
const ABBREVIATIONS: [&str; 5] = ["e.g.", "i.e.", "etc.", "vs.", "cf."];
/// A shorter line was ended by its writer, and not wrapped.
const MIN_WRAPPED_LINE_BYTES: usize = 60;

/// Reads the sentences of one engram.
pub(crate) struct Sentences<'a> {
    engram: &'a Engram,
    /// The targets of the links to other notes, in order. They change when those notes move.
    link_spans: Vec<Range<usize>>,
}

impl<'a> Sentences<'a> {
    pub(crate) fn of(engram: &'a Engram) -> Self {
        let mut link_spans = Vec::new();
        for link in &engram.summary().links {
            let mut span = link.span.clone();
            if matches!(link.form, LinkForm::Wiki | LinkForm::Embed) {
                // A repair may also add a label, or correct the heading.
                span.end += engram.text()[span.end..].find("]]").unwrap_or_default();
            }
            link_spans.push(span);
        }
        link_spans.sort_by_key(|span| span.start);
        Self { engram, link_spans }
    }

    /// Returns each sentence of the block at `span` with its first line, without links, tags and
    /// list markers. In a listing each line is one.
    pub(crate) fn within(&self, span: Range<usize>, is_listing: bool) -> Vec<(usize, String)> {
        let first_line = self.engram.lines().line_of(span.start);
        let mut sentences: Vec<(usize, Vec<&str>)> = Vec::new();
        let block = self.without_links(span);
        let mut has_ended = true;
        let mut is_in_code = false;
        let mut previous = "";
        for (number, line) in block.lines().enumerate() {
            let is_wrapped = previous.len() >= MIN_WRAPPED_LINE_BYTES || previous.ends_with(',');
            has_ended |=
                is_listing || (!is_wrapped && !line.trim_start().starts_with(char::is_lowercase));
            previous = line;
            for word in line.split_whitespace().filter(|word| !is_tag(word)) {
                if has_ended && is_marker(word) {
                    continue;
                }
                match sentences.last_mut() {
                    Some((_, words)) if !has_ended => words.push(word),
                    _ => sentences.push((first_line + number, vec![word])),
                }
                is_in_code ^= word.matches('`').count() % 2 == 1;
                has_ended = !is_listing && !is_in_code && ends_sentence(word);
            }
        }
        let is_relation = |words: &[&str]| matches!(words, [_, EMPTY_LINK]);
        sentences.retain(|(_, words)| !is_relation(words));
        let join = |words: &[&str]| words.join(" ").trim_end_matches(SENTENCE_ENDS).to_owned();
        sentences
            .iter()
            .map(|(line, words)| (*line, join(words)))
            .collect()
    }

    fn without_links(&self, span: Range<usize>) -> String {
        let text = self.engram.text();
        let end = text.floor_char_boundary(span.end.min(span.start + MAX_BLOCK_BYTES));
        let first = self
            .link_spans
            .partition_point(|link| link.start < span.start);
        let mut kept = String::new();
        let mut position = span.start;
        for link in self.link_spans[first..]
            .iter()
            .take_while(|link| link.end <= end)
        {
            kept += text.get(position..link.start).unwrap_or_default();
            position = position.max(link.end);
        }
        kept + &text[position..end]
    }
}

fn ends_sentence(word: &str) -> bool {
    word.ends_with(SENTENCE_ENDS) && !ABBREVIATIONS.contains(&word.trim_start_matches('('))
}

fn is_tag(word: &str) -> bool {
    let name = word.strip_prefix('#');
    name.is_some_and(|name| name.starts_with(char::is_alphabetic))
}

/// Returns whether `word` only marks a bullet, a quote, a heading, a fence or a category.
fn is_marker(word: &str) -> bool {
    let number = word.trim_end_matches(['.', ')']);
    let is_number = number != word && number.parse::<u32>().is_ok();
    let is_category = word.starts_with('[') && word.ends_with(']');
    let is_sign = word.trim_matches(['-', '*', '+', '>', '#']).is_empty();
    is_number || is_category || is_sign || word.starts_with("```") || word.starts_with("~~~")
}
