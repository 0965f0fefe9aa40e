//! Notices when a person corrects what an agent wrote, by whatever means.
//!
//! An agent's write leaves a snapshot of the engram's body beside the ledgers. Whenever the engram is
//! found to differ from that snapshot, the difference is recorded as a person's correction.

use std::{collections::HashMap, path::PathBuf};

use engram_learn::{
    Approval, Reception,
    plumbing::{Authored, Happening, Process, WINDOW_DAYS, short_id},
};
use engram_model::{ChangeSet, Checksum, Date, Engram, FileChange};
use engram_store::plumbing::{Checkout, Held, disk, json};
use serde::{Deserialize, Serialize};

use super::files::Ledgers;
use crate::{
    Action, Error, Verb,
    access::{Attempt, Permit},
    caller::Caller,
    credentials,
    domain::Domain,
};

/// The folder of the snapshots, within that of a domain's ledgers.
const FOLDER: &str = "authored";
/// The kind of draft of an engram that has no type.
const DEFAULT_KIND: &str = "engram";

/// The snapshots of one domain. No other process changes or judges them until this is dropped.
pub(crate) struct Authorship<'a> {
    caller: &'a Caller,
    permit: Permit<'a>,
    _lock: Held,
}

/// What an agent last left in one engram. This is a durable format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Snapshot {
    /// The id of the approval that says what became of it.
    id: String,
    path: String,
    day: Date,
    kind: String,
    /// What git had checked out. On another branch the file differs with no correction.
    head: Option<String>,
    authored: Authored,
    /// What the last approval said: how it was received, and the checksum of the approved text.
    judged: Option<(Reception, Option<Checksum>)>,
}

impl<'a> Authorship<'a> {
    /// Locks the snapshots of the domain that `permit` is for, unless it takes no corrections. A run
    /// that delivers by pull request or as drafts has its work judged there.
    pub(crate) fn open(caller: &'a Caller, permit: Permit<'a>) -> Result<Option<Self>, Error> {
        let run = caller.access.run();
        let is_judged_elsewhere =
            run.is_some_and(|run| run.worktree.is_some() || run.drafts_from.is_some());
        if is_judged_elsewhere || !permit.domain().policy().has(Process::Corrections) {
            return Ok(None);
        }
        permit.domain().enroll(&caller.shared.data)?;
        let _lock = caller
            .shared
            .data
            .lock(&folder(caller, permit.domain()).with_extension("lock"))?;
        Ok(Some(Self {
            caller,
            permit,
            _lock,
        }))
    }

    /// Follows a change that has just landed by `verb`, or with none came from the team.
    pub(crate) fn follow(&self, changes: &ChangeSet, verb: Option<Verb>) -> Result<(), Error> {
        let domain = self.permit.domain();
        let files = changes
            .files()
            .iter()
            .filter(|file| file.domain == domain.name);
        let mut followed = Vec::new();
        for file in files {
            let is_origin = |other: &FileChange| {
                other
                    .moved_from
                    .as_ref()
                    .is_some_and(|(name, path)| *name == file.domain && *path == file.path)
            };
            let mut snapshot = self.load(&file.path)?;
            // An edit in an editor may have come before this change.
            if let Some(snapshot) = &mut snapshot {
                self.judge(snapshot, &self.parse(file, &file.before)?, false)?;
                self.caller.shared.data.remove(&self.file_of(&file.path))?;
            }
            let destination = snapshot
                .as_ref()
                .and_then(|_| changes.files().iter().find(|other| is_origin(other)));
            if let Some(moved) = destination {
                let snapshot = snapshot.take().filter(|_| moved.domain == domain.name);
                followed.extend(self.follow_file(moved, snapshot, None)?);
            }
            if file.moved_from.is_none() {
                followed.extend(self.follow_file(file, snapshot, verb)?);
            }
        }
        followed.iter().try_for_each(|snapshot| self.save(snapshot))
    }

    /// Records what people have done in their editors, and forgets the snapshots that are old.
    pub(crate) fn catch_up(&self) -> Result<(), Error> {
        let domain = self.permit.domain();
        for (mut snapshot, engram) in with_present_engrams(self.caller, domain)? {
            let old_file = self.file_of(&snapshot.path);
            let stored = snapshot.clone();
            snapshot.path.clone_from(&engram.summary().path);
            self.judge(&mut snapshot, &engram, false)?;
            if self.caller.today().days_since(snapshot.day) > WINDOW_DAYS {
                self.caller.shared.data.remove(&old_file)?;
            } else if snapshot != stored {
                self.caller.shared.data.remove(&old_file)?;
                self.save(&snapshot)?;
            }
        }
        Ok(())
    }

    /// Returns the snapshot to keep of `file` after its change.
    fn follow_file(
        &self,
        file: &FileChange,
        mut snapshot: Option<Snapshot>,
        verb: Option<Verb>,
    ) -> Result<Option<Snapshot>, Error> {
        let is_person = self
            .caller
            .access
            .may(Attempt::Decide, self.permit.domain());
        let is_writing =
            !is_person && matches!(verb, Some(Verb::Write | Verb::Edit | Verb::Supersede));
        if snapshot.is_none() && !is_writing {
            return Ok(None);
        }
        let after = self.parse(file, &file.after)?;
        if let Some(snapshot) = &mut snapshot {
            snapshot.path.clone_from(&file.path);
        }
        if is_person
            && verb == Some(Verb::Undo)
            && let Some(snapshot) = &mut snapshot
        {
            // What an undo brings back is not the person's wording, so only what it takes counts.
            let left = snapshot.authored.own_lines_in(after.body());
            self.judge_body(snapshot, &left, true)?;
        } else if is_person && matches!(verb, Some(Verb::Edit | Verb::Delete)) {
            if let Some(snapshot) = &mut snapshot {
                self.judge(snapshot, &after, true)?;
            }
            return Ok(snapshot);
        }
        if is_writing && !after.summary().is_handover() {
            // What a person has dealt with is one draft, and what follows is the next.
            let mut snapshot = snapshot
                .filter(|snapshot| snapshot.judged.is_none())
                .unwrap_or_else(|| self.start(&after));
            snapshot.head = head_of(self.permit.domain());
            snapshot
                .authored
                .extend(self.parse(file, &file.before)?.body(), after.body());
            return Ok(Some(snapshot).filter(|snapshot| !snapshot.authored.is_empty()));
        }
        let Some(mut snapshot) = snapshot.filter(|snapshot| {
            snapshot
                .judged
                .is_none_or(|(how, _)| how == Reception::Kept)
        }) else {
            return Ok(None);
        };
        snapshot.authored.rebase(after.body());
        Ok(Some(snapshot).filter(|snapshot| !snapshot.authored.is_empty()))
    }

    fn start(&self, engram: &Engram) -> Snapshot {
        let summary = engram.summary();
        Snapshot {
            id: short_id(&[
                &summary.path,
                &summary.checksum.to_string(),
                &self.caller.signature().now,
            ]),
            path: summary.path.clone(),
            day: self.caller.today(),
            kind: summary.kind.as_deref().unwrap_or(DEFAULT_KIND).to_owned(),
            head: head_of(self.permit.domain()),
            authored: Authored::default(),
            judged: None,
        }
    }

    /// Records what has become of `snapshot` in `engram`, if that is news.
    fn judge(&self, snapshot: &mut Snapshot, engram: &Engram, is_seen: bool) -> Result<(), Error> {
        // A merge or a new branch brings the draft along as it was.
        if snapshot.authored.is(engram.body()) {
            snapshot.head = head_of(self.permit.domain());
        }
        self.judge_body(snapshot, engram.body(), is_seen)
    }

    fn judge_body(&self, snapshot: &mut Snapshot, body: &str, is_seen: bool) -> Result<(), Error> {
        let Some(approval) = snapshot.news(self.permit.domain(), body, is_seen) else {
            return Ok(());
        };
        snapshot.judged = Some((approval.reception, approval.outcome));
        Ledgers::append(
            self.caller,
            self.permit,
            vec![Happening::Approved { approval }],
        )
    }

    fn parse(&self, file: &FileChange, bytes: &Option<Vec<u8>>) -> Result<Engram, Error> {
        self.permit
            .domain()
            .parse(&file.path, bytes.as_deref().unwrap_or_default())
    }

    fn load(&self, path: &str) -> Result<Option<Snapshot>, Error> {
        Ok(json::load(&self.file_of(path))?)
    }

    fn save(&self, snapshot: &Snapshot) -> Result<(), Error> {
        Ok(self
            .caller
            .shared
            .data
            .save(&self.file_of(&snapshot.path), snapshot)?)
    }

    fn file_of(&self, path: &str) -> PathBuf {
        file_of(self.caller, self.permit.domain(), path)
    }
}

impl Snapshot {
    /// Returns the approval for the present `body`, unless that says nothing new. A draft that is
    /// untouched counts only once a person has seen it.
    fn news(&self, domain: &Domain, body: &str, is_seen: bool) -> Option<Approval> {
        let is_unseen = !is_seen && self.judged.is_none() && self.authored.is(body);
        if is_unseen || self.head != head_of(domain) {
            return None;
        }
        let mut draft = self.authored.compare(body);
        draft.kind.clone_from(&self.kind);
        draft.text = credentials::redacted(&draft.text);
        draft.approved = draft.approved.as_deref().map(credentials::redacted);
        let mut approval = Approval::new(self.id.clone(), self.day, &draft);
        approval.path = Some(self.path.clone());
        (self.judged != Some((approval.reception, approval.outcome))).then_some(approval)
    }
}

/// Counts what an agent wrote in `engram` as seen, if the reader is a person. Reading goes on if
/// that fails.
pub(crate) fn note_seen(caller: &Caller, domain: &Domain, engram: &Engram) {
    let path = &engram.summary().path;
    if !caller.access.may(Attempt::Decide, domain) || !file_of(caller, domain, path).exists() {
        return;
    }
    let record = || -> Result<(), Error> {
        let permit = caller.access.permit(Action::Read, domain)?;
        // An agent may have written since `engram` was read, so only an untouched one is judged.
        if let Some(authorship) = Authorship::open(caller, permit)?
            && let Some(mut snapshot) = authorship.load(path)?
            && snapshot.judged.is_none()
            && snapshot.authored.is(engram.body())
        {
            authorship.judge(&mut snapshot, engram, true)?;
            authorship.save(&snapshot)?;
        }
        Ok(())
    };
    if let Err(error) = record() {
        tracing::debug!(kind = ?error.kind(), "a draft does not count as seen");
    }
}

/// Whether [`Authorship::catch_up`] would record anything.
pub(crate) fn has_news(caller: &Caller, domain: &Domain) -> Result<bool, Error> {
    let mut pairs = with_present_engrams(caller, domain)?.into_iter();
    Ok(pairs.any(|(snapshot, engram)| snapshot.news(domain, engram.body(), false).is_some()))
}

/// Removes the snapshot of the engram at `path` in the domain that `permit` is for.
pub(crate) fn forget(caller: &Caller, permit: Permit<'_>, path: &str) -> Result<(), Error> {
    Ok(caller
        .shared
        .data
        .remove(&file_of(caller, permit.domain(), path))?)
}

/// Returns each snapshot that can be read, with its engram, also if that was renamed by hand. An
/// engram that is gone is empty.
fn with_present_engrams(
    caller: &Caller,
    domain: &Domain,
) -> Result<Vec<(Snapshot, Engram)>, Error> {
    let files = disk::entries(&folder(caller, domain)).into_iter();
    let mut pairs = Vec::new();
    let mut missing = HashMap::new();
    for snapshot in files.filter_map(|file| json::load::<Snapshot>(&file).ok()?) {
        let engram = domain.engram(&snapshot.path)?;
        if engram.is_none()
            && snapshot
                .judged
                .is_none_or(|(how, _)| how != Reception::Rejected)
        {
            missing.insert(snapshot.authored.checksum(), pairs.len());
        }
        let engram = engram.unwrap_or_else(|| Engram::parse(&snapshot.path, b""));
        pairs.push((snapshot, engram));
    }
    if !missing.is_empty() {
        for engram in caller.engrams(domain)?.iter() {
            if let Some(&position) = missing.get(&Approval::checksum_of(engram.body())) {
                pairs[position].1 = engram.clone();
            }
        }
    }
    Ok(pairs)
}

fn head_of(domain: &Domain) -> Option<String> {
    Some(Checkout::around(domain.folder.root())?.head_name())
}

fn folder(caller: &Caller, domain: &Domain) -> PathBuf {
    caller.shared.data.ledgers(domain.id).join(FOLDER)
}

fn file_of(caller: &Caller, domain: &Domain, path: &str) -> PathBuf {
    folder(caller, domain).join(format!("{}.json", Checksum::of(path)))
}
