//! Flags a note that holds two versions of a line or a field, from a merge.

use engram_model::{Conflict, Engram, Manifest, text::count};

use crate::{
    context::Context,
    flag::{Flag, Subject},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "merge-conflict",
    family: Family::Redundancy,
    summary: "two people changed one line or field, and a merge kept both versions",
    explanation: "The note lists the two versions under `merge_conflicts`, and is marked wherever \
        it is shown. `engram edit ID --keep first` or `--keep second` keeps one and removes the \
        other. After an edit by hand, `--keep as-is` only takes the conflict off the list. A note \
        with several conflicts is settled one at a time, oldest first.",
    weight: 88,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let manifest = Subject::File(Manifest::PATH.to_owned());
    let by_hand = |_: &Conflict| "Keep what holds, and remove the field `merge_conflicts`".into();
    let mut flags = Vec::from_iter(flag(manifest, context.corpus.manifest.source(), by_hand));
    for node in context
        .nodes()
        .filter(|&node| context.summary(node).has_conflict)
    {
        let address = context.graph.address(node).to_string();
        let id = shlex::try_quote(&address).unwrap_or_default();
        flags.extend(flag(
            node.into(),
            context.engram(node),
            |conflict| match conflict {
                Conflict::Deletion => {
                    format!("Run `engram edit {id} --keep as-is`, or delete it again")
                }
                _ => format!("Run `engram edit {id} --keep first`, or `--keep second`"),
            },
        ));
    }
    flags
}

/// Flags the oldest conflict in `note`, which is the one that a command settles next.
fn flag(subject: Subject, note: &Engram, action: impl Fn(&Conflict) -> String) -> Option<Flag> {
    let conflicts = note.conflicts();
    let (oldest, later) = conflicts.split_first()?;
    let mut evidence = oldest.to_string();
    if !later.is_empty() {
        evidence += &format!(" ({} more)", count(later.len(), "conflict"));
    }
    let line = note.field("merge_conflicts")?.line;
    Some(Flag::new(subject, line, evidence, action(oldest)))
}
