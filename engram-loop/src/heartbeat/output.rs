//! Reads what a run's agent has printed: how it ended, what it cost, and its last words.

use std::{fs, path::Path};

use engram_learn::plumbing::Amount;
use engram_model::text::decode;
use serde_json::Value;

use super::agent::Ending;
use crate::{RunCost, credentials};

/// A reported price is a float, whose further digits are noise.
const PRICE_DECIMALS: usize = 6;
/// Claude Code counts the tokens from its cache apart from the other input.
const INPUT_FIELDS: [&str; 3] = [
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

/// The log of one agent. Claude Code and Codex print one JSON event on each line.
pub(super) struct AgentOutput(String);

impl AgentOutput {
    /// Reads `log`. One that is gone has no output.
    pub(super) fn read(log: &Path) -> Self {
        Self(decode(&fs::read(log).unwrap_or_default()))
    }

    /// Looks for a failure among the events, since Claude Code and Codex can exit 0 after one.
    pub(super) fn ending(&self) -> Option<Ending> {
        for event in self.events() {
            if event["subtype"] == "error_max_turns" {
                return Some(Ending::OutOfTime);
            }
            if let Some(servers) = event["mcp_servers"].as_array()
                && servers.iter().all(|server| server["status"] == "failed")
            {
                return Some(Ending::Failed(
                    "the agent could not reach engram's MCP server".into(),
                ));
            }
            let is_bad_result = event["type"] == "result"
                && (event["is_error"] == true || event["subtype"] != "success");
            if is_bad_result || event["type"] == "turn.failed" {
                return Some(Ending::Failed(
                    "the agent reported an error; see its log".into(),
                ));
            }
        }
        None
    }

    /// Returns the totals in the last event that has any.
    pub(super) fn cost(&self) -> Option<RunCost> {
        let has_totals = |event: &Value| {
            event["total_cost_usd"].is_number() || event["type"] == "turn.completed"
        };
        let totals = self.events().rfind(has_totals)?;
        let price = totals["total_cost_usd"].as_f64();
        let amount =
            price.and_then(|price| Amount::from_decimal(&format!("{price:.PRICE_DECIMALS$}")));
        let tokens = |field: &str| totals["usage"][field].as_u64().unwrap_or(0);
        Some(RunCost {
            usd: amount.map(|amount| amount.to_string()),
            input_tokens: INPUT_FIELDS
                .map(tokens)
                .into_iter()
                .fold(0, u64::saturating_add),
            output_tokens: tokens("output_tokens"),
        })
    }

    /// Returns the last message, error or plain line, without credentials.
    pub(super) fn last_words(&self) -> Option<String> {
        let words_in = |line: &str| {
            let Ok(event) = serde_json::from_str::<Value>(line) else {
                return Some(line.trim().to_owned());
            };
            let places = [
                &event["result"],
                &event["error"]["message"],
                &event["item"]["text"],
            ];
            places
                .into_iter()
                .find_map(Value::as_str)
                .map(str::to_owned)
        };
        let last = self
            .0
            .lines()
            .rev()
            .filter_map(words_in)
            .find(|words| !words.is_empty())?;
        Some(credentials::redacted(&last))
    }

    fn events(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.0.lines().flat_map(serde_json::from_str)
    }
}
