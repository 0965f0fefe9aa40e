//! One review: the answer first, then the engram, then the grade.

use engram_learn::{
    Grade, Schedule,
    plumbing::{Event, Happening, Process, batch},
};
use engram_model::Address;

use super::learner::{Learner, check_storable, policy_with};
use crate::{Error, Excerpt, Reading, ops::read::read};

const MAX_ANSWER_BYTES: usize = 4000;

impl Learner<'_> {
    /// Says what an engram of today's batch is thought to hold, and then returns the engram.
    pub fn answer(&self, id: &str, answer: &str) -> Result<Reading, Error> {
        self.caller.operate("answer", || {
            let (domain, engram) = self.find_engram(id)?;
            let policy = policy_with(domain, Process::Review)?;
            let record = self.record_of(domain)?;
            let is_due = self.caller.with_view_of(domain, |_, indexed| {
                let engrams = indexed.snapshot.summaries()?;
                let due = batch(&policy, &record, &engrams, self.caller.today());
                Ok(due.iter().any(|due| due.path == engram.path))
            })?;
            if !is_due {
                return Err(Error::Invalid(format!(
                    "{} is not among today's reviews; `engram learn` lists those",
                    engram.path
                )));
            }
            if answer.trim().is_empty() {
                return Err(Error::invalid(
                    "say what you think it holds, or that you don't know",
                ));
            }
            check_storable("the answer", answer, MAX_ANSWER_BYTES)?;

            let address = Address::new(&domain.name, &engram.path);
            let answered = Happening::Answered {
                path: engram.path,
                answer: answer.trim().into(),
            };
            self.append(domain, vec![answered])?;
            read(self.caller, &address.to_string(), &[], &Excerpt::Whole)
        })
    }

    /// Reports how well the answer matched, and returns the day of the next review.
    pub fn grade(&self, id: &str, grade: Grade) -> Result<Schedule, Error> {
        self.caller.operate("grade", || {
            let (domain, engram) = self.find_engram(id)?;
            policy_with(domain, Process::Review)?;
            let _turn = self.take_turn(domain)?;
            let mut record = self.record_of(domain)?;
            if !record.answered.contains(&engram.path) {
                return Err(Error::Invalid(format!(
                    "the review of {} has no answer to grade; answer it first",
                    engram.path
                )));
            }
            let graded = Happening::Graded {
                path: engram.path.clone(),
                grade,
            };
            self.append(domain, vec![graded.clone()])?;
            record.apply(Event {
                day: self.caller.today(),
                by: String::new(),
                what: graded,
            });
            Ok(record.schedules[&engram.path])
        })
    }
}
