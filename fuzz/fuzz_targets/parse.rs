//! Any bytes parse, every span can be sliced, and UTF-8 is written back as it came.
#![no_main]

use engram_model::{Engram, Manifest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let engram = Engram::parse("folder/note.md", bytes);
    let links = engram
        .summary()
        .links
        .iter()
        .chain(engram.file_links())
        .map(|link| link.span.clone());
    let observations = engram.observations().iter().map(|own| own.span.clone());
    let headings = engram.headings().iter().map(|heading| heading.span.clone());
    for span in links
        .chain(observations)
        .chain(headings)
        .chain(engram.bullets().map(|(span, _)| span))
    {
        assert!(engram.text().get(span).is_some());
    }
    _ = (
        engram.all_tags(),
        engram.acks(),
        engram.verified_at(),
        engram.stale_after(),
        engram.body(),
    );
    _ = Manifest::parse(bytes).routing();
    if std::str::from_utf8(bytes).is_ok() && !bytes.contains(&0) {
        assert_eq!(engram.to_bytes(), bytes);
    }
});
