//! Shares a domain that is in a database, from whichever server gets the lock.
//!
//! The merge, the holding back and the pull request are those of any share. What a checkout's
//! branch would remember is in the database instead, where each step is saved under the lock's
//! fence. A server that has lost the lock therefore stops before it pushes, unless it was paused in
//! the very last moment. git then refuses its push if the team's branch has moved.

use std::time::Duration;

use engram_model::MAX_NOTE_BYTES;
use engram_store::{Lock, plumbing::Write};

use super::{
    MAX_ATTEMPTS,
    incoming::{self, INCOMING_REASON},
    merging::merge_notes,
    messages,
    outgoing::{self, Sent},
    own_clone::OwnClone,
    report::Exchanged,
    request,
    site::{Occasion, Site},
};
use crate::{
    Error,
    access::Permit,
    caller::Caller,
    write::{commit_message, land},
};

/// How many of the latest changes a commit's message is drawn from.
const MAX_CHANGES_READ: usize = 10_000;

/// One share, with the state that it keeps in the database.
struct Exchange<'a> {
    site: Site<'a>,
    clone: OwnClone<'a>,
}

/// Takes in the team's changes and sends ours. On a timer, it leaves the work to another server
/// that is at it.
pub(super) fn share(
    caller: &Caller,
    permit: Permit<'_>,
    occasion: Occasion,
    allows_credentials: bool,
    report: &mut Exchanged,
) -> Result<(), Error> {
    let data = &caller.shared.data;
    let lock_path = data.exchange(permit.domain().id).with_extension("lock");
    let lock = match occasion {
        Occasion::Asked => Some(data.lock(&lock_path)?),
        Occasion::Automatic => data.try_lock(&lock_path, Duration::ZERO)?,
    };
    let Some(lock) = lock else {
        return Ok(());
    };
    let clone = OwnClone::open(caller, permit.domain(), "share")?;
    let site = Site {
        caller,
        permit,
        occasion,
        repository: clone.repository.clone(),
        branch: clone.upstream.branch.clone(),
        upstream: clone.upstream.clone(),
        allows_credentials,
        proposal: None,
    };
    let mut exchange = Exchange { site, clone };
    let mut tip = exchange.site.fetch()?;
    report.remote = Some(exchange.site.upstream.to_string());
    exchange.site.proposal = request::fetch_proposal(&exchange.site)?;
    for _ in 0..MAX_ATTEMPTS {
        // Under one lock, the notes and the list of changes are those of one moment.
        let domain_lock = exchange.site.lock_domain(report)?;
        let (messages, latest_change) = exchange.unsent_changes()?;
        let merged = exchange.take_in(tip.as_deref(), &domain_lock, report)?;
        drop(domain_lock);
        let head = exchange.commit_onto(tip.as_deref(), &merged, &messages)?;
        let site = &exchange.site;
        if report.dry_run {
            report.set_outgoing(
                site,
                &site.notes_to_send(&site.or_empty(tip.as_deref())?, &head)?,
            );
            return Ok(());
        }
        let mut origin = exchange.clone.origin.clone();
        let before_push = |commit: &str| {
            origin.pushed = Some(commit.to_owned());
            Ok(data.save(&data.exchange(site.domain().id), &origin)?)
        };
        lock.confirm()?;
        let base = match outgoing::send(site, &head, tip.as_deref(), before_push, report)? {
            Sent::Nothing => return exchange.pass_over_changes_until(latest_change),
            Sent::Proposed => return Ok(()),
            Sent::Pushed(commit) => commit,
            Sent::Refused(error) => {
                let new_tip = exchange.site.fetch()?;
                if new_tip == tip {
                    return Err(exchange.site.refused(&error));
                }
                exchange.clone.origin = origin;
                tip = new_tip;
                continue;
            }
        };
        exchange.clone.origin.sent_until = latest_change;
        return exchange.save_base(base);
    }
    Err(exchange.site.outrun())
}

impl Exchange<'_> {
    /// Merges the notes of the team's `tip` into the domain. Returns the tree of the result.
    fn take_in(
        &mut self,
        tip: Option<&str>,
        domain_lock: &Lock,
        report: &mut Exchanged,
    ) -> Result<String, Error> {
        self.settle_base(tip, report);
        let site = &self.site;
        let repository = &site.repository;
        let start = self.clone.lay_out_notes()?;
        let edited: Vec<String> = site
            .uncommitted_notes()?
            .iter()
            .map(|path| site.full_path(path))
            .collect();
        let mut tree = repository
            .tree_with_files(&start, &Vec::from_iter(edited.iter().map(String::as_str)))?;

        if let Some(tip) = tip.filter(|tip| *tip != start) {
            let base =
                repository.tree_with(&start, &request::accepted_notes(site, &start, tip)?)?;
            let mut merge = merge_notes(site, &base, &tree, tip)?;
            let merged = repository.tree_with(&tree, &merge.entries)?;
            let changes = incoming::changes_to_folder(site, &mut merge, &tree, &merged)?;
            report.add_incoming(&changes, merge.conflicts);
            tree = merged;
            if !report.dry_run {
                self.take_in_attachments(&start, tip)?;
                if !changes.is_empty() {
                    let warnings = &mut report.warnings;
                    let change = land(
                        site.caller,
                        domain_lock,
                        &[site.permit],
                        &changes,
                        None,
                        None,
                        warnings,
                    )?;
                    report.change = Some(change.id);
                }
                self.save_base(tip.to_owned())?;
            }
        }
        Ok(tree)
    }

    /// Returns a commit on top of `tip` with the notes of the tree `ours`.
    fn commit_onto(
        &self,
        tip: Option<&str>,
        ours: &str,
        messages: &[String],
    ) -> Result<String, Error> {
        let site = &self.site;
        let theirs = site.or_empty(tip)?;
        let notes = site.notes_to_send(&theirs, ours)?;
        let tree = site
            .repository
            .tree_with(&theirs, &outgoing::new_entries(&notes))?;
        let message = messages::for_changes(messages, notes.len(), site.actor());
        Ok(site
            .repository
            .commit_tree(&tree, tip.as_slice(), &message)?)
    }

    /// Records that the team lacks no change up to `time`, so that no later share reads those again.
    fn pass_over_changes_until(&mut self, time: String) -> Result<(), Error> {
        if self.clone.origin.sent_until == time {
            return Ok(());
        }
        self.clone.origin.sent_until = time;
        self.save_origin()
    }

    /// Works out the base from what is on record and what the team's branch has become.
    fn settle_base(&mut self, tip: Option<&str>, report: &mut Exchanged) {
        let repository = &self.site.repository;
        let is_with_the_team =
            |commit: &str| tip.is_some_and(|tip| repository.is_ancestor(commit, tip));
        let origin = &mut self.clone.origin;
        if let Some(pushed) = origin
            .pushed
            .take()
            .filter(|pushed| is_with_the_team(pushed))
        {
            origin.base = Some(pushed);
        }
        if tip.is_some()
            && origin
                .base
                .as_deref()
                .is_some_and(|base| !is_with_the_team(base))
        {
            let outcome = match self.clone.base() {
                Some(_) => "what it no longer has is removed here too",
                None => "notes that differ from its own are kept in both versions",
            };
            report.warn(format!(
                "the history of {} was rewritten, so {outcome}",
                self.site.upstream
            ));
        }
    }

    /// Copies what the team has changed in the domain's other files. No server changes those.
    fn take_in_attachments(&self, start: &str, tip: &str) -> Result<(), Error> {
        let site = &self.site;
        let folder = &site.domain().folder;
        for (full_path, change) in site.repository.differences(start, tip)? {
            if let Some(path) = site.path_in_domain(&full_path)
                && change.is_of_plain_file()
                && !site.is_note(&full_path, &change)
                && let Ok(ours) = folder.read(path)
                && let Some(replica) = site.caller.shared.data.replica()
            {
                let theirs = site
                    .repository
                    .read_files(tip, &[&full_path])?
                    .remove(&full_path);
                if theirs != ours
                    && theirs
                        .as_ref()
                        .is_none_or(|bytes| bytes.len() <= MAX_NOTE_BYTES)
                {
                    replica.commit(&[Write::set(folder.root().join(path), theirs)])?;
                }
            }
        }
        Ok(())
    }

    /// Returns a message for each change that the team lacks, oldest first, and the latest one's time.
    fn unsent_changes(&self) -> Result<(Vec<String>, String), Error> {
        let domain = self.site.domain();
        let sent_until = &self.clone.origin.sent_until;
        let history = self.site.caller.shared.history.changes()?;
        let mut changes: Vec<_> = history
            .flatten()
            .take_while(|change| change.at > *sent_until)
            .take(MAX_CHANGES_READ)
            .collect();
        let latest = changes
            .first()
            .map_or(sent_until, |change| &change.at)
            .clone();
        changes.retain(|change| {
            !change.reason.starts_with(INCOMING_REASON)
                && change
                    .files
                    .iter()
                    .any(|file| file.root == domain.folder.root())
        });
        let messages = changes
            .iter()
            .rev()
            .map(|change| commit_message(domain, change));
        Ok((messages.collect(), latest))
    }

    fn save_base(&mut self, base: String) -> Result<(), Error> {
        self.clone.origin.base = Some(base);
        self.save_origin()
    }

    fn save_origin(&self) -> Result<(), Error> {
        let data = &self.site.caller.shared.data;
        Ok(data.save(&data.exchange(self.site.domain().id), &self.clone.origin)?)
    }
}
