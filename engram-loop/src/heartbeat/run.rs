use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use engram_model::{Checksum, Manifest, text::count};
use engram_store::disk;
use serde::Serialize;

use super::{
    Active, Heartbeat, Loop, Outcome, RunRecord, Task,
    agent::{self, Ending},
    history::{Event, Parking, Past},
    is_team, lease,
    team::Team,
};
use crate::{Error, Evolve, Memory};

/// How to run a loop.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// The `engram` program, which the agent starts as its MCP server.
    pub program: PathBuf,
    /// A label for the history, such as `cron`.
    pub runner: String,
    /// How many items one run takes up.
    pub max_items: usize,
    /// Set this to have the run record itself and end.
    pub stop: Arc<AtomicBool>,
    /// Stands in for the agent of a run that a remote runner asked for.
    #[doc(hidden)]
    pub remote: Option<RemoteAgent>,
    /// Whether that runner starts an agent for a learn run.
    #[doc(hidden)]
    pub has_agent: bool,
}

/// Takes the run's id, the prompt, and whether to stop.
type RemoteAgent = Arc<dyn Fn(&str, &str, &dyn Fn() -> bool) -> Ending + Send + Sync>;

impl RunOptions {
    /// Twenty items, by the runner `manual`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            runner: "manual".into(),
            max_items: 20,
            stop: Arc::default(),
            remote: None,
            has_agent: false,
        }
    }
}

/// What came of a call to run.
#[derive(Clone, Debug, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Beat {
    /// No run started, for this reason.
    Idle(String),
    /// A run took place.
    Ran(Box<RunRecord>),
}

/// A run's record and parking, as they come about.
pub(super) struct Tally {
    pub(super) record: RunRecord,
    pub(super) parking: Parking,
    interrupted: bool,
}

impl Heartbeat<'_> {
    /// Works off what is due. With nothing due it returns at once, with no agent, model or record.
    pub fn run(&self, options: &RunOptions) -> Result<Beat, Error> {
        if options.remote.is_some() && !self.is_remote {
            return Heartbeat { dir: self.dir.clone(), is_remote: true, ..*self }.run(options);
        }
        let own_url =
            self.memory.shared.config.settings.public_url.as_deref().map(|url| url.trim_end_matches('/'));
        if let Some(home) = self.home().filter(|home| Some(home.trim_end_matches('/')) != own_url) {
            return Err(Error::Forbidden(format!(
                "the {} loop of `{}` runs at {home}; run it there",
                self.kind, self.domain.name
            )));
        }
        let team = (self.kind != Loop::Learn && is_team(&self.domain.manifest().0))
            .then(|| Team::new(self))
            .transpose()?;
        let Some(_lease) = lease::acquire(&self.dir)? else {
            return Ok(Beat::Idle("another run holds the lease".into()));
        };
        if let Some(dead) = disk::load::<Active>(&Active::file(&self.dir))? {
            let record = RunRecord {
                id: dead.id,
                runner: dead.runner,
                error: Some("the runner died".into()),
                outcome: Outcome::Failed,
                ..RunRecord::default()
            };
            self.finish(Tally { record, parking: self.past()?.parking, interrupted: true })?;
        }
        let mut past = self.past()?;
        if let Some(why) = self.paused()? {
            return Ok(Beat::Idle(format!("paused: {why}")));
        } else if let Some(at) = past.retry_at() {
            return Ok(Beat::Idle(format!(
                "backing off after a failure until {at:.0}; {}",
                self.how_to_resume()
            )));
        }
        let tasks = self.tasks(&self.reader())?;
        let proposal =
            own_url.filter(|_| team.is_some() && self.kind == Loop::Evolve && self.home().is_none());
        let tasks: Vec<_> = tasks.into_iter().chain(proposal.map(home_task)).collect();
        let present = versions(&tasks);
        past.parking.parked.retain(|version| present.contains(version));
        let needs_asking = tasks.iter().any(|task| !past.is_parked(task, false));
        let request_is_open = team.as_ref().filter(|_| needs_asking).map(Team::has_open_request).transpose();
        let due: Vec<_> = tasks
            .into_iter()
            .filter(|task| !past.is_parked(task, !matches!(request_is_open, Ok(Some(false)))))
            .collect();
        if due.is_empty() {
            return request_is_open.map(|_| Beat::Idle("nothing is due".into()));
        }
        let id = Checksum::of(format!("{} {}", jiff::Timestamp::now(), std::process::id())).to_string()[..10]
            .to_owned();
        let record = RunRecord { id, runner: options.runner.clone(), ..RunRecord::default() };
        let mut tally = Tally { record, parking: past.parking, interrupted: false };
        let worked = request_is_open.and_then(|open| {
            if self.kind == Loop::Learn {
                return self.learn(options, &mut tally);
            }
            self.work(
                options,
                team.as_ref().map(|team| (team, open == Some(true))),
                proposal,
                due,
                &mut tally,
            )
        });
        if let Err(error) = worked {
            (tally.record.outcome, tally.record.error) = (Outcome::Failed, Some(error.to_string()));
        }
        self.finish(tally).map(|record| Beat::Ran(Box::new(record)))
    }

    fn work(
        &self,
        options: &RunOptions,
        team: Option<(&Team, bool)>,
        proposal: Option<&str>,
        due: Vec<Task>,
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let (worktree, protected) =
            team.map(|(team, request_is_open)| team.prepare(request_is_open)).transpose()?.unzip();
        let protected: Vec<String> = protected.unwrap_or_default();
        let is_unshared = |task: &Task| task.path.as_ref().is_some_and(|path| protected.contains(path));
        let (for_person, mut taken): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|task| task.is_judgment || is_unshared(task));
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
            Loop::Evolve => self.fix(&memory, &taken, proposal).map(|()| Ending::Finished)?,
            _ => self.start_agent(&memory, options, &mut tally.record)?,
        };

        let left = self.tasks(&memory)?;
        let is_among = |task: &Task, others: &[Task]| {
            others.iter().any(|other| (&other.place, &other.want) == (&task.place, &task.want))
        };
        let failed: Vec<_> = left.iter().filter(|task| is_among(task, &taken)).collect();
        let settled: Vec<_> = taken.iter().filter(|task| !is_among(task, &left)).collect();
        [tally.record.failed, tally.record.settled] =
            [&failed, &settled].map(|tasks| tasks.iter().map(|task| task.text.clone()).collect());
        if self.kind == Loop::Reflect {
            let questions = memory.reflect_queue(Some(&self.domain.name))?.open_threads;
            tally.record.needs_person.extend(
                (questions > 0)
                    .then(|| format!("{} with the agent's last word", count(questions, "open thread"))),
            );
        }
        let is_finished = matches!(ending, Ending::Finished);
        self.judge(ending, is_capped, &self.past()?, tally);
        let mut to_park: Vec<_> = for_person
            .iter()
            .chain(failed.into_iter().filter(|_| is_finished))
            .map(|task| task.version)
            .collect();
        if let Some((team, was_open)) = team {
            let title = format!("engram {}: {}", self.kind, self.domain.name);
            tally.record.pull_request = team.deliver(&title, &tally.record.summary())?;
            if self.kind == Loop::Reflect {
                team.back_up_pages()?;
            }
            // The checkout shows these items until someone merges the request and pulls it.
            let proposed =
                proposal.map(home_task).filter(|home| taken.iter().any(|own| own.version == home.version));
            let in_worktree = versions(&self.tasks(&Memory { run: None, ..memory })?);
            let shown = self.tasks(&self.reader())?.into_iter().chain(proposed);
            let waiting = shown.filter(|task| !in_worktree.contains(&task.version));
            tally.parking.in_request.retain(|_| was_open);
            match was_open || tally.record.pull_request.is_some() {
                true => tally.parking.in_request.extend(waiting.map(|task| task.version)),
                false => to_park.extend(waiting.map(|task| task.version)),
            }
        }
        tally.parking.parked.extend(to_park);
        Ok(())
    }

    /// Records that the run is under way, and gives the memory as it may use it.
    pub(super) fn enter(
        &self,
        options: &RunOptions,
        record: &RunRecord,
        taken: &[Task],
        worktree: Option<PathBuf>,
        protected: Vec<String>,
    ) -> Result<Memory, Error> {
        let active = Active {
            id: record.id.clone(),
            kind: self.kind,
            runner: options.runner.clone(),
            actor: self.is_remote.then(|| self.memory.scope.actor.clone()),
            dir: self.dir.clone(),
            domain: self.domain.name.clone(),
            reads: self.reads(),
            places: taken.iter().map(|task| task.place.clone()).collect(),
            worktree,
            protected,
        };
        disk::save(&Active::file(&self.dir), &active)?;
        self.memory.within(active)
    }

    fn fix(&self, memory: &Memory, taken: &[Task], proposal: Option<&str>) -> Result<(), Error> {
        memory.writer().fix(&Evolve { limit: Some(taken.len()), ..self.evolve() })?;
        let is_taken = |url: &&str| taken.iter().any(|task| task.version == home_task(url).version);
        if let Some(url) = proposal.filter(is_taken).filter(|_| {
            memory
                .domain(&self.domain.name)
                .is_ok_and(|own| own.manifest().0.setting("evolve_home").is_none())
        }) {
            // This one change of a manifest is ours and not the agent's, and people review it in the request.
            let owner = memory.scoped(crate::Scope { is_agent: false, verbs: None, ..memory.scope.clone() });
            owner.writer().plan(crate::Verb::Configure, |plan| {
                plan.edit_file(&self.domain.name, Manifest::PATH)?.set("evolve_home", url)?;
                Ok((None, "propose a home for the evolve loop".into()))
            })?;
        }
        Ok(())
    }

    pub(super) fn start_agent(
        &self,
        memory: &Memory,
        options: &RunOptions,
        record: &mut RunRecord,
    ) -> Result<Ending, Error> {
        let stop = || options.stop.load(Ordering::Relaxed) || self.dir.join("pause").exists();
        if let Some(remote) = &options.remote {
            return Ok(remote(&record.id, &self.prompt()?, &stop));
        }
        let own = &memory.shared.options;
        let mut server =
            [&options.program.to_string_lossy(), "mcp", "--run", &record.id].map(str::to_owned).to_vec();
        let folder = own.home.config.parent().filter(|dir| own.home.data == dir.join("data"));
        let roots =
            own.roots.iter().filter_map(|root| std::path::absolute(root).ok()).map(|root| ("--root", root));
        server.extend(
            folder
                .map(|dir| ("--home", dir.to_owned()))
                .into_iter()
                .chain(roots)
                .flat_map(|(option, path)| [option.to_owned(), path.to_string_lossy().into_owned()]),
        );
        server.extend(own.today.iter().flat_map(|today| ["--today".to_owned(), today.to_string()]));
        let mut variables =
            serde_json::json!({ "ENGRAM_OFFLINE": "1", "ENGRAM_MODELS": own.home.models.to_string_lossy() });
        for (name, value) in std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok().filter(|name| name.starts_with("XDG_"))?, value))
        }) {
            variables[name] = value.to_string_lossy().into();
        }
        let log = record.log.insert(self.dir.join(format!("{}.log", record.id)));
        let ending = agent::run(
            &memory.shared.config.settings.agent,
            &self.prompt()?,
            &server,
            &variables,
            log,
            &stop,
        );
        ending.map_err(|source| agent::failure(log, source))
    }

    pub(super) fn judge(
        &self,
        ending: Ending,
        is_capped: bool,
        past: &Past,
        Tally { record, interrupted, .. }: &mut Tally,
    ) {
        let left_notes = past.notes.iter().chain(&past.hypotheses).any(|(run, _)| *run == record.id);
        let got_nowhere = record.settled.is_empty() && !record.failed.is_empty();
        *interrupted = matches!(ending, Ending::Stopped);
        (record.outcome, record.error) = match ending {
            Ending::Failed(why) => (Outcome::Failed, Some(why)),
            Ending::Stopped => (Outcome::Failed, Some("stopped by a signal or the pause file".into())),
            Ending::OutOfTime => (
                Outcome::OutOfTime,
                got_nowhere.then(|| "the agent ran out of time or turns, and settled nothing".into()),
            ),
            Ending::Finished if got_nowhere && left_notes => (Outcome::OnlyNotes, None),
            Ending::Finished if got_nowhere => (Outcome::Failed, Some("the run settled nothing".into())),
            Ending::Finished => (if is_capped { Outcome::Capped } else { Outcome::Done }, None),
        };
    }

    fn finish(&self, Tally { mut record, parking, interrupted }: Tally) -> Result<RunRecord, Error> {
        record.ended_at = format!("{:.0}", jiff::Timestamp::now());
        self.ledger().append(&[Event::Run { run: Box::new(record.clone()), parking, interrupted }])?;
        disk::remove_if_present(&Active::file(&self.dir))?;
        if let Some(error) = self.past()?.is_stuck().filter(|_| !interrupted) {
            self.pause(&format!("three runs in a row failed alike: {error}"))?;
        }
        Ok(record)
    }
}

fn versions(tasks: &[Task]) -> HashSet<Checksum> {
    tasks.iter().map(|task| task.version).collect()
}

fn home_task(url: &str) -> Task {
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
