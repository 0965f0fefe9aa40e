//! The text that tells an agent, at the start of a session, what its memory holds.
//!
//! The text is worded as facts, because an agent may take an order that comes from a hook for a
//! prompt injection.

mod house_rules;
mod pages;
mod pins;
mod routing;
mod sharing;
mod titles;

use std::time::Duration;

use engram_loop::{JournalMode, Memory, Route};
use engram_model::text::{count, excerpt};
use house_rules::house_rules;
pub(crate) use pages::waiting_pages;
use pins::pins;
use routing::routing;
pub use sharing::sharing_lines;

use titles::titles;

use crate::log::tolerate;

/// The most bytes of a briefing. Harnesses cut what a hook adds at about 8,000 characters.
const BRIEFING_BUDGET: usize = 7600;
/// The most bytes of an MCP server's instructions, which harnesses cut at 2 KB.
const INSTRUCTIONS_BUDGET: usize = 2000;
/// The bytes of a briefing that handovers leave for the usage text and the list of domains.
const ROUTING_RESERVE: usize = 2000;
/// The most bytes of all handovers together.
const HANDOVER_BUDGET: usize = 4000;
/// The most domains whose handover is shown.
const MAX_HANDOVERS: usize = 4;
/// How long the check commands of all handovers together may run.
const HANDOVER_CHECK_TIMEOUT: Duration = Duration::from_secs(4);
/// The most characters of a domain's name in the heading of its handover.
const MAX_NAME_CHARS: usize = 60;

/// Returns the text with which an agent's session starts.
///
/// It holds, in this order: how engram is used, a line for each domain, the pinned engrams,
/// the house rules, the learned preferences, the upkeep and the pages that wait, each journal's handover, and
/// as many titles as there is room for.
pub fn briefing(memory: &Memory) -> String {
    // The sweep and the handovers share one look at the files.
    let memory = &memory.pinned();
    let routes = memory.routes();

    let mut details = pins(memory, pins::BUDGET);
    details += &house_rules(memory, &routes);
    details += &upkeep_line(memory);
    details += &waiting_pages(memory);
    if routes.iter().any(|route| route.learn) {
        details += &learning_line(memory);
    }
    let room = (BRIEFING_BUDGET - ROUTING_RESERVE).saturating_sub(details.len());
    details += &handovers(memory, &routes, room.min(HANDOVER_BUDGET));

    let text = routing(&routes, BRIEFING_BUDGET.saturating_sub(details.len())) + &details;
    let room = BRIEFING_BUDGET.saturating_sub(text.len());
    text + &titles(memory, &routes, room.min(titles::BUDGET))
}

/// Returns the parts of the briefing that need no index or sweep. The start hook falls back on
/// them when the whole briefing takes too long.
pub(crate) fn quick_briefing(memory: &Memory) -> String {
    short_briefing(memory, String::new())
}

/// Returns the quick briefing with the pinned engrams, which need the index, if there are any.
pub(crate) fn quick_briefing_with_pins(memory: &Memory) -> Option<String> {
    let pins = pins(memory, pins::BUDGET);
    (!pins.is_empty()).then(|| short_briefing(memory, pins))
}

fn short_briefing(memory: &Memory, pins: String) -> String {
    let routes = memory.routes();
    let rules = pins + &house_rules(memory, &routes);
    routing(&routes, BRIEFING_BUDGET - rules.len()) + &rules
}

/// Returns an MCP server's instructions: how engram is used, and a line for each domain.
pub(crate) fn instructions(routes: &[Route]) -> String {
    routing(routes, INSTRUCTIONS_BUDGET)
}

/// Says how many findings wait, or nothing if the sweep fails.
fn upkeep_line(memory: &Memory) -> String {
    let checked = memory.check(&[], false);
    let Some(checked) = tolerate(checked, "the briefing leaves out the upkeep") else {
        return String::new();
    };
    let waiting = checked.evolved;
    if waiting.total == 0 {
        return "\nUpkeep: nothing is waiting.\n".to_owned();
    }
    format!(
        "\nUpkeep: {} waiting, {} mechanical; evolve_engrams lists them.\n",
        count(waiting.total, "finding"),
        waiting.mechanical
    )
}

/// Says what the learn tool is for, and how many items wait in it.
fn learning_line(memory: &Memory) -> String {
    let overview = memory.learner().overview();
    let domains = tolerate(overview, "the briefing counts nothing to learn").unwrap_or_default();
    let waiting: usize = domains.iter().map(|learning| learning.waiting()).sum();
    format!(
        "Learning: the learn tool takes a report when an engram helped or was contradicted, \
         and lists what waits ({waiting}).\n"
    )
}

/// Returns the handovers of the first domains that keep a journal. They share `budget` evenly.
fn handovers(memory: &Memory, routes: &[Route], budget: usize) -> String {
    let with_journal: Vec<_> = routes
        .iter()
        .filter(|route| route.journal != JournalMode::Off)
        .take(MAX_HANDOVERS)
        .collect();

    let mut text = String::new();
    for route in &with_journal {
        let share = budget / with_journal.len();
        let timeout = HANDOVER_CHECK_TIMEOUT / with_journal.len() as u32;
        let handover = memory.wake(Some(&route.name), share, timeout);
        let Some(handover) = tolerate(handover, "the briefing leaves out a handover") else {
            continue;
        };
        let name = excerpt(&route.name, MAX_NAME_CHARS);
        let ends = match route.journal {
            JournalMode::Required => "must end",
            _ => "ends",
        };
        text += &format!("\nHandover in {name}, where each session {ends} with a journal entry:\n");
        text += &handover;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{EVERYTHING_ON, Fixture};

    #[test]
    fn a_plain_domain_has_no_learning_or_handover() {
        let text = briefing(&Fixture::new(&[]).memory());

        assert!(text.contains("\nDomains:\n- kb\n\nUpkeep: "), "{text}");
        assert!(!text.contains("Learning:"), "{text}");
        assert!(!text.contains("Handover"), "{text}");
    }

    #[test]
    fn the_parts_come_in_order() {
        let text = briefing(&Fixture::new(&[EVERYTHING_ON]).memory());

        let parts = ["Domains:", "Upkeep:", "Learning:", "Handover in kb"];
        let positions = parts.map(|part| text.find(part).expect(part));
        assert!(positions.is_sorted(), "{text}");
    }

    #[test]
    fn a_required_journal_is_worded_as_a_duty() {
        let fixture = Fixture::new(&[("MANIFEST.md", "---\njournal: required\n---\n")]);

        let text = briefing(&fixture.memory());

        assert!(text.contains("each session must end with"), "{text}");
    }

    #[test]
    fn a_long_state_is_cut_to_the_budget() {
        let state = "- [inferred] The export fails on large invoices\n".repeat(500);
        let fixture = Fixture::new(&[EVERYTHING_ON, ("STATE.md", &state)]);

        let text = briefing(&fixture.memory());

        assert!(text.contains("The export fails"), "{text}");
        assert!(text.len() <= BRIEFING_BUDGET, "{} bytes", text.len());
    }

    #[test]
    fn the_quick_briefing_ends_after_the_domains() {
        let text = quick_briefing(&Fixture::new(&[EVERYTHING_ON]).memory());

        assert!(text.ends_with("\nDomains:\n- kb\n"), "{text}");
    }
}
