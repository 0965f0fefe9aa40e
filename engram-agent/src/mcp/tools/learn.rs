//! The tool `learn`, which reports, answers and suggests.
//!
//! It has no way to keep, accept or approve anything, since those decisions are a person's.

use engram_loop::{Error, Feedback, Learner, Memory, Suggestion, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{in_session, invalid};
use crate::mcp::{
    reply::{first_page, next_offset},
    tool::{Effect, Feature, Tool},
};

/// The most items of activity in one reply.
const ACTIVITY_PER_PAGE: usize = 60;

const UNKNOWN_ACTION: &str = "`action` is helped, contradicted, unhelpful, answer, pass, partial, \
    miss, activity, suggest or word; only a person keeps, reverts, accepts or approves, with \
    `engram learn`";

#[derive(Deserialize, JsonSchema)]
pub(super) struct Learn {
    #[schemars(
        description = "helped, contradicted, unhelpful; answer a review, then pass, \
        partial or miss; activity; suggest a lesson; word a proposal"
    )]
    #[serde(default)]
    action: String,
    /// Engram or proposal
    id: Option<String>,
    /// Note, answer, lesson or wording
    #[serde(default)]
    text: String,
    /// That found it
    #[serde(default)]
    query: String,
    /// Activity ids
    #[serde(default)]
    cites: Vec<String>,
    /// 0 to 1
    importance: Option<f32>,
    /// 0 to 1
    certainty: Option<f32>,
    domain: Option<String>,
    /// As the briefing gives it
    session: Option<String>,
    #[serde(default)]
    offset: usize,
}

impl Tool for Learn {
    const NAME: &str = "learn";
    const DESCRIPTION: &str =
        "Report how an engram served. With no action: reviews, rules and what waits.";
    const EFFECT: Effect = Effect::Adds(Verb::Learn);
    const FEATURE: Option<Feature> = Some(Feature::Learning);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let memory = in_session(memory, self.session.as_deref());
        let mut learner = memory.learner();
        learner.domains.extend(self.domain.clone());

        if let Ok(verdict) = self.action.parse() {
            let mut feedback = Feedback::new(verdict);
            feedback.query = self.query.clone();
            feedback.note = self.text.clone();
            return Ok(json!(learner.report(self.required_id()?, &feedback)?));
        }
        if let Ok(grade) = self.action.parse() {
            return Ok(json!(learner.grade(self.required_id()?, grade)?));
        }
        match self.action.as_str() {
            "" => overview(&learner),
            "answer" => self.answer(&learner),
            "activity" => self.activity(&learner),
            "suggest" => self.suggest(&learner),
            "word" => self.word(&learner),
            _ => Err(invalid(UNKNOWN_ACTION)),
        }
    }
}

impl Learn {
    /// Records the answer to a review, and returns the engram to grade it against.
    fn answer(&self, learner: &Learner<'_>) -> Result<Value, Error> {
        let reading = learner.answer(self.required_id()?, &self.text)?;
        Ok(json!({ "address": reading.address, "content": first_page(&reading.content) }))
    }

    /// Returns a page of the recent activity, which a suggestion can cite.
    fn activity(&self, learner: &Learner<'_>) -> Result<Value, Error> {
        let activity = learner.activity()?;
        let page: Vec<_> = activity
            .iter()
            .skip(self.offset)
            .take(ACTIVITY_PER_PAGE)
            .collect();
        let next = next_offset(self.offset + page.len(), activity.len());
        Ok(json!({ "activity": page, "next_offset": next }))
    }

    /// Stages a lesson for the next consolidation pass.
    fn suggest(self, learner: &Learner<'_>) -> Result<Value, Error> {
        let mut suggestion = Suggestion::default();
        suggestion.text = self.text;
        suggestion.cites = self.cites;
        suggestion.importance = self.importance;
        suggestion.certainty = self.certainty;
        Ok(json!({ "staged": learner.suggest(&suggestion)? }))
    }

    /// Gives a proposed rule its wording. The rule still waits for a person.
    fn word(&self, learner: &Learner<'_>) -> Result<Value, Error> {
        learner.word(self.required_id()?, &self.text)?;
        Ok(json!({ "worded": true, "status": "proposed" }))
    }

    fn required_id(&self) -> Result<&str, Error> {
        self.id
            .as_deref()
            .ok_or_else(|| invalid(format!("the action {} needs `id`", self.action)))
    }
}

/// Returns each domain's reviews, rules and waiting changes.
fn overview(learner: &Learner<'_>) -> Result<Value, Error> {
    let mut domains = learner.overview()?;
    // A person decides on the changes, so the agent needs to know only that they wait.
    for learning in &mut domains {
        for waiting in &mut learning.changes {
            waiting.change.body.clear();
        }
    }
    Ok(json!({ "domains": domains }))
}
