//! Lets an invited person choose their password, and signs them in.

use std::sync::Arc;

use askama::Template;
use axum::{
    body::Bytes,
    extract::{RawQuery, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};

use super::new_password;
use crate::{
    accounts::Accounts, app::App, cookie, error::WebError, fields::Fields, html::Page,
    pages::sign_in::start_session, refusal::Refusal, sessions::Login, turns::Lane,
};

const SPENT: &str = "this link has been used, or is over a week old; sign in, or ask an administrator for a new one";

#[derive(Template)]
#[template(path = "invitation.html")]
struct InvitationPage<'a> {
    code: &'a str,
    /// The account that the code invites to, if it does.
    account: Option<&'a str>,
    problem: Option<&'a Refusal>,
}

/// Shows the form. Opening the link does not spend it, since chat programs open links by themselves.
pub(crate) async fn show(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
) -> Result<Response, Refusal> {
    let query = Fields::parse(query.unwrap_or_default().as_bytes());
    let worker_app = app.clone();
    app.turns
        .run(Lane::Read, move || {
            form(&worker_app, query.get("code"), None)
        })
        .await
}

pub(crate) async fn accept(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refusal> {
    let fields = Fields::parse(&body);
    let worker_app = app.clone();
    let work = move || match redeem(&worker_app, &fields) {
        Ok(login) => {
            let cookie = start_session(&worker_app, &headers, Some(login))?;
            Ok((
                cookie::set_session(&worker_app, &cookie, cookie::has_secure_origin(&headers)),
                Redirect::to("/"),
            )
                .into_response())
        }
        Err(refusal) => form(&worker_app, fields.get("code"), Some(&refusal)),
    };
    app.turns.run(Lane::Write, work).await
}

fn redeem(app: &App, fields: &Fields) -> Result<Login, Refusal> {
    let code = fields.get("code");
    let spent = || WebError::Invalid(SPENT.into());
    let account = app
        .present_accounts()?
        .invited_by(code)
        .ok_or_else(spent)?
        .to_owned();
    let password = new_password(fields)?;
    let login = Accounts::update_as(
        &app.options.memory.home,
        &format!("human:{account}"),
        |accounts| {
            // The code is checked again under the lock, so that of two requests at once only one succeeds.
            accounts.invited_by(code).ok_or_else(spent)?;
            accounts.set_password(&account, password)?;
            accounts.login(&account).ok_or_else(spent)
        },
    )?;
    Ok(login)
}

fn form(app: &App, code: &str, problem: Option<&Refusal>) -> Result<Response, Refusal> {
    let accounts = app.present_accounts()?;
    let account = accounts.invited_by(code);
    let spent = Refusal::new(StatusCode::NOT_FOUND, SPENT);
    let problem = if account.is_some() {
        problem
    } else {
        Some(&spent)
    };
    let body = InvitationPage {
        code,
        account,
        problem,
    };
    Page::new("Choose a password", &body)?
        .refused_with(problem)
        .respond(None, None)
}
