//! The page that shows each domain's loops and the findings of its sweep, with what settles each.

pub(crate) mod drift;
mod remedies;

use std::{collections::BTreeMap, ops::Range};

use askama::Template;
use axum::response::Response;
use engram_loop::{
    Action, Class, Error, Evolve, Evolved, Finding, Memory, Rule, Verb, plumbing::Evidence,
};
use engram_model::text::count;

use self::remedies::{Remedy, remedies_for};
use super::{
    loops::LoopCards,
    visit::{Answer, Visit},
};
use crate::{
    html::{self, FormTokens, Pager, Tab},
    refusal::Refusal,
    troubles::Chore,
};

#[derive(Template)]
#[template(path = "maintenance.html")]
struct MaintenancePage<'a> {
    tokens: &'a FormTokens,
    domains: Vec<DomainMaintenance>,
    /// Why each domain that can't be swept is left out.
    failures: Vec<String>,
}

struct DomainMaintenance {
    name: String,
    sweep: Evolved,
    /// The findings on the page that is shown.
    entries: Vec<Entry>,
    pager: Pager,
    loops: LoopCards,
    troubles: BTreeMap<Chore, String>,
    may_fix: bool,
    may_edit: bool,
}

/// One finding in the queue.
struct Entry {
    finding: Finding,
    evidence: Option<Evidence>,
    remedies: &'static [Remedy],
    /// The id of its place in the queue. Once it is settled, the next finding has that place.
    id: String,
    /// The link to that place.
    back: String,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Maintenance, maintenance_page).await
}

/// Applies the mechanical findings of one domain, or only those of one rule.
pub(crate) async fn fix(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Use(Verb::Fix), visit.fields.get("domain"))?;
        let mut request = sweep_of(domain);
        if let Some(name) = visit.fields.sent("rule") {
            request.rules.push(rule_named(name)?);
        }
        let written = memory.writer().fix(&request)?;
        let message = format!("Fixed {}.", count(written.fixed.len(), "finding"));
        Ok(visit.changed(
            &message,
            domain,
            written,
            visit.back().unwrap_or(Tab::Maintenance.path()),
        ))
    };
    visit.respond(Tab::Maintenance, handler).await
}

/// Silences one finding until its evidence changes.
pub(crate) async fn dismiss(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let fields = &visit.fields;
        let domain = memory.require(Action::Use(Verb::Edit), fields.get("domain"))?;
        let rule = rule_named(fields.get("rule"))?;
        let Some(reason) = fields.filled("reason") else {
            return Err(Refusal::invalid("say why the finding is fine as it is"));
        };
        let mut writer = memory.writer();
        writer.domains = vec![domain.to_owned()];
        let written = writer.ack(
            fields.get("path"),
            rule,
            Some(fields.get("scope")),
            Some(&reason),
        )?;
        let path = visit.back().unwrap_or(Tab::Maintenance.path());
        Ok(visit.changed("The finding is dismissed.", domain, written, path))
    };
    visit.respond(Tab::Maintenance, handler).await
}

fn maintenance_page(visit: &Visit) -> Result<Answer, Refusal> {
    let mut page = MaintenancePage {
        tokens: &visit.tokens,
        domains: Vec::new(),
        failures: Vec::new(),
    };
    let mut names = visit.domains_for(Action::Read);
    names.extend(
        visit
            .visitor
            .memory
            .unavailable_domains()
            .map(|(name, _)| name),
    );
    for name in names {
        match describe_domain(visit, name) {
            Ok(domain) => page.domains.push(domain),
            Err(refusal) => page.failures.push(format!("{name}: {}", refusal.message)),
        }
    }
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
    let mut entries = Vec::new();
    for (position, finding) in std::mem::take(&mut sweep.report.findings)
        .into_iter()
        .enumerate()
    {
        let id = format!("{}-{position}", pager.anchor());
        entries.push(Entry {
            // A file that can't be read is a finding too, and has nothing more to show.
            evidence: memory.evidence(&finding).unwrap_or_default(),
            remedies: remedies_for(finding.rule),
            back: format!("{}#{id}", visit.keeping_page(Tab::Maintenance.path())),
            finding,
            id,
        });
    }
    Ok(DomainMaintenance {
        name: domain.to_owned(),
        sweep,
        entries,
        pager,
        loops: LoopCards::of(visit, domain),
        troubles,
        may_fix,
        may_edit: memory.may(Action::Use(Verb::Edit), domain),
    })
}

/// Returns a part of the domain's queue. The memory sweeps again only after a file has changed.
pub(super) fn findings_in(
    memory: &Memory,
    domain: &str,
    positions: &Range<usize>,
) -> Result<Evolved, Error> {
    let mut request = sweep_of(domain);
    request.offset = positions.start;
    request.limit = Some(positions.len());
    memory.evolve(&request)
}

/// Returns the link to the domain's queue.
pub(super) fn queue_href(domain: &str) -> String {
    format!(
        "{}#list-{}",
        Tab::Maintenance.path(),
        html::url_encoded(domain)
    )
}

fn sweep_of(domain: &str) -> Evolve {
    let mut request = Evolve::default();
    request.domains = vec![domain.to_owned()];
    request
}

fn rule_named(name: &str) -> Result<&'static Rule, Refusal> {
    Rule::named(name).ok_or_else(|| Refusal::invalid("there is no such rule; load the page again"))
}
