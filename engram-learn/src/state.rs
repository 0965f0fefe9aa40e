//! The state file, which holds only what is true at present, and how its lines become engrams.

use std::ops::Range;

use engram_model::{Date, EditError, Engram, Provenance, text::squeeze};

use crate::names::variant_name;

/// The path of the state file within a domain.
pub const STATE_PATH: &str = "STATE.md";
/// The text of a new state file.
pub const STARTER_STATE: &str = "# State\n";
/// The boxes with which a task starts.
const CHECKBOXES: [&str; 3] = ["[ ] ", "[x] ", "[X] "];

/// What a line of the state becomes once it is settled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettleAs {
    /// A decision. Who and when default to what the line gives, and else to the actor and today.
    Decision {
        /// Who decided.
        by: Option<String>,
        /// The day of the decision.
        on: Option<Date>,
    },
    /// A lesson.
    Lesson,
}

impl SettleAs {
    /// Returns the title of the engram that collects such lines, unless another is named.
    pub fn collection(&self) -> &'static str {
        match self {
            Self::Decision { .. } => "Decisions",
            Self::Lesson => "Lessons",
        }
    }

    /// Returns the observation that a bullet of the state becomes, as markdown.
    ///
    /// `lines` is the bullet with its marker and whatever is nested under it, which comes along.
    pub fn observation(&self, lines: &str, actor: &str, today: Date) -> String {
        let (_marker, content) = lines
            .trim_start()
            .split_once(char::is_whitespace)
            .unwrap_or_default();
        let mut text = content.trim_start();
        let mut basis = "inferred".to_owned();
        let mut author = actor.to_owned();
        let mut day = today;
        if let Some((provenance, rest)) = Provenance::of_line(text) {
            text = rest.trim_start();
            basis = variant_name(provenance.basis);
            author = provenance.by.unwrap_or(author);
            day = provenance.on.unwrap_or(day);
        }
        let category = match self {
            Self::Decision { by, on } => {
                basis = "stated".to_owned();
                author = by.clone().unwrap_or(author);
                day = on.unwrap_or(day);
                "decision"
            }
            Self::Lesson => "lesson",
        };
        // A bracket in the author's name would end the provenance early.
        let author = squeeze(&author.replace(['[', ']'], ""));
        format!("- [{category}] [{basis} {author} {day}] {text}")
    }
}

/// Returns `text` as a bullet's text that says how it is known. With no mark of its own, it is
/// stated by `person`, or else inferred.
pub fn marked_line(text: &str, person: Option<&str>, today: Date) -> String {
    let text = squeeze(text);
    let text = text.strip_prefix("- ").unwrap_or(&text);
    if Provenance::of_line(text).is_some() {
        return text.replacen("[observed]", &format!("[observed {today}]"), 1);
    }
    let checkbox = CHECKBOXES
        .into_iter()
        .find(|checkbox| text.starts_with(checkbox));
    let (checkbox, text) = text.split_at(checkbox.map_or(0, str::len));
    match person {
        Some(person) => format!("{checkbox}[stated {person} {today}] {text}"),
        None => format!("{checkbox}[inferred] {text}"),
    }
}

/// Adds a bullet to the `state`, unless it has that one.
pub fn add_line(state: &mut Engram, text: &str) -> Result<(), EditError> {
    if state.bullets().any(|(_, bullet)| bullet == text) {
        return Ok(());
    }
    if state.text().is_empty() {
        state.append(STARTER_STATE)?;
    }
    let end = state.text().trim_end().len();
    let follows_bullet = state.bullets().any(|(span, _)| span.end >= end);
    let gap = if follows_bullet { "" } else { "\n" };
    state.append(&format!("{gap}- {text}"))
}

/// Gives the bullet at `span` another text, and keeps its marker and the bullets under it.
pub fn change_line(state: &mut Engram, span: Range<usize>, text: &str) -> Result<(), EditError> {
    let starts = state.bullets().map(|(nested, _)| nested.start);
    let first_nested = starts
        .filter(|start| (span.start + 1..span.end).contains(start))
        .min();
    let own = state.text()[span.start..first_nested.unwrap_or(span.end)].trim_end();
    let (_marker, old) = own
        .trim_start()
        .split_once(char::is_whitespace)
        .unwrap_or_default();
    let end = span.start + own.len();
    state.splice(vec![(end - old.trim_start().len()..end, text.to_owned())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::day;

    #[test]
    fn every_line_gets_a_mark_that_the_sweep_accepts() {
        let lines = [
            marked_line("- [ ] Fire\nthe kiln", None, day(0)),
            marked_line("[observed] It is cold", None, day(0)),
            marked_line("Use clay", Some("ada"), day(0)),
        ];
        let expected = [
            "[ ] [inferred] Fire the kiln",
            "[observed 2026-06-01] It is cold",
            "[stated ada 2026-06-01] Use clay",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn a_changed_line_keeps_its_marker_and_what_is_nested_under_it() {
        let mut state = Engram::parse(
            STATE_PATH,
            b"* Old,\r\n  wrapped\r\n  * Nested\r\n* Other\r\n",
        );
        let (span, _) = state.bullets().next().unwrap();

        change_line(&mut state, span, "New").unwrap();

        assert_eq!(state.text(), "* New\r\n  * Nested\r\n* Other\r\n");
    }

    #[test]
    fn a_decision_defaults_to_the_actor_and_today() {
        let decision = SettleAs::Decision { by: None, on: None };
        assert_eq!(
            decision.observation("- Use Postgres", "ada", day(0)),
            "- [decision] [stated ada 2026-06-01] Use Postgres"
        );
    }

    #[test]
    fn what_the_caller_gives_wins_over_what_the_line_gives() {
        let decision = SettleAs::Decision {
            by: Some("[eve]".into()),
            on: None,
        };
        assert_eq!(
            decision.observation("- [stated bob 2026-01-02] Use Postgres", "ada", day(0)),
            "- [decision] [stated eve 2026-01-02] Use Postgres"
        );
    }

    #[test]
    fn a_lesson_is_inferred_and_keeps_its_nested_lines() {
        assert_eq!(
            SettleAs::Lesson.observation("- Logs grow\n  - fast", "ada", day(0)),
            "- [lesson] [inferred ada 2026-06-01] Logs grow\n  - fast"
        );
    }
}
