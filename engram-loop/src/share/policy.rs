//! Reads whether a domain's changes go out as a pull request. A setting that can't be read is an
//! error, since a guess could put a change straight on a branch that is meant to be reviewed.

use engram_model::{Conflict, Manifest, ProblemKind, text::slug};

use super::site::Site;
use crate::{Error, domain::Domain};

const SETTING: &str = "sharing";

/// Whether the manifest in the domain's folder asks for pull requests.
pub(crate) fn is_team_domain(domain: &Domain) -> Result<bool, Error> {
    let manifest = domain.folder.manifest().map_err(|error| error.to_string());
    manifest
        .and_then(|manifest| read(&manifest))
        .map_err(|fault| {
            Error::Invalid(format!(
                "{}/MANIFEST.md does not say how changes are shared, so none are; mend it first: \
             {fault}",
                domain.name
            ))
        })
}

/// Whether our manifest or that of the team's `tip` asks for pull requests. Taking the setting out
/// is thus itself a change to review.
pub(super) fn needs_pull_request(site: &Site<'_>, tip: Option<&str>) -> Result<bool, Error> {
    if is_team_domain(site.domain())? {
        return Ok(true);
    }
    let Some(tip) = tip else {
        return Ok(false);
    };
    let full_path = site.full_path(Manifest::PATH);
    let files = site.repository.read_files(tip, &[&full_path])?;
    let theirs = files
        .get(&full_path)
        .map(|bytes| read(&Manifest::parse(bytes)));
    // If the team's manifest can't be read, the careful way is taken.
    Ok(theirs.is_some_and(|theirs| theirs.unwrap_or(true)))
}

fn read(manifest: &Manifest) -> Result<bool, String> {
    let source = manifest.source();
    for problem in source.problems() {
        if !matches!(problem.kind, ProblemKind::Field | ProblemKind::Encoding) {
            return Err(format!("line {}: {}", problem.line, problem.message));
        }
    }
    for conflict in source.conflicts() {
        if matches!(&conflict, Conflict::Field { key, .. } if key == SETTING) {
            return Err(conflict.to_string());
        }
    }
    if source.field(SETTING).is_none() {
        return Ok(false);
    }
    match manifest.setting(SETTING).map(slug).as_deref() {
        Some("pull-request") => Ok(true),
        Some("direct") => Ok(false),
        _ => Err(format!("set `{SETTING}` to `pull-request` or `direct`")),
    }
}
