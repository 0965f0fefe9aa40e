use engram_model::{Level, Manifest, Problem, ProblemKind};

use crate::{
    context::{Context, Flag, Subject, quote},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "malformed",
    family: Family::Structural,
    summary: "bad frontmatter, date or window, or a permalink claimed twice",
    explanation: "The file is still searched, and what could not be read is left out: a bad `valid_to` closes no \
        window. A file that can't be read at all, and a manifest that names an unknown rule, count too. \
        This is the one rule that fails `engram check` by default, and the one that also holds for \
        drafts.",
    weight: 90,
    default_level: Level::Error,
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let is_fault = |problem: &&Problem| problem.kind != ProblemKind::Encoding;
    let flag = |subject: Subject, problem: &Problem| {
        let action = match problem.kind {
            ProblemKind::Limit => "Bring it under the limit",
            ProblemKind::Frontmatter => {
                "Mend the frontmatter; a value that holds `: ` or starts with a sign needs quotes"
            }
            _ => "Correct the value",
        };
        Flag::new(subject, problem.line, problem.message.clone(), action)
    };
    let manifest = &context.corpus.manifest;
    let of_manifest = || Subject::File(Manifest::PATH.to_owned());
    let mut flags: Vec<_> = manifest
        .problems()
        .iter()
        .filter(is_fault)
        .map(|problem| flag(of_manifest(), problem))
        .collect();
    for name in manifest.rules().filter(|name| Rule::named(name).is_none()) {
        let line = manifest
            .source()
            .field("rules")
            .map_or(1, |field| field.line);
        flags.push(Flag::new(
            of_manifest(),
            line,
            format!("rules: there is no rule {}", quote(name)),
            "Use a name that `engram explain` lists",
        ));
    }
    for (path, reason) in &context.corpus.unread {
        let action = "Make it readable, or name it in .engramignore";
        flags.push(Flag::new(
            Subject::File(path.clone()),
            1,
            format!("it was not read: {reason}"),
            action,
        ));
    }
    for node in context.nodes().filter(|&node| context.is_note(node)) {
        flags.extend(
            context
                .engram(node)
                .problems()
                .iter()
                .filter(is_fault)
                .map(|problem| flag(node.into(), problem)),
        );
        if let Some(rival) = context.graph.permalink_rival(node) {
            let evidence = format!(
                "{} claims the permalink {} too",
                context.name(rival),
                quote(&context.summary(node).permalink)
            );
            flags.push(Flag::new(
                node,
                context.line_of(node, &["permalink"]),
                evidence,
                "Give one of them another permalink",
            ));
        }
    }
    flags
}
