//! A person's own page: their password, their sign-ins, their tokens and their connected agents.

use std::{
    cmp::Reverse,
    net::{IpAddr, SocketAddr},
};

use askama::Template;
use axum::{
    extract::ConnectInfo,
    http::{HeaderMap, StatusCode},
    response::Response,
};

use super::{
    new_password, site_url,
    tokens::{self, TokenList},
    update,
};
use crate::{
    accounts::{Connection, Right},
    html::{self, FormTokens, Receipt, Tab},
    pages::{
        github_sign_in::link_href,
        sign_in::{Verdict, check_password, client_address},
        visit::{Answer, Visit},
    },
    refusal::Refusal,
    sessions::Session,
};

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    tokens: &'a FormTokens,
    account: &'a str,
    rights: Vec<(String, Right)>,
    /// The sign-ins with their ids, the newest first.
    sessions: Vec<(String, Session)>,
    own_session_id: &'a str,
    token_list: TokenList<'a>,
    connections: Vec<(&'a str, &'a Connection)>,
    /// Their name on GitHub, if the account is linked.
    github_login: Option<&'a str>,
    /// Where they can link it, if people sign in with GitHub here.
    github_link_href: Option<String>,
    /// An account that a sign-in with GitHub has made has no password.
    has_password: bool,
    problem: Option<&'a Refusal>,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Account, |visit| account_page(visit, None))
        .await
}

pub(crate) async fn act(
    visit: Visit,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let account = own_account(visit)?;
        let outcome = match visit.fields.get("action") {
            "password" => change_password(visit, account, client_address(peer.ip(), &headers)),
            "end-sign-in" => end_sign_ins(visit, account),
            "make-token" => tokens::make(visit, account, &site_url(&headers)),
            "revoke-token" => tokens::revoke(visit, account),
            "disconnect" => disconnect(visit, account),
            "unlink-github" => unlink_github(visit, account),
            _ => Err(Refusal::unknown_action()),
        };
        match outcome {
            Ok(receipt) => Ok(visit.done(receipt, Tab::Account.path())),
            Err(refusal) => account_page(visit, Some(&refusal)),
        }
    };
    visit.respond(Tab::Account, handler).await
}

fn account_page(visit: &Visit, problem: Option<&Refusal>) -> Result<Answer, Refusal> {
    let account = own_account(visit)?;
    let accounts = visit.app.accounts()?;
    let login = accounts.login(account);
    let mut sessions = Vec::from_iter(visit.app.sessions.all()?);
    sessions.retain(|(_, session)| session.login == login);
    sessions.sort_by_key(|(_, session)| Reverse(session.started_at()));
    let has_github = visit.visitor.memory.config().github().client_id.is_some();
    let page = AccountPage {
        tokens: &visit.tokens,
        account,
        rights: Vec::from_iter(accounts.rights(account, &visit.visitor.memory)),
        sessions,
        own_session_id: &visit.visitor.session_id,
        token_list: TokenList::of(visit, &accounts, account),
        connections: accounts.connections(account),
        github_login: accounts
            .github_user(account)
            .map(|user| user.login.as_str()),
        github_link_href: has_github.then(|| link_href(&visit.visitor)),
        has_password: !accounts.is_from_github(account),
        problem,
    };
    Answer::form("Your account", &page, problem)
}

fn own_account(visit: &Visit) -> Result<&str, Refusal> {
    let message = "this server has no accounts; `engram users add NAME --admin` makes the first";
    visit
        .visitor
        .account
        .as_deref()
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, message))
}

/// Changes the password, which ends every sign-in but this one.
fn change_password(visit: &Visit, account: &str, client: IpAddr) -> Result<Receipt, Refusal> {
    let app = &visit.app;
    let password = new_password(&visit.fields)?;
    // Someone at an unlocked screen must not get more guesses here than at the sign-in form.
    match check_password(app, account, visit.fields.get("password"), client)? {
        Verdict::Right(_) => {}
        Verdict::Wrong => {
            return Err(Refusal::forbidden(
                "the present password is wrong; type it again",
            ));
        }
        Verdict::TooManyTries => {
            return Err(Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many tries; wait five minutes",
            ));
        }
    }
    let login = update(visit, |accounts| {
        accounts.set_password(account, password)?;
        Ok(accounts.login(account))
    })?;
    if let Some(login) = login {
        app.sessions.carry_over(&visit.visitor.session_id, login)?;
    }
    Ok(Receipt::new(
        "Your password is changed, and your other sign-ins have ended.",
    ))
}

/// Ends the sign-in that the form names, or with none all but this one.
fn end_sign_ins(visit: &Visit, account: &str) -> Result<Receipt, Refusal> {
    let is_meant = |id: &str| match visit.fields.sent("id") {
        Some(named) => id == named,
        None => id != visit.visitor.session_id,
    };
    visit.app.sessions.end(Some(account), is_meant)?;
    Ok(Receipt::new("Signed out there."))
}

fn disconnect(visit: &Visit, account: &str) -> Result<Receipt, Refusal> {
    update(visit, |accounts| {
        accounts.disconnect(account, visit.fields.get("id"))
    })?;
    Ok(Receipt::new("That agent is disconnected."))
}

/// Takes the link to GitHub away, which ends every sign-in but this one.
fn unlink_github(visit: &Visit, account: &str) -> Result<Receipt, Refusal> {
    if visit.app.accounts()?.is_from_github(account) {
        return Err(Refusal::invalid(
            "GitHub is your only way in; ask an administrator for a link to choose a password first",
        ));
    }
    let login = update(visit, |accounts| {
        accounts.unlink_github(account)?;
        Ok(accounts.login(account))
    })?;
    if let Some(login) = login {
        visit
            .app
            .sessions
            .carry_over(&visit.visitor.session_id, login)?;
    }
    Ok(Receipt::new(
        "Your account is no longer linked to GitHub, and your other sign-ins have ended.",
    ))
}
