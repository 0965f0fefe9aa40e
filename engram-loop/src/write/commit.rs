//! The steps that every change takes: plan, check, lock, apply, and let the records follow.

use std::collections::{BTreeMap, BTreeSet};

use engram_graph::Plan;
use engram_model::{Address, ChangeSet};
use engram_store::{Change, Folder, Lock};

use super::{
    git,
    guard::{self, Purpose},
    writer::{Writer, Written},
};
use crate::{
    Action, Error, Verb,
    access::Permit,
    caller::Caller,
    code::OldClaims,
    domain::Domain,
    ledgers::{authorship::Authorship, following},
};

/// A change before it is checked and applied.
#[derive(Default)]
pub(super) struct Planned {
    pub(super) changes: ChangeSet,
    pub(super) written: Written,
    /// The change that this one reverts.
    pub(super) undoes: Option<Change>,
}

/// What a plan over the graph was about.
pub(crate) struct Subject {
    pub(crate) address: Option<Address>,
    /// A description of the change, for the history.
    pub(crate) reason: String,
}

impl Subject {
    pub(crate) fn new(address: impl Into<Option<Address>>, reason: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            reason: reason.into(),
        }
    }
}

impl<'a> Writer<'a> {
    /// Makes a change that `make` plans over the graph of all domains.
    pub(crate) fn plan(
        &self,
        purpose: impl Into<Purpose>,
        likely_domain: Option<&Domain>,
        make: impl Fn(&mut Plan<'_>) -> Result<Subject, Error>,
    ) -> Result<Written, Error> {
        let signature = self.caller.signature();
        let read_file = |domain: &str, path: &str| -> Result<_, Error> {
            Ok(self.caller.domain(domain)?.folder.read(path)?)
        };
        let load =
            |domain: &str, path: &str| read_file(domain, path).map_err(|error| error.to_string());
        let spell_folder = |domain: &str, folder: &str| match self.caller.domain(domain) {
            Ok(domain) => domain.folder.spelling_of(folder),
            Err(_) => folder.to_owned(),
        };
        self.commit(purpose, likely_domain, || {
            self.caller.unpinned().with_view(&[], |view| {
                let mut plan = Plan::new(view.graph()?, &signature, &load);
                plan.spell_folders_by(&spell_folder);
                for member in view.members() {
                    plan.follow(&member.domain.name, member.indexed.conventions.clone());
                }
                let subject = make(&mut plan)?;
                plan.make_new_links_portable()?;
                let mut written = Written::default();
                if let Some(address) = &subject.address
                    && let Some((path, checksum)) = plan.outcome(address)
                {
                    written.path = Some(path);
                    written.checksum = checksum;
                }
                written.address = subject.address;
                let (changes, warnings) = plan.finish(subject.reason);
                written.warnings = warnings;
                Ok(Planned {
                    changes,
                    written,
                    undoes: None,
                })
            })
        })
    }

    /// Makes the change that `plan` works out from the files as they are.
    ///
    /// The plan that is applied is always one that was made under the locks of the domains that it
    /// touches. To learn which those are, and so that a refusal leaves no trace, a first plan is
    /// made with no lock. That one is skipped where `likely_domain` is right and has a lock file.
    pub(super) fn commit(
        &self,
        purpose: impl Into<Purpose>,
        likely_domain: Option<&Domain>,
        plan: impl Fn() -> Result<Planned, Error>,
    ) -> Result<Written, Error> {
        let purpose = purpose.into();
        self.caller.operate(purpose.name(), || {
            self.caller.access.require(purpose.attempt(), None)?;
            if !self.dry_run {
                return self.plan_and_apply(purpose, likely_domain, &plan);
            }
            let (planned, _) = self.checked(purpose, plan()?)?;
            Lock::check(&self.folders(purpose, |_| true), &planned.changes)?;
            Ok(Written {
                dry_run: true,
                ..planned.written
            })
        })
    }

    fn plan_and_apply(
        &self,
        purpose: Purpose,
        likely_domain: Option<&Domain>,
        plan: &dyn Fn() -> Result<Planned, Error>,
    ) -> Result<Written, Error> {
        let mut to_lock = self.first_locks(purpose, likely_domain);
        let mut recoveries = Vec::new();
        loop {
            let folders = self.folders(purpose, |domain| to_lock.contains(&domain.name));
            let lock = Lock::acquire(&folders, &self.caller.shared.history)?;
            recoveries.extend(lock.recovered().iter().map(ToString::to_string));
            let (mut planned, permits) = self.checked(purpose, plan()?)?;
            if lock.covers(&planned.changes) {
                planned.written.warnings.append(&mut recoveries);
                return apply(self.caller, purpose, lock, &permits, planned);
            }
            to_lock.extend(permits.iter().map(|permit| permit.domain().name.clone()));
        }
    }

    /// Returns the domains to lock before the first plan: those with an interrupted change to
    /// recover, and the one that the change will most likely touch.
    fn first_locks(&self, purpose: Purpose, likely_domain: Option<&Domain>) -> BTreeSet<String> {
        let access = &self.caller.access;
        let domains = self.caller.domains_for(Action::ReadPages);
        let writable: Vec<_> = domains
            .filter(|domain| access.may(purpose.attempt(), domain))
            .collect();
        let is_likely = |domain: &Domain| match likely_domain {
            Some(likely) => likely.id == domain.id,
            None => writable.len() == 1,
        };
        let mut names = BTreeSet::new();
        for domain in &writable {
            let folder = purpose.folder_in(domain);
            let leaves_no_trace =
                self.caller.shared.data.replica().is_some() || Lock::exists_in(folder);
            if Lock::is_pending(folder) || (is_likely(domain) && leaves_no_trace) {
                names.insert(domain.name.clone());
            }
        }
        names
    }

    /// Checks a finished plan. Returns it with its reason and diff, and a permit for each domain
    /// that it touches.
    fn checked(
        &self,
        purpose: Purpose,
        mut planned: Planned,
    ) -> Result<(Planned, Vec<Permit<'a>>), Error> {
        if let Some(reason) = &self.reason {
            planned.changes.reason.clone_from(reason);
        }
        let approval = guard::check(self.caller, purpose, &planned.changes, self.force)?;
        planned.written.warnings.extend(approval.warnings);
        planned.written.diff = planned.changes.diff();
        Ok((planned, approval.permits))
    }

    /// Returns the name of each domain that is `wanted`, with the folder that the change lands in.
    fn folders(
        &self,
        purpose: Purpose,
        wanted: impl Fn(&Domain) -> bool,
    ) -> Vec<(&'a str, &'a Folder)> {
        let domains = self.caller.domains_for(Action::ReadPages);
        domains
            .filter(|domain| wanted(domain))
            .map(|domain| (domain.name.as_str(), purpose.folder_in(domain)))
            .collect()
    }
}

/// Applies a checked plan under its `lock`. What fails after the files have landed is a warning.
fn apply(
    caller: &Caller,
    purpose: Purpose,
    lock: Lock,
    permits: &[Permit<'_>],
    planned: Planned,
) -> Result<Written, Error> {
    let Planned {
        changes,
        mut written,
        undoes,
    } = planned;
    if changes.is_empty() {
        return Ok(written);
    }
    for permit in permits {
        git::refuse_if_busy(caller, permit.domain(), &changes)?;
    }
    let with_hand_edits = git::domains_with_hand_edits(caller, permits, &changes);
    // An undo brings back claims that were written earlier, and keep their baselines.
    let old_claims = undoes.is_none().then(|| OldClaims::of(caller, &changes));
    let warnings = &mut written.warnings;
    let change = land(
        caller,
        &lock,
        permits,
        &changes,
        Some(purpose.verb()),
        undoes.as_ref(),
        warnings,
    )?;
    let to_push = git::commit(caller, permits, &change, &with_hand_edits, warnings);
    // A push waits for the network, and no other writer need wait for that.
    drop(lock);
    if let Some(old_claims) = old_claims {
        old_claims.record_after(caller, &changes);
    }
    git::push(caller, &to_push, warnings);
    written.change = Some(change.id);
    Ok(written)
}

/// Writes the files of `changes`, and lets the history, the indexes and the ledgers follow. A
/// change with no `verb` comes from the team.
pub(crate) fn land(
    caller: &Caller,
    lock: &Lock,
    permits: &[Permit<'_>],
    changes: &ChangeSet,
    verb: Option<Verb>,
    undoes: Option<&Change>,
    warnings: &mut Vec<String>,
) -> Result<Change, Error> {
    // Until these have followed, an agent's change would look like an edit by a person.
    let mut authorships = Vec::new();
    for &permit in permits {
        permit.domain().enroll(&caller.shared.data)?;
        authorships.extend(Authorship::open(caller, permit)?);
    }
    let change = match undoes {
        Some(undone) => lock.undo(undone, changes)?,
        None => lock.apply(changes)?,
    };
    tracing::info!(change = change.id, files = change.files.len(), "applied");
    show_own_write(caller, permits, changes);

    let undone = change.undoes.as_deref();
    if let Err(error) = following::follow_change(caller, permits, changes, undone) {
        warnings.push(format!("what was learned about it stays behind: {error}"));
    }
    for authorship in authorships {
        if let Err(error) = authorship.follow(changes, verb) {
            warnings.push(format!("corrections of it may go unnoticed: {error}"));
        }
    }
    Ok(change)
}

/// Makes sure that this process's next read sees `changes`.
fn show_own_write(caller: &Caller, permits: &[Permit<'_>], changes: &ChangeSet) {
    caller.release_pins();
    let mut paths: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in changes.files() {
        paths
            .entry(&file.domain)
            .or_default()
            .push(file.path.clone());
    }
    for domain in permits.iter().map(|permit| permit.domain()) {
        let paths = paths.remove(domain.name.as_str()).unwrap_or_default();
        if let Err(error) = domain.tracker.note_written(paths) {
            tracing::debug!(%error, "the next read scans the folder");
        }
    }
}
