//! What every finished change must pass, whichever verb planned it.

use std::collections::{HashMap, HashSet};

use engram_learn::plumbing::RULES_FOLDER;
use engram_model::{
    ChangeSet, Engram, FileChange, Manifest, Period, Problem, ProblemKind, Status, Value,
    text::decode,
};
use engram_store::Folder;

use super::{append_only, pins};
use crate::{
    Action, Error, Verb,
    access::{Attempt, Permit},
    caller::Caller,
    credentials::{self, Credential},
    domain::Domain,
    learn::holds_rule,
    ops::read::LEFT_OUT_DATA,
    share,
};

const DATE_FIELDS: [&str; 3] = ["valid_from", "valid_to", "stale_after"];
/// The fields whose entries say who did something.
const SIGNED_FIELDS: [&str; 4] = ["generated", "verified", "last_verified", "evolve_ack"];
const LIVE_STATUSES: [&str; 2] = ["stable", "current"];
/// No known status is this long, so a longer one is no slip and need not be compared.
const MAX_STATUS_BYTES: usize = 20;

/// Why a change is made, which says what it may touch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Verb(Verb),
    /// An evolve run names this machine as its home in the manifest.
    ProposeHome,
}

/// What the guard says of a change that it lets through.
pub(super) struct Approval<'a> {
    /// One permit for each domain that the change touches.
    pub(super) permits: Vec<Permit<'a>>,
    pub(super) warnings: Vec<String>,
}

impl From<Verb> for Purpose {
    fn from(verb: Verb) -> Self {
        Self::Verb(verb)
    }
}

impl Purpose {
    pub(super) fn attempt(self) -> Attempt<'static> {
        match self {
            Self::Verb(verb) => verb.into(),
            Self::ProposeHome => Attempt::ProposeHome,
        }
    }

    /// Returns the operation's name in the log.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Verb(Verb::Write) => "write",
            Self::Verb(Verb::Edit) => "edit",
            Self::Verb(Verb::Supersede) => "supersede",
            Self::Verb(Verb::Split) => "split",
            Self::Verb(Verb::Relocate) => "move",
            Self::Verb(Verb::Delete) => "delete",
            Self::Verb(Verb::Fix) => "fix",
            Self::Verb(Verb::MergeTags) => "merge_tags",
            Self::Verb(Verb::Undo) => "undo",
            Self::Verb(Verb::Journal) => "journal",
            Self::Verb(Verb::Reflect) => "reflect",
            Self::Verb(Verb::Revise) => "revise",
            Self::Verb(Verb::Comment) => "comment",
            Self::Verb(Verb::Learn) => "learn",
            Self::Verb(Verb::Configure) | Self::ProposeHome => "configure",
        }
    }

    /// Returns the folder of `domain` in which a change of this purpose lands.
    pub(super) fn folder_in(self, domain: &Domain) -> &Folder {
        if self.is_for_pages() {
            &domain.pages
        } else {
            &domain.folder
        }
    }

    pub(super) fn verb(self) -> Verb {
        match self {
            Self::Verb(verb) => verb,
            Self::ProposeHome => Verb::Configure,
        }
    }

    fn repairs_links(self) -> bool {
        matches!(
            self,
            Self::Verb(Verb::Relocate | Verb::Supersede | Verb::Fix)
        )
    }

    fn is_for_pages(self) -> bool {
        matches!(self, Self::Verb(verb) if verb.is_for_pages())
    }
}

/// Refuses a change that the scope or good sense forbids. With `force`, it lets through text that
/// looks like a credential.
pub(super) fn check<'a>(
    caller: &'a Caller,
    purpose: Purpose,
    changes: &ChangeSet,
    force: bool,
) -> Result<Approval<'a>, Error> {
    let files = changes.files();
    let old_bytes: HashMap<(&str, &str), &[u8]> = files
        .iter()
        .filter_map(|file| Some(((&*file.domain, &*file.path), file.before.as_deref()?)))
        .collect();
    let moved_within_domain: HashSet<(&str, &str)> = files
        .iter()
        .filter_map(|file| {
            file.moved_from
                .as_ref()
                .filter(|(domain, _)| *domain == file.domain)
        })
        .map(|(domain, path)| (&**domain, &**path))
        .collect();
    // Text that a change only moves is no new secret.
    let old_texts: Vec<String> = old_bytes.values().map(|bytes| decode(bytes)).collect();
    let old_credentials: HashSet<&str> = old_texts
        .iter()
        .flat_map(|text| credentials::find(text))
        .map(|credential| credential.text)
        .collect();
    let is_refused =
        |credential: &Credential<'_>| !force && !old_credentials.contains(credential.text);

    let mut approval = Approval {
        permits: Vec::new(),
        warnings: Vec::new(),
    };
    for file in files {
        let domain = caller.domain_for(Action::ReadPages, &file.domain)?;
        let mut permits = approval.permits.iter();
        if !permits.any(|permit| permit.domain().id == domain.id) {
            approval
                .permits
                .push(caller.access.permit(purpose.attempt(), domain)?);
        }
        check_place(caller, purpose, domain, &file.path)?;
        append_only::check(caller, domain, file, purpose.repairs_links())?;
        check_house_rule(caller, domain, file)?;

        // A file that moves within its domain is checked where it arrives.
        if file.after.is_none() && moved_within_domain.contains(&(&*file.domain, &*file.path)) {
            continue;
        }
        let before = domain.parse(&file.path, earlier_version(file, &old_bytes))?;
        let after = domain.parse(&file.path, file.after.as_deref().unwrap_or_default())?;
        approval
            .warnings
            .extend(pins::check(caller, domain, &before, &after)?);
        // An undo brings back what was there, faults and all.
        if file.after.is_none() || purpose == Verb::Undo.into() {
            continue;
        }
        check_pasted_data(&before, &after)?;
        check_fields(&before, &after)?;
        check_signatures(caller, domain, &before, &after)?;
        if let Some(credential) = credentials::find(after.text()).find(is_refused) {
            return Err(Error::Credential {
                path: file.path.clone(),
                line: after.lines().line_of(credential.offset),
                kind: credential.kind,
            });
        }
        let status = &after.summary().status;
        if *status != before.summary().status {
            approval.warnings.extend(misspelled_status(status));
        }
    }
    if let Some(credential) = credentials::find(&changes.reason).find(is_refused) {
        return Err(Error::Credential {
            path: "the reason".into(),
            line: 1,
            kind: credential.kind,
        });
    }
    Ok(approval)
}

/// Returns the bytes that `file` had before the change, at the place that it was moved from if it
/// was.
fn earlier_version<'a>(
    file: &'a FileChange,
    old_bytes: &HashMap<(&'a str, &'a str), &'a [u8]>,
) -> &'a [u8] {
    let moved = file.moved_from.as_ref();
    let at_origin = moved.and_then(|(domain, path)| old_bytes.get(&(&**domain, &**path)).copied());
    at_origin.or(file.before.as_deref()).unwrap_or_default()
}

/// Refuses a file that a change of this purpose, by this actor, may not touch.
fn check_place(
    caller: &Caller,
    purpose: Purpose,
    domain: &Domain,
    path: &str,
) -> Result<(), Error> {
    let is_manifest = path.eq_ignore_ascii_case(Manifest::PATH);
    let is_page = path.to_lowercase().starts_with(engram_reflect::FOLDER);
    if !purpose.is_for_pages() {
        caller
            .access
            .require(Attempt::ChangeEngram(path), Some(domain))?;
    }
    let is_reserved = (is_manifest && purpose != Purpose::ProposeHome)
        || (is_page && purpose != Verb::Reflect.into());
    if is_reserved {
        caller
            .access
            .require(Attempt::ChangeReserved(path), Some(domain))?;
    }

    let belongs_there = match purpose {
        _ if purpose.is_for_pages() => is_page,
        Purpose::ProposeHome => is_manifest,
        // A share brings in markdown files that are not read as engrams too.
        Purpose::Verb(Verb::Undo) if share::is_markdown(path) => true,
        Purpose::Verb(Verb::Undo | Verb::Configure) if is_manifest || is_page => true,
        Purpose::Verb(Verb::MergeTags) if is_manifest => true,
        Purpose::Verb(_) => domain.folder.would_list(path) && !(is_page && domain.has_pages()),
    };
    if !belongs_there {
        return Err(Error::Forbidden(format!(
            "{path} would not be read as an engram, being hidden, ignored or reserved; choose \
             another path"
        )));
    }
    Ok(())
}

/// Refuses to make, change or remove a house rule, unless a person who curates does so.
fn check_house_rule(caller: &Caller, domain: &Domain, file: &FileChange) -> Result<(), Error> {
    if !file.path.to_lowercase().starts_with(RULES_FOLDER) {
        return Ok(());
    }
    for bytes in file.before.iter().chain(&file.after) {
        if holds_rule(domain, &domain.parse(&file.path, bytes)?) {
            return caller
                .access
                .require(Attempt::ChangeHouseRule(&file.path), Some(domain));
        }
    }
    Ok(())
}

/// Refuses to store the mark that `read` shows in place of a pasted file, which would lose that file.
fn check_pasted_data(before: &Engram, after: &Engram) -> Result<(), Error> {
    let marks_in = |engram: &Engram| engram.text().matches(LEFT_OUT_DATA).count();
    if marks_in(after) > marks_in(before) {
        return Err(Error::Invalid(format!(
            "nothing was written, since `{LEFT_OUT_DATA}` only stands for a pasted file; change \
             the text around it with a replacement that does not include it"
        )));
    }
    Ok(())
}

/// A change may leave old faults as they are, and may not add one.
fn check_fields(before: &Engram, after: &Engram) -> Result<(), Error> {
    let is_old = |new: &Problem| {
        // The message about frontmatter that does not parse shifts with any edit.
        before.problems().iter().any(|old| {
            old.kind == new.kind
                && (old.message == new.message || old.kind == ProblemKind::Frontmatter)
        })
    };
    if let Some(problem) = after.problems().iter().find(|problem| !is_old(problem)) {
        return Err(Error::Invalid(format!(
            "nothing was written, since {} would be malformed at line {}: {}",
            after.summary().path,
            problem.line,
            problem.message
        )));
    }
    for key in DATE_FIELDS {
        let period_in = |engram: &Engram| engram.field(key)?.value.as_str()?.parse::<Period>().ok();
        if let Some(period) = period_in(after)
            && Some(period) != period_in(before)
            && period.first().is_far_future()
        {
            return Err(Error::Invalid(format!(
                "{key} in the year 9000 or later means no bound; leave it out instead"
            )));
        }
    }
    Ok(())
}

/// Refuses a new entry under another actor's name, unless this actor may sign for others.
fn check_signatures(
    caller: &Caller,
    domain: &Domain,
    before: &Engram,
    after: &Engram,
) -> Result<(), Error> {
    let actor = caller.scope().actor.as_str();
    for key in SIGNED_FIELDS {
        let Some(field) = after.field(key) else {
            continue;
        };
        let old_entries = before
            .field(key)
            .map_or(&[][..], |field| field.value.items());
        let is_for_another = |entry: &Value| {
            entry.get("by").and_then(Value::as_str) != Some(actor) && !old_entries.contains(entry)
        };
        if field.value.items().iter().any(is_for_another) {
            caller
                .access
                .require(Attempt::SignForAnother(key), Some(domain))?;
        }
    }
    Ok(())
}

/// Returns a warning if `status` is one letter away from a known status.
fn misspelled_status(status: &Status) -> Option<String> {
    if status.as_str().len() >= MAX_STATUS_BYTES {
        return None;
    }
    let mut known = Status::RETIRED
        .iter()
        .chain(Status::TENTATIVE)
        .chain(&LIVE_STATUSES);
    let meant = known.find(|known| strsim::osa_distance(known, status.as_str()) == 1)?;
    Some(format!(
        "the status `{status}` is unknown, and so counts as live; did you mean `{meant}`?"
    ))
}
