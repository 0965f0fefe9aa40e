//! The page on which a domain's administrator gives and takes rights.

use askama::Template;
use axum::{Form, response::Response};
use engram_loop::Action;
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    accounts::{Accounts, Right},
    html::{Paged, Tab},
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    csrf_token: &'a str,
    /// Where the forms are sent.
    form_href: String,
    domains: Vec<DomainRights>,
}

struct DomainRights {
    name: String,
    /// The right that every account has in the domain.
    shared: Option<Right>,
    accounts: Paged<AccountRow>,
}

struct AccountRow {
    name: String,
    is_agent: bool,
    /// The right that was granted to this account, leaving out the shared one.
    right: Option<Right>,
}

#[derive(Deserialize)]
pub(crate) struct GrantForm {
    domain: String,
    /// The account's name, or nothing to set the right of every account.
    name: String,
    /// The right's name, or nothing to take the right away.
    right: String,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::People, people_page).await
}

pub(crate) async fn change(visit: Visit, Form(form): Form<GrantForm>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| grant(visit, &form);
    visit.respond(Tab::People, handler).await
}

fn people_page(visit: &Visit) -> Result<Answer, Refusal> {
    let visitor = &visit.visitor;
    let accounts = visit.app.accounts()?;
    let everyone = accounts.list(&visitor.memory);
    let mut domains = Vec::new();
    for (domain, folder) in visitor.memory.roots() {
        if !visit.app.is_shared || !visitor.memory.may(Action::Administer, domain) {
            continue;
        }
        let rows = everyone.iter().map(|account| AccountRow {
            name: account.name.clone(),
            is_agent: account.agent,
            right: accounts.granted_right(&account.name, folder),
        });
        domains.push(DomainRights {
            name: domain.to_owned(),
            shared: accounts.shared(folder),
            accounts: visit.paging.page_of(domain, rows.collect()),
        });
    }
    let page = PeoplePage {
        csrf_token: &visitor.secret,
        form_href: visit.keeping_page(Tab::People.path()),
        domains,
    };
    Answer::page("People", &page)
}

fn grant(visit: &Visit, form: &GrantForm) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Administer, &form.domain)?;
    let folder = memory.root(domain)?;
    let right = match form.right.as_str() {
        "" => None,
        name => Some(name.parse::<Right>().map_err(Refusal::invalid)?),
    };
    Accounts::update(memory.home(), |accounts| {
        if form.name.is_empty() {
            accounts.share(folder, right);
            Ok(())
        } else {
            accounts.grant(&form.name, folder, right)
        }
    })?;
    Ok(Answer::Redirect(visit.keeping_page(Tab::People.path())))
}

/// Returns whether a row's menu starts on `option`.
fn is_selected(current: &Option<Right>, option: &Right) -> bool {
    *current == Some(*option)
}
