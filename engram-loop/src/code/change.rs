//! Shows the change of the code that has made a claim drift.

use engram_code::Drift;
use engram_model::FileChange;

use super::project::{MAX_SOURCE_BYTES, Project, projects_of};
use crate::{Error, Verb, caller::Caller};

/// What stands before each hunk of a unified diff.
const HUNK_START: &str = "\n@@";

/// Returns the hunks of the change behind `drift` as a unified diff, or `None` if git can't show it.
///
/// The right to read a domain gives no right to its project's code. So this is for those who may
/// settle the finding.
pub(crate) fn change_behind(
    caller: &Caller,
    domain: &str,
    drift: &Drift,
) -> Result<Option<String>, Error> {
    let domain = caller.domain(domain)?;
    caller.access.require(Verb::Edit, Some(domain))?;
    let (projects, _) = projects_of(caller, domain);
    let mut with_file = projects.iter().filter(|project| project.has(&drift.file));
    let diff = with_file.find_map(|project| diff_of_file(project, drift));
    Ok(diff.map(|diff| hunks_about(&diff, drift)))
}

fn diff_of_file(project: &Project, drift: &Drift) -> Option<String> {
    let file = &drift.file;
    let content_at = |revision: &str| {
        let id = project
            .repository
            .ids_of(&[format!("{revision}:{file}")])
            .ok()?
            .pop()??;
        let contents = project.repository.contents(&[&id], MAX_SOURCE_BYTES).ok()?;
        contents.get(&id).map(<[u8]>::to_vec)
    };
    let (before, after) = match &drift.commit {
        Some(commit) => (content_at(&format!("{commit}^")), content_at(commit)),
        None => (Some(content_at("HEAD")?), project.read(file)),
    };
    (before != after).then(|| FileChange::new("", file, before, after).diff())
}

/// Returns the hunks of `diff` that name the anchor or one of the lost words, or else all of them.
fn hunks_about(diff: &str, drift: &Drift) -> String {
    let last_part = drift
        .anchor
        .split(['.', ':', '(', ')'])
        .rfind(|part| !part.is_empty());
    let mut terms = Vec::from_iter(last_part);
    terms.extend(drift.words.iter().map(String::as_str));
    let mut hunks = Vec::from_iter(diff.split(HUNK_START).skip(1));
    let is_about = |hunk: &&str| terms.iter().any(|term| hunk.contains(term));
    if hunks.iter().any(is_about) {
        hunks.retain(is_about);
    }
    hunks.iter().flat_map(|hunk| [HUNK_START, hunk]).collect()
}
