//! The page that shows each domain's loops and the findings of its sweep.

use std::{collections::BTreeMap, ops::Range};

use askama::Template;
use axum::{Form, response::Response};
use engram_loop::{Action, Class, Error, Evolve, Evolved, Loop, LoopStatus, Memory, Rule, Verb};
use engram_model::text::count;
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Pager, Tab},
    refusal::Refusal,
    troubles::Chore,
};

#[derive(Template)]
#[template(path = "maintenance.html")]
struct MaintenancePage<'a> {
    csrf_token: &'a str,
    domains: Vec<DomainMaintenance>,
}

struct DomainMaintenance {
    name: String,
    /// Holds only the findings on the page that is shown.
    sweep: Evolved,
    pager: Pager,
    loops: Vec<LoopCard>,
    troubles: BTreeMap<Chore, String>,
    may_fix: bool,
    may_dismiss: bool,
}

struct LoopCard {
    kind: Loop,
    status: LoopStatus,
    /// Only someone who may run a loop sees what it did, and why it failed or is paused.
    may_run: bool,
}

#[derive(Deserialize)]
pub(crate) struct FixForm {
    domain: String,
}

#[derive(Deserialize)]
pub(crate) struct DismissForm {
    domain: String,
    path: String,
    rule: String,
    scope: String,
    reason: String,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Maintenance, maintenance_page).await
}

/// Applies the mechanical findings of one domain.
pub(crate) async fn fix(visit: Visit, Form(form): Form<FixForm>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Use(Verb::Fix), &form.domain)?;
        memory.writer().fix(&sweep_of(domain))?;
        Ok(Answer::Redirect(Tab::Maintenance.path().into()))
    };
    visit.respond(Tab::Maintenance, handler).await
}

/// Silences one finding until its evidence changes.
pub(crate) async fn dismiss(
    visit: Visit,
    Form(form): Form<DismissForm>,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Use(Verb::Edit), &form.domain)?;
        let rule = Rule::named(&form.rule)
            .ok_or_else(|| Refusal::invalid("there is no such rule; load the page again"))?;
        let reason = form.reason.trim();
        if reason.is_empty() {
            return Err(Refusal::invalid("say why the finding is fine as it is"));
        }
        let mut writer = memory.writer();
        writer.domains = vec![domain.to_owned()];
        writer.ack(&form.path, rule, Some(&form.scope), Some(reason))?;
        Ok(Answer::Redirect(Tab::Maintenance.path().into()))
    };
    visit.respond(Tab::Maintenance, handler).await
}

fn maintenance_page(visit: &Visit) -> Result<Answer, Refusal> {
    let mut domains = Vec::new();
    for domain in visit.domains_for(Action::Read) {
        domains.push(describe_domain(visit, domain)?);
    }
    let page = MaintenancePage {
        csrf_token: &visit.visitor.secret,
        domains,
    };
    Answer::page("Maintenance", &page)
}

fn describe_domain(visit: &Visit, domain: &str) -> Result<DomainMaintenance, Refusal> {
    let memory = &visit.visitor.memory;
    let may_fix = memory.may(Action::Use(Verb::Fix), domain);
    // The reasons can name the server's files and remotes, which a mere reader has no use for.
    let troubles = if may_fix {
        visit.app.troubles.in_domain(domain)
    } else {
        BTreeMap::new()
    };

    let requested = visit.paging.requested_range(domain);
    let mut sweep = findings_in(memory, domain, &requested)?;
    let pager = visit.paging.pager(domain, sweep.total);
    if pager.range().start != requested.start {
        // The page that was asked for is past the end, so the last one is shown.
        sweep = findings_in(memory, domain, &pager.range())?;
    }
    Ok(DomainMaintenance {
        name: domain.to_owned(),
        sweep,
        pager,
        loops: loop_cards(memory, domain),
        troubles,
        may_fix,
        may_dismiss: memory.may(Action::Use(Verb::Edit), domain),
    })
}

/// Returns a part of the domain's queue. The memory sweeps again only after a file has changed.
fn findings_in(memory: &Memory, domain: &str, positions: &Range<usize>) -> Result<Evolved, Error> {
    let mut request = sweep_of(domain);
    request.offset = positions.start;
    request.limit = Some(positions.len());
    memory.evolve(&request)
}

/// Returns a card for each loop that is switched on in `domain`.
fn loop_cards(memory: &Memory, domain: &str) -> Vec<LoopCard> {
    let mut cards = Vec::new();
    for kind in [Loop::Evolve, Loop::Reflect, Loop::Learn] {
        // There is no heartbeat for a loop that is switched off.
        let Ok(heartbeat) = memory.heartbeat(kind, Some(domain)) else {
            continue;
        };
        match heartbeat.status() {
            Ok(status) => cards.push(LoopCard {
                kind,
                status,
                may_run: memory.may(Action::Run(kind), domain),
            }),
            Err(error) => {
                let error_kind = error.kind();
                tracing::warn!(domain, %kind, ?error_kind, "a loop's status can't be read");
            }
        }
    }
    cards
}

fn sweep_of(domain: &str) -> Evolve {
    let mut request = Evolve::default();
    request.domains = vec![domain.to_owned()];
    request
}
