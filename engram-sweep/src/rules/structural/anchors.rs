//! The places in a note that a link can name after its `#`.
//!
//! Each tool spells a heading's anchor in its own way. All of them keep its letters and digits, so
//! only those are compared.

use engram_model::{
    Dialect, Engram,
    text::{split_lines, strip_accents},
};
use foldhash::HashSet;

/// What a site's page has where it takes in text, and so headings, from elsewhere.
const INCLUSION_MARKS: [&str; 7] = ["--8<--", "{{<", "{{%", "{%", "{{#", "\n::: ", "\nimport "];
/// What comes before the name that an HTML tag or a heading gives itself.
const NAME_MARKS: [&str; 6] = ["id=", "name=", "{#", "{ #", "{: #", "{/* #"];
/// The anchors that a browser or a tool knows in every note.
const BUILT_IN: [&str; 5] = ["", "top", "readme", "begin", "end"];
/// The starts of the anchors of footnotes, and of those that search the page or name a field.
const BUILT_IN_STARTS: [&str; 6] = ["fn", "user-content-", ":~:", ">", "/", "*"];
/// The nearest heading is sought among this many, by this many of their characters.
const MAX_COMPARED: usize = 200;

/// The headings, blocks and named tags of one note.
pub(super) struct Anchors<'a> {
    engram: &'a Engram,
    keys: HashSet<String>,
    /// Whether the note may have more places than its text shows.
    is_incomplete: bool,
}

impl<'a> Anchors<'a> {
    pub(super) fn of(engram: &'a Engram) -> Self {
        let text = engram.text();
        let mut keys: HashSet<String> = BUILT_IN.into_iter().map(key_of).collect();
        keys.insert(key_of(&engram.summary().title));
        for heading in engram.headings() {
            let without_name = heading.text.split('{').next().unwrap_or_default();
            for spelling in [&heading.text, without_name, &text[heading.span.clone()]] {
                keys.insert(key_of(spelling));
                // Some tools drop the letters that are not ASCII.
                keys.insert(key_of(spelling).replace(|letter: char| !letter.is_ascii(), ""));
            }
        }
        for mark in NAME_MARKS {
            for rest in text.split(mark).skip(1) {
                let name = rest.trim_start_matches(['"', '\'']);
                keys.extend(name.split(['"', '\'', '>', '}', '\n']).next().map(key_of));
            }
        }
        for line in split_lines(text) {
            keys.extend(line.rsplit_once('^').map(|(_, block)| key_of(block)));
        }
        let has_embeds = engram.conventions().dialect() == Dialect::Dendron && text.contains("![[");
        Self {
            engram,
            keys,
            is_incomplete: has_embeds || INCLUSION_MARKS.iter().any(|mark| text.contains(mark)),
        }
    }

    /// Whether a link with this `anchor` finds its place.
    pub(super) fn has(&self, anchor: &str) -> bool {
        // Obsidian writes `Setup#Linux` for a subheading, and Dendron `setup,1:#usage` for a range.
        let last_heading = anchor.rsplit('#').next().unwrap_or(anchor);
        let range_start = anchor.split([':', ',']).next().unwrap_or(anchor);
        // The second heading with some text is `text-1` or `text_1`.
        let unnumbered = anchor.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_repeat = unnumbered.ends_with(['-', '_']);
        let spellings = [anchor, last_heading, range_start];
        let mut spellings = spellings.into_iter().chain(is_repeat.then_some(unnumbered));
        self.is_incomplete
            || is_line_number(anchor)
            || BUILT_IN_STARTS
                .iter()
                .any(|start| anchor.starts_with(start))
            || spellings.any(|spelling| self.keys.contains(&key_of(spelling)))
    }

    /// Returns the heading that is most like `anchor`.
    pub(super) fn nearest_heading(&self, anchor: &str) -> Option<&'a str> {
        let start_of = |text: &str| key_of(text).chars().take(MAX_COMPARED).collect::<String>();
        let wanted = start_of(anchor);
        let headings = self.engram.headings().iter().take(MAX_COMPARED);
        let scored = headings.map(|heading| {
            let key = start_of(&heading.text);
            let similarity = strsim::sorensen_dice(&wanted, &key)
                + strsim::normalized_levenshtein(&wanted, &key);
            (heading.text.as_str(), similarity)
        });
        let (heading, _) = scored.max_by(|left, right| left.1.total_cmp(&right.1))?;
        Some(heading)
    }
}

fn key_of(text: &str) -> String {
    let mut key = strip_accents(&text.to_lowercase()).to_string();
    key.retain(char::is_alphanumeric);
    key
}

/// Whether `anchor` is such as `L12` or `L12-L20`, by which a code host names lines.
fn is_line_number(anchor: &str) -> bool {
    let is_part = |character: char| character.is_ascii_digit() || "L-".contains(character);
    anchor.starts_with('L') && anchor.chars().all(is_part)
}
