//! The whole files around a definition, which tell an edit from a new layout.

use foldhash::HashSet;

use crate::{
    anchor::Place, codebase::Revision, compare::Comparison, terms::tokens, wording::count_of,
};

/// The code of some files, before and after a change.
pub(crate) struct Files<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Files<'a> {
    /// Returns the files that hold `places`, as each revision has them.
    pub(crate) fn of(comparison: Comparison<'a>, places: &[Place<'_>]) -> Self {
        let codebase = comparison.codebase;
        let code_in = |revision: &Revision| {
            let mut seen = HashSet::default();
            let versions = places
                .iter()
                .filter_map(|place| codebase.same_file_in(revision, place.version));
            let versions = versions.filter(|&version| seen.insert(version));
            versions
                .map(|version| codebase.source(version).code.as_str())
                .collect()
        };
        Self {
            old: code_in(comparison.old),
            new: code_in(comparison.new),
        }
    }

    /// Returns whether the files have `literal` less often than before.
    pub(crate) fn have_fewer(&self, literal: &str) -> bool {
        let count_in = |files: &[&str]| {
            files
                .iter()
                .map(|code| count_of(literal, code))
                .sum::<usize>()
        };
        count_in(&self.new) < count_in(&self.old)
    }

    /// Returns whether nothing but white space, punctuation and comments has changed.
    pub(crate) fn are_only_reformatted(&self) -> bool {
        let old = self.old.iter().copied().flat_map(tokens);
        old.eq(self.new.iter().copied().flat_map(tokens))
    }
}
