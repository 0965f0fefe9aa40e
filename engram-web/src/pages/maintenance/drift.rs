//! Shows each drifted line of an engram beside the change of the code that has made it drift.

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Address, Drift, Excerpt, Reading, Verb};

use super::remedies::{Remedy, remedies_for};
use crate::{
    html::{self, Diff, FormTokens, Tab},
    pages::visit::{Answer, Visit},
    refusal::Refusal,
};

/// For how many drifted lines git is asked for the change.
const MAX_CHANGES: usize = 10;

#[derive(Template)]
#[template(path = "drift.html")]
struct DriftPage<'a> {
    tokens: &'a FormTokens,
    reading: &'a Reading,
    cases: Vec<Case<'a>>,
    remedies: &'static [Remedy],
    back: String,
}

struct Case<'a> {
    drift: &'a Drift,
    /// The engram's line.
    line: &'a str,
    /// The change of the code, if git can show it.
    diff: Option<String>,
}

impl DriftPage<'_> {
    fn first_line(&self) -> usize {
        self.cases.first().map_or(1, |case| case.drift.line)
    }
}

pub(crate) async fn show(
    visit: Visit,
    Path((domain, permalink)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Maintenance, move |visit| {
            drift_page(visit, &domain, &permalink)
        })
        .await
}

fn drift_page(visit: &Visit, domain: &str, permalink: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Use(Verb::Edit), domain)?;
    let reading = memory.read(
        &Address::new(domain, permalink).to_string(),
        &[],
        &Excerpt::Whole,
    )?;
    let mut cases = Vec::new();
    for drift in &reading.drift {
        cases.push(Case {
            drift,
            line: reading
                .content
                .lines()
                .nth(drift.line.saturating_sub(1))
                .unwrap_or_default(),
            diff: if cases.len() < MAX_CHANGES {
                memory.code_change(domain, drift)?
            } else {
                None
            },
        });
    }
    let page = DriftPage {
        tokens: &visit.tokens,
        reading: &reading,
        cases,
        remedies: remedies_for("code-drift"),
        back: visit
            .back()
            .map_or_else(|| html::engram_href(&reading.address), str::to_owned),
    };
    Answer::page(&format!("The code under {}", reading.title), &page)
}
