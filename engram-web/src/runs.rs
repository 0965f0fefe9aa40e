//! Runs that a remote runner asks for. The run itself is the server's own; only its agent is the runner's, for as long
//! as the runner renews the lease.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
pub(crate) use engram_agent::plumbing::Step;
use engram_agent::plumbing::{Assignment, Wish};
use engram_loop::{
    Loop, Memory, RunOptions,
    plumbing::{Ending, RemoteRun, RemoteRunner, RemoteStep},
};
use engram_model::text::excerpt;

use crate::{
    accounts::{Accounts, Right},
    options::ServeOptions,
    refusal::Refusal,
    secret,
    sync::lock,
    visitor::Visitor,
};

#[derive(Default)]
pub(crate) struct Runs {
    leased: Arc<Mutex<Vec<Lease>>>,
    started: Mutex<Vec<Arc<RemoteRun>>>,
}

#[derive(Clone)]
pub(crate) struct Lease {
    pub(crate) id: String,
    pub(crate) domain: String,
    pub(crate) kind: Loop,
    /// The digests of the runner's token and of the agent's.
    pub(crate) owner: String,
    token: String,
    run: Arc<RemoteRun>,
}

pub(crate) fn right_to_run(kind: Loop) -> Right {
    if kind == Loop::Reflect {
        Right::Curate
    } else {
        Right::Write
    }
}

/// The domains that the visitor may read and that every reader of `domain` may read too.
pub(crate) fn memory_for(
    visitor: &Visitor,
    accounts: &Accounts,
    domain: &str,
    kind: Loop,
) -> Result<Memory, Refusal> {
    let (memory, mut scope) = (&visitor.memory, visitor.memory.scope().clone());
    let own = memory.root(visitor.need(domain, right_to_run(kind))?)?;
    scope.read = Some(
        memory
            .roots()
            .filter(|(_, other)| accounts.may_draw_on(own, other))
            .map(|(name, _)| name.to_owned())
            .collect(),
    );
    Ok(memory.scoped(scope))
}

/// Gives the outcome, or the work for the runner's agent.
pub(crate) fn start(
    runs: &Runs,
    serve: &ServeOptions,
    accounts: &Accounts,
    visitor: &Visitor,
    wish: Wish,
) -> Result<Step, Refusal> {
    let kind = wish.kind;
    let domain = match &wish.domain {
        Some(domain) => visitor.need(domain, right_to_run(kind))?.to_owned(),
        None => visitor.memory.heartbeat(kind, None)?.domain().to_owned(),
    };
    let memory = memory_for(visitor, accounts, &domain, kind)?;
    let mut options = RunOptions::new("");
    options.runner = format!(
        "{} ({})",
        excerpt(&wish.runner, 60),
        visitor.account.as_deref().unwrap_or_default()
    );
    options.max_items = wish.max_items.max(1);
    options.stop = serve.stop.clone();
    let runner = RemoteRunner {
        lease: serve.lease,
        has_agent: wish.has_agent,
    };
    let run = Arc::new(RemoteRun::start(
        memory,
        kind,
        domain.clone(),
        options,
        runner,
    ));
    lock(&runs.started).retain(|run| !run.is_over());
    lock(&runs.started).push(run.clone());
    match run.next_step().ok_or_else(over)?? {
        RemoteStep::Done(beat) => Ok(Step::Done(beat)),
        RemoteStep::Agent { id, prompt } => {
            let token = format!("engram_{}", secret::random());
            lock(&runs.leased).retain(|lease| lease.run.is_leased());
            lock(&runs.leased).push(Lease {
                id: id.clone(),
                domain,
                kind,
                owner: visitor.secret.clone(),
                token: secret::digest(&token),
                run,
            });
            Ok(Step::Agent(Assignment {
                id,
                prompt,
                token,
                lease_seconds: serve.lease.as_secs_f32(),
            }))
        }
    }
}

fn over() -> Refusal {
    Refusal::new(
        StatusCode::GONE,
        "that run is over, or its lease has expired",
    )
}

impl Runs {
    pub(crate) fn with_token(&self, digest: &str) -> Option<Lease> {
        lock(&self.leased)
            .iter()
            .find(|lease| secret::is_same(&lease.token, digest) && lease.run.is_leased())
            .cloned()
    }

    fn owned(&self, visitor: &Visitor, id: &str) -> Result<Arc<RemoteRun>, Refusal> {
        let lease = lock(&self.leased)
            .iter()
            .find(|lease| lease.id == id && lease.owner == visitor.secret)
            .cloned()
            .ok_or_else(over)?;
        visitor.need(&lease.domain, right_to_run(lease.kind))?;
        Ok(lease.run)
    }

    pub(crate) fn renew(&self, visitor: &Visitor, id: &str) -> Result<(), Refusal> {
        self.owned(visitor, id)?
            .renew()
            .then_some(())
            .ok_or_else(over)
    }

    pub(crate) fn finish(
        &self,
        visitor: &Visitor,
        id: &str,
        ending: Ending,
    ) -> Result<Step, Refusal> {
        let run = self.owned(visitor, id)?;
        if !run.finish(ending) {
            return Err(over());
        }
        match run.next_step().ok_or_else(over)?? {
            RemoteStep::Done(beat) => Ok(Step::Done(beat)),
            RemoteStep::Agent { .. } => Err(over()),
        }
    }

    /// Lets each run record itself.
    pub(crate) fn wait(&self) {
        for run in std::mem::take(&mut *lock(&self.started)) {
            run.wait();
        }
    }
}
