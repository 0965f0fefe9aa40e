//! Lists what happened in a domain, from its journal, its reports and its retrievals.

use std::collections::{HashMap, HashSet};

use engram_model::{Date, text::excerpt};
use serde::{Deserialize, Serialize};

use crate::{
    citation::{Activity, ActivityKind},
    journal::{RecordedEntry, journal_path},
    names::short_id,
    record::{Move, Record},
    staged::MAX_LESSON_CHARS,
};

/// Returns everything that happened from the record's horizon to `today`.
///
/// Each session, query and engram appears once among the reports and once among the retrievals.
pub fn activity(
    record: &Record,
    journal: &[RecordedEntry],
    returned: &[Returned],
    today: Date,
) -> Vec<Activity> {
    let mut activity = Vec::new();
    for recorded in journal {
        for line in recorded.entry.learned.lines() {
            activity.push(learned_line(recorded, line));
        }
    }
    // The newest report comes first, so that it is the one that outlasts its repeats below.
    activity.extend(record.reports.iter().rev().cloned());
    let moves = MoveIndex::new(&record.moves);
    for search in returned {
        for path in &search.paths {
            let path = moves.present_path(path, search.day);
            activity.push(retrieval(search, path));
        }
    }

    let window = record.horizon(today)..=today;
    let mut seen_ids = HashSet::new();
    activity.retain(|item| window.contains(&item.day) && seen_ids.insert(item.id.clone()));
    activity
}

/// What one search or recall returned. This is a line of the ledger of retrievals, a durable
/// format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Returned {
    /// The day of the search.
    pub day: Date,
    /// The agent session that searched.
    pub session: String,
    /// A keyed hash of the query.
    pub query: String,
    /// The paths that the returned engrams had on that day.
    pub paths: Vec<String>,
}

fn learned_line(recorded: &RecordedEntry, line: &str) -> Activity {
    let day = recorded.day;
    let session = match &recorded.entry.session {
        Some(session) => session.clone(),
        // With no session named, what one actor wrote on one day counts as one session.
        None => {
            let (_time, actor) = recorded.heading.split_once(' ').unwrap_or_default();
            format!("{actor} {day}")
        }
    };
    let text = excerpt(line, MAX_LESSON_CHARS);
    Activity {
        id: short_id(&["journal", &day.to_string(), &session, &text]),
        kind: ActivityKind::Journal,
        day,
        session,
        path: journal_path(day),
        text,
    }
}

fn retrieval(search: &Returned, path: &str) -> Activity {
    Activity {
        id: short_id(&["retrieval", &search.session, &search.query, path]),
        kind: ActivityKind::Retrieval,
        day: search.day,
        session: search.session.clone(),
        path: path.to_owned(),
        text: String::new(),
    }
}

/// Follows an engram through the moves without looking at those of other engrams.
struct MoveIndex<'a> {
    moves: &'a [Move],
    /// The positions in `moves` of the moves away from each path, in ascending order.
    departures: HashMap<&'a str, Vec<usize>>,
}

impl<'a> MoveIndex<'a> {
    fn new(moves: &'a [Move]) -> Self {
        let mut departures: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, moved) in moves.iter().enumerate() {
            departures.entry(&moved.from).or_default().push(position);
        }
        Self { moves, departures }
    }

    /// Returns the present path of the engram that was at `path` on `day`.
    fn present_path(&self, mut path: &'a str, day: Date) -> &'a str {
        let mut earliest = 0;
        while let Some(position) = self.next_departure(path, earliest, day) {
            path = &self.moves[position].to;
            earliest = position + 1;
        }
        path
    }

    /// Finds the first move away from `path` that is before neither `earliest` nor `day`.
    fn next_departure(&self, path: &str, earliest: usize, day: Date) -> Option<usize> {
        let positions = self.departures.get(path)?;
        let passed = positions.partition_point(|&position| position < earliest);
        positions[passed..]
            .iter()
            .copied()
            .find(|&position| self.moves[position].day >= day)
    }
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
