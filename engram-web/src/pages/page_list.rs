//! The list of every domain's reflections, which are the pages that an agent writes for people.

use askama::Template;
use axum::response::Response;
use engram_loop::{Action, ErrorKind, PageInfo};
use engram_model::text::count;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Paged, Tab},
    markdown::without_names,
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "pages.html")]
struct PageListPage {
    domains: Vec<DomainPages>,
    /// An account with no right anywhere is told to ask for one.
    has_rights: bool,
}

struct DomainPages {
    name: String,
    pages: Paged<PageInfo>,
    may_curate: bool,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Pages, page_list).await
}

fn page_list(visit: &Visit) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let names = visit.domains_for(Action::ReadPages);
    let mut domains = Vec::new();
    for &domain in &names {
        match memory.reflection_pages(Some(domain)) {
            Ok(pages) => domains.push(DomainPages {
                name: domain.to_owned(),
                pages: visit.paging.page_of(domain, pages),
                may_curate: memory.may(Action::Curate, domain),
            }),
            // This is the answer for a domain that has its reflections switched off.
            Err(error) if error.kind() == ErrorKind::InvalidInput => {}
            Err(error) => tracing::warn!(domain, kind = ?error.kind(), "pages can't be listed"),
        }
    }
    let page = PageListPage {
        domains,
        has_rights: !names.is_empty() || visit.visitor.account.is_none(),
    };
    Answer::page("Pages", &page)
}

/// Returns a page's headings on one line.
fn outline(page: &PageInfo) -> String {
    without_names(&page.headings.join(" · "))
}
