//! Keeps the runs that remote runners have asked for, and the tokens of their agents.
//!
//! A [`RemoteRun`] does the run and watches its lease. This module adds what only a server with
//! accounts knows: whose run it is, and which domains it may read.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use engram_agent::plumbing::{Assignment, RunRequest, Step};
use engram_loop::{
    Action, Error, Loop, Memory, RunOptions,
    plumbing::{Ending, RemoteRun, RemoteRunner, RemoteStep},
};
use engram_model::text::excerpt;

use crate::{
    accounts::Accounts, options::ServeOptions, refusal::Refusal, secret, sync::lock,
    visitor::Visitor,
};

/// How much of the name that a runner gives itself goes into the run's record.
const MAX_RUNNER_NAME_LENGTH: usize = 60;

/// The remote runs of one server.
#[derive(Default)]
pub(crate) struct Runs {
    /// Every run that may still be under way, so that a server that stops can wait for them.
    started: Mutex<Vec<Arc<RemoteRun>>>,
    assigned: Mutex<Vec<AssignedRun>>,
}

/// A run that has handed its work to a runner's agent.
#[derive(Clone)]
pub(crate) struct AssignedRun {
    id: String,
    domain: String,
    kind: Loop,
    /// The digest of the token that started the run.
    pub(crate) runner_token_digest: String,
    agent_token_digest: String,
    run: Arc<RemoteRun>,
}

impl Runs {
    /// Starts a run, and waits for its outcome or for the work that it has for the runner's agent.
    pub(crate) fn start(
        &self,
        server_options: &ServeOptions,
        accounts: &Accounts,
        runner: &Visitor,
        run_request: &RunRequest,
    ) -> Result<Step, Refusal> {
        let kind = run_request.kind;
        let domain = match &run_request.domain {
            Some(domain) => runner.memory.require(Action::Run(kind), domain)?.to_owned(),
            None => runner.memory.heartbeat(kind, None)?.domain().to_owned(),
        };
        let memory = memory_for_run(runner, accounts, kind, &domain)?;
        let options = run_options(server_options, runner, run_request);
        let terms = RemoteRunner {
            lease: server_options.lease,
            has_agent: run_request.has_agent,
        };
        let run = Arc::new(RemoteRun::start(
            memory,
            kind,
            domain.clone(),
            options,
            terms,
        ));
        self.remember(run.clone());

        let (id, prompt) = match next_step(&run)? {
            RemoteStep::Done(beat) => return Ok(Step::Done(beat)),
            RemoteStep::Agent { id, prompt } => (id, prompt),
        };
        let token = secret::random_token();
        lock(&self.assigned).push(AssignedRun {
            id: id.clone(),
            domain,
            kind,
            runner_token_digest: runner.secret.clone(),
            agent_token_digest: secret::digest(&token),
            run,
        });
        Ok(Step::Agent(Assignment {
            id,
            prompt,
            token,
            lease_seconds: server_options.lease.as_secs_f32(),
        }))
    }

    /// Renews the lease of one of this runner's runs.
    pub(crate) fn renew(&self, runner: &Visitor, id: &str) -> Result<(), Refusal> {
        if !self.started_by(runner, id)?.renew() {
            return Err(run_is_over());
        }
        Ok(())
    }

    /// Tells one of this runner's runs how its agent ended, and waits for the run's outcome.
    pub(crate) fn finish(
        &self,
        runner: &Visitor,
        id: &str,
        ending: Ending,
    ) -> Result<Step, Refusal> {
        let run = self.started_by(runner, id)?;
        if !run.finish(ending) {
            return Err(run_is_over());
        }
        match next_step(&run)? {
            RemoteStep::Done(beat) => Ok(Step::Done(beat)),
            // A run starts its agent only once.
            RemoteStep::Agent { .. } => Err(run_is_over()),
        }
    }

    /// Returns the run whose agent's token has this digest, for as long as its lease lasts.
    pub(crate) fn with_agent_token(&self, digest: &str) -> Option<AssignedRun> {
        self.find(|assigned| secret::is_same(&assigned.agent_token_digest, digest))
    }

    /// Returns what the runs with an agent go by: the id of each, and the digest of its agent's token.
    pub(crate) fn names(&self) -> Vec<String> {
        let assigned = lock(&self.assigned);
        let under_way = assigned.iter().filter(|assigned| !assigned.run.is_over());
        under_way
            .flat_map(|assigned| [assigned.id.clone(), assigned.agent_token_digest.clone()])
            .collect()
    }

    /// Waits until each run has recorded itself.
    pub(crate) fn wait(&self) {
        let started = std::mem::take(&mut *lock(&self.started));
        for run in started {
            run.wait();
        }
    }

    /// Adds a run, and forgets those that have ended.
    fn remember(&self, run: Arc<RemoteRun>) {
        lock(&self.assigned).retain(|assigned| !assigned.run.is_over());
        let mut started = lock(&self.started);
        started.retain(|earlier| !earlier.is_over());
        started.push(run);
    }

    /// Returns the run `id`, if this runner's token started it and still has the right to.
    fn started_by(&self, runner: &Visitor, id: &str) -> Result<Arc<RemoteRun>, Refusal> {
        let assigned = self
            .find(|assigned| assigned.id == id && assigned.runner_token_digest == runner.secret)
            .ok_or_else(run_is_over)?;
        runner
            .memory
            .require(Action::Run(assigned.kind), &assigned.domain)?;
        Ok(assigned.run)
    }

    fn find(&self, matches: impl Fn(&AssignedRun) -> bool) -> Option<AssignedRun> {
        lock(&self.assigned)
            .iter()
            .find(|assigned| assigned.run.is_leased() && matches(assigned))
            .cloned()
    }
}

impl AssignedRun {
    /// Returns the memory for one request of the run's agent. It is worked out for each request,
    /// so that a change of rights takes effect in the middle of a run.
    pub(crate) fn memory(&self, runner: &Visitor, accounts: &Accounts) -> Result<Memory, Error> {
        memory_for_run(runner, accounts, self.kind, &self.domain)?.for_run(&self.id)
    }
}

/// Returns the runner's memory without the domains that someone with a right in `domain` may not
/// read. What a run reads can end up on that domain's pages.
fn memory_for_run(
    runner: &Visitor,
    accounts: &Accounts,
    kind: Loop,
    domain: &str,
) -> Result<Memory, Error> {
    let memory = &runner.memory;
    memory.require(Action::Run(kind), domain)?;
    let folder = memory.root(domain)?;
    let mut sources = Vec::new();
    for (name, source_folder) in memory.roots() {
        if accounts.may_draw_on(folder, source_folder) {
            sources.push(name.to_owned());
        }
    }
    let mut scope = memory.scope().clone();
    scope.read = Some(sources);
    Ok(memory.narrowed(scope))
}

fn run_options(
    server_options: &ServeOptions,
    runner: &Visitor,
    run_request: &RunRequest,
) -> RunOptions {
    let runner_name = excerpt(&run_request.runner, MAX_RUNNER_NAME_LENGTH);
    let account = runner.account.as_deref().unwrap_or_default();
    // The server starts no agent of its own, so the program's path is never used.
    let mut options = RunOptions::new("");
    options.runner = format!("{runner_name} ({account})");
    options.max_items = run_request.max_items.max(1);
    options.stop = server_options.stop.clone();
    options
}

fn next_step(run: &RemoteRun) -> Result<RemoteStep, Refusal> {
    match run.next_step() {
        Some(step) => Ok(step?),
        None => Err(run_is_over()),
    }
}

pub(crate) fn run_is_over() -> Refusal {
    Refusal::new(
        StatusCode::GONE,
        "that run is over, or its lease has expired",
    )
}
