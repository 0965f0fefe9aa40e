//! Lists past changes with their diffs, and takes one back.

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Address, Excerpt, LogEntry, Verb};

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Diff, FormTokens, Paged, Tab},
    refusal::Refusal,
};

const LIST: &str = "changes";
/// How many files of one change are shown with their diffs.
const MAX_FILES: usize = 10;

/// Renders as a list of changes, each with its diffs and the button that undoes it.
#[derive(Template)]
#[template(path = "changes.html")]
pub(super) struct ChangeList<'a> {
    tokens: &'a FormTokens,
    domain: &'a str,
    /// The engram whose page the list is on, and to which an undo leads back.
    engram: Option<&'a Address>,
    changes: Vec<LogEntry>,
    may_undo: bool,
}

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    domain: &'a str,
    changes: ChangeList<'a>,
    pager: html::Pager,
}

impl<'a> ChangeList<'a> {
    pub(super) fn new(
        visit: &'a Visit,
        domain: &'a str,
        engram: Option<&'a Address>,
        changes: Vec<LogEntry>,
    ) -> Self {
        Self {
            tokens: &visit.tokens,
            domain,
            engram,
            changes,
            may_undo: visit.visitor.memory.may(Action::Use(Verb::Undo), domain),
        }
    }
}

pub(crate) async fn show(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Read, &domain)?;
        // Counting the changes would read all of them. One more than is shown tells if there are more.
        let limit = visit.paging.requested_range(LIST).end.saturating_add(1);
        let changes = memory.log(&[domain.to_owned()], None, limit)?;
        let Paged { items, mut pager } = visit.paging.page_of(LIST, changes);
        pager.is_uncounted = pager.total == limit;
        let changes = ChangeList::new(visit, domain, None, items);
        Answer::page(
            "History",
            &HistoryPage {
                domain,
                changes,
                pager,
            },
        )
    };
    visit.respond(Tab::Domains, handler).await
}

/// Restores the files from before a change. It is refused if one of them has changed since.
pub(crate) async fn undo(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let memory = &visit.visitor.memory;
        let domain = memory.require(Action::Use(Verb::Undo), visit.fields.get("domain"))?;
        let written = memory.writer().undo(Some(visit.fields.get("change")))?;
        let engram = visit.fields.filled("engram");
        let path = match engram.and_then(|id| memory.read(&id, &[], &Excerpt::Lines(1, 1)).ok()) {
            Some(reading) => html::engram_href(&reading.address),
            None => format!("{}/history", html::domain_href(domain)),
        };
        Ok(visit.changed(
            "The change is undone.",
            domain,
            written,
            visit.back().unwrap_or(&path),
        ))
    };
    visit.respond(Tab::Domains, handler).await
}
