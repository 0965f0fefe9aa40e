//! Reports on whether an engram helped, from which its strength follows.

use engram_learn::{
    Strength, Verdict,
    plumbing::{Happening, Process},
};
use engram_model::text::squeeze;

use super::learner::{Learner, check_storable, policy_with};
use crate::{Error, ledgers::Ledgers};

const MAX_NOTE_BYTES: usize = 1000;

/// A report on an engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feedback {
    /// What the engram was found to be.
    pub verdict: Verdict,
    /// The query that returned it. Only a keyed hash of the query is kept.
    pub query: String,
    /// What was seen, in a sentence.
    pub note: String,
}

impl Feedback {
    /// Returns a report with no query or note.
    pub fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            query: String::new(),
            note: String::new(),
        }
    }
}

impl Learner<'_> {
    /// Reports on an engram, and returns its strength afterwards. One session, query and engram
    /// count once.
    pub fn report(&self, id: &str, feedback: &Feedback) -> Result<Strength, Error> {
        self.caller.operate("report", || {
            let (domain, engram) = self.find_engram(id)?;
            let policy = policy_with(domain, Process::Feedback)?;
            if !policy.takes_feedback(&engram) {
                return Err(Error::Invalid(format!(
                    "feedback applies to the types {}, and {} has none of them; give it one with \
                     `engram edit ID --set type=TYPE`, or add its own to `learn_types` in \
                     MANIFEST.md, which `engram learn init` starts",
                    policy.types.join(", "),
                    engram.path
                )));
            }
            check_storable("the note", &feedback.note, MAX_NOTE_BYTES)?;

            let _turn = self.take_turn(domain)?;
            let today = self.caller.today();
            let session = self.caller.session();
            let query = Ledgers::of(self.caller, domain).hash(&feedback.query)?;
            let mut tallies = self.record_of(domain)?.tallies;
            let mut tally = tallies.remove(&engram.path).unwrap_or_default();
            let counts = tally.report(&session, &query, today, feedback.verdict);
            if counts {
                let report = Happening::Feedback {
                    path: engram.path,
                    session,
                    query,
                    verdict: feedback.verdict,
                    note: squeeze(&feedback.note),
                };
                self.append(domain, vec![report])?;
            }
            Ok(tally.strength(today))
        })
    }
}
