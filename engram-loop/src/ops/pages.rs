//! Reads the pages for people, their links and their queue.

use std::collections::HashSet;

use engram_model::Address;
use engram_reflect::{Item, Knowledge, PageInfo, PageSection, Thread};
use serde::Serialize;

use crate::{Action, Error, caller::Caller, domain::Domain, ledgers::usage::Doubts};

/// Why a section is out of date, for someone who may not know the engrams behind it.
const STALE_WITHOUT_DETAIL: &str = "what it rests on has changed";

/// What a domain's pages need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReflectQueue {
    /// The domain's name.
    pub domain: String,
    /// The pact's text.
    pub pact: String,
    /// The paths of the pages within `reflections/`.
    pub pages: Vec<String>,
    /// What needs doing, the most pressing first.
    pub items: Vec<Item>,
    /// How many threads wait for a person.
    pub open_threads: usize,
}

/// A page for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReflectionPage {
    /// The page's markdown, without frontmatter.
    pub content: String,
    /// The threads on the page.
    pub threads: Vec<Thread>,
}

/// Where a link on a page for people leads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PageLink {
    /// To the page of the same domain with this path within `reflections/`.
    Page(String),
    /// To an engram that the actor may read.
    Engram(Address),
}

pub(crate) fn queue(caller: &Caller, domain: Option<&str>) -> Result<ReflectQueue, Error> {
    let domain = caller.with_pages(domain)?;
    caller.access.require(Action::Curate, Some(domain))?;
    derive_queue(caller, domain)
}

/// Derives the queue from the files. Within a run, it holds only what is left of that run's items.
pub(crate) fn derive_queue(caller: &Caller, domain: &Domain) -> Result<ReflectQueue, Error> {
    let reflections = domain.reflections()?;
    let engrams = caller.engrams(domain)?;
    let mut items = reflections.queue(&Knowledge::new(&domain.name, &engrams, caller.today()))?;
    if let Some(run) = caller.access.run() {
        items.retain(|item| run.places.contains(&item.place()));
    }
    let threads = reflections
        .pages()
        .flat_map(|page| reflections.threads(page));
    Ok(ReflectQueue {
        domain: domain.name.clone(),
        pact: reflections.text("PACT.md")?,
        pages: reflections.pages().map(str::to_owned).collect(),
        open_threads: threads.filter(Thread::waits_for_person).count(),
        items,
    })
}

pub(crate) fn outline(caller: &Caller, domain: Option<&str>) -> Result<Vec<PageInfo>, Error> {
    Ok(caller.with_pages(domain)?.reflections()?.outline())
}

pub(crate) fn threads(caller: &Caller, domain: &str) -> Result<Vec<(String, Thread)>, Error> {
    let reflections = caller.with_pages(Some(domain))?.reflections()?;
    let mut threads = Vec::new();
    for page in reflections.pages() {
        let on_page = reflections.threads(page).into_iter();
        threads.extend(on_page.map(|thread| (page.to_owned(), thread)));
    }
    Ok(threads)
}

pub(crate) fn page(
    caller: &Caller,
    domain: Option<&str>,
    page: &str,
) -> Result<ReflectionPage, Error> {
    let reflections = domain_of_page(caller, domain, page)?.reflections()?;
    Ok(ReflectionPage {
        content: reflections.text(page)?,
        threads: reflections.threads(page),
    })
}

pub(crate) fn sections(
    caller: &Caller,
    domain: Option<&str>,
    page: &str,
) -> Result<Vec<PageSection>, Error> {
    let domain = domain_of_page(caller, domain, page)?;
    let engrams = caller.engrams(domain)?;
    let knowledge = Knowledge::new(&domain.name, &engrams, caller.today());
    let mut sections = domain.reflections()?.sections(page, &knowledge)?;
    let doubts = Doubts::new(caller);
    for cited in sections.iter_mut().flat_map(|section| &mut section.sources) {
        cited.is_contradicted = doubts.is_contradicted(&domain.name, &cited.path);
    }
    if !caller.access.may(Action::Read, domain) {
        for section in &mut sections {
            section.sources.clear();
            if let Some(reason) = &mut section.stale {
                *reason = STALE_WITHOUT_DETAIL.to_owned();
            }
        }
    }
    Ok(sections)
}

/// Returns the domain that has `page`. The pact is only for those who curate.
fn domain_of_page<'a>(
    caller: &'a Caller,
    name: Option<&str>,
    page: &str,
) -> Result<&'a Domain, Error> {
    let domain = caller.with_pages(name)?;
    if engram_reflect::is_pact(page) {
        caller.access.require(Action::Curate, Some(domain))?;
    }
    Ok(domain)
}

pub(crate) fn links(
    caller: &Caller,
    domain: Option<&str>,
    page: &str,
    urls: &[String],
) -> Result<Vec<Option<PageLink>>, Error> {
    let domain = caller.with_pages(domain)?;
    let reflections = domain.reflections()?;
    let pages: HashSet<&str> = reflections.pages().collect();
    let folder = &page[..page.rfind('/').map_or(0, |slash| slash + 1)];
    let to_page = |name: &str| {
        let mut candidates = [format!("{folder}{name}"), name.to_owned()].into_iter();
        candidates
            .find(|path| pages.contains(path.as_str()))
            .map(PageLink::Page)
    };
    let mut links: Vec<_> = urls.iter().map(|url| to_page(name_in(url))).collect();

    if links.contains(&None) && caller.access.may(Action::Read, domain) {
        caller.with_graph(|graph| {
            for (link, url) in links.iter_mut().zip(urls) {
                if link.is_none()
                    && let Some(node) = graph.find_from(&domain.name, name_in(url))
                {
                    *link = Some(PageLink::Engram(graph.address(node)));
                }
            }
            Ok(())
        })?;
    }
    Ok(links)
}

/// Says which engram each of `urls` leads to, in a text of `domain` that is not saved yet.
pub(crate) fn engrams_linked(
    caller: &Caller,
    domain: &str,
    urls: &[String],
) -> Result<Vec<Option<Address>>, Error> {
    let domain = caller.domain(domain)?;
    caller.with_graph(|graph| {
        let nodes = urls
            .iter()
            .map(|url| graph.find_from(&domain.name, name_in(url)));
        Ok(nodes.map(|node| Some(graph.address(node?))).collect())
    })
}

/// Returns the name that a link's URL gives, without its anchor and the steps that lead up to it.
fn name_in(url: &str) -> &str {
    let target = url.split('#').next().unwrap_or_default();
    target.trim_start_matches("../").trim_start_matches("./")
}
