use askama::Template;
use axum::{Extension, Form, extract::State, response::Response};
use engram_loop::{Decision, Learning, Reading};
use engram_model::Engram;
use serde::Deserialize;

use super::{Answer, Shared, Who, href, page, respond};
use crate::{
    Right,
    error::Refusal,
    markdown::{self, Links},
    visitor::Visitor,
};

#[derive(Template)]
#[template(path = "learning.html")]
struct View<'a> {
    visitor: &'a Visitor,
    all: Vec<Learning>,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Review<'a> {
    visitor: &'a Visitor,
    action: &'a Action,
    reading: &'a Reading,
    body: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Action {
    domain: String,
    action: String,
    id: String,
    text: String,
}

fn html(text: &str) -> String {
    markdown::render(text, &Links::NONE)
}

pub(super) async fn show(State(app): Shared, Extension(visitor): Who) -> Response {
    respond(app, visitor, "/learning", |_, visitor| {
        let all = if visitor.domains(Right::Read).is_empty() {
            Vec::new()
        } else {
            visitor.memory.learner().overview()?
        };
        page("Learning", &View { visitor, all })
    })
    .await
}

pub(super) async fn act(
    State(app): Shared,
    Extension(visitor): Who,
    Form(action): Form<Action>,
) -> Response {
    respond(app, visitor, "/learning", move |_, visitor| {
        let (mut learner, id) = (visitor.memory.learner(), &action.id);
        let right = match &*action.action {
            "accept" | "reject" => Right::Curate,
            "apply" | "discard" => Right::Admin,
            _ => Right::Write,
        };
        learner.domains = vec![visitor.need(&action.domain, right)?.to_owned()];
        match &*action.action {
            "keep" => _ = learner.decide(id, &Decision::Keep)?,
            "revert" => _ = learner.decide(id, &Decision::Revert)?,
            "accept" => _ = learner.decide(id, &Decision::Accept(Some(action.text.clone())))?,
            "reject" => _ = learner.decide(id, &Decision::Reject)?,
            "apply" | "discard" => learner.clear_canary(action.action == "apply")?,
            "answer" => {
                let reading = learner.answer(id, &action.text)?;
                let body = html(Engram::parse(&reading.path, reading.content.as_bytes()).body());
                return page(
                    "Review",
                    &Review {
                        visitor,
                        action: &action,
                        reading: &reading,
                        body,
                    },
                );
            }
            grade => {
                _ = learner.grade(
                    id,
                    grade.parse().map_err(|_| {
                        Refusal::invalid("there is no such action; load the page again")
                    })?,
                )?
            }
        }
        Ok(Answer::Go("/learning".into()))
    })
    .await
}
