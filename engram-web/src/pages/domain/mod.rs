//! The list of domains, and each one's home: what changed, what waits and how its loops ran.

pub(crate) mod browse;

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, List, Listing, Memory, Order, Verb};
use engram_model::text::count;

use self::browse::FacetLinks;
use super::{
    history::ChangeList,
    loops::LoopCards,
    maintenance::{findings_in, queue_href},
    visit::{Answer, Visit},
};
use crate::{
    fields::Fields,
    html::{self, Tab},
    refusal::Refusal,
};

const MAX_CHANGES: usize = 6;
const MAX_LATEST_ENGRAMS: usize = 6;

#[derive(Template)]
#[template(path = "domains.html")]
struct DomainsPage<'a> {
    domains: Vec<DomainCard<'a>>,
}

struct DomainCard<'a> {
    name: &'a str,
    /// How many engrams it has, or why it can't be read.
    size: Result<usize, String>,
}

#[derive(Template)]
#[template(path = "domain.html")]
struct HomePage<'a> {
    domain: &'a str,
    href: String,
    /// The engrams that were last written, among all of them.
    latest: Listing,
    facets: FacetLinks,
    changes: ChangeList<'a>,
    waiting: Vec<Waiting>,
    loops: LoopCards,
    may_write: bool,
}

/// How many things of one kind wait, and where they are dealt with.
struct Waiting {
    number: usize,
    noun: &'static str,
    href: String,
}

pub(crate) async fn list(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let mut names = visit.domains_for(Action::Read);
        names.extend(memory.unavailable_domains().map(|(name, _)| name));
        let cards = names.into_iter().map(|name| {
            let mut request = list_of(name);
            request.limit = 0;
            let size = memory.list(&request).map(|listing| listing.total);
            DomainCard {
                name,
                size: size.map_err(|error| html::sentence(&error.for_remote_caller())),
            }
        });
        Answer::page(
            "Domains",
            &DomainsPage {
                domains: cards.collect(),
            },
        )
    };
    visit.respond(Tab::Domains, handler).await
}

pub(crate) async fn home(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Domains, move |visit| home_page(visit, &domain))
        .await
}

fn home_page(visit: &Visit, domain: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Read, domain)?;
    let mut request = list_of(domain);
    request.order = Order::Modified;
    request.limit = MAX_LATEST_ENGRAMS;
    request.with_facets = true;
    let latest = memory.list(&request)?;
    let changes = memory.log(&request.domains, None, MAX_CHANGES)?;
    let page = HomePage {
        domain,
        href: html::domain_href(domain),
        facets: FacetLinks::new(domain, &latest, &Fields::default()),
        latest,
        changes: ChangeList::new(visit, domain, None, changes),
        waiting: waiting_in(memory, domain)?,
        loops: LoopCards::of(visit, domain),
        may_write: memory.may(Action::Use(Verb::Write), domain),
    };
    Answer::page(domain, &page)
}

fn waiting_in(memory: &Memory, domain: &str) -> Result<Vec<Waiting>, Refusal> {
    let mut learner = memory.learner();
    learner.domains = vec![domain.to_owned()];
    // A domain may have its pages switched off.
    let pages = memory.reflection_pages(Some(domain)).unwrap_or_default();
    let mut waiting = vec![
        Waiting {
            number: findings_in(memory, domain, &(0..0))?.total,
            noun: "finding",
            href: queue_href(domain),
        },
        Waiting {
            number: learner
                .overview()?
                .iter()
                .map(|learning| learning.waiting())
                .sum(),
            noun: "decision",
            href: Tab::Learning.path().into(),
        },
        Waiting {
            number: pages.iter().map(|page| page.open_threads).sum(),
            noun: "question",
            href: Tab::Inbox.path().into(),
        },
    ];
    waiting.retain(|waiting| waiting.number > 0);
    Ok(waiting)
}

fn list_of(domain: &str) -> List {
    let mut request = List::default();
    request.domains = vec![domain.to_owned()];
    request
}
