//! Puts the frame around a page: its head, the bar of tabs, the style and the script.

use askama::Template;
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use engram_loop::Action;

use crate::{refusal::Refusal, secret, visitor::Visitor};

/// Lets a page load nothing, send forms only to this site, and stand in no other site's frame.
pub(crate) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; img-src data:; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const STYLE: &str = include_str!("../../assets/style.css");
const SCRIPT: &str = include_str!("../../assets/script.js");
const ICON: &str = "data:image/svg+xml,\
    %3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E\
    %3Ccircle cx='4' cy='4' r='2.6' fill='none' stroke='%231f7a68' stroke-width='1.6'/%3E\
    %3C/svg%3E";

/// A rendered page that has no frame yet.
pub(crate) struct Page {
    pub(crate) status: StatusCode,
    title: String,
    body: String,
}

/// A part of the site that has a link in the bar at the top.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Search,
    Pages,
    Maintenance,
    Learning,
    People,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    page: &'a Page,
    nonce: &'a str,
    tabs: Vec<Tab>,
    current_tab: Option<Tab>,
    visitor: Option<&'a Visitor>,
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct RefusalPage<'a> {
    title: &'a str,
    message: &'a str,
}

impl Page {
    pub(crate) fn new(title: &str, body: &impl Template) -> Result<Self, Refusal> {
        Ok(Self {
            status: StatusCode::OK,
            title: title.to_owned(),
            body: body.render()?,
        })
    }

    /// Returns the page that explains a refusal.
    pub(crate) fn explaining(refusal: &Refusal) -> Result<Self, Refusal> {
        let title = if refusal.status == StatusCode::NOT_FOUND {
            "Not found"
        } else {
            "That did not work"
        };
        let message = &refusal.message;
        let mut page = Self::new(title, &RefusalPage { title, message })?;
        page.status = refusal.status;
        Ok(page)
    }

    /// Frames the page. Someone who has not signed in sees no tabs.
    pub(crate) fn respond(
        &self,
        current_tab: Option<Tab>,
        visitor: Option<&Visitor>,
    ) -> Result<Response, Refusal> {
        let mut tabs = Tab::ALL.to_vec();
        tabs.retain(|tab| visitor.is_some_and(|visitor| tab.is_shown_to(visitor)));
        // The style and the script stand in the page under a nonce, so that no route has to be
        // open to strangers for them.
        let nonce = secret::random();
        let policy = format!(
            "{CONTENT_SECURITY_POLICY}; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
        );
        let frame = Frame {
            page: self,
            nonce: &nonce,
            tabs,
            current_tab,
            visitor,
        };
        let headers = [(header::CONTENT_SECURITY_POLICY, policy)];
        Ok((self.status, headers, Html(frame.render()?)).into_response())
    }
}

impl Frame<'_> {
    fn is_current(&self, tab: &Tab) -> bool {
        self.current_tab == Some(*tab)
    }
}

impl Tab {
    const ALL: [Self; 5] = [
        Self::Search,
        Self::Pages,
        Self::Maintenance,
        Self::Learning,
        Self::People,
    ];

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Search => "/",
            Self::Pages => "/pages",
            Self::Maintenance => "/maintenance",
            Self::Learning => "/learning",
            Self::People => "/people",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Search => "Search",
            Self::Pages => "Pages",
            Self::Maintenance => "Maintenance",
            Self::Learning => "Learning",
            Self::People => "People",
        }
    }

    /// Returns whether the tab has anything for this visitor, in any domain.
    fn is_shown_to(self, visitor: &Visitor) -> bool {
        let action = match self {
            Self::Search | Self::Maintenance | Self::Learning => Action::Read,
            Self::Pages => Action::ReadPages,
            // A server with no accounts has no people to list.
            Self::People if visitor.account.is_none() => return false,
            Self::People => Action::Administer,
        };
        visitor.memory.domains_for(action).next().is_some()
    }
}
