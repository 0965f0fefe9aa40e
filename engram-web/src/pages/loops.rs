//! Shows how the loops of a domain stand, and how each last ran.

use askama::Template;
use engram_loop::{Action, Loop, LoopStatus, Memory};

use crate::html;

/// Renders as a card for each loop that is switched on.
#[derive(Template)]
#[template(path = "loops.html")]
pub(super) struct LoopCards {
    cards: Vec<LoopCard>,
}

struct LoopCard {
    kind: Loop,
    status: LoopStatus,
    /// Only someone who may run a loop sees what it did, and why it failed or is paused.
    may_run: bool,
}

impl LoopCards {
    pub(super) fn of(memory: &Memory, domain: &str) -> Self {
        let mut cards = Vec::new();
        for kind in [Loop::Evolve, Loop::Reflect, Loop::Learn] {
            // There is no heartbeat for a loop that is switched off.
            let Ok(heartbeat) = memory.heartbeat(kind, Some(domain)) else {
                continue;
            };
            match heartbeat.status() {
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
        Self { cards }
    }
}
