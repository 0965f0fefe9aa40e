//! Runs a hook: reads the harness's payload, and answers before the harness loses patience.
//!
//! A hook never downloads, and says nothing on any failure, so that it can't hold up a session.

mod answer;
mod echoes;
mod error;
mod moment;
mod offers;
mod payload;
mod report;
mod respond;
mod session;
mod stop;
mod tool_use;
mod transcript;
mod work;

use std::{
    io::Read,
    time::{Duration, Instant},
};

use engram_loop::{Memory, Options, Scope};
use error::HookError;
pub use moment::Hook;
pub(crate) use offers::quoted;
use payload::Payload;
use report::Report;
use respond::respond;

use crate::{briefing::sharing_lines, harness::Harness, log, remote::Remote};

/// How long a hook may take for which the user waits after every prompt or tool call.
const SHORT_TIMEOUT: Duration = Duration::from_millis(950);
/// How long the start and stop hooks may take. The installer tells harnesses to wait ten seconds.
const TIMEOUT: Duration = Duration::from_secs(8);
/// How long a hook waits for another process that is updating an index.
const INDEX_LOCK_TIMEOUT: Duration = Duration::from_millis(300);

/// Reads a harness's payload from `input`, and returns the JSON to print, if there is any.
///
/// It returns within eight seconds at a start or a stop, and else within one. Work that is not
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
    run_in_time(hook, move |answer| {
        let payload = Payload::read(input, harness)?;
        let project = payload.project_folder();
        options.project = Some(project.clone());
        let memory = Memory::open(options)?
            .narrowed(Scope::agent("process:hook"))
            .for_project(&project);
        let mut preface = String::new();
        if hook == Hook::Start {
            memory.fetch_in_background();
            preface = sharing_lines(&memory, &project);
        }
        respond(hook, &memory, &payload, &preface, answer)
    })
}

/// Does what [`run_hook`] does, with the answer of a server.
///
/// The server gets the session's id, the prompt, the kind of a tool call and the error of a failed
/// command. It gets no transcript and no file's name.
pub fn run_remote_hook(
    hook: Hook,
    harness: Option<Harness>,
    remote: Remote,
    input: impl Read + Send + 'static,
) -> Option<String> {
    run_in_time(hook, move |answer| {
        let payload = Payload::read(input, harness)?;
        let path = format!("/api/hooks/{}?agent={}", hook.name(), payload.harness());
        let text = remote.post(&path, &payload.for_server(hook), TIMEOUT)?;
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
    let started = Instant::now();
    let report = Report::of(|answer| {
        let payload = Payload::read(body, harness)?.confined_to(&memory.scope().actor);
        respond(hook, memory, &payload, "", answer)
    });
    log::hook(hook.name(), report.outcome, started);
    report.last_answer
}

/// Runs the `work` of `hook` for as long as that hook may take, and returns its last answer.
fn run_in_time(
    hook: Hook,
    work: impl FnOnce(&mut dyn FnMut(String)) -> Result<(), HookError> + Send + 'static,
) -> Option<String> {
    let timeout = match hook {
        Hook::Prompt | Hook::Tool | Hook::Compact => SHORT_TIMEOUT,
        Hook::Start | Hook::Stop => TIMEOUT,
    };
    let started = Instant::now();
    let report = Report::within(timeout, work);
    log::hook(hook.name(), report.outcome, started);
    report.last_answer
}
