//! The tool `journal`, which appends a journal entry or settles a line of the state.

use engram_loop::{Error, JournalEntry, Memory, Part, SettleAs, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{in_session, invalid, writer};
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
    /// As the briefing gives it
    session: Option<String>,
    /// The line, by text or number
    settle: Option<String>,
    /// decision or lesson
    #[serde(default, rename = "as")]
    settle_as: String,
    /// Who decided
    by: Option<String>,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for Journal {
    const NAME: &str = "journal";
    const DESCRIPTION: &str = "Append this session's entry for the next one. Or, with settle, \
        move a line of STATE.md into a decision or lesson.";
    const EFFECT: Effect = Effect::Changes(Verb::Journal);
    const FEATURE: Option<Feature> = Some(Feature::Journal);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let memory = in_session(memory, self.session.as_deref());
        let writer = writer(&memory, self.dry_run);
        let domain = self.domain.as_deref();

        if let Some(line) = &self.settle {
            let settle_as = match self.settle_as.as_str() {
                "decision" => SettleAs::Decision {
                    by: self.by,
                    on: None,
                },
                "lesson" => SettleAs::Lesson,
                _ => return Err(invalid("`settle` needs `as`: decision or lesson")),
            };
            let written = writer.settle(domain, &Part::bullet(line), &settle_as, None)?;
            return Ok(json!(written));
        }

        let mut entry = JournalEntry::new(self.next);
        entry.found = self.found;
        entry.did = self.did;
        entry.learned = self.learned;
        entry.session = self.session;
        Ok(json!(writer.journal(domain, &entry)?))
    }
}
