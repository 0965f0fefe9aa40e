//! The state file, which holds only what is true at present, and how its lines become engrams.

use engram_model::{Date, Provenance, text::squeeze};

use crate::names::variant_name;

/// The path of the state file within a domain.
pub const STATE_PATH: &str = "STATE.md";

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::day;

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
