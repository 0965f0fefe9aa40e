//! The tool `journal`, which leaves an entry, the state, hypotheses and money for the next session.

use engram_loop::{Error, Handover, Memory, Part, SettleAs, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{in_session, invalid, parse, writer};
use crate::mcp::tool::{Effect, Feature, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Journal {
    domain: Option<String>,
    #[serde(default)]
    found: String,
    #[serde(default)]
    did: String,
    #[serde(default)]
    learned: String,
    /// A step that a reader with no context can take
    #[serde(default)]
    next: String,
    /// productive, scout (only learned), idle or failed
    outcome: Option<String>,
    /// Of the failure
    #[serde(default)]
    cause: String,
    /// done, by-person or out-of-context
    stopped: Option<String>,
    /// As the briefing gives it
    session: Option<String>,
    /// A line for STATE.md, such as `[observed] text`
    state: Option<String>,
    /// The line that state replaces; alone, it goes
    replaces: Option<String>,
    /// A line to move out, by text or number
    settle: Option<String>,
    /// decision or lesson
    #[serde(default, rename = "as")]
    settle_as: String,
    /// Who decided
    by: Option<String>,
    /// Day of the decision or payment
    on: Option<String>,
    /// New, with test; or an open one's id
    hypothesis: Option<String>,
    test: Option<String>,
    /// Evidence
    confirmed: Option<String>,
    /// Evidence
    falsified: Option<String>,
    /// For LEDGER.md, such as `-12.50 EUR` if spent
    amount: Option<String>,
    purpose: Option<String>,
    /// Of the decision or payment
    reference: Option<String>,
    /// A mistaken row's reference or number
    reverses: Option<String>,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for Journal {
    const NAME: &str = "journal";
    const DESCRIPTION: &str = "Leave for the next session, as one change, any of: this session's \
        entry, a line of STATE.md, a hypothesis, a payment.";
    const EFFECT: Effect = Effect::Changes(Verb::Journal);
    const FEATURE: Option<Feature> = Some(Feature::Journal);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let memory = in_session(memory, self.session.as_deref());
        let mut handover = Handover::default();
        handover.on = parse("on", self.on.as_deref())?;
        if let Some(line) = &self.settle {
            let settle_as = match self.settle_as.as_str() {
                "decision" => SettleAs::Decision {
                    by: self.by,
                    on: handover.on,
                },
                "lesson" => SettleAs::Lesson,
                _ => return Err(invalid("`settle` needs `as`: decision or lesson")),
            };
            handover.settles = Some((Part::bullet(line), settle_as));
        }
        handover.entry.found = self.found;
        handover.entry.did = self.did;
        handover.entry.learned = self.learned;
        handover.entry.next = self.next;
        handover.entry.outcome = parse("outcome", self.outcome.as_deref())?;
        handover.entry.cause = self.cause;
        handover.entry.stopped = parse("stopped", self.stopped.as_deref())?;
        handover.entry.session = self.session;
        handover.state = self.state;
        handover.replaces = self.replaces.as_deref().map(Part::bullet);
        handover.hypothesis = self.hypothesis;
        handover.test = self.test;
        handover.confirmed = self.confirmed;
        handover.falsified = self.falsified;
        handover.amount = self.amount;
        handover.reverses = self.reverses;
        handover.purpose = self.purpose;
        handover.reference = self.reference;
        let writer = writer(&memory, self.dry_run);
        Ok(json!(writer.leave(self.domain.as_deref(), &handover)?))
    }
}
