//! The field `pinned`, which puts an engram into every briefing for as long as its text is the one
//! that a person approved.

use serde::{Deserialize, Serialize};

use crate::{checksum::Checksum, engram::Engram, text::squeeze, value::Value};

/// The key, within the field, of the checksum of the approved text.
const SEAL_KEY: &str = "text";

/// How far an engram is pinned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Pin {
    /// A person has pinned the text as it is.
    Pinned,
    /// A person has pinned it, and its text has changed since. It is not in force.
    Changed,
    /// Someone asks for a pin, and no person has set it.
    Proposed,
}

impl Pin {
    /// The frontmatter field.
    pub const FIELD: &str = "pinned";
    /// The field's value with which an agent asks for a pin.
    pub const PROPOSAL: &str = "proposed";

    pub(crate) fn of(engram: &Engram) -> Option<Self> {
        let value = &engram.frontmatter.get(Self::FIELD)?.value;
        if let Some(sealed) = value.get(SEAL_KEY) {
            let is_intact = sealed.as_str().and_then(Checksum::parse) == Some(seal(engram));
            return Some(if is_intact {
                Self::Pinned
            } else {
                Self::Changed
            });
        }
        let word = value.as_str()?.to_lowercase();
        matches!(&*word, Self::PROPOSAL | "true" | "yes").then_some(Self::Proposed)
    }

    /// Returns the field's value that pins `engram` as it is. `stamp` says who does so, and when.
    #[doc(hidden)]
    pub fn value_for(engram: &Engram, stamp: &Value) -> Value {
        let signature = ["by", "at"].map(|key| Some((key, stamp.get(key)?.clone())));
        let seal = (SEAL_KEY, Value::Text(seal(engram).to_string()));
        Value::map(signature.into_iter().flatten().chain([seal]))
    }
}

/// Returns the checksum of what a briefing shows of `engram`, and of what decides whether it is
/// shown. White space does not count, since editors and git change it.
fn seal(engram: &Engram) -> Checksum {
    let summary = engram.summary();
    let days = [summary.window.valid_from, summary.window.valid_to];
    let [first_day, last_day] = days.map(|day| day.map(|day| day.to_string()).unwrap_or_default());
    Checksum::of(format!(
        "{}\n{} {first_day}..{last_day} {}\n{}",
        summary.title,
        summary.status,
        summary.salience.unwrap_or_default(),
        squeeze(engram.body())
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pinned_text() -> String {
        let mut engram = Engram::parse("a.md", b"# Vents\nOpen them first.\n");
        let stamp = Value::map([("by", "human:test".into())]);
        engram
            .set(Pin::FIELD, Pin::value_for(&engram, &stamp))
            .unwrap();
        engram.text().to_owned()
    }

    fn pin_of(text: &str) -> Option<Pin> {
        Engram::parse("b/moved.md", text.as_bytes())
            .summary()
            .traits
            .pin
    }

    #[test]
    fn a_pin_outlasts_a_move_other_line_ends_and_a_tag() {
        let text = pinned_text().replacen("---\n", "---\ntags: [kiln]\n", 1);
        assert_eq!(pin_of(&text.replace('\n', "\r\n")), Some(Pin::Pinned));
    }

    #[test]
    fn a_changed_text_or_status_breaks_the_pin() {
        assert_eq!(
            pin_of(&pinned_text().replace("first", "last")),
            Some(Pin::Changed)
        );
        let archived = pinned_text().replacen("---\n", "---\nstatus: archived\n", 1);
        assert_eq!(pin_of(&archived), Some(Pin::Changed));
    }

    #[test]
    fn a_bare_yes_only_proposes() {
        assert_eq!(pin_of("---\npinned: true\n---\n"), Some(Pin::Proposed));
        assert_eq!(pin_of("---\npinned: false\n---\n"), None);
    }
}
