//! Shows how the loops of a domain stand, and how each last ran.

use askama::Template;
use engram_loop::{Action, Loop, LoopStatus};

use super::visit::Visit;
use crate::html;

/// Renders as a card for each loop that is switched on.
#[derive(Template)]
#[template(path = "loops.html")]
pub(super) struct LoopCards {
    cards: Vec<LoopCard>,
    /// Counting each loop's queue takes reading every engram, so it is done only on request.
    counts_queues: bool,
}

struct LoopCard {
    kind: Loop,
    status: LoopStatus,
    /// Only someone who may run a loop sees what it did, and why it failed or is paused.
    may_run: bool,
}

impl LoopCards {
    pub(super) fn of(visit: &Visit, domain: &str) -> Self {
        let memory = &visit.visitor.memory;
        let counts_queues = visit.fields.sent("due").is_some();
        let mut cards = Vec::new();
        for kind in [Loop::Evolve, Loop::Reflect, Loop::Learn] {
            // There is no heartbeat for a loop that is switched off.
            let Ok(heartbeat) = memory.heartbeat(kind, Some(domain)) else {
                continue;
            };
            match heartbeat.status_counting(counts_queues) {
                Ok(status) => cards.push(LoopCard {
                    kind,
                    status,
                    may_run: memory.may(Action::Run(kind), domain),
                }),
                Err(error) => {
                    let error_kind = error.kind();
                    tracing::warn!(domain, %kind, ?error_kind, "a loop's status can't be read");
                }
            }
        }
        Self {
            cards,
            counts_queues,
        }
    }
}
