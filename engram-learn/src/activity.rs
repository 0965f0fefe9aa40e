//! What happened in a domain, as things that a candidate can cite.

use std::collections::HashSet;

use engram_model::{Date, text::excerpt};
use serde::{Deserialize, Serialize};

use crate::{RecordedEntry, Verdict, plumbing::short_id, record::Record};

/// Activity and candidates that are older than this no longer count.
pub const WINDOW_DAYS: i32 = 60;

/// One thing that happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// What a candidate cites it by.
    pub id: String,
    /// What it is.
    pub kind: ActivityKind,
    /// When.
    pub day: Date,
    /// In which agent session.
    pub session: String,
    /// The journal file, or the engram that it is about.
    pub path: String,
    /// The Learned line, or the verdict and its note.
    pub text: String,
}

/// The kinds of [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ActivityKind {
    /// A journal entry's Learned line.
    Journal,
    /// A report on an engram.
    Feedback,
    /// A search or recall returned an engram.
    Retrieval,
}

/// A line of the ledger of retrievals. This is a durable format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Returned {
    pub day: Date,
    pub session: String,
    /// A keyed hash.
    pub query: String,
    pub paths: Vec<String>,
}

impl Activity {
    pub(crate) fn feedback(
        day: Date,
        path: String,
        session: String,
        query: &str,
        verdict: Verdict,
        note: &str,
    ) -> Self {
        let text =
            format!("{verdict:?}").to_lowercase() + if note.is_empty() { "" } else { ": " } + note;
        let id = short_id(&["feedback", &session, query, &path]);
        Self {
            id,
            kind: ActivityKind::Feedback,
            day,
            session,
            path,
            text,
        }
    }
}

/// Everything since the horizon, with each session, query and engram once.
#[doc(hidden)]
pub fn activity(
    record: &Record,
    journal: &[RecordedEntry],
    returned: &[Returned],
    today: Date,
) -> Vec<Activity> {
    let learned = journal
        .iter()
        .flat_map(|own| own.entry.learned.lines().map(move |line| (own, line)))
        .map(|(own, line)| {
            // With no session named, what one actor wrote on one day is taken to be one session's.
            let actor = own.heading.split_once(' ').map_or("", |(_, actor)| actor);
            let session = own
                .entry
                .session
                .clone()
                .unwrap_or_else(|| format!("{actor} {}", own.day));
            let (day, text) = (own.day, excerpt(line, 1000));
            let id = short_id(&["journal", &day.to_string(), &session, &text]);
            Activity {
                id,
                kind: ActivityKind::Journal,
                day,
                session,
                path: crate::journal_path(day),
                text,
            }
        });
    let retrievals = returned.iter().flat_map(|own| {
        own.paths.iter().map(|path| {
            let later = record.moves.iter().filter(|(day, ..)| *day >= own.day);
            let path = later.fold(
                path,
                |path, (_, from, to)| if from == path { to } else { path },
            );
            Activity {
                id: short_id(&["retrieval", &own.session, &own.query, path]),
                kind: ActivityKind::Retrieval,
                day: own.day,
                session: own.session.clone(),
                path: path.clone(),
                text: String::new(),
            }
        })
    });
    let (days, mut seen) = (record.horizon(today)..=today, HashSet::new());
    let all = learned
        .chain(record.reports.iter().rev().cloned())
        .chain(retrievals);
    all.filter(|own| days.contains(&own.day) && seen.insert(own.id.clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        plumbing::Happening,
        testing::{apply, day, learned},
    };

    fn returned(offset: i32, path: &str) -> Returned {
        Returned {
            day: day(offset),
            session: "session".into(),
            query: "query".into(),
            paths: vec![path.into()],
        }
    }

    #[test]
    fn the_first_pass_looks_back_30_days() {
        let journal = [learned(-31, "Too old"), learned(-30, "Recent")];
        let activity = activity(&Record::default(), &journal, &[], day(0));
        assert_eq!(activity.len(), 1);
        assert_eq!(activity[0].text, "Recent");
    }

    #[test]
    fn one_session_query_and_engram_count_once() {
        let retrievals = [returned(-1, "a.md"), returned(0, "a.md")];
        assert_eq!(
            activity(&Record::default(), &[], &retrievals, day(0)).len(),
            1
        );
    }

    #[test]
    fn a_retrieval_follows_only_the_moves_after_it() {
        let mut record = Record::default();
        for (from, to) in [("c.md", "z.md"), ("a.md", "b.md"), ("b.md", "c.md")] {
            apply(
                &mut record,
                Happening::Moved {
                    from: from.into(),
                    to: Some(to.into()),
                },
            );
        }
        let retrievals = [returned(-1, "a.md"), returned(1, "a.md")];
        let activity = activity(&record, &[], &retrievals, day(1));
        assert_eq!(activity[0].path, "c.md");
        assert_eq!(activity[1].path, "a.md");
    }
}
