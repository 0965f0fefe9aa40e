//! A run of the learn loop: it mines, consolidates and picks the day's reviews.

use engram_learn::Fate;
use engram_model::{Checksum, text::excerpt};

use super::{Heartbeat, RunOptions, Task, agent::Ending, run::Tally};
use crate::{Error, Learner, Memory};

impl Heartbeat<'_> {
    pub(super) fn learner<'a>(&self, memory: &'a Memory) -> Learner<'a> {
        let mut learner = memory.learner();
        learner.domains = vec![self.domain.name.clone()];
        learner
    }

    /// One item if there is new activity, and one for each of today's reviews.
    pub(super) fn learn_tasks(&self, memory: &Memory) -> Result<Vec<Task>, Error> {
        let (learner, policy) = (self.learner(memory), self.domain.policy());
        if let Some(problem) = policy.problems.first() {
            return Err(Error::Invalid(format!(
                "{}/MANIFEST.md: {problem}",
                self.domain.name
            )));
        }
        let task = |text: String, is_judgment| Task {
            version: Checksum::of(format!("{text} {}", memory.today())),
            place: text.clone(),
            want: String::new(),
            path: None,
            text,
            is_judgment,
            is_awaited: false,
        };
        let pass = learner
            .is_due(self.domain, &policy)?
            .then(|| task("take in the new activity".into(), false));
        let reviews = learner.describe(self.domain)?.reviews;
        Ok(pass
            .into_iter()
            .chain(
                reviews
                    .iter()
                    .map(|own| task(format!("review {}", own.address), true)),
            )
            .collect())
    }

    /// The agent, if the user wants one, comes between the miner, whose proposals it words, and the gate, which has the last word.
    pub(super) fn learn(&self, options: &RunOptions, tally: &mut Tally) -> Result<(), Error> {
        let memory = self.enter(options, &tally.record, &[], None, Vec::new())?;
        let (learner, mut ending) = (self.learner(&memory), Ending::Finished);
        let mut proposed = learner.mine_if_on(self.domain)?;
        if options.has_agent || (!self.is_remote && memory.shared.config.settings.agent.learn) {
            ending = self.start_agent(&memory, options, &mut tally.record)?;
        }
        if !matches!(ending, Ending::Stopped) {
            proposed.extend(learner.mine_if_on(self.domain)?);
            let (pass, settled) = (
                learner.consolidate_if_on(self.domain)?,
                &mut tally.record.settled,
            );
            let promoted = pass
                .candidates
                .iter()
                .filter(|own| own.fate == Fate::Promoted);
            settled.extend(
                promoted.map(|own| format!("promoted {}", own.path.as_deref().unwrap_or_default())),
            );
            settled.extend(
                pass.demotions
                    .iter()
                    .filter(|_| pass.canary.is_none())
                    .map(|own| format!("weakened {}", own.path)),
            );
            tally.record.needs_person.extend(pass.notices);
        }
        tally.record.settled.extend(
            proposed
                .iter()
                .map(|rule| format!("proposed rule {}", rule.id)),
        );
        let left = learner.describe(self.domain)?;
        let changes = left.changes.iter().map(|own| {
            format!(
                "keep or revert {}: {} {}",
                own.change.id, own.change.kind, own.change.path
            )
        });
        let rules = left
            .proposals
            .iter()
            .map(|rule| format!("accept or reject {}: {}", rule.id, excerpt(&rule.text, 200)));
        let reviews: Vec<_> = self
            .learn_tasks(&memory)?
            .into_iter()
            .filter(|task| task.is_judgment)
            .collect();
        tally.record.needs_person.extend(
            left.canary
                .into_iter()
                .chain(changes)
                .chain(rules)
                .chain(reviews.iter().map(|own| own.text.clone())),
        );
        tally
            .parking
            .parked
            .extend(reviews.iter().map(|task| task.version));
        self.judge(ending, false, &self.past()?, tally);
        Ok(())
    }
}
