//! Lists a domain's engrams by folder, tag, type and status, and merges its tags.

use askama::Template;
use axum::{
    Json,
    extract::Path,
    response::{IntoResponse, Response},
};
use engram_loop::{Action, Listing, Verb};

use super::list_of;
use crate::{
    fields::Fields,
    html::{self, FormTokens, Pager, Tab},
    pages::visit::{Answer, Visit},
    refusal::Refusal,
};

const LIST: &str = "engrams";
/// The fields of the query that narrow the list.
const FILTERS: [&str; 4] = ["folder", "tag", "type", "status"];
/// How many values of one filter are offered. The form takes any other.
const MAX_CHOICES: usize = 20;
const MAX_COMPLETIONS: usize = 8;

#[derive(Template)]
#[template(path = "browse.html")]
struct BrowsePage<'a> {
    tokens: &'a FormTokens,
    domain: &'a str,
    href: String,
    query: &'a Fields,
    /// The filters in force, each with the link that drops it.
    filters: Vec<(String, String)>,
    listing: Listing,
    facets: FacetLinks,
    pager: Pager,
    may_write: bool,
}

/// Renders as the links that narrow a list further.
#[derive(Template)]
#[template(path = "facets.html")]
pub(super) struct FacetLinks {
    groups: Vec<(&'static str, Vec<Choice>)>,
}

struct Choice {
    label: String,
    number: usize,
    href: String,
}

impl FacetLinks {
    pub(super) fn new(domain: &str, listing: &Listing, query: &Fields) -> Self {
        let folders = Vec::from_iter(listing.folders.clone());
        let facets = &listing.facets;
        let mut groups = Vec::new();
        for (heading, filter, values, limit) in [
            ("Folders", "folder", &folders, folders.len()),
            ("Tags", "tag", &facets.tags, MAX_CHOICES),
            ("Types", "type", &facets.types, MAX_CHOICES),
            ("Statuses", "status", &facets.statuses, MAX_CHOICES),
        ] {
            let others = values
                .iter()
                .filter(|(value, _)| value != query.get(filter));
            let choices = others.take(limit).map(|(value, number)| Choice {
                label: value.clone(),
                number: *number,
                href: browse_href(domain, &query.with(filter, value)),
            });
            groups.push((heading, Vec::from_iter(choices)));
        }
        groups.retain(|(_, choices)| !choices.is_empty());
        Self { groups }
    }
}

pub(crate) async fn show(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Domains, move |visit| browse_page(visit, &domain))
        .await
}

/// Answers the editor's question for the titles that hold some text.
pub(crate) async fn titles(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let mut request = list_of(memory.require(Action::Read, &domain)?);
        request.title = visit.fields.filled("q");
        request.limit = MAX_COMPLETIONS;
        let titles = memory
            .list(&request)?
            .engrams
            .into_iter()
            .map(|engram| engram.title);
        Ok(Answer::Other(Json(Vec::from_iter(titles)).into_response()))
    };
    visit.respond(Tab::Domains, handler).await
}

pub(crate) async fn merge_tags(
    visit: Visit,
    Path(domain): Path<String>,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Use(Verb::MergeTags), &domain)?;
        let new = visit.fields.get("new").trim().trim_start_matches('#');
        let mut writer = memory.writer();
        writer.domains = vec![domain.to_owned()];
        let written = writer.merge_tags(visit.fields.get("old"), new)?;
        let tagged = browse_href(domain, &Fields::default().with("tag", new));
        Ok(visit.changed(
            "The tags are merged.",
            domain,
            written,
            visit.back().unwrap_or(&tagged),
        ))
    };
    visit.respond(Tab::Domains, handler).await
}

fn browse_page(visit: &Visit, domain: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Read, domain)?;
    let query = &visit.fields;
    let requested = visit.paging.requested_range(LIST);
    let mut request = list_of(domain);
    request.folder = query.filled("folder");
    request.tags = query.list("tag");
    request.types = query.list("type");
    request.statuses = query.list("status");
    request.title = query.filled("title");
    request.order = query.get("order").parse().unwrap_or_default();
    request.with_facets = true;
    request.offset = requested.start;
    request.limit = requested.len();
    let mut listing = memory.list(&request)?;
    let pager = visit.paging.pager(LIST, listing.total).keeping(query);
    if pager.range().start != request.offset {
        // The page that was asked for is past the end, so the last one is shown.
        request.offset = pager.range().start;
        listing = memory.list(&request)?;
    }

    let filters = FILTERS.into_iter().filter_map(|filter| {
        let label = format!("{filter}: {}", query.filled(filter)?);
        Some((label, browse_href(domain, &query.without(filter))))
    });
    let page = BrowsePage {
        tokens: &visit.tokens,
        domain,
        href: html::domain_href(domain),
        query,
        filters: filters.collect(),
        facets: FacetLinks::new(domain, &listing, query),
        listing,
        pager,
        may_write: memory.may(Action::Use(Verb::Write), domain),
    };
    Answer::page(&format!("Browse {domain}"), &page)
}

/// Returns the link to the first page of the list that `query` asks for.
fn browse_href(domain: &str, query: &Fields) -> String {
    let filters = query.without("list").without("page");
    format!("{}/browse?{}", html::domain_href(domain), filters.encoded())
}
