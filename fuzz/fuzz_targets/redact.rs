//! Checks that hiding the names of engrams copes with any text, and leaves no address in it.
#![no_main]

#[allow(dead_code)]
#[path = "../../engram-web/src/markdown/redact.rs"]
mod redact;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let hidden = redact::without_names(text);
    assert!(!hidden.contains("engram://") && !hidden.contains("/engrams/"));
});
