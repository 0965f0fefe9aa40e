//! The pages, and the frame around each.

mod engram;
mod learning;
mod maintenance;
mod people;
mod reflection;
mod search;
pub(crate) mod sign_in;

use std::sync::Arc;

use askama::Template;
use axum::{
    Extension, Router,
    extract::State,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use engram_loop::Address;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Right, error::Refusal, guard::POLICY, secret, server::App, visitor::Visitor};

const STYLE: &str = include_str!("../../assets/style.css");
const SCRIPT: &str = include_str!("../../assets/script.js");

type Shared = State<Arc<App>>;
type Who = Extension<Visitor>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(search::show))
        .route("/engrams/{domain}/{*permalink}", get(engram::show))
        .route(
            "/maintenance",
            get(maintenance::show).post(maintenance::fix),
        )
        .route("/pages", get(reflection::list))
        .route(
            "/pages/{domain}/{*page}",
            get(reflection::show).post(reflection::change),
        )
        .route("/learning", get(learning::show).post(learning::act))
        .route("/people", get(people::show).post(people::change))
        .route("/sign-out", post(sign_in::out))
}

enum Answer {
    Page(StatusCode, String, String),
    Go(String),
}

fn page(title: impl Into<String>, body: &impl Template) -> Result<Answer, Refusal> {
    Ok(Answer::Page(StatusCode::OK, title.into(), body.render()?))
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    body: &'a str,
    nonce: &'a str,
    here: &'a str,
    tabs: Vec<(&'static str, &'static str)>,
    visitor: Option<&'a Visitor>,
}

#[derive(Template)]
#[template(
    source = r#"<div class="empty"><h1>{{ title }}</h1><p>{{ why }}</p><p><a href="/">Back to the start</a></p></div>"#,
    ext = "html"
)]
struct Problem<'a> {
    title: &'a str,
    why: &'a str,
}

/// Style and script stand in the page under a nonce, so that no route is open for them.
fn frame(
    status: StatusCode,
    title: &str,
    body: &str,
    here: &str,
    visitor: Option<&Visitor>,
) -> Response {
    let all = [
        ("/", "Search", Right::Read),
        ("/pages", "Pages", Right::Comment),
        ("/maintenance", "Maintenance", Right::Read),
        ("/learning", "Learning", Right::Read),
        ("/people", "People", Right::Admin),
    ];
    let is_open = |path, right| {
        visitor.is_some_and(|own| {
            !own.domains(right).is_empty() && (path != "/people" || own.account.is_some())
        })
    };
    let tabs = all
        .into_iter()
        .filter(|&(path, _, right)| is_open(path, right))
        .map(|(path, name, _)| (path, name))
        .collect();
    let nonce = secret::random();
    let policy = format!("{POLICY}; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'");
    let html = Frame {
        title,
        body,
        nonce: &nonce,
        here,
        tabs,
        visitor,
    }
    .render();
    html.map(|html| {
        (
            status,
            [(header::CONTENT_SECURITY_POLICY, policy)],
            Html(html),
        )
    })
    .map_err(Refusal::from)
    .into_response()
}

/// Runs `make` for the visitor, and frames its page or its refusal.
async fn respond(
    app: Arc<App>,
    visitor: Visitor,
    here: &str,
    make: impl FnOnce(&App, &Visitor) -> Result<Answer, Refusal> + Send + 'static,
) -> Response {
    let (shared, own) = (app.clone(), visitor.clone());
    match app.work(move || make(&shared, &own)).await {
        Ok(Answer::Page(status, title, body)) => frame(status, &title, &body, here, Some(&visitor)),
        Ok(Answer::Go(path)) => {
            app.host.wake();
            Redirect::to(&path).into_response()
        }
        Err(Refusal(status, why)) => {
            let title = if status == StatusCode::NOT_FOUND {
                "Not found"
            } else {
                "That did not work"
            };
            frame(
                status,
                title,
                &Problem { title, why: &why }.render().unwrap_or_default(),
                here,
                Some(&visitor),
            )
        }
    }
}

fn encoded(text: &str) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    utf8_percent_encode(text, KEPT).to_string()
}

fn href(address: &Address) -> String {
    format!(
        "/engrams/{}/{}",
        encoded(address.domain()),
        encoded(address.permalink())
    )
}

/// A moment in RFC 3339, to the minute.
fn moment(at: &str) -> String {
    at.get(..16)
        .map_or(at.to_owned(), |minute| minute.replace('T', " ") + " UTC")
}

/// Each line of a diff, with its class.
fn diff_lines(diff: &str) -> Vec<(&'static str, &str)> {
    let lines = diff
        .lines()
        .skip_while(|line| !line.starts_with("@@"))
        .filter(|line| !line.starts_with("@@"))
        .take(200);
    lines
        .map(|line| {
            (
                if line.starts_with('+') {
                    "ins"
                } else if line.starts_with('-') {
                    "del"
                } else {
                    "same"
                },
                line,
            )
        })
        .collect()
}
