//! The page on which people decide on what learning has put forward, and take their reviews.

use askama::Template;
use axum::{Form, response::Response};
use engram_loop::{
    Action, Address, Decision, EditRate, Grade, HouseRule, KeepRate, Learning, Reading, Review,
    Verb, Waiting, WeeklyEditRate,
};
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Paged, Tab},
    markdown,
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "learning.html")]
struct LearningPage<'a> {
    csrf_token: &'a str,
    /// Where the forms are sent.
    form_href: String,
    domains: Vec<DomainLearning>,
}

/// How learning stands in one domain, and which buttons the visitor gets there.
struct DomainLearning {
    name: String,
    /// The manifest's learning settings that can't be read.
    problems: Vec<String>,
    /// Why the canary has paused the loop.
    canary: Option<String>,
    has_nothing_waiting: bool,
    changes: Paged<Waiting>,
    proposals: Paged<HouseRule>,
    reviews: Paged<Review>,
    flagged: Paged<Address>,
    rules: Paged<HouseRule>,
    edit_rates: Paged<EditRate>,
    weekly_edit_rates: Vec<WeeklyEditRate>,
    keep_rates: Vec<KeepRate>,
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
    if !visit.domains_for(Action::Read).is_empty() {
        for learning in visitor.memory.learner().overview()? {
            domains.push(describe_domain(visit, learning));
        }
    }
    let page = LearningPage {
        csrf_token: &visitor.secret,
        form_href: visit.keeping_page(Tab::Learning.path()),
        domains,
    };
    Answer::page("Learning", &page)
}

fn describe_domain(visit: &Visit, learning: Learning) -> DomainLearning {
    let memory = &visit.visitor.memory;
    let paging = &visit.paging;
    let name = learning.domain.clone();
    let list = |kind: &str| format!("{kind}-{name}");
    DomainLearning {
        has_nothing_waiting: learning.waiting() == 0,
        problems: learning.problems,
        canary: learning.canary,
        changes: paging.page_of(&list("changes"), learning.changes),
        proposals: paging.page_of(&list("proposals"), learning.proposals),
        reviews: paging.page_of(&list("reviews"), learning.reviews),
        flagged: paging.page_of(&list("flagged"), learning.flagged),
        rules: paging.page_of(&list("rules"), learning.rules),
        edit_rates: paging.page_of(&list("rates"), learning.edit_rates),
        weekly_edit_rates: learning.weekly_edit_rates,
        keep_rates: learning.keep_rates,
        may_write: memory.may(Action::Use(Verb::Learn), &name),
        may_curate: memory.may(Action::Curate, &name),
        may_administer: memory.may(Action::Administer, &name),
        name,
    }
}

fn apply(visit: &Visit, form: &LearningForm) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Use(Verb::Learn), &form.domain)?;
    let mut learner = memory.learner();
    learner.domains = vec![domain.to_owned()];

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
    Ok(Answer::Redirect(visit.keeping_page(Tab::Learning.path())))
}

fn review_page(visit: &Visit, form: &LearningForm, reading: &Reading) -> Result<Answer, Refusal> {
    let engram = reading.parsed();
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
