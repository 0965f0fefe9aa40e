//! Renders what an agent needs at the start of a run, within a budget of bytes.

use std::cmp::Reverse;

use engram_model::{
    Date, Engram,
    text::{excerpt, fold},
};

use crate::journal::RecordedEntry;

/// A decision is recent for this many days.
const RECENT_DECISION_DAYS: i32 = 30;
/// The last Next is cut to the budget divided by this, so that the other parts have room.
const NEXT_BUDGET_DIVISOR: usize = 3;
/// The bytes that a part keeps free for its line breaks and its count of the lines that were cut.
const PART_FRAME_BYTES: usize = 30;
/// Each lesson or decision is cut to this many characters.
const MAX_OBSERVATION_CHARS: usize = 300;

/// What an agent needs at the start of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wake {
    /// The entries of the last two days that have any, oldest first.
    pub entries: Vec<RecordedEntry>,
    /// The body of the state file.
    pub state: String,
    /// The output of the user's check command.
    pub check: Option<String>,
    /// The current engrams that hold lessons or decisions.
    pub engrams: Vec<Engram>,
}

impl Wake {
    /// Returns the text for the agent, in at most `budget` bytes.
    ///
    /// The last Next comes first. Then each part gets an equal share of the budget, and passes on
    /// what it does not need.
    pub fn render(&self, today: Date, budget: usize) -> String {
        let mut text = self.last_next(budget / NEXT_BUDGET_DIVISOR);
        let parts = self.parts(today);
        let shares = share_out(&parts, budget.saturating_sub(text.len()));
        for (part, share) in parts.iter().zip(shares) {
            text += &part.render(share);
        }
        text.truncate(text.floor_char_boundary(budget));
        text
    }

    fn last_next(&self, max_chars: usize) -> String {
        let last = self
            .entries
            .iter()
            .rfind(|recorded| !recorded.entry.next.is_empty());
        let Some(last) = last else {
            return "The journal has no entry yet.\n".to_owned();
        };
        let next = excerpt(&last.entry.next, max_chars);
        format!("Next (from {}): {next}\n", last.day)
    }

    /// Returns the parts that have anything to say, in the order in which they are shown.
    fn parts(&self, today: Date) -> Vec<Part> {
        let mut journal = String::new();
        for recorded in self.entries.iter().rev() {
            journal += &format!("{} {}\n", recorded.day, recorded.heading);
            journal += &recorded.entry.bullets();
        }
        let check = self.check.as_deref().unwrap_or_default();
        let recent = today.plus_days(-RECENT_DECISION_DAYS);
        let mut parts = vec![
            Part::new("Check", without_blank_lines(check)),
            Part::new("State", without_blank_lines(&self.state)),
            Part::new("Journal, newest first", journal),
            Part::new("Lessons", self.observations("lesson", None)),
            Part::new(
                "Recent decisions",
                self.observations("decision", Some(recent)),
            ),
        ];
        parts.retain(|part| !part.lines.is_empty());
        parts
    }

    /// Lists the observations of `category`, newest first, each with its author, day and file.
    ///
    /// With `since`, only those that are known to be from that day or later are listed.
    fn observations(&self, category: &str, since: Option<Date>) -> String {
        let mut dated_lines = Vec::new();
        for engram in &self.engrams {
            let engram_author = engram
                .field("generated")
                .and_then(|field| field.value.get("by")?.as_str());
            for observation in engram.observations() {
                let provenance = observation.provenance.as_ref();
                let day = provenance
                    .and_then(|provenance| provenance.on)
                    .or(engram.summary().recorded_at);
                // `None` sorts before every day.
                if day < since || fold(&observation.category) != category {
                    continue;
                }
                let author = provenance
                    .and_then(|provenance| provenance.by.as_deref())
                    .or(engram_author);
                let mut line = format!("- {} (", excerpt(&observation.text, MAX_OBSERVATION_CHARS));
                if let Some(author) = author {
                    line += &format!("{author}, ");
                }
                if let Some(day) = day {
                    line += &format!("{day}, ");
                }
                line += &format!("{})\n", engram.summary().path);
                dated_lines.push((day, line));
            }
        }
        dated_lines.sort_by_key(|(day, _)| Reverse(*day));
        dated_lines.into_iter().map(|(_, line)| line).collect()
    }
}

/// One titled part of the text.
struct Part {
    title: &'static str,
    lines: String,
}

impl Part {
    fn new(title: &'static str, lines: String) -> Self {
        Self { title, lines }
    }

    fn overhead(&self) -> usize {
        self.title.len() + PART_FRAME_BYTES
    }

    fn needed_bytes(&self) -> usize {
        self.overhead() + self.lines.len()
    }

    /// Returns the title and the lines that fit into `share` bytes, and says how many did not.
    fn render(&self, share: usize) -> String {
        let room = share.saturating_sub(self.overhead());
        let mut shown = &self.lines[..self.lines.floor_char_boundary(room)];
        if let Some(last_line_end) = shown.rfind('\n') {
            shown = &shown[..last_line_end];
        }
        let mut text = format!("\n{}:\n{shown}\n", self.title);
        let cut_lines = self.lines[shown.len()..].trim().lines().count();
        if cut_lines > 0 {
            text += &format!("({cut_lines} more lines)\n");
        }
        text
    }
}

/// Returns each part's share of `budget`. The smallest is served first, so that what it leaves
/// goes to the larger ones.
fn share_out(parts: &[Part], mut budget: usize) -> Vec<usize> {
    let mut smallest_first: Vec<_> = (0..parts.len()).collect();
    smallest_first.sort_by_key(|&index| parts[index].needed_bytes());
    let mut shares = vec![0; parts.len()];
    for (served, index) in smallest_first.into_iter().enumerate() {
        let equal_share = budget / (parts.len() - served);
        shares[index] = parts[index].needed_bytes().min(equal_share);
        budget -= shares[index];
    }
    shares
}

fn without_blank_lines(text: &str) -> String {
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| format!("{line}\n"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{day, learned};

    #[test]
    fn the_last_next_comes_first() {
        let mut planned = learned(-1, "Logs grow");
        planned.entry.next = "Prune them".into();
        let wake = Wake {
            entries: vec![planned, learned(0, "Disks fill")],
            ..Wake::default()
        };
        let text = wake.render(day(0), 1000);
        assert_eq!(
            text.lines().next(),
            Some("Next (from 2026-05-31): Prune them")
        );
    }

    #[test]
    fn a_long_part_does_not_crowd_out_a_short_one() {
        let wake = Wake {
            check: Some("passed\n".repeat(500)),
            state: "- The queue is drained".into(),
            ..Wake::default()
        };
        let text = wake.render(day(0), 400);
        assert!(text.contains("more lines)\n"), "{text}");
        assert!(text.ends_with("State:\n- The queue is drained\n"), "{text}");
    }

    #[test]
    fn the_text_never_exceeds_its_budget() {
        let wake = Wake {
            state: "größer\n".repeat(50),
            ..Wake::default()
        };
        for budget in 0..200 {
            let text = wake.render(day(0), budget);
            assert!(text.len() <= budget, "{budget}: {text}");
        }
    }

    #[test]
    fn only_the_decisions_of_the_last_30_days_are_shown() {
        let text = "- [decision] [stated ada 2026-05-01] Old\n\
                    - [decision] [stated ada 2026-05-02] Recent\n";
        let wake = Wake {
            engrams: vec![Engram::parse("a.md", text.as_bytes())],
            ..Wake::default()
        };
        let text = wake.render(day(0), 1000);
        assert!(
            text.ends_with("Recent decisions:\n- Recent (ada, 2026-05-02, a.md)\n"),
            "{text}"
        );
    }
}
