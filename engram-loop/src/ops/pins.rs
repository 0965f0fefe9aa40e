//! Lists the pinned engrams, and the pins that wait for a person.

use engram_model::{Address, Pin};
use serde::Serialize;

use crate::{Drift, Error, caller::Caller, code, ledgers::usage::Doubts};

/// An engram that is pinned, or whose pin waits for a person.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PinnedEngram {
    /// The engram's address.
    pub address: Address,
    /// The engram's title.
    pub title: String,
    /// Whether the pin is in force.
    pub pin: Pin,
    /// The engram's text below its frontmatter.
    pub text: String,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The signs that the code has changed under it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<Drift>,
}

pub(crate) fn pins(caller: &Caller, domains: &[String]) -> Result<Vec<PinnedEngram>, Error> {
    caller.with_view(domains, |view| {
        let mut pinned = Vec::new();
        let doubts = Doubts::new(caller);
        for member in view.members() {
            let mut engrams = Vec::new();
            for summary in member.indexed.snapshot.summaries()? {
                // A change of its status or its window breaks a pin too, and must be noticed.
                let is_changed = summary.traits.pin == Some(Pin::Changed);
                if is_changed
                    || (summary.traits.pin.is_some() && summary.is_current(caller.today()))
                {
                    engrams.extend(member.domain.engram(&summary.path)?);
                }
            }
            let summaries = Vec::from_iter(engrams.iter().map(|engram| engram.summary()));
            let marks = code::marks(caller, &member.domain, &summaries, code::HOOK_MARK_TIMEOUT);
            for engram in &engrams {
                let summary = engram.summary();
                let Some(pin) = summary.traits.pin else {
                    continue;
                };
                let entry = PinnedEngram {
                    address: Address::new(&member.domain.name, &summary.permalink),
                    title: summary.title.clone(),
                    pin,
                    is_contradicted: doubts.is_contradicted(&member.domain.name, &summary.path),
                    text: engram.body().trim().to_owned(),
                    drift: marks.get(&summary.checksum).cloned().unwrap_or_default(),
                };
                pinned.push((summary.salience.unwrap_or_default(), entry));
            }
        }
        pinned.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        Ok(pinned.into_iter().map(|(_, entry)| entry).collect())
    })
}
