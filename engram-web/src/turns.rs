//! Runs work that blocks off the async threads, a few requests at a time.
//!
//! Requests take turns in the order in which they came, so that none starves on a lock. Those
//! that may write have a lane of their own. They spend much of their turn waiting for a domain's
//! lock and for the disk, and searches must not queue behind that.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::refusal::Refusal;

/// How many requests of one lane work at once for each core. It is above one so that a core has
/// work while a request waits for the disk.
const TURNS_PER_CORE: usize = 2;

/// The queue in which a request waits for its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Read,
    Write,
}

/// The free turns of each lane.
pub(crate) struct Turns {
    read: Arc<Semaphore>,
    write: Arc<Semaphore>,
}

impl Turns {
    pub(crate) fn for_this_machine() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self::new(TURNS_PER_CORE * cores)
    }

    fn new(turns_per_lane: usize) -> Self {
        Self {
            read: Arc::new(Semaphore::new(turns_per_lane)),
            write: Arc::new(Semaphore::new(turns_per_lane)),
        }
    }

    /// Waits for a turn in `lane`, and then runs `work`.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let free_turns = match lane {
            Lane::Read => self.read.clone(),
            Lane::Write => self.write.clone(),
        };
        let turn = free_turns
            .acquire_owned()
            .await
            .map_err(Refusal::internal)?;
        run_at_once(move || {
            // The work holds the turn, because it goes on even if its client hangs up.
            let _turn = turn;
            work()
        })
        .await
    }
}

/// Runs `work` without a turn. This is for what is too quick to be worth a place in the queue,
/// and for waiting on a run, which can take minutes.
pub(crate) async fn run_at_once<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) => {
            // A panic's message can quote the text that it failed on, so the log leaves it out.
            tracing::error!(
                panicked = error.is_panic(),
                "a request's work did not finish"
            );
            Err(Refusal::internal(error))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::{sync::oneshot, task::JoinHandle};

    use super::*;

    /// A write that has its turn, and keeps it until this is dropped.
    struct StuckWrite {
        request: JoinHandle<Result<bool, Refusal>>,
        _release: mpsc::Sender<()>,
    }

    async fn stuck_write(turns: Arc<Turns>) -> StuckWrite {
        let (announce_start, started) = oneshot::channel();
        let (release, released) = mpsc::channel();
        let work = move || {
            announce_start.send(()).unwrap();
            Ok(released.recv().is_ok())
        };
        let request = tokio::spawn(async move { turns.run(Lane::Write, work).await });
        started.await.unwrap();
        StuckWrite {
            request,
            _release: release,
        }
    }

    #[tokio::test]
    async fn a_read_gets_its_turn_while_writes_have_taken_all_of_theirs() {
        let turns = Arc::new(Turns::new(1));
        let _write = stuck_write(turns.clone()).await;
        assert_eq!(turns.write.available_permits(), 0);
        assert_eq!(
            turns.run(Lane::Read, || Ok("found")).await.unwrap(),
            "found"
        );
    }

    #[tokio::test]
    async fn work_keeps_its_turn_after_its_client_has_left() {
        let turns = Arc::new(Turns::new(1));
        let mut write = stuck_write(turns.clone()).await;
        write.request.abort();
        assert!((&mut write.request).await.unwrap_err().is_cancelled());
        assert_eq!(turns.write.available_permits(), 0);
    }
}
