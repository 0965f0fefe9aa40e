//! Runs a hook's work and collects what came of it, even if it does not finish in time.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use engram_loop::ErrorKind;

use super::error::HookError;
use crate::log::Outcome;

/// What came of a hook's work.
///
/// The work is given a function to answer with. Each answer replaces the one before it, so the work
/// can give a quick answer first and a better one later.
pub(super) struct Report {
    pub(super) last_answer: Option<String>,
    pub(super) outcome: Outcome,
}

/// What the thread that does the work tells the one that waits.
enum Message {
    Answer(String),
    Finished(Outcome),
}

impl Report {
    /// Runs `work` to its end.
    pub(super) fn of(work: impl FnOnce(&mut dyn FnMut(String)) -> Result<(), HookError>) -> Self {
        let mut last_answer = None;
        let result = work(&mut |text| last_answer = Some(text));
        Self {
            last_answer,
            outcome: outcome_of(result),
        }
    }

    /// Runs `work` in a thread, and waits for it no longer than `timeout`.
    pub(super) fn within(
        timeout: Duration,
        work: impl FnOnce(&mut dyn FnMut(String)) -> Result<(), HookError> + Send + 'static,
    ) -> Self {
        let deadline = Instant::now() + timeout;
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            // Sending fails only after the deadline, when nobody listens any more.
            let send = |message| sender.send(message).unwrap_or_default();
            let result = work(&mut |text| send(Message::Answer(text)));
            send(Message::Finished(outcome_of(result)));
        });

        let mut last_answer = None;
        let outcome = loop {
            match messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Message::Answer(text)) => last_answer = Some(text),
                Ok(Message::Finished(outcome)) => break outcome,
                Err(RecvTimeoutError::Timeout) => break Outcome::TimedOut,
                // The thread has ended without saying so, which means that it panicked.
                Err(RecvTimeoutError::Disconnected) => break Outcome::Failed(ErrorKind::Internal),
            }
        };
        Self {
            last_answer,
            outcome,
        }
    }
}

fn outcome_of(result: Result<(), HookError>) -> Outcome {
    match result {
        Ok(()) => Outcome::Ok,
        Err(error) => Outcome::Failed(error.kind()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE_TIME: Duration = Duration::from_secs(600);

    #[test]
    fn a_later_answer_replaces_an_earlier_one() {
        let report = Report::within(AMPLE_TIME, |answer| {
            answer("quick".into());
            answer("whole".into());
            Ok(())
        });

        assert_eq!(report.last_answer.as_deref(), Some("whole"));
        assert_eq!(report.outcome, Outcome::Ok);
    }

    #[test]
    fn an_answer_outlives_a_later_failure() {
        let report = Report::within(AMPLE_TIME, |answer| {
            answer("quick".into());
            Err(HookError::SessionsLocked)
        });

        assert_eq!(report.last_answer.as_deref(), Some("quick"));
        assert_eq!(report.outcome, Outcome::Failed(ErrorKind::Unavailable));
    }

    #[test]
    fn a_panic_is_an_internal_failure() {
        let report = Report::within(AMPLE_TIME, |_| panic!("on purpose"));

        assert_eq!(report.outcome, Outcome::Failed(ErrorKind::Internal));
    }

    #[test]
    fn work_that_is_stuck_is_not_waited_for() {
        let (_release, released) = mpsc::channel::<()>();

        let report = Report::within(Duration::ZERO, move |answer| {
            released.recv().unwrap_err();
            answer("late".into());
            Ok(())
        });

        assert_eq!(report.last_answer, None);
        assert_eq!(report.outcome, Outcome::TimedOut);
    }
}
