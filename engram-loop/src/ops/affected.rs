//! Lists the notes that a change of the code bears on, or that speak of one file.

use std::{
    cmp::Reverse,
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

use engram_model::{Address, text::excerpt};
use serde::Serialize;

use crate::{
    Drift, Error,
    caller::Caller,
    code::{self, Bearing, Project, projects_of},
    domain::Domain,
    ledgers::usage::Doubts,
};

/// How much of an unknown revision or path an error repeats.
const SHOWN_SUBJECT_CHARS: usize = 100;
/// How much of a note's line is quoted.
const MAX_SNIPPET_CHARS: usize = 400;
/// The most anchors that are listed for one note.
const MAX_ANCHORS: usize = 5;

/// The notes that a change of the code bears on, or that speak of one file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Affected {
    /// The revision since which the change was taken, unless a path was asked about.
    pub base: Option<String>,
    /// The notes. Those that are probably false come first.
    pub engrams: Vec<AffectedEngram>,
    /// What the reader should know, such as that a repository is missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// A note that some code bears on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AffectedEngram {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// The line that is most concerned, counted from 1.
    pub line: usize,
    /// What that line says.
    pub snippet: String,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// Where the code has what the engram names.
    pub anchors: Vec<Anchor>,
    /// The signs that the change makes it false. For a path, they are those of `code-drift`.
    pub drift: Vec<Drift>,
}

/// Something that an engram names, and its place in the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Anchor {
    /// The path, identifier, flag or setting, as the engram writes it.
    pub name: String,
    /// The file, from the top of its repository.
    pub file: String,
    /// The line of its definition, if the file has one now.
    pub line: Option<usize>,
}

/// Takes `subject` for a revision if a project has one of that name, and else for a path.
pub(crate) fn affected(
    caller: &Caller,
    subject: Option<&str>,
    domains: &[String],
) -> Result<Affected, Error> {
    let mut affected = Affected::default();
    let described = described_projects(caller, domains, &mut affected.notices)?;
    let subject = subject.unwrap_or("HEAD");
    let revision = subject.trim_end_matches("..HEAD").trim_end_matches('.');
    let mut is_known = false;
    for (domain, project) in &described {
        let engrams = caller.engrams(domain)?;
        let mut bearings = None;
        if !revision.is_empty() && !Path::new(subject).is_absolute() {
            bearings = code::of_change(caller, domain, project, &engrams, revision)?;
        }
        if bearings.is_some() {
            affected.base = Some(revision.to_owned());
        } else if let Some(path) = path_in(caller, project, subject) {
            bearings = code::of_path(caller, domain, project, &engrams, &path)?;
        }
        is_known |= bearings.is_some();
        let doubts = Doubts::new(caller);
        let found = bearings.into_iter().flatten();
        affected
            .engrams
            .extend(found.map(|bearing| present(domain, &doubts, bearing)));
    }
    if !is_known && !described.is_empty() {
        return Err(Error::Invalid(format!(
            "`{}` is neither a revision with which this branch shares history nor a file of the \
             project; check the spelling, and in a shallow clone run `git fetch --unshallow`",
            excerpt(subject, SHOWN_SUBJECT_CHARS)
        )));
    }
    affected.engrams.sort_by_key(|engram| {
        let definitions = engram.anchors.iter().filter(|anchor| anchor.line.is_some());
        Reverse((engram.drift.len(), definitions.count()))
    });
    Ok(affected)
}

type Described<'a> = Vec<(&'a std::sync::Arc<Domain>, Project)>;

/// Returns each domain with the code that it describes. If some describe the checkout in which the
/// actor works, the others are left out.
fn described_projects<'a>(
    caller: &'a Caller,
    domains: &[String],
    notices: &mut Vec<String>,
) -> Result<Described<'a>, Error> {
    let mut described = Vec::new();
    for domain in caller.select(domains)? {
        let (projects, missing) = projects_of(caller, domain);
        if !missing.is_empty() {
            let name = &domain.name;
            notices.push(format!(
                "domains.{name}.projects names a folder that is in no git repository"
            ));
        }
        described.extend(projects.into_iter().map(|project| (domain, project)));
    }
    let is_here = |project: &Project| Some(&project.checkout) == caller.shared.checkout.as_ref();
    if described.iter().any(|(_, project)| is_here(project)) {
        described.retain(|(_, project)| is_here(project));
    }
    if described.is_empty() && notices.is_empty() {
        let advice = "no domain describes any code; run `engram init` in a git repository, or set \
                      domains.NAME.projects";
        notices.push(advice.into());
    }
    Ok(described)
}

/// Returns the path from the top of the project's checkout that the actor means by `written`.
fn path_in(caller: &Caller, project: &Project, written: &str) -> Option<String> {
    let top = project.checkout.top();
    let working_folder = caller.shared.options.project.as_deref();
    let working_folder = working_folder.and_then(|folder| dunce::canonicalize(folder).ok());
    let mut candidates = Vec::from_iter(working_folder.map(|folder| folder.join(written)));
    candidates.extend([project.folder().join(written), top.join(written)]);
    let mut candidates: Vec<PathBuf> = candidates.iter().map(|path| resolved(path)).collect();
    candidates.retain(|path| path.starts_with(top));
    let existing = candidates.iter().find(|path| path.exists());
    project.checkout.prefix_of(existing.or(candidates.first())?)
}

/// Returns `path` with its links followed. Of a file that is gone, it only resolves the dots.
fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| {
        let mut plain = PathBuf::new();
        for component in path.components() {
            if component != Component::ParentDir || !plain.pop() {
                plain.push(component);
            }
        }
        plain
    })
}

fn present(domain: &Domain, doubts: &Doubts<'_>, bearing: Bearing<'_>) -> AffectedEngram {
    let summary = bearing.engram.summary();
    let lines = bearing.engram.lines();
    let start = lines.start(bearing.line);
    let mut later_blocks = bearing.engram.block_starts().iter().copied();
    let is_in_body = start + bearing.engram.body().len() >= bearing.engram.text().len();
    let text = match later_blocks.find(|&block| lines.line_of(block) > bearing.line) {
        // The `code` field says nothing by itself.
        _ if !is_in_body => bearing.engram.body(),
        Some(end) => &bearing.engram.text()[start..end],
        None => &bearing.engram.text()[start..],
    };
    let mut anchors = bearing.anchors;
    let mut seen = HashSet::new();
    anchors.retain(|anchor| seen.insert((anchor.name.clone(), anchor.file.clone())));
    anchors.truncate(MAX_ANCHORS);
    AffectedEngram {
        address: Address::new(&domain.name, &summary.permalink),
        path: summary.path.clone(),
        title: summary.title.clone(),
        line: bearing.line,
        snippet: excerpt(text, MAX_SNIPPET_CHARS),
        is_contradicted: doubts.is_contradicted(&domain.name, &summary.path),
        anchors,
        drift: bearing.drifts,
    }
}
