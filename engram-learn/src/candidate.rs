//! From staged lines to candidates: what says the same becomes one.

use std::collections::{BTreeMap, BTreeSet};

use engram_model::{
    Date,
    text::{excerpt, squeeze},
};
use serde::{Deserialize, Serialize};

use crate::{
    Activity, ActivityKind, Judgment,
    likeness::{Space, centre, group},
    plumbing::short_id,
    policy::Policy,
    record::Record,
};

/// From this likeness on, two lines say the same.
pub(crate) const SAME: f32 = 0.66;
/// A pass compares at most so many lines, the latest.
const LINES: usize = 2000;

/// A lesson that an agent or person puts forward.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suggestion {
    /// The lesson, in a sentence or two.
    pub text: String,
    /// The ids of the [`Activity`] behind it.
    pub cites: Vec<String>,
    /// From 0 to 1.
    pub importance: Option<f32>,
    /// From 0 to 1.
    pub certainty: Option<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Staged {
    pub id: String,
    pub(crate) day: Date,
    pub text: String,
    cites: Vec<Activity>,
    importance: Option<f32>,
    certainty: Option<f32>,
    /// Someone put it into words, rather than a pass taking it from the journal.
    worded: bool,
}

/// A lesson that may be promoted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its id, which is its change's too.
    pub id: String,
    /// The lesson.
    pub text: String,
    /// What a pass does with it.
    pub fate: Fate,
    /// The gate's reasons.
    pub judgment: Judgment,
    /// Where it comes from.
    pub provenance: Vec<Activity>,
    /// The file of the engram that says so already, or that it was promoted to.
    pub path: Option<String>,
    /// What it may contradict.
    pub conflicts: Vec<String>,
    /// The staged lines that it stands for.
    #[serde(skip)]
    #[doc(hidden)]
    pub lines: Vec<String>,
}

/// What a pass does with a [`Candidate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fate {
    /// It becomes a draft engram.
    Promoted,
    /// It passed the gate, and the canary holds it back.
    Held,
    /// It stays staged, and may recur.
    Waits,
    /// An engram says so already.
    Known,
    /// A person has reverted its like.
    Declined,
}

#[doc(hidden)]
impl Staged {
    /// Checks a suggestion against what really happened.
    pub fn suggested(
        suggestion: &Suggestion,
        activity: &[Activity],
        today: Date,
    ) -> Result<Self, String> {
        let Suggestion {
            importance,
            certainty,
            ..
        } = *suggestion;
        let text = squeeze(&suggestion.text);
        if text.is_empty()
            || text.chars().count() > 1000
            || !(1..=100).contains(&suggestion.cites.len())
        {
            return Err(
                "give the lesson in at most 1,000 characters, and cite 1 to 100 ids of the activity".into()
            );
        } else if [importance, certainty]
            .iter()
            .flatten()
            .any(|estimate| !(0.0..=1.0).contains(estimate))
        {
            return Err("importance and certainty are numbers from 0 to 1".into());
        }
        let cite = |id: &String| {
            activity
                .iter()
                .find(|own| own.id == id.trim())
                .cloned()
                .ok_or_else(|| {
                    format!(
                        "the citation `{}` does not exist; cite ids that the activity lists",
                        excerpt(id, 40)
                    )
                })
        };
        let cites = suggestion
            .cites
            .iter()
            .map(cite)
            .collect::<Result<_, _>>()?;
        let id = short_id(&[&text, &suggestion.cites.join(" ")]);
        Ok(Self {
            id,
            day: today,
            text,
            cites,
            importance,
            certainty,
            worded: true,
        })
    }
}

/// The Learned lines that no pass has staged yet.
#[doc(hidden)]
pub fn ingest(record: &Record, activity: &[Activity]) -> Vec<Staged> {
    let new = activity
        .iter()
        .filter(|own| own.kind == ActivityKind::Journal && !record.ingested.contains_key(&own.id));
    let stage = |own: &Activity| Staged {
        id: own.id.clone(),
        day: own.day,
        text: own.text.clone(),
        cites: vec![own.clone()],
        importance: None,
        certainty: None,
        worded: false,
    };
    new.map(stage).collect()
}

#[doc(hidden)]
impl Record {
    /// The lines that a pass compares.
    pub fn lines(&self, today: Date) -> Vec<&Staged> {
        let horizon = self.horizon(today);
        let mut lines: Vec<_> = self
            .staged
            .iter()
            .filter(|staged| staged.day >= horizon)
            .collect();
        lines.drain(..lines.len().saturating_sub(LINES));
        lines
    }
}

/// The staged lines as candidates, each judged by the gate and held against the others.
#[doc(hidden)]
pub fn gather(policy: &Policy, record: &Record, space: &Space, today: Date) -> Vec<Candidate> {
    let lines = record.lines(today);
    let points: Vec<_> = lines.iter().map(|line| space.point(&line.text)).collect();
    let likeness = |a: usize, b: usize| match points[a].likeness(&points[b]) {
        alike if alike >= SAME && points[a].opposes(&points[b]) => -1.0,
        alike => alike,
    };
    let groups = group(lines.len(), SAME, likeness);
    let spokesman = |group: &Vec<usize>| {
        group
            .iter()
            .copied()
            .rfind(|&at| lines[at].worded)
            .unwrap_or_else(|| centre(group, likeness))
    };
    let centres: Vec<_> = groups.iter().map(spokesman).collect();
    let candidate = |(group, &own): (&Vec<usize>, &usize)| {
        let members = || group.iter().map(|&at| lines[at]);
        let cites: BTreeMap<_, _> = members()
            .flat_map(|line| &line.cites)
            .map(|cite| ((cite.day, &cite.id), cite))
            .collect();
        let distinct = |key: fn(&Activity) -> String| {
            cites
                .values()
                .map(|cite| key(cite))
                .collect::<BTreeSet<_>>()
                .len() as f32
        };
        let judgment = policy.gate.judge([
            distinct(|cite| cite.id.clone()),
            distinct(|cite| cite.day.to_string()),
            distinct(|cite| cite.session.clone()),
            members()
                .filter_map(|line| line.importance)
                .next_back()
                .unwrap_or(0.5),
            members()
                .filter_map(|line| line.certainty)
                .next_back()
                .unwrap_or(0.5),
        ]);
        let rivals = centres
            .iter()
            .filter(|&&other| likeness(own, other) == -1.0)
            .take(3);
        Candidate {
            id: short_id(&[&lines[group[0]].id]),
            text: lines[own].text.clone(),
            fate: if judgment.passed {
                Fate::Promoted
            } else {
                Fate::Waits
            },
            judgment,
            provenance: cites.into_values().cloned().collect(),
            path: None,
            conflicts: rivals
                .map(|&other| format!("another candidate: {}", excerpt(&lines[other].text, 200)))
                .collect(),
            lines: members().map(|line| line.id.clone()).collect(),
        }
    };
    groups.iter().zip(&centres).map(candidate).collect()
}

impl Candidate {
    /// Holds it against a line of an existing engram.
    #[doc(hidden)]
    pub fn compare(&mut self, space: &Space, path: &str, line: &str) {
        let (own, other) = (space.point(&self.text), space.point(line));
        if own.likeness(&other) >= SAME && own.may_correct(&other) {
            self.conflicts
                .push(format!("{path}: {}", excerpt(line, 200)));
        } else if own.likeness(&other) >= SAME {
            (self.fate, self.path) = (Fate::Known, Some(path.to_owned()));
        }
    }

    /// The title and markdown of its draft engram.
    #[doc(hidden)]
    pub fn draft(&self) -> (String, String) {
        let sentence = self
            .text
            .split(". ")
            .next()
            .unwrap_or_default()
            .replace(|c| "[]|#^`".contains(c), "");
        let title = excerpt(sentence.trim_end_matches('.'), 80);
        let source = |own: &Activity| format!("- {}, `{}`\n", own.day, own.path.replace('`', "'"));
        let sources: BTreeSet<_> = self.provenance.iter().take(20).map(source).collect();
        let conflicts: String = self
            .conflicts
            .iter()
            .map(|own| format!("- May contradict {own}\n"))
            .collect();
        let sources: String = sources.into_iter().collect();
        let title = if title.is_empty() {
            format!("Lesson {}", self.id)
        } else {
            title
        };
        (
            title,
            format!(
                "- [lesson] {}\n\n## Provenance\n\n{sources}{conflicts}",
                self.text
            ),
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        Fate, Suggestion,
        plumbing::{Happening, Space, Staged, ingest},
        testing::{apply, candidate, candidates, day, journal_activity, record_with_lines},
    };

    const LESSON: &str = "Drain the billing queue for 30 seconds before each deploy";
    const RIVAL: &str = "Drain the billing queue for 90 seconds before each deploy";

    fn suggestion(text: &str, cite: &str) -> Suggestion {
        Suggestion {
            text: text.into(),
            cites: vec![cite.into()],
            ..Suggestion::default()
        }
    }

    #[test]
    fn lines_that_say_the_same_become_one_candidate() {
        let record = record_with_lines(&[LESSON, "Kilns cool slowly", LESSON, LESSON]);
        let fates: Vec<_> = candidates(&record)
            .iter()
            .map(|candidate| candidate.fate)
            .collect();
        assert_eq!(fates, [Fate::Promoted, Fate::Waits]);
    }

    #[test]
    fn like_lines_with_different_numbers_contest_each_other() {
        let candidates = candidates(&record_with_lines(&[LESSON, RIVAL]));
        assert_eq!(
            candidates[0].conflicts,
            [format!("another candidate: {RIVAL}")]
        );
    }

    #[test]
    fn a_journal_line_is_staged_once() {
        let record = record_with_lines(&[LESSON]);
        assert_eq!(ingest(&record, &journal_activity(&[LESSON])).len(), 0);
    }

    #[test]
    fn a_suggestion_gives_its_wording_to_the_candidate() {
        let mut record = record_with_lines(&[LESSON; 3]);
        let activity = journal_activity(&[LESSON]);
        let wording = format!("{LESSON} starts");
        let staged =
            Staged::suggested(&suggestion(&wording, &activity[0].id), &activity, day(0)).unwrap();
        apply(&mut record, Happening::Staged { staged });
        assert_eq!(candidates(&record)[0].text, wording);
    }

    #[test]
    fn a_suggestion_must_cite_what_happened() {
        let error = Staged::suggested(&suggestion(LESSON, "made-up"), &[], day(0)).unwrap_err();
        assert!(error.contains("`made-up` does not exist"), "{error}");
    }

    #[test]
    fn a_line_lapses_after_60_days() {
        let mut record = record_with_lines(&[LESSON]);
        apply(
            &mut record,
            Happening::Passed {
                inputs: engram_model::Checksum::of(""),
            },
        );
        assert_eq!(record.lines(day(60)).len(), 1);
        assert_eq!(record.lines(day(61)).len(), 0);
    }

    #[test]
    fn a_candidate_that_an_engram_states_is_known() {
        let mut candidate = candidate(LESSON);
        candidate.compare(&Space::default(), "deploy.md", LESSON);
        assert_eq!(candidate.fate, Fate::Known);
        assert_eq!(candidate.path.as_deref(), Some("deploy.md"));
    }

    #[test]
    fn a_candidate_that_corrects_an_engram_is_contested() {
        let mut candidate = candidate(LESSON);
        candidate.compare(&Space::default(), "deploy.md", RIVAL);
        assert_eq!(candidate.fate, Fate::Promoted);
        assert_eq!(candidate.conflicts, [format!("deploy.md: {RIVAL}")]);
    }

    #[test]
    fn a_draft_is_titled_by_its_first_sentence_without_link_syntax() {
        let (title, _) = candidate("Pin [[Postgres]] versions. Upgrades break.").draft();
        assert_eq!(title, "Pin Postgres versions");
    }
}
