//! The changes to the pages for people and their threads.

use std::{cell::Cell, sync::Arc};

use engram_model::{ChangeSet, Checksum};
use engram_reflect::{
    Author, Comment, Knowledge, Rearrangement, ReflectError, Reflections, SectionDraft, Settlement,
    is_pact,
};

use super::{
    commit::Planned,
    writer::{Writer, Written},
};
use crate::{
    Error, Verb,
    access::Attempt,
    domain::Domain,
    ledgers::{Ledgers, following},
};

/// What a change to the pages works on.
struct Desk<'a> {
    pages: Reflections,
    knowledge: Knowledge<'a>,
    author: &'a Author,
}

impl Writer<'_> {
    /// Writes a section of a page from engrams.
    pub fn write_reflection(
        &self,
        domain: Option<&str>,
        writing: &SectionDraft,
    ) -> Result<Written, Error> {
        self.change_pages(Verb::Reflect, domain, |desk| {
            let section = desk.pages.write(writing, &desk.knowledge, desk.author)?;
            Ok(format!("write section {section} of {}", writing.page))
        })
    }

    /// Resolves a person's edit or a stale section without rewriting it. Given the pact as the
    /// page, it does what [`settle_pact`](Self::settle_pact) does.
    pub fn settle_reflection(
        &self,
        domain: Option<&str>,
        page: &str,
        section: &str,
        how: Settlement,
        sources: &[String],
    ) -> Result<Written, Error> {
        if is_pact(page) {
            return self.settle_pact(domain);
        }
        self.change_pages(Verb::Reflect, domain, |desk| {
            desk.pages
                .settle(page, section, how, sources, &desk.knowledge)?;
            Ok(format!("settle {section} of {page}"))
        })
    }

    /// Removes, renames, reorders or moves a section or a page. In an unattended run, it only starts
    /// a thread that proposes this, with the writer's [`reason`](Self::reason).
    ///
    /// [`expect`](Self::expect) is held against the checksum of the page's text.
    pub fn rearrange_reflection(
        &self,
        domain: Option<&str>,
        wanted: &Rearrangement,
    ) -> Result<Written, Error> {
        let page = &wanted.page;
        if self.caller.access.run().is_none() {
            let rejected = Cell::new(Vec::new());
            let written = self.change_pages(Verb::Reflect, domain, |desk| {
                if let Some(expected) = self.expect
                    && expected != Checksum::of(desk.pages.text(page)?)
                {
                    return Err(ReflectError::Conflict.into());
                }
                rejected.set(desk.pages.rejected_by(wanted));
                desk.pages.rearrange(wanted, desk.author)?;
                Ok(format!("rearrange {page}"))
            })?;
            if !self.dry_run && self.caller.access.require(Attempt::Decide, None).is_ok() {
                let permit = self
                    .caller
                    .access
                    .permit(Verb::Reflect, self.caller.with_pages(domain)?)?;
                following::follow_rejection(self.caller, permit, rejected.take())?;
            }
            return Ok(written);
        }
        let mut written = self.change_pages(Verb::Reflect, domain, |desk| {
            desk.pages.propose(
                wanted,
                self.reason.as_deref().unwrap_or_default(),
                desk.author,
            )?;
            Ok(format!("propose to rearrange {page}"))
        })?;
        let warning = "this run is unattended, so that is only proposed, in a thread for a person";
        written.warnings.push(warning.into());
        Ok(written)
    }

    /// Records that the pages follow the changed pact.
    pub fn settle_pact(&self, domain: Option<&str>) -> Result<Written, Error> {
        self.change_pages(Verb::Reflect, domain, |desk| {
            desk.pages.settle_pact();
            Ok("take in the pact".into())
        })
    }

    /// Starts a thread, or answers in one.
    pub fn comment(&self, domain: Option<&str>, comment: &Comment) -> Result<Written, Error> {
        let verb = if self.caller.scope().speaks_as_agent() {
            Verb::Reflect
        } else {
            Verb::Comment
        };
        self.change_pages(verb, domain, |desk| {
            let thread = desk.pages.comment(comment, desk.author)?;
            Ok(format!("comment in thread {thread}"))
        })
    }

    /// Puts a person's text under a section's heading, provided that the section is the version in
    /// [`expect`](Self::expect).
    pub fn revise_reflection(
        &self,
        domain: Option<&str>,
        page: &str,
        section: &str,
        content: &str,
    ) -> Result<Written, Error> {
        self.change_pages(Verb::Revise, domain, |desk| {
            desk.pages.revise(page, section, content, self.expect)?;
            Ok(format!("edit section {section} of {page}"))
        })
    }

    /// Replaces the pact, provided that its text has the checksum in [`expect`](Self::expect). An
    /// agent is refused.
    pub fn revise_pact(&self, domain: Option<&str>, text: &str) -> Result<Written, Error> {
        self.caller.access.require(Attempt::RevisePact, None)?;
        self.change_pages(Verb::Reflect, domain, |desk| {
            desk.pages.revise_pact(text, self.expect)?;
            Ok("change the pact".into())
        })
    }

    /// Makes the change to the pages that `edit` makes in memory, for the reason that it returns.
    fn change_pages(
        &self,
        verb: Verb,
        domain: Option<&str>,
        edit: impl Fn(&mut Desk<'_>) -> Result<String, Error>,
    ) -> Result<Written, Error> {
        let caller = self.caller;
        let domain = caller.with_pages(domain)?;
        // The right is checked before the plan, whose errors could name engrams.
        caller.access.require(verb, Some(domain))?;
        let signature = caller.signature();
        let byline = format!("{}, {}", signature.actor, signature.now);
        let author = Author::new(byline, caller.scope().speaks_as_agent());
        let mut warning = None;
        if verb == Verb::Reflect
            && !self.dry_run
            && let Err(error) = self.record_people_edits(domain)
        {
            warning = Some(format!("people's edits were not recorded: {error}"));
        }

        let mut written = self.commit(verb, Some(domain), || {
            // Only the agent's work on the pages rests on the engrams.
            let engrams = match verb {
                Verb::Reflect => caller.engrams(domain)?,
                _ => Arc::default(),
            };
            let mut desk = Desk {
                pages: domain.reflections()?,
                knowledge: Knowledge::new(&domain.name, &engrams, signature.today),
                author: &author,
            };
            let mut changes = ChangeSet::new(edit(&mut desk)?, &signature.actor);
            for file in desk.pages.changes() {
                changes.push(file);
            }
            Ok(Planned {
                changes,
                ..Planned::default()
            })
        })?;
        written.warnings.extend(warning);
        Ok(written)
    }

    /// Records people's edits as corrections, before a change to the pages settles them.
    fn record_people_edits(&self, domain: &Domain) -> Result<(), Error> {
        let permit = self.caller.access.permit(Verb::Reflect, domain)?;
        let approvals = following::page_approvals(self.caller, domain)?;
        Ledgers::append(self.caller, permit, approvals)
    }
}
