//! One review: the answer first, then the engram, then the grade.

use engram_learn::{
    Grade, Schedule,
    plumbing::{Event, Happening, Process, batch},
};

use super::{Learner, storable};
use crate::{Address, Error, Excerpt, Reading};

impl Learner<'_> {
    /// Says what an engram of today's batch is thought to hold, and then gives the engram.
    pub fn answer(&self, id: &str, answer: &str) -> Result<Reading, Error> {
        let (memory, (domain, summary)) = (self.memory, self.engram(id)?);
        let (policy, record) = (
            domain.policy_for(Process::Review)?,
            memory.ledgers(domain).record()?,
        );
        let is_due = memory.with_fresh(std::slice::from_ref(&domain.name), |fresh| {
            let today = batch(
                &policy,
                &record,
                &fresh[0].snapshot.summaries()?,
                memory.today(),
            );
            Ok(today.iter().any(|own| own.path == summary.path))
        })?;
        if !is_due {
            return Err(Error::Invalid(format!(
                "{} is not among today's reviews; `engram learn` lists those",
                summary.path
            )));
        } else if answer.trim().is_empty() {
            return Err(Error::Invalid(
                "say what you think it holds, or that you don't know".into(),
            ));
        }
        storable("the answer", answer, 4000)?;
        self.record(
            domain,
            vec![Happening::Answered {
                path: summary.path.clone(),
                answer: answer.trim().into(),
            }],
        )?;
        memory.read(
            &Address::new(&domain.name, &summary.path).to_string(),
            &[],
            &Excerpt::Whole,
        )
    }

    /// Reports how well the answer matched, and gives the day of the next review.
    pub fn grade(&self, id: &str, grade: Grade) -> Result<Schedule, Error> {
        let (domain, summary) = self.engram(id)?;
        domain.policy_for(Process::Review)?;
        let (_turn, mut record) = (self.turn(domain)?, self.memory.ledgers(domain).record()?);
        if !record.answered.contains(&summary.path) {
            return Err(Error::Invalid(format!(
                "the review of {} has no answer to grade; answer it first",
                summary.path
            )));
        }
        let graded = Happening::Graded {
            path: summary.path.clone(),
            grade,
        };
        self.record(domain, vec![graded.clone()])?;
        record.apply(Event {
            day: self.memory.today(),
            by: String::new(),
            what: graded,
        });
        Ok(record.schedules[&summary.path])
    }
}
