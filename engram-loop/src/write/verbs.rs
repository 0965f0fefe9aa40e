//! The verbs that write one engram, or change one and whatever links to it.

use std::{cell::Cell, collections::BTreeSet};

use engram_graph::{Destination, NewEngram, Node, Part, Plan};
use engram_model::{
    Address, Date, Engram, Status, Value,
    text::{count, excerpt, fold},
};

use super::{
    commit::Subject,
    drafts,
    edit::{Edit, Successor},
    similar,
    writer::{Writer, Written},
};
use crate::{
    Action, Error, Verb,
    access::Attempt,
    ledgers::{Ledgers, authorship, following},
    models::Fetch,
    ops::{
        find::find,
        log::{LogFile, log},
        rank::Meaning,
        search::join_embedding,
    },
    share::is_published,
};

/// How much of an engram's title stands in the reason of a change.
const TITLE_LENGTH_IN_REASON: usize = 100;
/// How many of the links that a deletion breaks are named one by one.
const MAX_BROKEN_LINKS_SHOWN: usize = 50;

impl Writer<'_> {
    /// Writes a new engram, and names the existing ones that are most like it.
    pub fn write(&self, domain: &str, new: &NewEngram) -> Result<Written, Error> {
        let domain = self.caller.domain(domain)?;
        let run = self.caller.access.run();
        let session = run.and_then(|run| run.drafts_from.as_deref());
        let draft = session.map(|session| drafts::as_draft(new, session));
        let new = draft.as_ref().unwrap_or(new);
        let query = similar::query_for(new);
        // The model reads the new engram while the change waits for the disk.
        std::thread::scope(|threads| {
            let embedding = threads.spawn(|| Meaning::of(self.caller, &query, Fetch::Never));
            let mut written = self.plan(Verb::Write, Some(domain), |plan| {
                let reason = format!("write {}", excerpt(&new.title, TITLE_LENGTH_IN_REASON));
                Ok(Subject::new(plan.create(&domain.name, new)?, reason))
            })?;
            if let Some(session) = session {
                drafts::enqueue(self.caller, domain, &written, session)?;
            }
            let meaning = join_embedding(embedding).ok();
            let reader = self.caller.after_scan();
            let address = written.address.as_ref();
            match similar::find_similar(&reader, &query, meaning.as_ref(), address) {
                Ok(similar) => written.similar = similar,
                Err(error) => {
                    let warning = format!("similar engrams were not looked for: {error}");
                    written.warnings.push(warning);
                }
            }
            Ok(written)
        })
    }

    /// Edits an engram in place. This is how to correct what was never true.
    pub fn edit(&self, id: &str, edits: &[Edit]) -> Result<Written, Error> {
        self.change(Verb::Edit, "edit", id, |plan, node| {
            let engram = plan.edit(node)?;
            for edit in edits {
                edit.apply(engram)?;
            }
            check_new_names(plan, node)?;
            Ok(None)
        })
    }

    /// Records that an engram was checked today and still holds.
    pub fn verify(&self, id: &str) -> Result<Written, Error> {
        let mut written = self.change(Verb::Edit, "verify", id, |plan, node| {
            let stamp = plan.signature().stamp();
            let engram = plan.edit(node)?;
            match engram.field("verified").map(|field| &field.value) {
                Some(Value::Map(_) | Value::List(_)) => engram.push("verified", stamp)?,
                _ => engram.set("verified", stamp)?,
            }
            Ok(None)
        })?;
        if !self.dry_run
            && let Err(error) = self.record_verification(&written)
        {
            written
                .warnings
                .push(format!("reports against it still stand: {error}"));
        }
        Ok(written)
    }

    /// Gives an engram a retired status. With `on`, its window closes the day before.
    pub fn retire(&self, id: &str, status: &str, on: Option<Date>) -> Result<Written, Error> {
        let status = Status::new(status);
        if !status.is_retired() {
            return Err(Error::Invalid(format!(
                "`{status}` retires nothing; use one of {}",
                Status::RETIRED.join(", ")
            )));
        }
        self.change(Verb::Edit, "retire", id, |plan, node| {
            if status.is_superseded() && plan.graph().successors(node).is_empty() {
                plan.warn("no successor is linked; `supersede` does both in one step");
            }
            plan.retire(node, &status, on)?;
            Ok(None)
        })
    }

    /// Replaces a fact that once held and no longer does, from the day `on` (today if absent).
    ///
    /// A new successor with the same title, or with none, takes the old engram's name and the
    /// links to it. The old one stays readable under a dated name.
    pub fn supersede(
        &self,
        id: &str,
        by: &Successor,
        on: Option<Date>,
        keep: &[Part],
    ) -> Result<Written, Error> {
        self.change(Verb::Supersede, "supersede", id, |plan, node| {
            let successor = match by {
                Successor::New(new) => {
                    let mut new = new.clone();
                    if new.title.is_empty() {
                        new.title.clone_from(&plan.graph().summary(node).title);
                    }
                    engram_graph::Successor::New(new)
                }
                Successor::Existing(id) => {
                    let find_in = |domains| find(self.caller, plan.graph(), id, domains);
                    let existing = find_in(&self.domains).or_else(|_| find_in(&[]))?;
                    engram_graph::Successor::Existing(existing)
                }
            };
            let day = on.unwrap_or(plan.signature().today);
            Ok(Some(plan.supersede(node, &successor, day, keep)?))
        })
    }

    /// Moves bullets or sections into a new engram.
    pub fn split(&self, id: &str, title: &str, parts: &[Part]) -> Result<Written, Error> {
        self.change(Verb::Split, "split", id, |plan, node| {
            Ok(Some(plan.split(node, title, parts)?))
        })
    }

    /// Retitles or relocates an engram, and repairs every link to it. If it moves to a domain that
    /// is not shared through git, the links in those that are stay as they were.
    pub fn relocate(&self, id: &str, to: &Destination) -> Result<Written, Error> {
        let mut destination = to.clone();
        let mut outsiders = Vec::new();
        if let Some(name) = &to.domain {
            let target = self.caller.domain(name)?;
            destination.domain = Some(target.name.clone());
            if !is_published(target) {
                let published = self.caller.readable().filter(|domain| is_published(domain));
                outsiders.extend(published.map(|domain| domain.name.as_str()));
            }
        }
        self.change(Verb::Relocate, "move", id, |plan, node| {
            Ok(Some(plan.relocate_unseen_by(
                node,
                &destination,
                &outsiders,
            )?))
        })
    }

    /// Deletes an engram, and names the links that this breaks. With `purge`, its text also leaves
    /// the history, the index and the learning ledgers, and the deletion can't be undone.
    pub fn delete(&self, id: &str, purge: bool) -> Result<Written, Error> {
        if purge {
            self.caller.access.require(Attempt::Purge, None)?;
        }
        let mut places = Vec::new();
        if purge {
            let address = self.caller.with_graph(|graph| {
                Ok(graph.address(find(self.caller, graph, id, &self.domains)?))
            })?;
            let changes = log(self.caller, &[], Some(&address.to_string()), usize::MAX)?;
            places.extend(changes.into_iter().flat_map(|change| change.files));
        }
        let deleted = Cell::new(None);
        let mut written = self.change(Verb::Delete, "delete", id, |plan, node| {
            deleted.set(Some(plan.edit(node)?.clone()));
            warn_of_broken_links(plan, node);
            plan.delete(node)?;
            Ok(None)
        })?;
        if purge
            && !self.dry_run
            && let Some(deleted) = deleted.take()
        {
            self.purge(&deleted, &places, &mut written)?;
        }
        Ok(written)
    }

    /// Makes a change that starts from the engram `id`. `make` returns an address if the result is
    /// about another engram.
    pub(super) fn change(
        &self,
        verb: Verb,
        action: &str,
        id: &str,
        make: impl Fn(&mut Plan<'_>, Node) -> Result<Option<Address>, Error>,
    ) -> Result<Written, Error> {
        let named = Address::parse(id.trim());
        let likely_domain = named.and_then(|address| self.caller.domain(address.domain()).ok());
        self.plan(verb, likely_domain.map(AsRef::as_ref), |plan| {
            let graph = plan.graph();
            let node = find(self.caller, graph, id, &self.domains)?;
            let on_disk = plan.edit(node)?.summary();
            if let Some(expected) = self.expect
                && expected != on_disk.checksum
            {
                return Err(Error::Conflict {
                    path: on_disk.path.clone(),
                    expected,
                    found: on_disk.checksum,
                });
            }
            let address = make(plan, node)?.unwrap_or_else(|| graph.address(node));
            let title = excerpt(&graph.summary(node).title, TITLE_LENGTH_IN_REASON);
            Ok(Subject::new(address, format!("{action} {title}")))
        })
    }

    fn record_verification(&self, written: &Written) -> Result<(), Error> {
        let (Some(address), Some(path)) = (&written.address, &written.path) else {
            return Ok(());
        };
        let domain = self.caller.domain(address.domain())?;
        let permit = self.caller.access.permit(Verb::Edit, domain)?;
        following::follow_verification(self.caller, permit, path.clone(), written.change.clone())
    }

    /// Removes the text of the engram that was just deleted from the history, the ledgers and the
    /// caches. `places` are the files that it has been.
    fn purge(
        &self,
        deleted: &Engram,
        places: &[LogFile],
        written: &mut Written,
    ) -> Result<(), Error> {
        let (Some(address), Some(path)) = (&written.address, &written.path) else {
            return Ok(());
        };
        let domain = self.caller.domain(address.domain())?;
        let permit = self.caller.access.permit(Attempt::Purge, domain)?;
        authorship::forget(self.caller, permit, path)?;
        // The engram may have come from another domain, whose ledger then quotes it too.
        for other in self.caller.domains_for(Action::Use(Verb::Delete)) {
            let permit = self.caller.access.permit(Attempt::Purge, other)?;
            let in_other = places.iter().filter(|place| place.domain == other.name);
            let mut paths = BTreeSet::from_iter(in_other.map(|place| place.path.clone()));
            paths.extend((other.id == domain.id).then(|| path.clone()));
            if !paths.is_empty() {
                Ledgers::purge(self.caller, permit, deleted, paths)?;
            }
        }
        self.caller
            .shared
            .history
            .purge(domain.folder.root(), path)?;
        self.caller.shared.catch_up();
        domain.purge_caches()?;
        let data = &self.caller.shared.data;
        if let Some(replica) = data.replica() {
            // The stored vectors do not say whose they are, and each server has its own by now.
            replica.forget_vectors(None)?;
            let change = written.change.as_deref().unwrap_or_default();
            data.replace(&data.purge_marker(domain.id), change.as_bytes())?;
        }
        written.diff.clear();
        let warning = "the text is gone from engram's history and index, and from its learning \
                       ledgers; git, backups, the journal and the records of runs keep their own copies";
        written.warnings.push(warning.into());
        Ok(())
    }
}

/// Refuses an edit that gives `node` another engram's permalink, and warns of one that can break
/// links to it.
fn check_new_names(plan: &mut Plan<'_>, node: Node) -> Result<(), Error> {
    let graph = plan.graph();
    let old = graph.summary(node);
    let new = plan.edit(node)?.summary();
    let has_new_permalink = old.permalink != new.permalink;
    if has_new_permalink {
        let wanted = fold(&new.permalink);
        let claims_it = |other| other != node && fold(&graph.summary(other).permalink) == wanted;
        if graph.nodes_in(graph.domain(node)).any(claims_it) {
            return Err(Error::Invalid(format!(
                "another engram has the permalink `{}`; choose another",
                new.permalink
            )));
        }
    }
    if (has_new_permalink || old.title != new.title) && !graph.inbound(node).is_empty() {
        plan.warn(
            "its title or permalink changed, which can break links to it; `move` retitles and \
             repairs them",
        );
    }
    Ok(())
}

fn warn_of_broken_links(plan: &mut Plan<'_>, deleted: Node) {
    let graph = plan.graph();
    let inbound = graph.inbound(deleted);
    for edge in inbound.iter().take(MAX_BROKEN_LINKS_SHOWN) {
        let domain = graph.domain(edge.from);
        let path = &graph.summary(edge.from).path;
        plan.warn(format!(
            "this breaks the link in {domain}/{path}:{}",
            edge.link.line
        ));
    }
    if inbound.len() > MAX_BROKEN_LINKS_SHOWN {
        let more = count(inbound.len() - MAX_BROKEN_LINKS_SHOWN, "link");
        plan.warn(format!("this breaks {more} more"));
    }
}
