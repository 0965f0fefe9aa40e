//! The page that shows each domain's loops and the findings of its sweep.

use std::collections::BTreeMap;

use askama::Template;
use axum::{Form, response::Response};
use engram_loop::{Class, Evolve, Evolved, Loop, LoopStatus};
use engram_model::text::count;
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    accounts::Right,
    html::{self, Pager, Tab},
    refusal::Refusal,
    runs::right_to_run,
    troubles::Chore,
    visitor::Visitor,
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

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Maintenance, maintenance_page).await
}

/// Applies the mechanical findings of one domain.
pub(crate) async fn fix(visit: Visit, Form(form): Form<FixForm>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let domain = visit.visitor.need(&form.domain, Right::Write)?;
        visit.visitor.memory.writer().fix(&sweep_of(domain))?;
        Ok(Answer::Redirect(Tab::Maintenance.path().into()))
    };
    visit.respond(Tab::Maintenance, handler).await
}

fn maintenance_page(visit: &Visit) -> Result<Answer, Refusal> {
    let mut domains = Vec::new();
    for domain in visit.visitor.domains(Right::Read) {
        domains.push(describe_domain(visit, &domain)?);
    }
    let page = MaintenancePage {
        csrf_token: &visit.visitor.secret,
        domains,
    };
    Answer::page("Maintenance", &page)
}

fn describe_domain(visit: &Visit, domain: &str) -> Result<DomainMaintenance, Refusal> {
    let visitor = &visit.visitor;
    let may_fix = visitor.has(domain, Right::Write);
    let troubles = if may_fix {
        visit.app.troubles.in_domain(domain)
    } else {
        BTreeMap::new()
    };
    let mut request = sweep_of(domain);
    request.limit = Some(visit.paging.requested_range(domain).end);
    let mut sweep = visitor.memory.evolve(&request)?;
    let pager = visit.paging.pager(domain, sweep.total);
    sweep.report.findings.drain(..pager.range().start);
    Ok(DomainMaintenance {
        name: domain.to_owned(),
        sweep,
        pager,
        loops: loop_cards(visitor, domain),
        troubles,
        may_fix,
    })
}

/// Returns a card for each loop that is switched on in `domain`.
fn loop_cards(visitor: &Visitor, domain: &str) -> Vec<LoopCard> {
    let mut cards = Vec::new();
    for kind in [Loop::Evolve, Loop::Reflect, Loop::Learn] {
        let Ok(heartbeat) = visitor.memory.heartbeat(kind, Some(domain)) else {
            continue;
        };
        let Ok(status) = heartbeat.status() else {
            continue;
        };
        cards.push(LoopCard {
            kind,
            status,
            may_run: visitor.has(domain, right_to_run(kind)),
        });
    }
    cards
}

fn sweep_of(domain: &str) -> Evolve {
    let mut request = Evolve::default();
    request.domains = vec![domain.to_owned()];
    request
}
