//! What an agent should still do before it ends its turn.

use engram_loop::Memory;

use super::{
    answer::{keep_working, remind},
    session::{self, Session},
};
use crate::{additions::OUR_START, briefing::waiting_pages, harness::Harness};

/// The most times that a required journal holds the agent in one session.
const MAX_HOLDS: usize = 5;

const REMINDER: &str = "did this session teach something that a later one would \
    need, such as a decision and its reason, a gotcha, a convention, or a fact that changed? If \
    so, check with search_engrams that it is new, then propose it to the user in a line or two, \
    naming the domain and whether it is a new engram, a correction or a supersession. Write it \
    only once they agree. If there is nothing durable, say nothing about this and finish.";

/// What an agent is asked for before it ends its turn.
pub(super) enum Request {
    /// A journal entry, in these words.
    Journal(String),
    /// What it has learned.
    Reminder,
}

impl Request {
    /// Returns the request that is due in `session`, and takes it as made.
    pub(super) fn take(
        memory: &Memory,
        transcript_points: u32,
        session: &mut Session,
    ) -> Option<Self> {
        if let Some(request) = ask_for_journal(memory, session) {
            return Some(Self::Journal(request));
        }
        session
            .work
            .take_reminder(transcript_points)
            .then_some(Self::Reminder)
    }

    /// Passes the JSON for `harness` to `answer`. A second answer replaces the first.
    pub(super) fn make(self, memory: &Memory, harness: Harness, answer: &mut dyn FnMut(String)) {
        if let Self::Journal(request) = self {
            return answer(keep_working(harness, &format!("{OUR_START} {request}")));
        }
        // The plain reminder stands if the queue is not derived in time.
        answer(remind(harness, &format!("{OUR_START} {REMINDER}")));
        let pages = waiting_pages(memory);
        if !pages.is_empty() {
            answer(remind(harness, &format!("{OUR_START} {REMINDER}\n{pages}")));
        }
    }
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
         Next must be something that a reader with no context can act on, and no step that has \
         failed three times.",
        session.tag
    ))
}
