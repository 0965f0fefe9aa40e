//! Merges markdown line by line. Edits of neighbouring lines do not conflict.

use super::{Conflict, Versions, additions, edits::Edits};
use crate::text::split_lines;

/// Returns the merged text, with `\n` at the end of each line, and adds to `conflicts`.
pub(super) fn merge(texts: Versions<&str>, conflicts: &mut Vec<Conflict>) -> String {
    let Versions { base, ours, theirs } = texts.map(bare_lines);
    let ours = Edits::between(&base, &ours);
    let theirs = Edits::between(&base, &theirs);
    let added_by_us = ours.all_added();
    let added_by_them = theirs.all_added();

    let mut merged = Vec::new();
    for (index, &old) in base.iter().enumerate() {
        merged.extend(additions::join(&theirs.added[index], &ours.added[index]));
        let line = Versions {
            base: Some(old),
            ours: ours.lines[index],
            theirs: theirs.lines[index],
        };
        if let Some(standing) = line.undisputed() {
            merged.extend(standing);
        } else if line.theirs.is_some_and(|new| added_by_us.contains(new)) {
            // We have their edit already, as after an earlier merge of the same two versions.
            merged.extend(line.ours);
        } else if line.ours.is_some_and(|new| added_by_them.contains(new)) {
            merged.extend(line.theirs);
        } else {
            merged.extend(line.theirs);
            merged.extend(line.ours);
            conflicts.push(Conflict::Line {
                first: line.theirs.map(str::to_owned),
                second: line.ours.map(str::to_owned),
            });
        }
    }
    let end = base.len();
    merged.extend(additions::join(&theirs.added[end], &ours.added[end]));
    merged.iter().flat_map(|line| [*line, "\n"]).collect()
}

/// Returns the lines of `text` without their line ends.
pub(super) fn bare_lines(text: &str) -> Vec<&str> {
    split_lines(text)
        .map(|line| line.trim_end_matches(['\r', '\n']))
        .collect()
}
