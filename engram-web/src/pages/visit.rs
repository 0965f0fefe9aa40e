//! Runs a page's handler off the async threads, and turns its result into a response.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{FromRequestParts, Query},
    http::request::Parts,
    response::{IntoResponse, Redirect, Response},
};
use engram_loop::{Action, Written};

use crate::{
    app::App,
    fields::Fields,
    html::{self, FormTokens, Page, Paging, Receipt, Tab, Undo},
    refusal::Refusal,
    turns::Lane,
    visitor::Visitor,
};

/// How many of a change's warnings its receipt shows.
const MAX_WARNINGS: usize = 5;

/// One request from a person who has signed in.
pub(crate) struct Visit {
    pub(super) app: Arc<App>,
    pub(super) visitor: Visitor,
    pub(super) paging: Paging,
    /// The fields of the form that was sent, or else those of the query.
    pub(super) fields: Fields,
    /// What each form on the answering page carries.
    pub(super) tokens: FormTokens,
    lane: Lane,
}

/// What a handler answers with.
pub(super) enum Answer {
    Page(Page),
    /// Sends the browser to this path, so that reloading does not send a form again.
    Redirect(String),
    /// Anything that is no page, such as a picture.
    Other(Response),
}

impl Answer {
    pub(super) fn page(title: &str, body: &impl Template) -> Result<Self, Refusal> {
        Page::new(title, body).map(Self::Page)
    }

    /// Returns the page of a form, with the status of the `problem` that it shows.
    pub(super) fn form(
        title: &str,
        body: &impl Template,
        problem: Option<&Refusal>,
    ) -> Result<Self, Refusal> {
        Ok(Self::Page(Page::new(title, body)?.refused_with(problem)))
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

    /// Whether a form was sent, and not a link followed.
    pub(super) fn is_form(&self) -> bool {
        self.lane == Lane::Write
    }

    /// Returns what the person has entered into a field, or else `default`. A link may open a form,
    /// but must not put words into it.
    pub(super) fn entered<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.fields
            .sent(name)
            .filter(|_| self.is_form())
            .unwrap_or(default)
    }

    /// Returns the page that the form asks to lead back to, such as its place in a queue.
    pub(super) fn back(&self) -> Option<&str> {
        self.fields
            .sent("back")
            .filter(|path| html::is_local_path(path))
    }

    /// Sends the browser to `path`, where it is shown `receipt`.
    pub(super) fn done(&self, receipt: Receipt, path: impl Into<String>) -> Answer {
        self.app.receipts.leave(&self.visitor, &receipt);
        Answer::Redirect(path.into())
    }

    /// Like [`done`](Self::done), for a change to `domain` that can be undone.
    pub(super) fn changed(
        &self,
        message: &str,
        domain: &str,
        written: Written,
        path: impl Into<String>,
    ) -> Answer {
        let mut receipt = Receipt::new(if written.change.is_some() {
            message
        } else {
            "Nothing has changed."
        });
        receipt
            .warnings
            .extend(written.warnings.into_iter().take(MAX_WARNINGS));
        receipt.undo = written.change.map(|change| Undo {
            change,
            domain: domain.to_owned(),
            engram: written
                .address
                .map(|address| address.to_string())
                .unwrap_or_default(),
            back: self.back().unwrap_or_default().to_owned(),
        });
        self.done(receipt, path)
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
                let mut page = match handler(&self) {
                    Ok(Answer::Page(page)) => page,
                    Ok(Answer::Other(response)) => return Ok(response),
                    Ok(Answer::Redirect(path)) => {
                        // A redirect follows a change, which may have left passages with no vector.
                        self.app.host.wake_embedder();
                        return Ok(Redirect::to(&path).into_response());
                    }
                    Err(refusal) if self.is_form() => Page::explaining(&refusal, &self.fields)?,
                    Err(refusal) => Page::explaining(&refusal, &Fields::default())?,
                };
                if !self.is_form() && page.status.is_success() {
                    page.receipt = self.app.receipts.take(&self.visitor);
                }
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
            tokens: FormTokens::new(&visitor.secret),
            fields: head.extensions.remove().unwrap_or_default(),
            visitor,
            paging,
            lane,
        })
    }
}
