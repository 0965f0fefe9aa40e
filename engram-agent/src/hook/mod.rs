//! Runs a hook: reads the harness's payload, and answers before the harness loses patience.
//!
//! A hook never downloads, and says nothing on any failure, so that it can't hold up a session.

mod answer;
mod error;
mod moment;
mod payload;
mod respond;
mod session;
mod transcript;

use std::{
    io::Read,
    sync::mpsc,
    time::{Duration, Instant},
};

use engram_loop::{Memory, Options, Scope};
use error::HookError;
pub use moment::Hook;
use payload::Payload;
use respond::respond;

use crate::{harness::Harness, remote::Remote};

/// How long the prompt hook may take. The user waits for it after every prompt.
const PROMPT_TIMEOUT: Duration = Duration::from_millis(950);
/// How long the start and stop hooks may take. The installer tells harnesses to wait ten seconds.
const TIMEOUT: Duration = Duration::from_secs(8);
/// How long a hook waits for another process that is updating an index.
const INDEX_LOCK_TIMEOUT: Duration = Duration::from_millis(300);

/// Reads a harness's payload from `input`, and returns the JSON to print, if there is any.
///
/// It returns within a second for a prompt, and within eight for the other hooks. Work that is not
/// done by then goes on in a thread, which the exit of the process ends.
pub fn run_hook(
    hook: Hook,
    harness: Option<Harness>,
    mut options: Options,
    input: impl Read + Send + 'static,
) -> Option<String> {
    options.offline = true;
    options.progress = None;
    options.patience = INDEX_LOCK_TIMEOUT;
    last_answer_within(timeout(hook), move |answer| {
        let payload = Payload::read(input, harness)?;
        let memory = Memory::open(options)?
            .narrowed(Scope::agent("process:hook"))
            .for_project(&payload.project_folder());
        respond(hook, &memory, &payload, answer)
    })
}

/// Does what [`run_hook`] does, with the answer of a server.
///
/// The server gets the session's id and the prompt, and no path or transcript.
pub fn run_remote_hook(
    hook: Hook,
    harness: Option<Harness>,
    remote: Remote,
    input: impl Read + Send + 'static,
) -> Option<String> {
    last_answer_within(timeout(hook), move |answer| {
        let payload = Payload::read(input, harness)?;
        let path = format!("/api/hooks/{}?agent={}", hook.name(), payload.harness());
        let text = remote.post(&path, &payload.for_server(), TIMEOUT)?;
        if !text.is_empty() {
            answer(text);
        }
        Ok(())
    })
}

/// Answers the request that [`run_remote_hook`] sends to a server.
pub fn answer_hook(
    hook: Hook,
    harness: Option<Harness>,
    memory: &Memory,
    body: &[u8],
) -> Option<String> {
    let payload = Payload::read(body, harness).ok()?;
    let payload = payload.confined_to(&memory.scope().actor);
    let mut last_answer = None;
    respond(hook, memory, &payload, &mut |text| last_answer = Some(text)).ok();
    last_answer
}

fn timeout(hook: Hook) -> Duration {
    match hook {
        Hook::Prompt => PROMPT_TIMEOUT,
        Hook::Start | Hook::Stop => TIMEOUT,
    }
}

/// Runs `work` in a thread, and returns the last answer that it gave before it ended or the time
/// ran out. So `work` can give a quick answer first and a better one later.
fn last_answer_within(
    timeout: Duration,
    work: impl FnOnce(&mut dyn FnMut(String)) -> Result<(), HookError> + Send + 'static,
) -> Option<String> {
    let deadline = Instant::now() + timeout;
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        // Sending fails only after the deadline, when nobody wants the answer any more.
        work(&mut |text| sender.send(text).unwrap_or_default())
    });

    let mut last_answer = None;
    while let Ok(text) = answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        last_answer = Some(text);
    }
    last_answer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_answer_replaces_an_earlier_one() {
        let last = last_answer_within(TIMEOUT, |answer| {
            answer("quick".into());
            answer("whole".into());
            Ok(())
        });

        assert_eq!(last.as_deref(), Some("whole"));
    }

    #[test]
    fn an_answer_outlives_a_later_failure() {
        let last = last_answer_within(TIMEOUT, |answer| {
            answer("quick".into());
            Err(HookError::SessionsLocked)
        });

        assert_eq!(last.as_deref(), Some("quick"));
    }

    #[test]
    fn work_that_is_stuck_is_not_waited_for() {
        let (_release, released) = mpsc::channel::<()>();

        let last = last_answer_within(Duration::ZERO, move |answer| {
            released.recv().unwrap_err();
            answer("late".into());
            Ok(())
        });

        assert_eq!(last, None);
    }
}
