//! Brings in the team's changes to a domain, and sends out the user's.
//!
//! git never merges in the checkout. The notes are merged here, and land as an ordinary change.
//! What leaves is a commit of this domain's notes on top of the remote's branch, so nothing else
//! of the user's can leave with it. Each step can be cut short and run again:
//!
//! 1. The remote's branch is fetched.
//! 2. The notes that were changed here are committed, through the user's hooks.
//! 3. [`incoming`] merges the team's notes into the folder, and records that on the branch.
//! 4. [`outgoing`] pushes what the remote lacks. If another push came first, it all starts over.
//!
//! Locks are taken in one order: the checkout's for sharing, the domain's, and the checkout's for
//! committing. Only the first is held while the network is used.

mod base;
mod branch;
mod database;
mod forge;
mod holding;
mod incoming;
mod marks;
mod merging;
mod messages;
mod outgoing;
mod own_clone;
mod policy;
mod relics;
mod report;
mod request;
mod session;
mod site;
mod waiting;

use engram_store::plumbing::disk;
pub(crate) use forge::{branch_label, github_for};
pub(crate) use incoming::INCOMING_REASON;
pub(crate) use messages::{ACTOR_TRAILER, HAND_EDITS_TRAILER};
pub(crate) use own_clone::{Origin, OwnClone};
pub(crate) use policy::is_team_domain;
pub use report::{Exchanged, FileAction, SharedConflict, SharedFile};
pub(crate) use session::{fetch_in_background, unregistered};
use site::{Occasion, Site};
pub(crate) use site::{is_markdown, is_published};
pub use waiting::Unshared;
pub(crate) use waiting::unshared;

use self::{branch::Move, outgoing::Sent};
use crate::{
    Action, Error,
    access::Permit,
    caller::Caller,
    domain::Domain,
    write::{commit_leftovers, committing_repository},
};

/// How often a push that another one came before is tried.
const MAX_ATTEMPTS: usize = 5;

/// Shares the named domains, or all that are kept in a repository with a remote.
pub(crate) fn share(
    caller: &Caller,
    names: &[String],
    dry_run: bool,
    force: bool,
) -> Result<Vec<Exchanged>, Error> {
    let mut reports = Vec::new();
    for domain in caller.select(names)? {
        let is_in_database = caller.shared.data.replica().is_some();
        let has_remote = if is_in_database {
            domain.settings.remote.is_some()
        } else {
            is_published(domain)
        };
        if names.is_empty() && !has_remote {
            continue;
        }
        let permit = caller.access.permit(Action::Exchange, domain)?;
        let mut report = Exchanged::new(domain, dry_run);
        let outcome = if is_in_database {
            database::share(caller, permit, Occasion::Asked, force, &mut report)
        } else {
            Site::open(caller, permit, Occasion::Asked).and_then(|site| {
                let mut site = site.ok_or_else(|| site::has_no_remote(domain))?;
                site.allows_credentials = force;
                run(site, &mut report)
            })
        };
        report.failure = outcome.err().map(|error| error.to_string());
        reports.push(report);
    }
    if reports.is_empty() {
        return Err(Error::invalid(
            "no domain is tracked by a git repository that has a remote; commit and push one with git, \
             join one with `engram domain add URL`, or name one with --domain",
        ));
    }
    Ok(reports)
}

/// Shares what engram has committed in a server's domain.
pub(crate) fn exchange(caller: &Caller, name: &str) -> Result<(), Error> {
    let domain = caller.domain(name)?;
    let permit = caller.access.permit(Action::Exchange, domain)?;
    let is_pushed = domain.settings.autopush != Some(false);
    let mut report = Exchanged::new(domain, false);
    if caller.shared.data.replica().is_some() {
        if is_pushed && domain.settings.remote.is_some() {
            database::share(caller, permit, Occasion::Automatic, false, &mut report)?;
        }
    } else if let Some(repository) = committing_repository(caller, domain)? {
        site::refuse_if_busy(domain)?;
        commit_leftovers(caller, domain, &repository)?;
        if is_pushed && let Some(site) = Site::open(caller, permit, Occasion::Automatic)? {
            run(site, &mut report)?;
        }
    }
    if report.warnings.is_empty() {
        return Ok(());
    }
    Err(Error::Delivery(report.warnings.join("; ")))
}

/// Shares what engram has committed, for `autopush`. Returns what the writer should know of it.
pub(crate) fn after_write(caller: &Caller, permit: Permit<'_>) -> Vec<String> {
    let domain = permit.domain();
    let mut report = Exchanged::new(domain, false);
    let outcome = Site::open(caller, permit, Occasion::Automatic).and_then(|site| {
        run(
            site.ok_or_else(|| site::has_no_remote(domain))?,
            &mut report,
        )
    });
    let mut remarks = report.remarks();
    if let Err(error) = outcome {
        remarks.push(format!("the change is committed, and not pushed: {error}"));
    }
    remarks
}

fn run(mut site: Site<'_>, report: &mut Exchanged) -> Result<(), Error> {
    // Two shares of one checkout would race each other for every fetch and push.
    let _share_lock = disk::lock(&site.repository.git_dir().join("engram-share.lock"))?;
    let mut tip = site.fetch()?;
    report.remote = Some(site.upstream.to_string());
    site.proposal = request::last_proposal(&site)?;
    if report.dry_run {
        return preview(&site, tip.as_deref(), report);
    }
    commit_notes(&site, report)?;
    for _ in 0..MAX_ATTEMPTS {
        let head = match &tip {
            Some(tip) => Some(incoming::take_in(&site, tip, report)?),
            None => site.head(),
        };
        let Some(head) = head else {
            return Ok(());
        };
        match outgoing::send(&site, &head, tip.as_deref(), |_| Ok(()), report)? {
            Sent::Nothing | Sent::Proposed => return Ok(()),
            Sent::Pushed(commit) => {
                if let Err(error) = incoming::take_in(&site, &commit, report) {
                    let warning = format!("the next share brings the branch up to date: {error}");
                    report.warnings.push(warning);
                }
                return Ok(());
            }
            Sent::Refused(error) => {
                let new_tip = site.fetch()?;
                if new_tip == tip {
                    return Err(site.refused(&error));
                }
                tip = new_tip;
            }
        }
    }
    Err(site.outrun())
}

/// Reports what would come in and go out, and changes neither the checkout nor the remote.
fn preview(site: &Site<'_>, tip: Option<&str>, report: &mut Exchanged) -> Result<(), Error> {
    let repository = &site.repository;
    let head = site.head();
    let notes = site.uncommitted_notes()?;
    let notes: Vec<String> = notes.iter().map(|path| site.full_path(path)).collect();
    let notes: Vec<&str> = notes.iter().map(String::as_str).collect();
    let mut ours = repository.tree_with_files(&site.or_empty(head.as_deref())?, &notes)?;
    if let Some(tip) = tip {
        let (mut merge, merged) = incoming::plan(site, head.as_deref(), &ours, tip, report)?;
        let changes = incoming::changes_to_folder(site, &mut merge, &ours, &merged)?;
        ours = merged;
        report.add_incoming(&changes, merge.conflicts);
    }
    let mut outgoing = site.notes_to_send(&site.or_empty(tip)?, &ours)?;
    holding::hold_back(
        site,
        &site.or_empty(head.as_deref())?,
        &ours,
        tip,
        &mut outgoing,
        report,
    )?;
    report.set_outgoing(site, &outgoing);
    report.is_pull_request = policy::needs_pull_request(site, tip)?;
    Ok(())
}

/// Finishes an earlier share that was cut short. For a person who asked, it then commits the notes
/// that were edited by hand, or written with `autocommit` off.
fn commit_notes(site: &Site<'_>, report: &mut Exchanged) -> Result<(), Error> {
    let _domain_lock = site.lock_domain(report)?;
    incoming::refuse_if_in_use(site)?;
    Move::finish_interrupted(site)?;
    if site.occasion == Occasion::Automatic {
        return Ok(());
    }
    let notes = site.uncommitted_notes()?;
    let message = messages::for_files(&notes, &site.caller.scope().actor);
    site.repository.commit(&notes, &message).map_err(|error| {
        Error::Delivery(format!(
            "nothing was shared, since git would not commit the changed notes: {}",
            error.cause
        ))
    })
}

/// Returns the command that shares `domain`.
fn command_for(domain: &Domain) -> String {
    let name = shlex::try_quote(&domain.name).unwrap_or_default();
    format!("engram share --domain {name}")
}
