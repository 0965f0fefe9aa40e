//! Puts the frame around a page: its head, the bar of tabs, the style and the script.

use askama::Template;
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};

use super::{FormTokens, Receipt, Tab, sentence};
use crate::{fields::Fields, refusal::Refusal, secret, visitor::Visitor};

/// Lets a page load nothing from another site, send forms only to this one, and stand in no other
/// site's frame.
pub(crate) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; img-src 'self' data:; \
    media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const STYLE: &str = concat!(
    include_str!("../../assets/style.css"),
    include_str!("../../assets/prose.css"),
    include_str!("../../assets/work.css"),
);
const SCRIPT: &str = concat!(
    include_str!("../../assets/script.js"),
    include_str!("../../assets/drafts.js"),
    include_str!("../../assets/completion.js"),
);
const ICON: &str = "data:image/svg+xml,\
    %3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E\
    %3Ccircle cx='4' cy='4' r='2.6' fill='none' stroke='%231f7a68' stroke-width='1.6'/%3E\
    %3C/svg%3E";

/// A rendered page that has no frame yet.
pub(crate) struct Page {
    pub(crate) status: StatusCode,
    /// What the form that led here has done.
    pub(crate) receipt: Option<Receipt>,
    /// Whether the answer to its form may send the browser to another site.
    leads_away: bool,
    title: String,
    body: String,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    page: &'a Page,
    nonce: &'a str,
    tabs: Vec<Tab>,
    current_tab: Option<Tab>,
    account: Option<&'a str>,
    tokens: FormTokens,
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct RefusalPage<'a> {
    title: &'a str,
    message: String,
    is_missing: bool,
    /// What the person had typed into the form that is refused.
    typed: Vec<&'a str>,
}

impl Page {
    pub(crate) fn new(title: &str, body: &impl Template) -> Result<Self, Refusal> {
        Ok(Self {
            status: StatusCode::OK,
            receipt: None,
            leads_away: false,
            title: title.to_owned(),
            body: body.render()?,
        })
    }

    /// Returns the page that explains a refusal, and gives back the text of the refused `form`.
    pub(crate) fn explaining(refusal: &Refusal, form: &Fields) -> Result<Self, Refusal> {
        let title = match refusal.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::FORBIDDEN => "You may not do that",
            StatusCode::CONFLICT => "Someone was quicker",
            StatusCode::SERVICE_UNAVAILABLE => "Not available now",
            _ => "That did not work",
        };
        let body = RefusalPage {
            title,
            message: sentence(&refusal.message),
            is_missing: refusal.status == StatusCode::NOT_FOUND,
            typed: form.typed(),
        };
        Ok(Self::new(title, &body)?.refused_with(Some(refusal)))
    }

    /// Gives the page the status of the refusal that it shows, if it shows one.
    pub(crate) fn refused_with(mut self, refusal: Option<&Refusal>) -> Self {
        self.status = refusal.map_or(self.status, |refusal| refusal.status);
        self
    }

    /// Lets the page's form lead to another site. Browsers hold each redirect that follows a form
    /// to the page's policy, so no list of sites would do.
    pub(crate) fn leading_to_other_sites(mut self) -> Self {
        self.leads_away = true;
        self
    }

    /// Frames the page. Someone who has not signed in sees no tabs.
    pub(crate) fn respond(
        &self,
        current_tab: Option<Tab>,
        visitor: Option<&Visitor>,
    ) -> Result<Response, Refusal> {
        // The style and the script stand in the page under a nonce, so that no route has to be
        // open to strangers for them.
        let nonce = secret::random();
        let mut policy = format!(
            "{CONTENT_SECURITY_POLICY}; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
        );
        if self.leads_away {
            policy = policy.replace("form-action 'self'; ", "");
        }
        let frame = Frame {
            page: self,
            nonce: &nonce,
            tabs: visitor.map(Tab::shown_to).unwrap_or_default(),
            current_tab,
            account: visitor.and_then(|visitor| visitor.account.as_deref()),
            tokens: FormTokens::new(visitor.map_or("", |visitor| &visitor.secret)),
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
