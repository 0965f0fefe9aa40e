//! Checks that any note can be held against any code, and that unchanged code is never drift.
//!
//! The input is the note, the old code and the new code, with [`SEPARATOR`] between them.
#![no_main]

use engram_code::plumbing::{Codebase, Comparison, Revision, claims, new_name};
use engram_model::Engram;

const SEPARATOR: u8 = 1;
/// The length of the input picks one of these, since each has comments of its own.
const PATHS: [&str; 4] = ["a.py", "a.c", "a.lua", "package.json"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    let path = PATHS[bytes.len() % PATHS.len()];
    let mut parts = bytes.splitn(3, |&byte| byte == SEPARATOR);
    let note = parts.next().unwrap_or_default();
    // With no separator, the note is held against its own text, which has all that it names.
    let old = parts.next().unwrap_or(note);
    let new = parts.next().unwrap_or(&old[..old.len() / 2]);
    let versions = [old, new, old];

    let claims = claims(&Engram::parse("note.md", note));
    let read = |number: usize| versions[number].to_vec();
    let codebase = Codebase::new(&[path; 3], &Vec::from_iter(&claims), &read);
    let revisions = [0, 1, 2].map(|number| {
        let mut revision = Revision::default();
        revision.set(number, true);
        revision
    });
    let up_to = |number: usize| Comparison {
        codebase: &codebase,
        old: &revisions[0],
        new: &revisions[number],
    };
    for claim in &claims {
        assert!(up_to(2).suspicions(claim).is_empty());
        up_to(1).touches(claim);
        for suspicion in up_to(1).suspicions(claim) {
            suspicion.shows_in(Some(new));
            if let Some(name) = &suspicion.spelling {
                new_name(name, path, old, new);
            }
        }
    }
}
