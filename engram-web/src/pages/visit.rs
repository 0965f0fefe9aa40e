//! Runs a page's handler off the async threads, and turns its result into a response.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{FromRequestParts, Query},
    http::request::Parts,
    response::{IntoResponse, Redirect, Response},
};
use engram_loop::Action;

use crate::{
    app::App,
    html::{Page, Paging, Tab},
    refusal::Refusal,
    turns::Lane,
    visitor::Visitor,
};

/// One request from a person who has signed in.
pub(crate) struct Visit {
    pub(super) app: Arc<App>,
    pub(super) visitor: Visitor,
    pub(super) paging: Paging,
    lane: Lane,
}

/// What a handler answers with.
pub(super) enum Answer {
    Page(Page),
    /// Sends the browser to this path, so that reloading does not send a form again.
    Redirect(String),
}

impl Answer {
    pub(super) fn page(title: &str, body: &impl Template) -> Result<Self, Refusal> {
        Page::new(title, body).map(Self::Page)
    }
}

impl Visit {
    /// Returns the domains in which the visitor may do `action`, in alphabetical order.
    pub(super) fn domains_for(&self, action: Action) -> Vec<&str> {
        let mut domains: Vec<&str> = self.visitor.memory.domains_for(action).collect();
        domains.sort_unstable();
        domains
    }

    /// Returns `path` with the query that keeps the visitor on their page of a list.
    pub(super) fn keeping_page(&self, path: &str) -> String {
        format!("{path}{}", self.paging.query())
    }

    /// Runs `handler`, and frames its page or its refusal with `tab` marked as the current one.
    pub(super) async fn respond(
        self,
        tab: Tab,
        handler: impl FnOnce(&Self) -> Result<Answer, Refusal> + Send + 'static,
    ) -> Result<Response, Refusal> {
        let app = self.app.clone();
        app.turns
            .run(self.lane, move || {
                let page = match handler(&self) {
                    Ok(Answer::Page(page)) => page,
                    Ok(Answer::Redirect(path)) => {
                        // A redirect follows a change, which may have left passages with no vector.
                        self.app.host.wake_embedder();
                        return Ok(Redirect::to(&path).into_response());
                    }
                    Err(refusal) => Page::explaining(&refusal)?,
                };
                page.respond(Some(tab), Some(&self.visitor))
            })
            .await
    }
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, Refusal> {
        let Some(mut visitor) = head.extensions.remove::<Visitor>() else {
            return Err(Refusal::internal("this route has no guard"));
        };
        // A page takes several calls, which must all see the same files and look at them once.
        visitor.memory = visitor.memory.pinned();
        let Query(paging) = Query::try_from_uri(&head.uri).map_err(Refusal::invalid)?;
        let lane = if head.method.is_safe() {
            Lane::Read
        } else {
            Lane::Write
        };
        Ok(Self {
            app: app.clone(),
            visitor,
            paging,
            lane,
        })
    }
}
