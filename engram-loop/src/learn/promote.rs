//! Carries out what a consolidation pass has decided.

use engram_graph::NewEngram;
use engram_learn::{
    Candidate, Fate, Pass, Queued,
    plumbing::{Happening, Record},
};
use engram_model::text::excerpt;

use super::{decide::Settling, learner::Learner};
use crate::{Error, Verb, domain::Domain, write::Subject};

/// The folder of a domain in which promoted lessons are written.
const LESSONS_FOLDER: &str = "lessons";
/// How much of a lesson's title stands in the reason of its change.
const TITLE_LENGTH_IN_REASON: usize = 100;

impl Learner<'_> {
    /// Writes the promoted lessons, and queues them and the demotions for a person.
    pub(super) fn carry_out(
        &self,
        domain: &Domain,
        record: &Record,
        pass: &mut Pass,
    ) -> Result<(), Error> {
        let mut queued = Vec::new();
        let mut consumed_lines = Vec::new();
        for candidate in &mut pass.candidates {
            if candidate.fate == Fate::Promoted {
                match self.promote(domain, candidate) {
                    Ok(change) => queued.push(change),
                    // The text of this one candidate can't be written. The others still can.
                    Err(
                        error @ (Error::Credential { .. } | Error::Invalid(_) | Error::Plan(_)),
                    ) => {
                        pass.notices
                            .push(format!("candidate {} was dropped: {error}", candidate.id));
                        candidate.fate = Fate::Declined;
                    }
                    Err(error) => return Err(error),
                }
            }
            if !matches!(candidate.fate, Fate::Waits | Fate::Promoted) {
                consumed_lines.extend(candidate.lines.iter().cloned());
            }
        }

        let mut happenings = Vec::new();
        for demotion in &pass.demotions {
            let change = record.queue_demotion(demotion.clone(), self.caller.today());
            queued.push(change.clone());
            happenings.push(Happening::Queued { change });
        }
        if !consumed_lines.is_empty() {
            happenings.push(Happening::Consumed {
                lines: consumed_lines,
            });
        }
        self.append(domain, happenings)?;

        if domain.settings.auto_keep {
            let rates = record.keep_rates();
            for change in &queued {
                if rates
                    .iter()
                    .any(|rate| rate.kind == change.kind && rate.strong)
                {
                    self.settle(domain, change, Settling::KeepUnasked)?;
                }
            }
        }
        Ok(())
    }

    /// Writes a candidate as a draft, and queues that. Its lines are used up with it, whatever
    /// becomes of the rest of the pass.
    fn promote(&self, domain: &Domain, candidate: &mut Candidate) -> Result<Queued, Error> {
        let (title, body) = candidate.draft();
        let written = self.writer().plan(Verb::Learn, Some(domain), |plan| {
            let mut lesson = NewEngram::new(&title, &body);
            if !plan.graph().titled(&domain.name, &title).is_empty() {
                lesson.title = format!("{title} ({})", candidate.id);
            }
            lesson.folder = Some(LESSONS_FOLDER.into());
            lesson.fields.push(("type".into(), "lesson".into()));
            lesson.fields.push(("status".into(), "draft".into()));
            let reason = format!("promote {}", excerpt(&title, TITLE_LENGTH_IN_REASON));
            Ok(Subject::new(plan.create(&domain.name, &lesson)?, reason))
        })?;
        let path = written.path.unwrap_or_default();
        let mut change = Queued::promotion(candidate, self.caller.today(), path, body);
        change.checksum = written.checksum;
        candidate.path = Some(change.path.clone());
        let queued = Happening::Queued {
            change: change.clone(),
        };
        let consumed = Happening::Consumed {
            lines: candidate.lines.clone(),
        };
        self.append(domain, vec![queued, consumed])?;
        Ok(change)
    }
}
