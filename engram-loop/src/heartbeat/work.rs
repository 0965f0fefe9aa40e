//! A run of the evolve or reflect loop: it takes up what is due, and counts what that settled.

use std::collections::HashSet;

use engram_model::{Checksum, Manifest, text::count};

use super::{Heartbeat, Loop, RunOptions, Task, agent::Ending, run::Tally, team::Team};
use crate::{Error, Evolve, Memory};

impl Heartbeat<'_> {
    /// `team` comes with whether its pull request is open, and `proposal` is a home to propose for the loop.
    pub(super) fn work(
        &self,
        options: &RunOptions,
        team: Option<(&Team, bool)>,
        proposal: Option<&str>,
        due: Vec<Task>,
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let (worktree, protected) = team
            .map(|(team, request_is_open)| team.prepare(request_is_open))
            .transpose()?
            .unzip();
        let protected: Vec<String> = protected.unwrap_or_default();
        let is_unshared = |task: &Task| {
            task.path
                .as_ref()
                .is_some_and(|path| protected.contains(path))
        };
        let (for_person, mut taken): (Vec<_>, Vec<_>) = due
            .into_iter()
            .partition(|task| task.is_judgment || is_unshared(task));
        let is_capped = taken.len() > options.max_items;
        taken.truncate(options.max_items);
        let note = |task: &Task| {
            if task.is_judgment {
                task.text.clone()
            } else {
                format!("left for the author of unshared work: {}", task.text)
            }
        };
        tally.record.needs_person = for_person.iter().map(note).collect();
        let memory = self.enter(options, &tally.record, &taken, worktree, protected)?;
        let ending = match self.kind {
            Loop::Evolve => self
                .fix(&memory, &taken, proposal)
                .map(|()| Ending::Finished)?,
            _ => self.start_agent(&memory, options, &mut tally.record)?,
        };

        let left = self.tasks(&memory)?;
        let is_among = |task: &Task, others: &[Task]| {
            others
                .iter()
                .any(|other| (&other.place, &other.want) == (&task.place, &task.want))
        };
        let failed: Vec<_> = left.iter().filter(|task| is_among(task, &taken)).collect();
        let settled: Vec<_> = taken.iter().filter(|task| !is_among(task, &left)).collect();
        [tally.record.failed, tally.record.settled] =
            [&failed, &settled].map(|tasks| tasks.iter().map(|task| task.text.clone()).collect());
        if self.kind == Loop::Reflect {
            let questions = memory.reflect_queue(Some(&self.domain.name))?.open_threads;
            tally.record.needs_person.extend((questions > 0).then(|| {
                format!(
                    "{} with the agent's last word",
                    count(questions, "open thread")
                )
            }));
        }
        let is_finished = matches!(ending, Ending::Finished);
        self.judge(ending, is_capped, &self.past()?, tally);
        let unsettled = for_person
            .iter()
            .chain(failed.into_iter().filter(|_| is_finished));
        let unsettled: Vec<_> = unsettled.map(|task| task.version).collect();
        if let Some((team, was_open)) = team {
            let proposed = proposal
                .map(home_task)
                .filter(|home| taken.iter().any(|own| own.version == home.version));
            self.deliver(team, was_open, memory, proposed, tally)?;
        }
        tally.parking.parked.extend(unsettled);
        Ok(())
    }

    /// Sends a team run's changes, and parks the items that they settle: the checkout shows those until
    /// someone merges the request and pulls it.
    fn deliver(
        &self,
        team: &Team,
        was_open: bool,
        worktree: Memory,
        proposed: Option<Task>,
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let title = format!("engram {}: {}", self.kind, self.domain.name);
        tally.record.pull_request = team.deliver(&title, &tally.record.summary())?;
        if self.kind == Loop::Reflect {
            team.back_up_pages()?;
        }
        let in_worktree = versions(&self.tasks(&Memory {
            run: None,
            ..worktree
        })?);
        let shown = self.tasks(&self.reader())?.into_iter().chain(proposed);
        let waiting = shown
            .map(|task| task.version)
            .filter(|version| !in_worktree.contains(version));
        tally.parking.in_request.retain(|_| was_open);
        match was_open || tally.record.pull_request.is_some() {
            true => tally.parking.in_request.extend(waiting),
            false => tally.parking.parked.extend(waiting),
        }
        Ok(())
    }

    fn fix(&self, memory: &Memory, taken: &[Task], proposal: Option<&str>) -> Result<(), Error> {
        memory.writer().fix(&Evolve {
            limit: Some(taken.len()),
            ..self.evolve()
        })?;
        let is_taken = |url: &&str| {
            taken
                .iter()
                .any(|task| task.version == home_task(url).version)
        };
        if let Some(url) = proposal.filter(is_taken).filter(|_| {
            memory
                .domain(&self.domain.name)
                .is_ok_and(|own| own.manifest().0.setting("evolve_home").is_none())
        }) {
            // This one change of a manifest is ours and not the agent's, and people review it in the request.
            let owner = memory.scoped(crate::Scope {
                is_agent: false,
                verbs: None,
                ..memory.scope.clone()
            });
            owner.writer().plan(crate::Verb::Configure, |plan| {
                plan.edit_file(&self.domain.name, Manifest::PATH)?
                    .set("evolve_home", url)?;
                Ok((None, "propose a home for the evolve loop".into()))
            })?;
        }
        Ok(())
    }
}

pub(super) fn versions(tasks: &[Task]) -> HashSet<Checksum> {
    tasks.iter().map(|task| task.version).collect()
}

pub(super) fn home_task(url: &str) -> Task {
    let text = format!("propose {url} as the home of the evolve loop");
    Task {
        place: "evolve_home".into(),
        want: String::new(),
        version: Checksum::of(&text),
        path: Some(Manifest::PATH.into()),
        text,
        is_judgment: false,
        is_awaited: false,
    }
}
