//! Renders what an agent needs at the start of a run, within a budget of bytes.

use std::cmp::Reverse;

use engram_model::{
    Date, Engram,
    text::{count, excerpt, fold},
};

use crate::{
    books::{BOOKS_PATH, Books},
    cycles::{CycleOutcome, Rut, StopReason},
    hypotheses::Hypotheses,
    journal::RecordedEntry,
    state::STATE_PATH,
};

/// The entries of this many days that have any are shown in full.
const SHOWN_DAYS: usize = 2;
/// How many of the latest outcomes are listed.
const SHOWN_OUTCOMES: usize = 10;
/// A decision is recent for this many days.
const RECENT_DECISION_DAYS: i32 = 30;
/// The last Next is cut to the budget divided by this, so that the other parts have room.
const NEXT_BUDGET_DIVISOR: usize = 3;
/// The bytes that a part keeps free for its line breaks and its count of the lines that were cut.
const PART_FRAME_BYTES: usize = 30;
/// Each lesson, decision, cause or hypothesis is cut to this many characters.
const MAX_OBSERVATION_CHARS: usize = 300;

/// What an agent needs at the start of a run.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Wake {
    /// What the agent must know before all else, such as that its loop is paused.
    pub alerts: Vec<String>,
    /// The latest entries, oldest first.
    pub entries: Vec<RecordedEntry>,
    /// The body of the state file.
    pub state: String,
    /// The output of the user's check command.
    pub check: Option<String>,
    /// The current engrams that hold lessons or decisions.
    pub engrams: Vec<Engram>,
    /// The paths of those that have been reported as contradicted.
    pub contradicted: Vec<String>,
    /// The hypotheses, open or not.
    pub hypotheses: Hypotheses,
    /// The ledger.
    pub books: Books,
}

impl Wake {
    /// Returns the text for the agent, in at most `budget` bytes.
    ///
    /// The alerts and the last Next come first. Then each part gets an equal share of the budget, and passes on
    /// what it does not need.
    pub fn render(&self, today: Date, budget: usize) -> String {
        let mut text = String::new();
        let rut = Rut::of(&self.entries).map(|rut| rut.to_string());
        for alert in self.alerts.iter().chain(&rut) {
            text += &format!("{}.\n", excerpt(alert, MAX_OBSERVATION_CHARS));
        }
        text += &self.last_next(budget / NEXT_BUDGET_DIVISOR);
        let parts = self.parts(today);
        let shares = share_out(&parts, budget.saturating_sub(text.len()));
        for (part, share) in parts.iter().zip(shares) {
            text += &part.render(share);
        }
        text.truncate(text.floor_char_boundary(budget));
        text
    }

    fn last_next(&self, max_chars: usize) -> String {
        let is_done = |recorded: &RecordedEntry| recorded.entry.stopped == Some(StopReason::Done);
        let mut entries = self.entries.iter();
        let Some(last) =
            entries.rfind(|recorded| is_done(recorded) || !recorded.entry.next.is_empty())
        else {
            return "The journal has no entry yet.\n".to_owned();
        };
        if last.entry.next.is_empty() {
            return format!("The work was done on {}, and left no Next.\n", last.day);
        }
        let next = excerpt(&last.entry.next, max_chars);
        format!("Next (from {}): {next}\n", last.day)
    }

    /// Returns the parts that have anything to say, in the order in which they are shown.
    fn parts(&self, today: Date) -> Vec<Part> {
        let mut journal = String::new();
        let days = self
            .entries
            .chunk_by(|first, second| first.day == second.day);
        for recorded in days.rev().take(SHOWN_DAYS).flat_map(|day| day.iter().rev()) {
            journal += &format!("{} {}\n", recorded.day, recorded.heading);
            journal += &recorded.entry.bullets();
        }
        let check = self.check.as_deref().unwrap_or_default();
        let recent = today.plus_days(-RECENT_DECISION_DAYS);
        let mut parts = vec![
            Part::new("Check", without_blank_lines(check)),
            Part::new("Cycles", self.cycles()),
            Part::new("State", without_blank_lines(&self.state)),
            Part::new("Open hypotheses", self.open_hypotheses()),
            Part::new("Balance", self.balances()),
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

    /// Gives the last failure with its cause, and the latest outcomes.
    fn cycles(&self) -> String {
        let mut lines = String::new();
        let mut entries = self.entries.iter();
        if let Some(failed) =
            entries.rfind(|recorded| recorded.entry.outcome == Some(CycleOutcome::Failed))
        {
            let cause = excerpt(failed.entry.cause_of_failure(), MAX_OBSERVATION_CHARS);
            lines += &format!(
                "- Last failure ({} {}): {cause}\n",
                failed.day, failed.heading
            );
        }
        let outcomes = self
            .entries
            .iter()
            .rev()
            .filter_map(|recorded| recorded.entry.outcome);
        let outcomes = Vec::from_iter(
            outcomes
                .take(SHOWN_OUTCOMES)
                .map(|outcome| outcome.to_string()),
        );
        if !outcomes.is_empty() {
            lines += &format!("- Outcomes, newest first: {}\n", outcomes.join(", "));
        }
        lines
    }

    fn open_hypotheses(&self) -> String {
        let mut lines = String::new();
        for open in self.hypotheses.open() {
            let claim = excerpt(&open.claim, MAX_OBSERVATION_CHARS);
            let test = excerpt(&open.test, MAX_OBSERVATION_CHARS);
            let day = open.day.map(|day| format!(" ({day})")).unwrap_or_default();
            lines += &format!("- H{}{day}: {claim}; test: {test}\n", open.number);
        }
        lines
    }

    /// Gives the balance in each currency, after a warning if rows are missing from it.
    fn balances(&self) -> String {
        let mut lines = String::new();
        if let Some((line, cause)) = self.books.faults.first() {
            let rows = count(self.books.faults.len(), "row");
            lines += &format!(
                "- Without {rows} that can't be read, as at {BOOKS_PATH}:{line}: {cause}\n"
            );
        }
        let in_state = self
            .books
            .stated_in(&Engram::parse(STATE_PATH, self.state.as_bytes()));
        if let Some(wrong) = in_state
            .iter()
            .find(|balance| balance.stated.amount != balance.actual)
        {
            lines += &format!(
                "- The state gives {}, which the rows do not bear out\n",
                wrong.stated
            );
        }
        for (currency, amount) in &self.books.balances {
            lines += &format!("- {amount} {currency}\n");
        }
        lines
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
                if self.contradicted.contains(&engram.summary().path) {
                    line += "reported as contradicted, ";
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
        } else {
            // A number that is cut short would read as another.
            shown = shown
                .trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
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
