use engram_model::{
    Date, Engram,
    text::{excerpt, fold},
};

use crate::RecordedEntry;

/// What an agent needs at the start of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Wake {
    /// The entries of the last two days that have any, oldest first.
    pub entries: Vec<RecordedEntry>,
    /// The body of the state file.
    pub state: String,
    /// What the user's check command gave.
    pub check: Option<String>,
    /// The current engrams that hold lessons or decisions.
    pub engrams: Vec<Engram>,
}

/// A decision is recent for this many days.
const RECENT: i32 = 30;

impl Wake {
    /// The text, in at most `budget` bytes. The last Next comes first; then each part gets an equal
    /// share, and passes on what it does not need.
    pub fn render(&self, today: Date, budget: usize) -> String {
        let lines = |text: &str| {
            text.lines()
                .filter(|line| !line.trim().is_empty())
                .map(|line| format!("{line}\n"))
                .collect()
        };
        let entries = self
            .entries
            .iter()
            .rev()
            .map(|own| format!("{} {}\n{}", own.day, own.heading, own.entry.bullets()));
        let parts: [(&str, Vec<String>); 5] = [
            ("Check", lines(self.check.as_deref().unwrap_or_default())),
            ("State", lines(&self.state)),
            ("Journal, newest first", entries.collect()),
            ("Lessons", self.observations("lesson", None)),
            (
                "Recent decisions",
                self.observations("decision", Some(today.plus_days(-RECENT))),
            ),
        ];
        let mut text = match self.entries.iter().rfind(|own| !own.entry.next.is_empty()) {
            Some(last) => format!(
                "Next (from {}): {}\n",
                last.day,
                excerpt(&last.entry.next, budget / 3)
            ),
            None => "The journal has no entry yet.\n".to_owned(),
        };
        let needs = parts.each_ref().map(|(title, items)| {
            if items.is_empty() {
                0
            } else {
                title.len() + 30 + items.concat().len()
            }
        });
        let (mut order, mut shares, mut left) =
            ([0, 1, 2, 3, 4], [0; 5], budget.saturating_sub(text.len()));
        order.sort_by_key(|&part| needs[part]);
        for (done, part) in order.into_iter().enumerate() {
            shares[part] = needs[part].min(left / (5 - done));
            left -= shares[part];
        }
        for ((title, items), share) in parts
            .iter()
            .zip(shares)
            .filter(|((_, items), _)| !items.is_empty())
        {
            let (all, room) = (items.concat(), share.saturating_sub(title.len() + 30));
            let fitting = &all[..all.floor_char_boundary(room)];
            let shown = fitting.rfind('\n').map_or(fitting, |end| &fitting[..end]);
            let cut = all[shown.len()..].trim().lines().count();
            text += &format!(
                "\n{title}:\n{shown}\n{}",
                if cut > 0 {
                    format!("({cut} more lines)\n")
                } else {
                    String::new()
                }
            );
        }
        text.truncate(text.floor_char_boundary(budget));
        text
    }

    /// The observations of `category`, newest first, each with who and when.
    fn observations(&self, category: &str, since: Option<Date>) -> Vec<String> {
        let mut found = Vec::new();
        for engram in &self.engrams {
            let author = engram
                .field("generated")
                .and_then(|field| field.value.get("by")?.as_str());
            for observation in engram
                .observations()
                .iter()
                .filter(|observation| fold(&observation.category) == category)
            {
                let known = observation.provenance.as_ref();
                let on = known
                    .and_then(|known| known.on)
                    .or(engram.summary().recorded_at);
                let by = known
                    .and_then(|known| known.by.as_deref())
                    .or(author)
                    .map(str::to_owned);
                let source: Vec<_> = by
                    .into_iter()
                    .chain(on.map(|on| on.to_string()))
                    .chain([engram.summary().path.clone()])
                    .collect();
                found.extend((on >= since).then(|| {
                    (
                        on,
                        format!(
                            "- {} ({})\n",
                            excerpt(&observation.text, 300),
                            source.join(", ")
                        ),
                    )
                }));
            }
        }
        found.sort_by_key(|(on, _)| std::cmp::Reverse(*on));
        found.into_iter().map(|(_, line)| line).collect()
    }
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
