//! Runs that a remote runner asks for. The run itself is the server's own; only its agent is the runner's, for as long
//! as the runner renews the lease.

use std::{
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use axum::http::StatusCode;
pub(crate) use engram_agent::plumbing::Step;
use engram_agent::plumbing::{Assignment, Wish};
use engram_loop::{Loop, Memory, RunOptions, plumbing::Ending};
use engram_model::text::excerpt;

use crate::{
    accounts::{Accounts, Right},
    options::ServeOptions,
    refusal::Refusal,
    secret,
    sync::lock,
    visitor::Visitor,
};

type Steps = Arc<Mutex<Receiver<Result<Step, Refusal>>>>;

#[derive(Default)]
pub(crate) struct Runs {
    leased: Arc<Mutex<Vec<Lease>>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Clone)]
pub(crate) struct Lease {
    pub(crate) id: String,
    pub(crate) domain: String,
    pub(crate) kind: Loop,
    /// The digests of the runner's token and of the agent's.
    pub(crate) owner: String,
    token: String,
    /// With no ending, it renews.
    word: Sender<Option<Ending>>,
    steps: Steps,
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
    let (tell, steps) = channel();
    let steps: Steps = Arc::new(Mutex::new(steps));
    let mut options = RunOptions::new("");
    options.runner = format!(
        "{} ({})",
        excerpt(&wish.runner, 60),
        visitor.account.as_deref().unwrap_or_default()
    );
    (options.max_items, options.stop) = (wish.max_items.max(1), serve.stop.clone());
    let (shared, told, owner, name, waited) = (
        runs.leased.clone(),
        tell.clone(),
        visitor.secret.clone(),
        domain.clone(),
        steps.clone(),
    );
    let duration = serve.lease;
    options.remote = Some(Arc::new(move |id, prompt, stop| {
        let (token, (word, words)) = (format!("engram_{}", secret::random()), channel());
        let lease = Lease {
            id: id.into(),
            domain: name.clone(),
            kind,
            owner: owner.clone(),
            token: secret::digest(&token),
            word,
            steps: waited.clone(),
        };
        lock(&shared).push(lease);
        let lease_seconds = duration.as_secs_f32();
        _ = told.send(Ok(Step::Agent(Assignment {
            id: id.into(),
            prompt: prompt.into(),
            token,
            lease_seconds,
        })));
        let ending = await_ending(&words, duration, stop);
        lock(&shared).retain(|lease| lease.id != id);
        ending
    }));
    options.has_agent = wish.has_agent;
    let thread = std::thread::spawn(move || {
        let beat = memory
            .heartbeat(kind, Some(&domain))
            .and_then(|heartbeat| heartbeat.run(&options));
        _ = tell.send(beat.map(Step::Done).map_err(Refusal::from));
    });
    let mut threads = lock(&runs.threads);
    threads.retain(|thread| !thread.is_finished());
    threads.push(thread);
    drop(threads);
    next(&steps)
}

fn next(steps: &Steps) -> Result<Step, Refusal> {
    lock(steps).recv().map_err(|_| over())?
}

fn over() -> Refusal {
    Refusal::new(
        StatusCode::GONE,
        "that run is over, or its lease has expired",
    )
}

fn await_ending(
    words: &Receiver<Option<Ending>>,
    lease: Duration,
    stop: &dyn Fn() -> bool,
) -> Ending {
    let mut renewed = Instant::now();
    loop {
        match words.recv_timeout(Duration::from_millis(50)) {
            Ok(Some(Ending::Failed(why))) => return Ending::Failed(excerpt(&why, 300)),
            Ok(Some(ending)) => return ending,
            Ok(None) => renewed = Instant::now(),
            Err(RecvTimeoutError::Timeout) if renewed.elapsed() < lease => {}
            Err(_) => return Ending::Failed("the runner stopped renewing its lease".into()),
        }
        if stop() {
            return Ending::Stopped;
        }
    }
}

impl Runs {
    pub(crate) fn with_token(&self, digest: &str) -> Option<Lease> {
        lock(&self.leased)
            .iter()
            .find(|lease| secret::is_same(&lease.token, digest))
            .cloned()
    }

    fn tell(&self, visitor: &Visitor, id: &str, word: Option<Ending>) -> Result<Steps, Refusal> {
        let own = lock(&self.leased)
            .iter()
            .find(|lease| lease.id == id && lease.owner == visitor.secret)
            .cloned()
            .ok_or_else(over)?;
        visitor.need(&own.domain, right_to_run(own.kind))?;
        own.word.send(word).map(|()| own.steps).map_err(|_| over())
    }

    pub(crate) fn renew(&self, visitor: &Visitor, id: &str) -> Result<(), Refusal> {
        self.tell(visitor, id, None).map(drop)
    }

    pub(crate) fn finish(
        &self,
        visitor: &Visitor,
        id: &str,
        ending: Ending,
    ) -> Result<Step, Refusal> {
        next(&self.tell(visitor, id, Some(ending))?)
    }

    /// Lets each run record itself.
    pub(crate) fn wait(&self) {
        std::mem::take(&mut *lock(&self.threads))
            .into_iter()
            .for_each(|thread| _ = thread.join());
    }
}
