//! What an agent should still do before it ends its turn.

use engram_loop::Memory;

use super::{
    answer::{keep_working, remind},
    payload::Payload,
    session::{self, Session},
};
use crate::additions::OUR_START;

/// The most times that a required journal holds the agent in one session.
const MAX_HOLDS: usize = 5;

const REMINDER: &str = "did this session teach something that a later one would \
    need, such as a decision and its reason, a gotcha, a convention, or a fact that changed? If \
    so, check with search_engrams that it is new, then propose it to the user in a line or two, \
    naming the domain and whether it is a new engram, a correction or a supersession. Write it \
    only once they agree. If there is nothing durable, say nothing about this and finish.";

/// Returns the answer that asks for a journal entry or for what was learned, if either is due.
pub(super) fn answer(
    memory: &Memory,
    payload: &Payload,
    transcript_points: u32,
    session: &mut Session,
) -> Option<String> {
    if let Some(request) = ask_for_journal(memory, session) {
        return Some(keep_working(
            payload.harness(),
            &format!("{OUR_START} {request}"),
        ));
    }
    let is_due = session.work.take_reminder(transcript_points);
    is_due.then(|| remind(payload.harness(), &format!("{OUR_START} {REMINDER}")))
}

/// Asks for a journal entry, if a domain requires one that the session has not written.
fn ask_for_journal(memory: &Memory, session: &mut Session) -> Option<String> {
    if session.holds >= MAX_HOLDS {
        return None;
    }
    let domain = session::domains_requiring_journal(memory)
        .into_iter()
        .find(|domain| !session.has_journal_entry(memory, domain))?;
    session.holds += 1;
    Some(format!(
        "the domain {domain} needs a journal entry from this session before it ends. Call the \
         journal tool with found, did, learned, next and session {}, or run `engram journal`. \
         Next must be something that a reader with no context can act on.",
        session.tag
    ))
}
