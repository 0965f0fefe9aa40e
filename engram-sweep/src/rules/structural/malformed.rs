//! Flags what could not be read as its writer meant it.

use engram_model::{Level, Manifest, Problem, ProblemKind};

use crate::{
    cause::Cause,
    context::Context,
    flag::{Flag, Subject, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "malformed",
    family: Family::Structural,
    summary: "bad frontmatter, date or window, git's conflict markers, or a permalink claimed twice",
    explanation: "The file is still searched, and what could not be read is left out: a bad \
        `valid_to` closes no window. A file that can't be read at all, and a manifest that names \
        an unknown rule, count too. This is the one rule that fails `engram check` by default, \
        and the one that also holds for drafts.",
    weight: 90,
    default_level: Level::Error,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut flags = manifest_flags(&context.corpus.manifest);
    for (path, reason) in &context.corpus.unread {
        let evidence = format!("it was not read: {reason}");
        let action = "Make it readable, or name it in .engramignore";
        flags.push(Flag::new(Subject::File(path.clone()), 1, evidence, action));
    }
    // Templates, listings and journal files are held to nothing else.
    for node in context.nodes().filter(|&node| !context.is_note(node)) {
        let problems = context.engram(node).problems().iter();
        for problem in problems.filter(|problem| problem.kind == ProblemKind::ConflictMarkers) {
            flags.extend(problem_flag(node.into(), problem));
        }
    }
    for node in context.notes() {
        for problem in context.engram(node).problems() {
            flags.extend(problem_flag(node.into(), problem));
        }
        if let Some(rival) = context.graph.permalink_rival(node) {
            let permalink = quote(&context.summary(node).permalink);
            let evidence = format!(
                "{} claims the permalink {permalink} too",
                context.name(rival)
            );
            let action = "Give one of them another permalink";
            let line = context.line_of(node, &["permalink"]);
            let cause = Cause::new("permalink", "notes claim the permalink of another")
                .with_action(
                    "Give each a permalink of its own, or name the copies in .engramignore",
                );
            flags.push(Flag::new(node, line, evidence, action).caused_by(cause));
        }
    }
    flags
}

fn manifest_flags(manifest: &Manifest) -> Vec<Flag> {
    let subject = || Subject::File(Manifest::PATH.to_owned());
    let mut flags = Vec::new();
    for problem in manifest.problems() {
        flags.extend(problem_flag(subject(), problem));
    }
    for name in manifest.rules() {
        if Rule::named(name).is_none() {
            let evidence = format!("rules: there is no rule {}", quote(name));
            let action = "Use a name that `engram explain` lists";
            let line = manifest
                .source()
                .field("rules")
                .map_or(1, |field| field.line);
            flags.push(Flag::new(subject(), line, evidence, action));
        }
    }
    flags
}

fn problem_flag(subject: Subject, problem: &Problem) -> Option<Flag> {
    let action = match problem.kind {
        // A file in an old encoding is still read, so that is no fault.
        ProblemKind::Encoding => return None,
        ProblemKind::ConflictMarkers => "Keep what holds of the two sides, and remove the markers",
        ProblemKind::Limit => "Bring it under the limit",
        ProblemKind::Frontmatter => {
            "Mend the frontmatter; a value that holds `: ` or starts with a sign needs quotes"
        }
        _ => "Correct the value",
    };
    // A message about a field starts with the field's name.
    let (topic, _) = problem
        .message
        .split_once(':')
        .unwrap_or((&problem.message, ""));
    let cause = Cause::new(topic, "files have the same fault");
    Some(Flag::new(subject, problem.line, &problem.message, action).caused_by(cause))
}
