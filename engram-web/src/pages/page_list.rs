//! The list of every domain's reflections, which are the pages that an agent writes for people.

use askama::Template;
use axum::response::Response;
use engram_loop::PageInfo;
use engram_model::text::count;

use super::visit::{Answer, Visit};
use crate::{
    accounts::Right,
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
    let visitor = &visit.visitor;
    let mut domains = Vec::new();
    for domain in visitor.domains(Right::Comment) {
        let Ok(pages) = visitor.pages(&domain)?.reflection_pages(Some(&domain)) else {
            continue;
        };
        domains.push(DomainPages {
            may_curate: visitor.has(&domain, Right::Curate),
            pages: visit.paging.page_of(&domain, pages),
            name: domain,
        });
    }
    let page = PageListPage {
        domains,
        has_rights: !visitor.rights.is_empty() || visitor.account.is_none(),
    };
    Answer::page("Pages", &page)
}

/// Returns a page's headings on one line.
fn outline(page: &PageInfo) -> String {
    without_names(&page.headings.join(" · "))
}
