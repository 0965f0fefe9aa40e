use askama::Template;
use axum::{Extension, Form, extract::State, response::Response};
use serde::Deserialize;

use super::{Answer, Shared, Who, page, respond};
use crate::{Accounts, Right, error::Refusal};

#[derive(Template)]
#[template(path = "people.html")]
struct View<'a> {
    csrf: &'a str,
    domains: Vec<(String, Vec<Row>)>,
}

/// An account's own right; with no name, what everyone has.
struct Row {
    name: String,
    is_agent: bool,
    right: Option<Right>,
}

#[derive(Deserialize)]
pub(super) struct Grant {
    domain: String,
    name: String,
    right: String,
}

pub(super) async fn show(State(app): Shared, Extension(visitor): Who) -> Response {
    respond(app, visitor, "/people", |app, visitor| {
        let (accounts, mut domains) = (app.accounts()?, Vec::new());
        for (domain, folder) in visitor
            .memory
            .roots()
            .filter(|(domain, _)| app.is_shared && visitor.has(domain, Right::Admin))
        {
            let everyone = Row {
                name: String::new(),
                is_agent: false,
                right: accounts.shared(folder),
            };
            let each = accounts.list(&visitor.memory).into_iter();
            let each = each.map(|own| Row {
                right: accounts.own_right(&own.name, folder),
                name: own.name,
                is_agent: own.agent,
            });
            domains.push((
                domain.to_owned(),
                [everyone].into_iter().chain(each).collect(),
            ));
        }
        page(
            "People",
            &View {
                csrf: &visitor.proof,
                domains,
            },
        )
    })
    .await
}

pub(super) async fn change(
    State(app): Shared,
    Extension(visitor): Who,
    Form(grant): Form<Grant>,
) -> Response {
    respond(app, visitor, "/people", move |_, visitor| {
        let folder = visitor
            .memory
            .root(visitor.need(&grant.domain, Right::Admin)?)?;
        let right = (!grant.right.is_empty())
            .then(|| grant.right.parse::<Right>())
            .transpose()
            .map_err(Refusal::invalid)?;
        Accounts::update(visitor.memory.home(), |accounts| {
            if grant.name.is_empty() {
                accounts.share(folder, right);
                return Ok(());
            }
            accounts.grant(&grant.name, folder, right)
        })?;
        Ok(Answer::Go("/people".into()))
    })
    .await
}
