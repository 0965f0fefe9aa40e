use crate::{
    context::{Context, Flag, Subject},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "conflict-copy",
    family: Family::Redundancy,
    summary: "a file-sync tool's conflict copy",
    explanation: "Two machines changed one note, and the sync tool kept both versions. The copy is not searched or \
        linked, and it may hold the newer text. Merge what it adds into the note, then delete it.",
    weight: 75,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |path: &String| {
        let evidence = "it is a conflict copy, and is left out of search".to_owned();
        Flag::new(
            Subject::File(path.clone()),
            1,
            evidence,
            "Merge what it adds into the original, then delete it",
        )
    };
    context.corpus.conflict_copies.iter().map(flag).collect()
}
