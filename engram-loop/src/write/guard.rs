//! What every finished change must pass, whichever verb planned it.

use std::collections::HashSet;

use engram_model::{
    ChangeSet, Engram, FileChange, Manifest, Period, ProblemKind, Status, Value, text::decode,
};

use super::credentials;
use crate::{Error, Memory, Verb};

/// Refuses a change that the scope or good sense forbids, and gives warnings on the rest.
pub(super) fn check(
    memory: &Memory,
    verb: Verb,
    changes: &ChangeSet,
    force: bool,
) -> Result<Vec<String>, Error> {
    memory
        .run
        .iter()
        .try_for_each(|run| run.check(verb, changes))?;
    let mut warnings = Vec::new();
    let old_text: Vec<_> = changes
        .files()
        .iter()
        .filter_map(|file| file.before.as_deref())
        .map(decode)
        .collect();
    // Text that a change only moves is no new secret.
    let known: HashSet<_> = old_text
        .iter()
        .flat_map(|text| credentials::find(text))
        .map(|found| found.text)
        .collect();
    for file in changes.files() {
        check_place(memory, verb, file)?;
        let Some(after) = file.after.as_ref().filter(|_| verb != Verb::Undo) else {
            continue;
        };
        let origin = changes.files().iter().find(|other| {
            file.moved_from
                .as_ref()
                .is_some_and(|(d, p)| (d, p) == (&other.domain, &other.path))
        });
        let before = Engram::parse(
            &file.path,
            origin.unwrap_or(file).before.as_deref().unwrap_or_default(),
        );
        let after = Engram::parse(&file.path, after);
        check_fields(&before, &after)?;
        if memory.scope.is_agent {
            check_signatures(&before, &after, &memory.scope.actor)?;
        }
        if let Some(found) =
            credentials::find(after.text()).find(|found| !force && !known.contains(found.text))
        {
            return Err(Error::Credential {
                path: file.path.clone(),
                line: after.lines().line_of(found.at),
                kind: found.kind,
            });
        }
        warnings.extend(
            status_slip(&after.summary().status)
                .filter(|_| before.summary().status != after.summary().status),
        );
    }
    if let Some(found) =
        credentials::find(&changes.reason).find(|found| !force && !known.contains(found.text))
    {
        return Err(Error::Credential {
            path: "the reason".into(),
            line: 1,
            kind: found.kind,
        });
    }
    Ok(warnings)
}

fn check_place(memory: &Memory, verb: Verb, file: &FileChange) -> Result<(), Error> {
    let (scope, path) = (&memory.scope, file.path.as_str());
    let domain = memory.domain(&file.domain)?;
    let (is_manifest, is_page) = (
        path.eq_ignore_ascii_case(Manifest::PATH),
        path.to_lowercase().starts_with(engram_reflect::FOLDER),
    );
    let is_its_place = match verb {
        _ if verb.is_for_pages() => is_page,
        Verb::Undo | Verb::Configure if is_manifest || is_page => true,
        Verb::MergeTags if is_manifest => true,
        _ => {
            domain.folder.would_list(path) && !(is_page && domain.manifest().0.is_on("reflection"))
        }
    };
    let refusal = if !scope.writes(&file.domain) && verb != Verb::Comment {
        format!(
            "{} may read the domain `{}` and not change it; ask a person to",
            scope.actor, file.domain
        )
    } else if verb == Verb::Reflect && !scope.curates(&file.domain) {
        format!(
            "{} may not curate the pages of `{}`; ask a person to",
            scope.actor, file.domain
        )
    } else if scope.is_agent && (is_manifest || (is_page && verb != Verb::Reflect)) {
        format!("an agent can't change {path} this way; ask a person to")
    } else if !is_its_place {
        format!(
            "{path} would not be read as an engram, being hidden, ignored or reserved; choose another path"
        )
    } else {
        return Ok(());
    };
    Err(Error::Forbidden(refusal))
}

/// A change may leave old faults as they are, and may not add one.
fn check_fields(before: &Engram, after: &Engram) -> Result<(), Error> {
    let path = &after.summary().path;
    let is_old = |new: &engram_model::Problem| {
        before.problems().iter().any(|old| {
            old.kind == new.kind
                && (old.message == new.message || old.kind == ProblemKind::Frontmatter)
        })
    };
    if let Some(problem) = after.problems().iter().find(|problem| !is_old(problem)) {
        return Err(Error::Invalid(format!(
            "nothing was written, since {path} would be malformed at line {}: {}",
            problem.line, problem.message
        )));
    }
    for key in ["valid_from", "valid_to", "stale_after"] {
        let written = |engram: &Engram| engram.field(key)?.value.as_str()?.parse::<Period>().ok();
        if written(after) != written(before)
            && written(after).is_some_and(|period| period.first().is_far_future())
        {
            return Err(Error::Invalid(format!(
                "{key} in the year 9000 or later means no bound; leave it out instead"
            )));
        }
    }
    Ok(())
}

fn check_signatures(before: &Engram, after: &Engram, actor: &str) -> Result<(), Error> {
    for key in ["generated", "verified", "last_verified", "evolve_ack"] {
        let entries = |engram: &Engram| {
            engram
                .field(key)
                .map(|field| field.value.items().to_vec())
                .unwrap_or_default()
        };
        let known = entries(before);
        if entries(after).iter().any(|entry| {
            !known.contains(entry) && entry.get("by").and_then(Value::as_str) != Some(actor)
        }) {
            return Err(Error::Forbidden(format!(
                "`{key}` can only be signed by {actor}; verify or acknowledge instead of setting it"
            )));
        }
    }
    Ok(())
}

fn status_slip(status: &Status) -> Option<String> {
    let mut known = Status::RETIRED
        .iter()
        .chain(Status::TENTATIVE)
        .chain(&["stable", "current"]);
    let meant = known.find(|known| {
        status.as_str().len() < 20 && strsim::osa_distance(known, status.as_str()) == 1
    })?;
    Some(format!(
        "the status `{status}` is unknown, and so counts as live; did you mean `{meant}`?"
    ))
}
