//! Lines that wait for a consolidation pass. They are stored in the ledger.

use engram_model::{
    Date,
    text::{excerpt, squeeze},
};
use serde::{Deserialize, Serialize};

use crate::{citation::Activity, names::short_id};

/// The length of the longest lesson, in characters.
pub(crate) const MAX_LESSON_CHARS: usize = 1000;
/// The most citations that a suggestion may have.
const MAX_CITATIONS: usize = 100;
/// How many characters of an unknown id an error message repeats.
const SHOWN_ID_CHARS: usize = 40;

/// A possible lesson, taken from the journal or suggested by someone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Staged {
    /// The id by which a pass consumes the line.
    pub id: String,
    pub(crate) day: Date,
    /// The lesson.
    pub text: String,
    pub(crate) cites: Vec<Activity>,
    pub(crate) importance: Option<f32>,
    pub(crate) certainty: Option<f32>,
    /// Whether someone put it into words, rather than a pass taking it from the journal.
    pub(crate) worded: bool,
}

/// A lesson that an agent or person puts forward.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suggestion {
    /// The lesson, in a sentence or two.
    pub text: String,
    /// The ids of the [`Activity`] behind it.
    pub cites: Vec<String>,
    /// An estimate of how much the lesson matters, from 0 to 1.
    pub importance: Option<f32>,
    /// An estimate of how sure the lesson is, from 0 to 1.
    pub certainty: Option<f32>,
}

impl Staged {
    /// Stages a suggestion whose citations are all in `activity`, or says what is wrong with it.
    pub fn suggested(
        suggestion: &Suggestion,
        activity: &[Activity],
        today: Date,
    ) -> Result<Self, String> {
        let text = squeeze(&suggestion.text);
        if !(1..=MAX_LESSON_CHARS).contains(&text.chars().count())
            || !(1..=MAX_CITATIONS).contains(&suggestion.cites.len())
        {
            let advice = "give the lesson in at most 1,000 characters, \
                          and cite 1 to 100 ids of the activity";
            return Err(advice.into());
        }
        for estimate in [suggestion.importance, suggestion.certainty] {
            if estimate.is_some_and(|estimate| !(0.0..=1.0).contains(&estimate)) {
                return Err("importance and certainty are numbers from 0 to 1".into());
            }
        }

        let mut cites = Vec::new();
        for id in &suggestion.cites {
            let Some(cited) = activity.iter().find(|item| item.id == id.trim()) else {
                return Err(format!(
                    "the citation `{}` does not exist; cite ids that the activity lists",
                    excerpt(id, SHOWN_ID_CHARS)
                ));
            };
            cites.push(cited.clone());
        }
        Ok(Self {
            id: short_id(&[&text, &suggestion.cites.join(" ")]),
            day: today,
            text,
            cites,
            importance: suggestion.importance,
            certainty: suggestion.certainty,
            worded: true,
        })
    }

    /// Stages a journal's Learned line, which cites itself.
    pub(crate) fn from_journal(line: &Activity) -> Self {
        Self {
            id: line.id.clone(),
            day: line.day,
            text: line.text.clone(),
            cites: vec![line.clone()],
            importance: None,
            certainty: None,
            worded: false,
        }
    }
}
