//! Sets and removes pins, and keeps an agent from doing so.

use engram_model::{Engram, Pin};

use super::writer::{Writer, Written};
use crate::{Error, Verb, access::Attempt, caller::Caller, domain::Domain};

impl Writer<'_> {
    /// Pins an engram as it reads now, so that every briefing holds it. Only a person can. An agent
    /// proposes a pin by setting the field `pinned` to `proposed`.
    pub fn pin(&self, id: &str) -> Result<Written, Error> {
        self.caller.access.require(Attempt::Pin, None)?;
        self.change(Verb::Edit, "pin", id, |plan, node| {
            let stamp = plan.signature().stamp();
            let today = plan.signature().today;
            let engram = plan.edit(node)?;
            if engram.summary().status.is_retired() && !engram.summary().is_current(today) {
                return Err(Error::invalid(
                    "a retired engram can't be pinned; pin its successor",
                ));
            }
            if engram.summary().traits.pin != Some(Pin::Pinned) {
                engram.set(Pin::FIELD, Pin::value_for(engram, &stamp))?;
            }
            Ok(None)
        })
    }

    /// Removes an engram's pin, which only a person can, or the proposal of one.
    pub fn unpin(&self, id: &str) -> Result<Written, Error> {
        self.change(Verb::Edit, "unpin", id, |plan, node| {
            let engram = plan.edit(node)?;
            if engram.summary().traits.pin.is_some() {
                engram.unset(Pin::FIELD)?;
            }
            Ok(None)
        })
    }
}

/// Whether a person has pinned some version of `engram`.
pub(super) fn has_seal(engram: &Engram) -> bool {
    matches!(
        engram.summary().traits.pin,
        Some(Pin::Pinned | Pin::Changed)
    )
}

/// Refuses a change that sets, removes or breaks a pin, unless a person makes it. A file that is
/// not there counts as an empty engram. Returns what a person should know.
pub(super) fn check(
    caller: &Caller,
    domain: &Domain,
    before: &Engram,
    after: &Engram,
) -> Result<Option<String>, Error> {
    let state_of = |engram: &Engram| {
        let field = engram.field(Pin::FIELD).map(|field| field.value.clone());
        let summary = engram.summary();
        // A pin that is broken already would not show a further change, and one could lose its
        // place in the briefing by its address.
        let texts = [summary.title.as_str(), &summary.permalink, engram.body()].map(str::to_owned);
        (summary.traits.pin, field, texts)
    };
    if before.summary().traits.pin.is_none() && after.summary().traits.pin.is_none() {
        return Ok(None);
    }
    let path = &after.summary().path;
    if state_of(before) == state_of(after) {
        return Ok(None);
    }
    if has_seal(before) {
        caller
            .access
            .require(Attempt::ChangePinned(path), Some(domain))?;
    }
    if has_seal(after) {
        caller.access.require(Attempt::Pin, Some(domain))?;
    }
    let consequence = match after.summary().traits.pin {
        Some(Pin::Changed) => "has changed, and is in no briefing until a person pins it again",
        Some(Pin::Proposed) if before.summary().traits.pin != Some(Pin::Proposed) => {
            "is only proposed as a pin, until a person pins it"
        }
        _ => return Ok(None),
    };
    Ok(Some(format!("{path} {consequence} with `engram pin`")))
}
