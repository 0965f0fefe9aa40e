//! The page on which people decide on what learning has put forward, and take their reviews.

use askama::Template;
use axum::response::Response;
use engram_loop::{
    Action, Address, Checksum, Decision, EditRate, Feedback, Grade, HouseRule, KeepRate, Learning,
    Reading, Review, Verb, Verdict, Waiting, WeeklyEditRate,
};

use super::{
    engram::render_body,
    visit::{Answer, Visit},
};
use crate::{
    fields::Fields,
    html::{self, FormTokens, Paged, Receipt, Tab},
    markdown,
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "learning.html")]
struct LearningPage<'a> {
    tokens: &'a FormTokens,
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
    tokens: &'a FormTokens,
    form: &'a Fields,
    reading: &'a Reading,
    body_html: String,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Learning, learning_page).await
}

/// Takes any form of the page. Its `action` is the button that was pressed, its `id` names the change,
/// rule or engram, and its `text` is a rule's wording or the answer in a review.
pub(crate) async fn act(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Learning, apply).await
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
        tokens: &visit.tokens,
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

fn apply(visit: &Visit) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let form = &visit.fields;
    let domain = memory.require(Action::Use(Verb::Learn), form.get("domain"))?;
    let id = form.get("id");
    let mut learner = memory.learner();
    learner.domains = vec![domain.to_owned()];
    learner.expect = Checksum::parse(form.get("version"));
    let decide = |decision, message| match learner.decide(id, &decision).map_err(Refusal::from) {
        Ok(_) => Ok(message),
        Err(refusal) if refusal.is_conflict() => Err(Refusal::outdated()),
        Err(refusal) => Err(refusal),
    };
    let report = |verdict| {
        learner
            .report(id, &Feedback::new(verdict))
            .map(|_| "Your report is recorded.")
    };

    let message = match form.get("action") {
        "keep" => decide(Decision::Keep, "The change is kept.")?,
        "revert" => decide(Decision::Revert, "The change is reverted.")?,
        "accept" => decide(
            Decision::Accept(Some(form.get("text").to_owned())),
            "The rule is in force.",
        )?,
        "reject" => decide(Decision::Reject, "The rule is not in force.")?,
        "helped" => report(Verdict::Helped)?,
        "contradicted" => report(Verdict::Contradicted)?,
        action @ ("apply" | "discard") => {
            learner.clear_canary(action == "apply")?;
            "The loop is no longer paused."
        }
        "answer" => return review_page(visit, &learner.answer(id, form.get("text"))?),
        action => {
            let grade: Grade = action.parse().map_err(|_| Refusal::unknown_action())?;
            learner.grade(id, grade)?;
            "The review is recorded."
        }
    };
    let learning_page = visit.keeping_page(Tab::Learning.path());
    Ok(visit.done(
        Receipt::new(message),
        visit.back().unwrap_or(&learning_page),
    ))
}

fn review_page(visit: &Visit, reading: &Reading) -> Result<Answer, Refusal> {
    let page = ReviewPage {
        tokens: &visit.tokens,
        form: &visit.fields,
        reading,
        body_html: render_body(reading, &reading.parsed()),
    };
    Answer::page("Review", &page)
}
