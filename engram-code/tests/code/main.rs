//! Holds notes against two versions of small projects.

mod drifting;
mod properties;

use engram_code::plumbing::{Codebase, Comparison, Revision, claims, rank_and_dedup};
use engram_model::Engram;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Returns the drifts of `note` from the files `old` to the files `new`, as sentences.
fn drifts(note: &str, old: Files<'_>, new: Files<'_>) -> Vec<String> {
    let mut versions = old.to_vec();
    versions.extend(new.iter().filter(|file| !old.contains(file)));
    let revision_of = |files: Files<'_>| {
        let mut revision = Revision::default();
        for (number, version) in versions.iter().enumerate() {
            revision.set(number, files.contains(version));
        }
        revision
    };
    let claims = claims(&Engram::parse("note.md", note.as_bytes()));
    let paths: Vec<&str> = versions.iter().map(|&(path, _)| path).collect();
    let read = |number: usize| versions[number].1.as_bytes().to_vec();
    let codebase = Codebase::new(&paths, &Vec::from_iter(&claims), &read);
    let comparison = Comparison {
        codebase: &codebase,
        old: &revision_of(old),
        new: &revision_of(new),
    };
    let suspicions = claims.iter().flat_map(|claim| comparison.suspicions(claim));
    let mut suspicions = suspicions.collect();
    rank_and_dedup(&mut suspicions);
    suspicions
        .iter()
        .map(|found| found.drift.to_string())
        .collect()
}

/// Like [`drifts`], for one file in which `old` is replaced by `new`.
fn after_edit(note: &str, (path, text): (&str, &str), old: &str, new: &str) -> Vec<String> {
    assert!(text.contains(old), "{old}");
    drifts(note, &[(path, text)], &[(path, &text.replace(old, new))])
}
