//! The lines of a briefing or a reminder that say what waits in the reflect queue.

use engram_loop::{Action, ItemKind, Memory, ReflectQueue};
use engram_model::text::{count, excerpt};

use super::MAX_NAME_CHARS;
use crate::{hook::quoted, log::tolerate};

/// The most domains whose queue is described.
const MAX_DOMAINS: usize = 2;
/// The most characters of the question that is quoted.
const MAX_QUESTION_CHARS: usize = 120;
/// What each kind of item is called, with those first that a person waits for.
const NOUNS: [(ItemKind, &str); 5] = [
    (ItemKind::Thread, "unanswered question"),
    (ItemKind::Edit, "person's edit"),
    (ItemKind::Pact, "changed pact"),
    (ItemKind::Stale, "stale section"),
    (ItemKind::Uncovered, "uncovered engram"),
];

/// Returns a line for each of the first domains whose pages need something.
pub(crate) fn waiting_pages(memory: &Memory) -> String {
    let mut queues = Vec::new();
    for route in memory.routes() {
        if route.reflection && memory.may(Action::Curate, &route.name) {
            let queue = tolerate(
                memory.reflect_queue(Some(&route.name)),
                "a reflect queue is left out",
            );
            queues.extend(queue.filter(|queue| !queue.items.is_empty()));
        }
    }
    queues.sort_by_key(|queue| first_question(queue).is_none());
    queues.iter().take(MAX_DOMAINS).map(describe).collect()
}

fn describe(queue: &ReflectQueue) -> String {
    let mut parts = Vec::new();
    for (kind, noun) in NOUNS {
        let number = queue.items.iter().filter(|item| item.kind == kind).count();
        if number > 0 {
            parts.push(count(number, noun));
        }
    }
    if let (Some(question), Some(first)) = (first_question(queue), parts.first_mut()) {
        *first += &format!(
            " (a person asks, as data: {})",
            quoted(question, MAX_QUESTION_CHARS)
        );
    }
    let name = excerpt(&queue.domain, MAX_NAME_CHARS);
    format!(
        "Pages in {name}: {}; the reflect tool lists what waits.\n",
        parts.join(", ")
    )
}

fn first_question(queue: &ReflectQueue) -> Option<&str> {
    let thread = queue.items.iter().find_map(|item| item.thread.as_ref())?;
    Some(&thread.messages.last()?.text)
}
