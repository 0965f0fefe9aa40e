use engram_model::Engram;
use proptest::{prelude::*, test_runner::RngSeed};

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

fn markdown() -> impl Strategy<Value = String> {
    let soup = || {
        prop::collection::vec(prop::sample::select(PIECES), 0..40)
            .prop_map(|pieces| pieces.concat())
    };
    prop_oneof![
        soup(),
        (soup(), soup()).prop_map(|(head, body)| format!("---\nk: {head}\n---\n{body}"))
    ]
}

/// Slicing panics on a span that is out of bounds or off a character boundary.
fn slice_every_span(engram: &Engram) -> usize {
    let text = engram.text();
    let links = engram.summary().links.iter().map(|link| &link.span);
    let spans = links
        .chain(engram.observations().iter().map(|o| &o.span))
        .chain(engram.headings().iter().map(|h| &h.span));
    let starts = engram
        .block_starts()
        .iter()
        .map(|&start| text[start..].len());
    spans
        .map(|span| text[span.clone()].len())
        .chain(starts)
        .max()
        .unwrap_or(0)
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
        prop_assert!(slice_every_span(&engram) <= engram.text().len());
    }

    #[test]
    fn every_span_lies_on_character_boundaries(text in markdown()) {
        let engram = Engram::parse("n.md", text.as_bytes());
        prop_assert!(slice_every_span(&engram) <= text.len());
        prop_assert_eq!(engram.to_bytes(), text.as_bytes());
    }

    #[test]
    fn an_append_leaves_all_other_bytes_alone(text in markdown()) {
        let mut engram = Engram::parse("n.md", text.as_bytes());
        engram.append("- [fact] New").unwrap();
        prop_assert!(engram.to_bytes().starts_with(text.as_bytes()));
    }

    #[test]
    fn a_new_field_is_one_insertion_that_reads_back(text in markdown(), value in "\\PC{0,12}|[ -~\n\t]{0,6}") {
        let before = Engram::parse("n.md", text.as_bytes());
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
