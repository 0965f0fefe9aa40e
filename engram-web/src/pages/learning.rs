//! The page on which people decide on what learning has put forward, and take their reviews.

use askama::Template;
use axum::{Form, response::Response};
use engram_loop::{Decision, Grade, Learning, Reading};
use engram_model::Engram;
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    accounts::Right,
    html::{self, Tab},
    markdown,
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "learning.html")]
struct LearningPage<'a> {
    csrf_token: &'a str,
    domains: Vec<DomainLearning>,
}

/// How learning stands in one domain, and which buttons the visitor gets there.
struct DomainLearning {
    learning: Learning,
    may_write: bool,
    may_curate: bool,
    may_administer: bool,
}

/// Shows a person's answer beside the engram, so that they can grade themselves.
#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    csrf_token: &'a str,
    form: &'a LearningForm,
    reading: &'a Reading,
    body_html: String,
}

/// What any form on the page sends.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LearningForm {
    domain: String,
    /// The value of the button that was pressed.
    action: String,
    /// The change, rule or engram that the action is about.
    id: String,
    /// A rule's wording, or the answer in a review.
    text: String,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Learning, learning_page).await
}

pub(crate) async fn act(visit: Visit, Form(form): Form<LearningForm>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| apply(visit, &form);
    visit.respond(Tab::Learning, handler).await
}

fn learning_page(visit: &Visit) -> Result<Answer, Refusal> {
    let visitor = &visit.visitor;
    let mut domains = Vec::new();
    if !visitor.domains(Right::Read).is_empty() {
        for learning in visitor.memory.learner().overview()? {
            domains.push(DomainLearning {
                may_write: visitor.has(&learning.domain, Right::Write),
                may_curate: visitor.has(&learning.domain, Right::Curate),
                may_administer: visitor.has(&learning.domain, Right::Admin),
                learning,
            });
        }
    }
    let page = LearningPage {
        csrf_token: &visitor.secret,
        domains,
    };
    Answer::page("Learning", &page)
}

fn apply(visit: &Visit, form: &LearningForm) -> Result<Answer, Refusal> {
    let visitor = &visit.visitor;
    let right = match form.action.as_str() {
        "accept" | "reject" => Right::Curate,
        "apply" | "discard" => Right::Admin,
        _ => Right::Write,
    };
    let mut learner = visitor.memory.learner();
    learner.domains = vec![visitor.need(&form.domain, right)?.to_owned()];

    if let Some(decision) = form.decision() {
        learner.decide(&form.id, &decision)?;
    } else if form.action == "apply" || form.action == "discard" {
        learner.clear_canary(form.action == "apply")?;
    } else if form.action == "answer" {
        let reading = learner.answer(&form.id, &form.text)?;
        return review_page(visit, form, &reading);
    } else if let Ok(grade) = form.action.parse::<Grade>() {
        learner.grade(&form.id, grade)?;
    } else {
        return Err(Refusal::invalid(
            "there is no such action; load the page again",
        ));
    }
    Ok(Answer::Redirect(Tab::Learning.path().into()))
}

fn review_page(visit: &Visit, form: &LearningForm, reading: &Reading) -> Result<Answer, Refusal> {
    let engram = Engram::parse(&reading.path, reading.content.as_bytes());
    let page = ReviewPage {
        csrf_token: &visit.visitor.secret,
        form,
        reading,
        body_html: markdown::render_unlinked(engram.body()),
    };
    Answer::page("Review", &page)
}

impl LearningForm {
    /// Returns the decision on a change or a rule, if the form holds one.
    fn decision(&self) -> Option<Decision> {
        match self.action.as_str() {
            "keep" => Some(Decision::Keep),
            "revert" => Some(Decision::Revert),
            "accept" => Some(Decision::Accept(Some(self.text.clone()))),
            "reject" => Some(Decision::Reject),
            _ => None,
        }
    }
}
