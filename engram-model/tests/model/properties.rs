//! Tests what must hold for any input, on generated notes.

use std::ops::Range;

use engram_model::Engram;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::parse;

/// Notes are made of these scraps of markdown, YAML and awkward Unicode.
const PIECES: &[&str] = &[
    "---\n",
    "\n",
    "\r\n",
    "\r",
    "- ",
    "  ",
    "\t",
    "> ",
    "# ",
    "## ",
    "[[",
    "]]",
    "[",
    "]",
    "(",
    ")",
    "](",
    "]: ",
    "|",
    "\\",
    "`",
    "```",
    "#",
    "#tag",
    "窯",
    "İ",
    "🏺",
    "é",
    "a",
    "b.md",
    "title: ",
    "tags: ",
    "k: ",
    "'",
    "\"",
    "<!--",
    "-->",
    "<",
    ">",
    "engram://d/",
    "[fact] ",
    "needs ",
    "!",
    "\u{0}",
    "\u{FEFF}",
    "===\n",
    "|---|\n",
    "*a",
    "&a ",
    "1",
];

fn jumble() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

fn markdown() -> impl Strategy<Value = String> {
    let with_frontmatter =
        (jumble(), jumble()).prop_map(|(value, body)| format!("---\nk: {value}\n---\n{body}"));
    prop_oneof![jumble(), with_frontmatter]
}

/// Returns the spans that are out of bounds or off a character boundary.
fn invalid_spans(engram: &Engram) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for link in &engram.summary().links {
        spans.push(link.span.clone());
    }
    for observation in engram.observations() {
        spans.push(observation.span.clone());
    }
    for heading in engram.headings() {
        spans.push(heading.span.clone());
    }
    for &start in engram.block_starts() {
        spans.push(start..engram.text().len());
    }
    spans.retain(|span| engram.text().get(span.clone()).is_none());
    spans
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_parse(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        let engram = Engram::parse("n.md", &bytes);
        prop_assert_eq!(invalid_spans(&engram), []);
    }

    #[test]
    fn every_span_lies_on_character_boundaries(text in markdown()) {
        let engram = parse(&text);
        prop_assert_eq!(invalid_spans(&engram), []);
        prop_assert!(engram.text().len() <= text.len());
    }

    #[test]
    fn utf8_is_written_back_as_it_came(text in markdown()) {
        prop_assert_eq!(parse(&text).to_bytes(), text.as_bytes());
    }

    #[test]
    fn observation_tags_are_those_of_the_observations(text in jumble()) {
        let engram = parse(&format!("- [fact] #Tag {}", text.replace('#', " #")));
        let mut expected = Vec::new();
        for observation in engram.observations() {
            for tag in &observation.tags {
                expected.push((tag.as_str(), observation.line));
            }
        }
        prop_assert_eq!(engram.observation_tags().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn an_append_leaves_all_other_bytes_alone(text in markdown()) {
        let mut engram = parse(&text);
        engram.append("- [fact] New").unwrap();
        prop_assert!(engram.to_bytes().starts_with(text.as_bytes()));
    }

    #[test]
    fn a_new_field_is_one_insertion_that_reads_back(
        text in markdown(),
        value in "\\PC{0,12}|[ -~\n\t]{0,6}",
    ) {
        let before = parse(&text);
        let mut after = before.clone();
        if after.set("fresh", value.as_str()).is_ok() {
            prop_assert_eq!(after.field("fresh").unwrap().value.as_str(), Some(value.as_str()));
            prop_assert_eq!(after.body(), before.body());
            after.set("fresh", "other").unwrap();
            after.unset("fresh").unwrap();
            let had_block = before.body().len() < before.text().len();
            prop_assert_eq!(if had_block { after.text() } else { after.body() }, before.text());
        } else {
            prop_assert_eq!(after.text(), before.text());
        }
    }
}
