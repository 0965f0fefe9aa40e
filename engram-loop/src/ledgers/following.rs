//! Has the ledgers follow what happens to a domain's files.

use std::collections::HashSet;

use engram_learn::{
    Approval, Draft,
    plumbing::{Happening, Process, short_id},
};
use engram_model::{ChangeSet, FileChange, text::squeeze};

use super::files::Ledgers;
use crate::{Error, access::Permit, caller::Caller, domain::Domain};

/// The kind of draft that a section of a page for people is.
const PAGE_DRAFT_KIND: &str = "reflection";

/// Follows an applied change, given a permit for each domain that it touched. What was learned
/// goes with a move, is not passed on to a new engram at the same path, and comes back with an
/// undo.
pub(crate) fn follow_change(
    caller: &Caller,
    permits: &[Permit<'_>],
    changes: &ChangeSet,
    undoes: Option<&str>,
) -> Result<(), Error> {
    for &permit in permits {
        let ledgers = Ledgers::of(caller, permit.domain());
        if !ledgers.exist() {
            continue;
        }
        let happenings = match undoes {
            Some(change) => vec![Happening::Undone {
                change: change.into(),
            }],
            None => fresh_starts(&ledgers, permit.domain(), changes)?,
        };
        Ledgers::append(caller, permit, happenings)?;
    }
    for file in changes.files() {
        follow_move(caller, permits, file)?;
    }
    Ok(())
}

/// Records a verification, which answers the contradictions and the missed review before it.
pub(crate) fn follow_verification(
    caller: &Caller,
    permit: Permit<'_>,
    path: String,
    change: Option<String>,
) -> Result<(), Error> {
    if !Ledgers::of(caller, permit.domain()).exist() {
        return Ok(());
    }
    Ledgers::append(caller, permit, vec![Happening::Verified { path, change }])
}

/// Returns what people's edits to the pages say and the ledger does not have yet. On a page that
/// someone has edited, the sections that they left alone count as kept.
pub(crate) fn page_approvals(caller: &Caller, domain: &Domain) -> Result<Vec<Happening>, Error> {
    if !domain.has_pages() || !domain.policy().has(Process::Corrections) {
        return Ok(Vec::new());
    }
    let drafts = domain.reflections()?.drafts();
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let known = Ledgers::of(caller, domain).record()?.approvals;
    let outcomes: HashSet<_> = known
        .values()
        .filter_map(|approval| approval.outcome)
        .collect();

    let mut happenings = Vec::new();
    for (text, approved) in drafts {
        let is_new = match known.get(&id_of_section(&text)) {
            Some(earlier) => earlier.outcome != approved.as_deref().map(Approval::checksum_of),
            // Once an edit is settled, the person's text stands where the agent's stood. That text
            // is no new draft.
            None => !outcomes.contains(&Approval::checksum_of(&text)),
        };
        if is_new {
            happenings.push(page_approval(caller, text, approved));
        }
    }
    Ok(happenings)
}

/// Records that a person has removed the sections in which an agent had written `texts`.
pub(crate) fn follow_rejection(
    caller: &Caller,
    permit: Permit<'_>,
    texts: Vec<String>,
) -> Result<(), Error> {
    if !permit.domain().policy().has(Process::Corrections) {
        return Ok(());
    }
    let rejections = texts
        .into_iter()
        .map(|text| page_approval(caller, text, None));
    Ledgers::append(caller, permit, rejections.collect())
}

fn page_approval(caller: &Caller, text: String, approved: Option<String>) -> Happening {
    let mut draft = Draft::default();
    draft.kind = PAGE_DRAFT_KIND.into();
    draft.text = text;
    draft.approved = approved;
    let approval = Approval::new(id_of_section(&draft.text), caller.today(), &draft);
    Happening::Approved { approval }
}

fn id_of_section(text: &str) -> String {
    short_id(&[PAGE_DRAFT_KIND, &squeeze(text)])
}

/// Returns an event for each engram that `changes` creates at a path which has a past.
fn fresh_starts(
    ledgers: &Ledgers<'_>,
    domain: &Domain,
    changes: &ChangeSet,
) -> Result<Vec<Happening>, Error> {
    let is_created = |file: &&FileChange| {
        file.domain == domain.name && file.before.is_none() && file.moved_from.is_none()
    };
    let created: Vec<_> = changes.files().iter().filter(is_created).collect();
    if created.is_empty() {
        return Ok(Vec::new());
    }
    let record = ledgers.record()?;
    let with_a_past = created.into_iter().filter(|file| record.knows(&file.path));
    let happenings = with_a_past.map(|file| Happening::Arrived {
        path: file.path.clone(),
        tally: None,
        schedule: None,
    });
    Ok(happenings.collect())
}

/// Takes what was learned about `file` along, if it was moved.
fn follow_move(caller: &Caller, permits: &[Permit<'_>], file: &FileChange) -> Result<(), Error> {
    let Some((old_domain, old_path)) = &file.moved_from else {
        return Ok(());
    };
    let permit_for = |name: &str| permits.iter().find(|permit| permit.domain().name == name);
    let (Some(&source), Some(&target)) = (permit_for(old_domain), permit_for(&file.domain)) else {
        return Ok(());
    };
    let source_ledgers = Ledgers::of(caller, source.domain());
    if !source_ledgers.exist() {
        return Ok(());
    }
    let stays_in_domain = *old_domain == file.domain;
    if !stays_in_domain {
        let mut record = source_ledgers.record()?;
        let arrived = Happening::Arrived {
            path: file.path.clone(),
            tally: record.tallies.remove(old_path),
            schedule: record.schedules.remove(old_path),
        };
        Ledgers::append(caller, target, vec![arrived])?;
    }
    let moved = Happening::Moved {
        from: old_path.clone(),
        to: stays_in_domain.then(|| file.path.clone()),
    };
    Ledgers::append(caller, source, vec![moved])
}
