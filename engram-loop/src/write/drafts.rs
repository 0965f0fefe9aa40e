//! Turns what an agent writes from a past session into drafts that wait for a person.

use engram_graph::NewEngram;
use engram_learn::{
    Queued,
    plumbing::{Happening, short_id},
};
use engram_model::Value;

use super::{import::SOURCE_FIELD, writer::Written};
use crate::{Error, Verb, caller::Caller, domain::Domain, ledgers::Ledgers};

/// Returns `new` as a draft that names its `session`, whatever status the agent gave it.
pub(super) fn as_draft(new: &NewEngram, session: &str) -> NewEngram {
    let mut draft = new.clone();
    draft.fields.push(("status".into(), "draft".into()));
    draft
        .fields
        .push((SOURCE_FIELD.into(), Value::Text(session.to_owned())));
    draft
}

/// Puts a draft that has just been written into the keep-or-revert queue.
pub(super) fn enqueue(
    caller: &Caller,
    domain: &Domain,
    written: &Written,
    session: &str,
) -> Result<(), Error> {
    let (Some(change), Some(path)) = (&written.change, &written.path) else {
        return Ok(());
    };
    let Some(draft) = domain.engram(path)? else {
        return Ok(());
    };
    let change = Queued::import(short_id(&[change, path]), caller.today(), &draft, session);
    let permit = caller.access.permit(Verb::Write, domain)?;
    Ledgers::append(caller, permit, vec![Happening::Queued { change }])
}
