//! The tool `read_engram`, which gives an engram, or one page of a long one.

use engram_loop::{Error, Excerpt, Memory, Reading};
use engram_model::text::split_lines;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::invalid;
use crate::mcp::{
    reply::{first_page, next_offset},
    tool::{Effect, Tool},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadEngram {
    /// Address, path or title
    id: String,
    /// Only under this heading
    section: Option<String>,
    #[serde(default)]
    offset: usize,
}

impl Tool for ReadEngram {
    const NAME: &str = "read_engram";
    const DESCRIPTION: &str = "Read an engram. A long one comes in pages of 12 KB; pass \
        next_offset as offset for the next.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let excerpt = self.section.map(Excerpt::Section).unwrap_or_default();
        let mut reading = memory.read(&self.id, &[], &excerpt)?;
        let total = reading.content.len();
        keep_one_page(&mut reading, self.offset)?;

        let mut reply = json!(reading);
        if let Some(next) = next_offset(self.offset + reading.content.len(), total) {
            let hint = format!("cut at byte {next} of {total}; call again with offset {next}");
            reply["next_offset"] = next.into();
            reply["more"] = hint.into();
        }
        Ok(reply)
    }
}

/// Cuts `reading` down to the page that starts at the byte `offset`, with the observations and
/// links that are on that page.
fn keep_one_page(reading: &mut Reading, offset: usize) -> Result<(), Error> {
    let Some((before, rest)) = reading.content.split_at_checked(offset) else {
        return Err(invalid(
            "`offset` must be a next_offset that read_engram gave",
        ));
    };
    // The page before may have ended within a long line, which then goes on here.
    let whole_lines_before = split_lines(before)
        .filter(|line| line.ends_with(['\n', '\r']))
        .count();
    reading.first_line += whole_lines_before;
    reading.content = first_page(rest).to_owned();

    let lines = reading.first_line..reading.first_line + split_lines(&reading.content).count();
    reading
        .observations
        .retain(|observation| lines.contains(&observation.line));
    reading.links.retain(|link| lines.contains(&link.line));
    Ok(())
}
