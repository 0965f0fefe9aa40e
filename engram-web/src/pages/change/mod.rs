//! The forms that write an engram or change one.
//!
//! Each form carries the checksum of the file that it was made from. One that is refused, or that
//! only asks for a preview, comes back with everything that was entered.

mod apply;
mod form;

use axum::{extract::Path, response::Response};
use engram_loop::{Action, Address, Excerpt, Reading, Verb, Written};

use self::{
    apply::ChangeKind,
    form::{ChangeForm, Outcome},
};
use super::visit::{Answer, Visit};
use crate::{
    html::{self, Receipt, Tab},
    refusal::Refusal,
};

/// Shows the form for a new engram, or takes it.
pub(crate) async fn write(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let domain = visit
            .visitor
            .memory
            .require(Action::Use(Verb::Write), &domain)?;
        match attempt(visit, || apply::write(visit, domain)) {
            Ok(written) => Ok(lead_on(visit, "The engram is written.", domain, written)),
            Err(outcome) => ChangeForm::answer(visit, domain, ChangeKind::Write, None, outcome),
        }
    };
    visit.respond(Tab::Domains, handler).await
}

/// Shows the form for one kind of change to an engram, or takes it.
pub(crate) async fn change(
    visit: Visit,
    Path((domain, permalink)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Domains, move |visit| {
            change_engram(visit, &domain, &permalink)
        })
        .await
}

fn change_engram(visit: &Visit, domain: &str, permalink: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Use(Verb::Edit), domain)?;
    let kind = ChangeKind::named(visit.fields.get("action")).ok_or_else(Refusal::unknown_action)?;
    let address = Address::new(domain, permalink);
    match attempt(visit, || apply::change(visit, kind, &address)) {
        Ok(written) if kind == ChangeKind::Delete => Ok(after_deletion(visit, domain, written)),
        Ok(written) => Ok(lead_on(visit, kind.receipt(), domain, written)),
        Err(Outcome::Refused(refusal)) if !kind.has_form() && refusal.is_conflict() => {
            Err(Refusal::outdated())
        }
        Err(Outcome::Refused(refusal)) if !kind.has_form() => Err(refusal),
        Err(_) if !kind.has_form() => Ok(Answer::Redirect(html::engram_href(&address))),
        Err(outcome) => {
            let reading: Reading = memory.read(&address.to_string(), &[], &Excerpt::Whole)?;
            ChangeForm::answer(visit, domain, kind, Some(&reading), outcome)
        }
    }
}

/// Runs `apply` if a form was sent. Returns what it did, or else why the form is to be shown.
fn attempt(
    visit: &Visit,
    apply: impl FnOnce() -> Result<Written, Refusal>,
) -> Result<Written, Outcome> {
    if !visit.is_form() {
        return Err(Outcome::Opened);
    }
    match apply() {
        Ok(written) if written.dry_run => Err(Outcome::Previewed(Box::new(written))),
        Ok(written) => Ok(written),
        Err(refusal) => Err(Outcome::Refused(refusal)),
    }
}

/// Leads back to the queue that the person came from, or else to the engram.
fn lead_on(visit: &Visit, message: &str, domain: &str, mut written: Written) -> Answer {
    if let Some(similar) = written.similar.first() {
        written
            .warnings
            .push(format!("the engram most like it is “{}”", similar.title));
    }
    let engram = written
        .address
        .as_ref()
        .map_or_else(|| html::domain_href(domain), html::engram_href);
    visit.changed(message, domain, written, visit.back().unwrap_or(&engram))
}

fn after_deletion(visit: &Visit, domain: &str, written: Written) -> Answer {
    let home = html::domain_href(domain);
    let path = visit.back().unwrap_or(&home);
    if visit.fields.sent("purge").is_none() {
        return visit.changed(ChangeKind::Delete.receipt(), domain, written, path);
    }
    let mut receipt = Receipt::new("The engram is deleted for good.");
    receipt.warnings = written.warnings;
    visit.done(receipt, path)
}
