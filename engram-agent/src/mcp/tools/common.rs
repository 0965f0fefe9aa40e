//! The arguments and the steps that several tools have in common.

use std::{fmt::Display, str::FromStr};

use engram_loop::{Checksum, Error, Memory, Part, Rule, Writer};
use schemars::JsonSchema;
use serde::Deserialize;

/// The last arguments of every tool that changes an existing engram.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ChangeOptions {
    /// Refuse unless the checksum is this
    expect: Option<String>,
    /// For the log
    pub(super) reason: Option<String>,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl ChangeOptions {
    /// Returns a writer that follows these options.
    pub(super) fn writer<'a>(&self, memory: &'a Memory) -> Result<Writer<'a>, Error> {
        let mut writer = writer(memory, self.dry_run);
        writer.reason = self.reason.clone();
        if let Some(text) = &self.expect {
            let checksum = Checksum::parse(text)
                .ok_or_else(|| invalid("`expect` must be the checksum that read_engram gave"))?;
            writer.expect = Some(checksum);
        }
        Ok(writer)
    }
}

pub(super) fn writer(memory: &Memory, dry_run: bool) -> Writer<'_> {
    let mut writer = memory.writer();
    writer.dry_run = dry_run;
    writer
}

/// Returns the memory under the session that the agent has named, if it has named one.
pub(super) fn in_session(memory: &Memory, session: Option<&str>) -> Memory {
    let mut scope = memory.scope().clone();
    if let Some(session) = session {
        scope.session = Some(session.to_owned());
    }
    memory.narrowed(scope)
}

/// Parses the text of the optional argument `name`. An error names the argument.
pub(super) fn parse<T>(name: &str, text: Option<&str>) -> Result<Option<T>, Error>
where
    T: FromStr<Err: Display>,
{
    text.map(str::parse)
        .transpose()
        .map_err(|cause| invalid(format!("`{name}`: {cause}")))
}

/// Returns the bullets that `lines` name, each by its text or its line number.
pub(super) fn bullets(lines: &[String]) -> Vec<Part> {
    lines.iter().map(|line| Part::bullet(line)).collect()
}

pub(super) fn rule_named(name: &str) -> Result<&'static Rule, Error> {
    Rule::named(name).ok_or_else(|| {
        invalid(format!(
            "there is no rule `{name}`; use the name that a finding gives"
        ))
    })
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}
