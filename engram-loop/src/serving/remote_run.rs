//! A run that a runner on another machine asked for.
//!
//! The run itself is the server's own. Only its agent is the runner's, for as long as the runner
//! renews its lease.

use std::{
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use engram_model::text::excerpt;

use crate::{
    Beat, Error, Loop, Memory, RunOptions,
    heartbeat::{Ending, RemoteAgent},
    sync::lock,
};

/// How often a waiting run looks whether it is to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How much of the runner's reason for a failure is recorded.
const MAX_REASON_LENGTH: usize = 300;

/// A run on a thread of its own, which hands its agent's work to a remote runner.
pub struct RemoteRun {
    messages: Sender<Message>,
    steps: Mutex<Receiver<Result<RemoteStep, Error>>>,
    is_leased: Arc<AtomicBool>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// The terms on which a remote runner takes part.
#[derive(Clone, Copy, Debug)]
pub struct RemoteRunner {
    /// How long its lease lasts unless it is renewed.
    pub lease: Duration,
    /// Whether it starts an agent for a learn run.
    pub has_agent: bool,
}

/// What a remote run has to tell its runner.
#[derive(Debug)]
pub enum RemoteStep {
    /// The runner is to start its agent on this prompt, and to renew the lease meanwhile.
    Agent {
        /// The run's id.
        id: String,
        /// What the agent is told.
        prompt: String,
    },
    /// The run is over, or none was due.
    Done(Beat),
}

/// What a runner says while its agent works.
enum Message {
    Renew,
    Finish(Ending),
}

/// The run's end of the conversation with its runner.
struct Conversation {
    runner: RemoteRunner,
    messages: Receiver<Message>,
    steps: Sender<Result<RemoteStep, Error>>,
    is_leased: Arc<AtomicBool>,
}

impl RemoteRun {
    /// Starts the loop `kind` of `domain`. `memory` must be narrowed to what the run may read.
    pub fn start(
        memory: Memory,
        kind: Loop,
        domain: String,
        options: RunOptions,
        runner: RemoteRunner,
    ) -> Self {
        let (message_sender, message_receiver) = channel();
        let (step_sender, step_receiver) = channel();
        let is_leased = Arc::new(AtomicBool::new(false));
        let conversation = Conversation {
            runner,
            messages: message_receiver,
            steps: step_sender,
            is_leased: Arc::clone(&is_leased),
        };
        let thread = std::thread::spawn(move || {
            let heartbeat = memory.heartbeat(kind, Some(&domain));
            let beat =
                heartbeat.and_then(|heartbeat| heartbeat.run_with(&options, Some(&conversation)));
            conversation.tell(beat.map(RemoteStep::Done));
        });
        Self {
            messages: message_sender,
            steps: Mutex::new(step_receiver),
            is_leased,
            thread: Mutex::new(Some(thread)),
        }
    }

    /// Waits for what the run has to tell next. It returns `None` once all has been told.
    pub fn next_step(&self) -> Option<Result<RemoteStep, Error>> {
        lock(&self.steps).recv().ok()
    }

    /// Whether the runner's agent is at work, under a lease that has not run out.
    pub fn is_leased(&self) -> bool {
        self.is_leased.load(Ordering::Acquire)
    }

    /// Renews the lease, and returns whether it was still there.
    pub fn renew(&self) -> bool {
        self.send(Message::Renew)
    }

    /// Says how the agent ended, and returns whether the lease was still there. The run's outcome
    /// is then its next step.
    pub fn finish(&self, ending: Ending) -> bool {
        self.send(Message::Finish(ending))
    }

    /// Whether the run has recorded itself and ended.
    pub fn is_over(&self) -> bool {
        lock(&self.thread)
            .as_ref()
            .is_none_or(JoinHandle::is_finished)
    }

    /// Waits until the run has recorded itself.
    pub fn wait(&self) {
        let thread = lock(&self.thread).take();
        if thread.is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("a remote run panicked");
        }
    }

    fn send(&self, message: Message) -> bool {
        self.is_leased() && self.messages.send(message).is_ok()
    }
}

impl fmt::Debug for RemoteRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RemoteRun").finish_non_exhaustive()
    }
}

impl Conversation {
    fn tell(&self, step: Result<RemoteStep, Error>) {
        if self.steps.send(step).is_err() {
            tracing::debug!("nobody waits for a remote run any more");
        }
    }

    fn wait_for_ending(&self, should_stop: &dyn Fn() -> bool) -> Ending {
        let mut renewed = Instant::now();
        loop {
            match self.messages.recv_timeout(POLL_INTERVAL) {
                Ok(Message::Finish(Ending::Failed(reason))) => {
                    return Ending::Failed(excerpt(&reason, MAX_REASON_LENGTH));
                }
                Ok(Message::Finish(ending)) => return ending,
                Ok(Message::Renew) => renewed = Instant::now(),
                Err(RecvTimeoutError::Timeout) if renewed.elapsed() < self.runner.lease => {}
                Err(_) => return Ending::Failed("the runner stopped renewing its lease".into()),
            }
            if should_stop() {
                return Ending::Stopped;
            }
        }
    }
}

impl RemoteAgent for Conversation {
    fn helps_learning(&self) -> bool {
        self.runner.has_agent
    }

    fn work(&self, id: &str, prompt: &str, should_stop: &dyn Fn() -> bool) -> Ending {
        self.is_leased.store(true, Ordering::Release);
        self.tell(Ok(RemoteStep::Agent {
            id: id.to_owned(),
            prompt: prompt.to_owned(),
        }));
        let ending = self.wait_for_ending(should_stop);
        self.is_leased.store(false, Ordering::Release);
        ending
    }
}
