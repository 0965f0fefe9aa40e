use engram_model::{Date, Provenance, text::squeeze};

/// The file that holds only what is true now.
#[doc(hidden)]
pub const STATE_PATH: &str = "STATE.md";

/// What a line of the state becomes once it is settled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettleAs {
    /// A decision. Who and when default to those that the line gives, and else to the actor and today.
    Decision {
        /// Who decided.
        by: Option<String>,
        /// When.
        on: Option<Date>,
    },
    /// A lesson.
    Lesson,
}

impl SettleAs {
    /// The title of the engram that collects such lines, unless another is named.
    #[doc(hidden)]
    pub fn collection(&self) -> &'static str {
        if *self == Self::Lesson {
            "Lessons"
        } else {
            "Decisions"
        }
    }

    /// The observation that the bullet `lines` becomes. What is nested under it comes along.
    #[doc(hidden)]
    pub fn observation(&self, lines: &str, actor: &str, today: Date) -> String {
        let bullet = lines
            .trim_start()
            .split_once(char::is_whitespace)
            .map_or("", |(_, text)| text.trim_start());
        let (known, text) = Provenance::of_line(bullet).map_or((None, bullet), |(known, text)| {
            (Some(known), text.trim_start())
        });
        let (own_by, own_on) = known
            .as_ref()
            .map_or((None, None), |known| (known.by.clone(), known.on));
        let (category, basis, by, on) = match self {
            Self::Decision { by, on } => (
                "decision",
                "stated".to_owned(),
                by.clone().or(own_by),
                on.or(own_on),
            ),
            Self::Lesson => (
                "lesson",
                known.map_or("inferred".into(), |known| {
                    format!("{:?}", known.basis).to_lowercase()
                }),
                own_by,
                own_on,
            ),
        };
        let by = squeeze(&by.as_deref().unwrap_or(actor).replace(['[', ']'], ""));
        format!(
            "- [{category}] [{basis} {by} {}] {text}",
            on.unwrap_or(today)
        )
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
