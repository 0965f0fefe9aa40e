//! Checks that any bytes parse, every span can be sliced, and UTF-8 is written back as it came.
#![no_main]

use std::{hint::black_box, ops::Range};

use engram_model::{Dialect, Engram, Manifest};

const PATHS: [&str; 4] = ["folder/note.md", "adr/0007-x.md", "page.mdx", "map.canvas"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    // The length picks the file's name and its dialect, so that any note serves as a seed.
    let path = PATHS[bytes.len() % PATHS.len()];
    let dialect = Dialect::ALL[bytes.len() / PATHS.len() % Dialect::ALL.len()];
    let engram = Engram::parse_as(path, bytes, &dialect.into());
    for span in all_spans(&engram) {
        assert!(engram.text().get(span.clone()).is_some(), "{span:?}");
    }

    // These only have to return without a panic.
    black_box(engram.all_tags());
    black_box(engram.acks());
    black_box(engram.verified_at());
    black_box(engram.stale_after());
    black_box(engram.body());
    black_box(engram.readable());
    black_box(Manifest::parse(bytes).routing());

    if str::from_utf8(bytes).is_ok() && !bytes.contains(&0) {
        assert_eq!(engram.to_bytes(), bytes);
    }
}

fn all_spans(engram: &Engram) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for link in engram.summary().links.iter().chain(engram.file_links()) {
        spans.push(link.span.clone());
    }
    for observation in engram.observations() {
        spans.push(observation.span.clone());
    }
    for heading in engram.headings() {
        spans.push(heading.span.clone());
    }
    for (span, _) in engram.bullets() {
        spans.push(span);
    }
    spans
}
