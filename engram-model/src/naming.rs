//! Works out a note's title where no field gives it, and whether the note is a template.

use crate::{
    body::{Body, Heading},
    engram::Engram,
    text::{split_path, words},
};

/// What tools replace when they fill in a template.
const PLACEHOLDER_STARTS: [&str; 4] = ["{{", "<%", "${", "$FOAM_"];
/// With fewer words outside its headings and links, a note is an outline to be filled in.
const MIN_WORDS_OF_A_PAGE: usize = 3;

pub(crate) fn first_h1(body: &Body) -> Option<&Heading> {
    let mut headings = body.headings.iter();
    headings.find(|heading| heading.level == 1 && !heading.text.is_empty())
}

/// Whether nothing that a reader would read comes before `heading`.
pub(crate) fn comes_first(heading: &Heading, text: &str, body: &Body) -> bool {
    let starts = &body.block_starts;
    let mut blocks_before = starts
        .windows(2)
        .take_while(|pair| pair[0] < heading.span.start);
    blocks_before.all(|pair| is_decoration(text[pair[0]..pair[1]].trim()))
}

/// Whether a block is a logo, a badge, a comment, a script or a spacer.
fn is_decoration(block: &str) -> bool {
    ["<", "![", "[![", "%%", "{/*", "&nbsp;"]
        .iter()
        .any(|start| block.starts_with(start))
        || crate::dialect::is_script(block)
}

/// Whether `note` is a template: by its tool's settings, or else by lying in a folder `templates`
/// and looking like one, as a page about templates does not.
pub(crate) fn is_template(note: &Engram) -> bool {
    let (folder, _) = split_path(&note.summary.path);
    let named_folders = note.conventions.template_folders();
    if !named_folders.is_empty() {
        let lies_in = |named: &String| {
            folder
                .strip_prefix(named)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        return named_folders.iter().any(lies_in);
    }
    let is_filed_as_one = folder
        .split('/')
        .any(|name| name.eq_ignore_ascii_case("templates"));
    is_filed_as_one && !note.conventions.dialect().is_site() && looks_unfilled(note)
}

fn looks_unfilled(note: &Engram) -> bool {
    let head = &note.text[..note.frontmatter.body_start];
    let has_placeholder = |text: &str| PLACEHOLDER_STARTS.iter().any(|start| text.contains(start));
    // Every second piece between backticks is code, in a span or in a fence.
    let prose: String = note.body().split('`').step_by(2).collect();
    let sentences = prose
        .lines()
        .filter(|line| !line.starts_with(['#', '!', '[']));
    has_placeholder(head)
        || has_placeholder(&prose)
        || note.fields().iter().any(|field| field.value.is_blank())
        || sentences.flat_map(words).count() < MIN_WORDS_OF_A_PAGE
}
