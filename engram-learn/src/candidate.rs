//! Turns staged lines into candidates: lines that say the same become one.

use std::collections::{BTreeMap, BTreeSet};

use engram_model::{Date, text::excerpt};
use serde::Serialize;

use crate::{
    citation::{Activity, ActivityKind},
    cluster::{INCOMPATIBLE, centre, group},
    gate::{Gate, Judgment, Measures},
    likeness::Space,
    names::short_id,
    policy::Policy,
    record::Record,
    staged::Staged,
};

/// Two lines say the same if their likeness is at least this.
pub(crate) const SAME_LESSON: f32 = 0.66;
/// The importance or certainty of a lesson that nobody has estimated.
const DEFAULT_ESTIMATE: f32 = 0.5;
/// The most other candidates that a candidate lists as conflicts.
const MAX_RIVALS: usize = 3;
/// How many characters of a conflicting line are quoted.
const CONFLICT_CHARS: usize = 200;
/// The length of the longest title of a draft, in characters.
const MAX_TITLE_CHARS: usize = 80;
/// The most citations that a draft lists.
const MAX_DRAFT_SOURCES: usize = 20;
/// Characters that would break a link to a title that holds them.
const LINK_SYNTAX: [char; 6] = ['[', ']', '|', '#', '^', '`'];

/// A lesson that may be promoted to an engram.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The candidate's id, which is also the id of the change that promotes it.
    pub id: String,
    /// The lesson.
    pub text: String,
    /// What a pass does with it.
    pub fate: Fate,
    /// The gate's reasons.
    pub judgment: Judgment,
    /// The activity that it comes from, oldest first.
    pub provenance: Vec<Activity>,
    /// The file of the engram that says so already, or that it was promoted to.
    pub path: Option<String>,
    /// What it may contradict.
    pub conflicts: Vec<String>,
    /// The ids of the staged lines that it stands for. They are left out of its serialised form.
    #[serde(skip)]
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
    /// A person has reverted a lesson like it.
    Declined,
}

impl Candidate {
    /// Returns the candidate for `lines`, which all say `text`. There must be at least one.
    fn from_lines(lines: &[&Staged], text: &str, gate: &Gate) -> Self {
        let mut citations = BTreeMap::new();
        for cited in lines.iter().flat_map(|line| &line.cites) {
            citations.insert((cited.day, &cited.id), cited);
        }
        let provenance: Vec<Activity> = citations.into_values().cloned().collect();

        // The latest estimate stands.
        let importance = lines.iter().rev().find_map(|line| line.importance);
        let certainty = lines.iter().rev().find_map(|line| line.certainty);
        let judgment = gate.judge(Measures {
            citations: count_distinct(provenance.iter().map(|cited| &cited.id)),
            days: count_distinct(provenance.iter().map(|cited| cited.day)),
            sessions: count_distinct(provenance.iter().map(|cited| &cited.session)),
            importance: importance.unwrap_or(DEFAULT_ESTIMATE),
            certainty: certainty.unwrap_or(DEFAULT_ESTIMATE),
        });
        Self {
            id: short_id(&[&lines[0].id]),
            text: text.to_owned(),
            fate: if judgment.passed {
                Fate::Promoted
            } else {
                Fate::Waits
            },
            judgment,
            provenance,
            path: None,
            conflicts: Vec::new(),
            lines: lines.iter().map(|line| line.id.clone()).collect(),
        }
    }

    /// Returns the title and the markdown body of the draft engram that promotion writes.
    pub fn draft(&self) -> (String, String) {
        let mut sources = BTreeSet::new();
        for cited in self.provenance.iter().take(MAX_DRAFT_SOURCES) {
            let path = cited.path.replace('`', "'");
            sources.insert(format!("- {}, `{path}`\n", cited.day));
        }
        let mut body = format!("- [lesson] {}\n\n## Provenance\n\n", self.text);
        body.extend(sources);
        for conflict in &self.conflicts {
            body += &format!("- May contradict {conflict}\n");
        }
        (self.draft_title(), body)
    }

    fn draft_title(&self) -> String {
        let first_sentence = self.text.split(". ").next().unwrap_or_default();
        let plain = first_sentence.replace(LINK_SYNTAX, "");
        let title = excerpt(plain.trim_end_matches('.'), MAX_TITLE_CHARS);
        if title.is_empty() {
            format!("Lesson {}", self.id)
        } else {
            title
        }
    }
}

/// Returns the Learned lines in `activity` that no pass has staged yet.
pub fn ingest(record: &Record, activity: &[Activity]) -> Vec<Staged> {
    activity
        .iter()
        .filter(|item| {
            item.kind == ActivityKind::Journal && !record.ingested.contains_key(&item.id)
        })
        .map(Staged::from_journal)
        .collect()
}

/// Groups the staged lines into candidates, each judged by the gate and compared with the others.
pub fn gather(policy: &Policy, record: &Record, space: &Space, today: Date) -> Vec<Candidate> {
    let lines = record.lines(today);
    let points: Vec<_> = lines.iter().map(|line| space.point(&line.text)).collect();
    let likeness = |first: usize, second: usize| {
        let likeness = points[first].likeness(&points[second]);
        if likeness >= SAME_LESSON && points[first].opposes(&points[second]) {
            INCOMPATIBLE
        } else {
            likeness
        }
    };
    let groups = group(lines.len(), SAME_LESSON, likeness);

    // A group is represented by the latest line that someone worded, or else by its most typical.
    let mut representatives = Vec::new();
    for members in &groups {
        let worded = members
            .iter()
            .copied()
            .rfind(|&member| lines[member].worded);
        representatives.push(worded.unwrap_or_else(|| centre(members, likeness)));
    }

    let mut candidates = Vec::new();
    for (members, &representative) in groups.iter().zip(&representatives) {
        let members: Vec<_> = members.iter().map(|&member| lines[member]).collect();
        let text = &lines[representative].text;
        let mut candidate = Candidate::from_lines(&members, text, &policy.gate);
        let rivals = representatives
            .iter()
            .filter(|&&other| likeness(representative, other) == INCOMPATIBLE);
        for &rival in rivals.take(MAX_RIVALS) {
            let quote = excerpt(&lines[rival].text, CONFLICT_CHARS);
            candidate
                .conflicts
                .push(format!("another candidate: {quote}"));
        }
        candidates.push(candidate);
    }
    candidates
}

fn count_distinct<T: Ord>(items: impl Iterator<Item = T>) -> usize {
    items.collect::<BTreeSet<_>>().len()
}

/// Notes that a candidate may contradict a line of the engram at `path`.
pub fn contest(candidate: &mut Candidate, path: &str, line: &str) {
    candidate
        .conflicts
        .push(format!("{path}: {}", excerpt(line, CONFLICT_CHARS)));
}

/// Compares a candidate with a line of the engram at `path`.
///
/// If the line says the same, the candidate is known. If it nearly does, but the candidate may
/// be correcting it, the line is listed as a conflict.
pub fn compare(candidate: &mut Candidate, space: &Space, path: &str, line: &str) {
    let lesson = space.point(&candidate.text);
    let existing = space.point(line);
    if lesson.likeness(&existing) >= SAME_LESSON {
        if lesson.may_correct(&existing) {
            contest(candidate, path, line);
        } else {
            candidate.fate = Fate::Known;
            candidate.path = Some(path.to_owned());
        }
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
        super::compare(&mut candidate, &Space::default(), "deploy.md", LESSON);
        assert_eq!(candidate.fate, Fate::Known);
        assert_eq!(candidate.path.as_deref(), Some("deploy.md"));
    }

    #[test]
    fn a_candidate_that_corrects_an_engram_is_contested() {
        let mut candidate = candidate(LESSON);
        super::compare(&mut candidate, &Space::default(), "deploy.md", RIVAL);
        assert_eq!(candidate.fate, Fate::Promoted);
        assert_eq!(candidate.conflicts, [format!("deploy.md: {RIVAL}")]);
    }

    #[test]
    fn a_draft_is_titled_by_its_first_sentence_without_link_syntax() {
        let (title, _) = candidate("Pin [[Postgres]] versions. Upgrades break.").draft();
        assert_eq!(title, "Pin Postgres versions");
    }
}
