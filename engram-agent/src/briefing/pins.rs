//! The part of the briefing that holds the pinned engrams.

use engram_loop::{Memory, Pin, PinnedEngram};
use engram_model::text::{excerpt, without_controls};

use crate::log::tolerate;

/// The most bytes of the pinned engrams in a briefing.
pub(super) const BUDGET: usize = 2400;
/// The bytes that are kept for naming the engrams whose text has no room.
const LIST_RESERVE: usize = 500;
/// The most characters of an engram's title or address.
const MAX_TITLE_CHARS: usize = 120;
const HEADING: &str = "\nStanding rules, each pinned by a person:\n";

/// Gives the pinned engrams in at most `budget` bytes, the most salient first. A rule is never cut
/// short, since half of one may mean the opposite. One that has no room is named.
pub(super) fn pins(memory: &Memory, budget: usize) -> String {
    let engrams =
        tolerate(memory.pins(&[]), "the briefing leaves out the pins").unwrap_or_default();
    let with_pin = |pin: Pin| engrams.iter().filter(move |engram| engram.pin == pin);
    let changed: Vec<_> = with_pin(Pin::Changed).collect();
    let entries: Vec<_> = with_pin(Pin::Pinned)
        .map(|engram| (engram, entry(engram)))
        .collect();

    let needed = HEADING.len() + entries.iter().map(|(_, entry)| entry.len()).sum::<usize>();
    let needs_lists = needed > budget || !changed.is_empty();
    let room = budget.saturating_sub(if needs_lists { LIST_RESERVE } else { 0 });
    let mut text = String::from(if entries.is_empty() { "" } else { HEADING });
    let mut left_out = Vec::new();
    for (engram, entry) in entries {
        if text.len() + entry.len() <= room {
            text += &entry;
        } else {
            left_out.push(engram);
        }
    }
    text += &list("Also pinned, and given in full by read_engram", &left_out);
    text + &list(
        "Changed since a person pinned them, and so not in force",
        &changed,
    )
}

fn entry(engram: &PinnedEngram) -> String {
    let title = excerpt(&engram.title, MAX_TITLE_CHARS);
    let mut entry = format!("- {title}\n");
    let text = without_controls(&engram.text);
    let is_title = |line: &str| line.strip_prefix("# ") == Some(&engram.title);
    for line in text
        .lines()
        .filter(|line| !line.trim().is_empty() && !is_title(line))
    {
        entry += &format!("  {line}\n");
    }
    if engram.is_contradicted {
        entry += "  (contradicted by an earlier session, so check it first)\n";
    }
    if let Some(drift) = engram.drift.first() {
        entry += &format!("  (the code has drifted: {:?})\n", drift.to_string());
    }
    entry
}

/// Names as many of `engrams` as fit into half of the reserve, and counts the rest.
fn list(title: &str, engrams: &[&PinnedEngram]) -> String {
    if engrams.is_empty() {
        return String::new();
    }
    let rest = |shown: usize| {
        format!(
            " and {} more, which `engram pin` lists",
            engrams.len() - shown
        )
    };
    let mut line = format!("{title}:");
    for (shown, engram) in engrams.iter().enumerate() {
        let address = format!(" {}", excerpt(&engram.address.to_string(), MAX_TITLE_CHARS));
        if line.len() + address.len() + rest(shown).len() >= LIST_RESERVE / 2 {
            line += &rest(shown);
            break;
        }
        line += &address;
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    #[test]
    fn rules_past_the_budget_are_named_and_never_cut() {
        let long = format!(
            "---\nsalience: 9\n---\n{}",
            "Never fire wet pots. ".repeat(200)
        );
        let fixture = Fixture::new(&[("long.md", &long), ("vents.md", "Open the vents first.")]);
        let memory = fixture.memory();
        memory.writer().pin("long").unwrap();
        memory.writer().pin("vents").unwrap();

        let text = pins(&memory, BUDGET);

        let expected = "\nStanding rules, each pinned by a person:\n\
                        - vents\n  Open the vents first.\n\
                        Also pinned, and given in full by read_engram: engram://kb/long\n";
        assert_eq!(text, expected);
    }
}
