//! Flags the copy that a file-sync tool leaves after a conflict.

use crate::{
    context::Context,
    flag::{Flag, Subject},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "conflict-copy",
    family: Family::Redundancy,
    summary: "a file-sync tool's conflict copy",
    explanation: "Two machines changed one note, and the sync tool kept both versions. The copy \
        is not searched or linked, and it may hold the newer text. Merge what it adds into the \
        note, then delete it.",
    weight: 75,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for path in &context.corpus.conflict_copies {
        let evidence = "it is a conflict copy, and is left out of search";
        let action = "Merge what it adds into the original, then delete it";
        flags.push(Flag::new(Subject::File(path.clone()), 1, evidence, action));
    }
    flags
}
