//! Handover: what an agent is told when it starts, from what earlier runs left.

use std::{path::PathBuf, time::Duration};

use engram_learn::{
    RecordedEntry, StopReason,
    plumbing::{
        BOOKS_PATH, Books, HYPOTHESES_PATH, Hypotheses, STARTER_STATE, STATE_PATH, Wake, digest,
    },
};
use engram_model::text::excerpt;
use engram_store::{Lock, plumbing::process};
use serde::Serialize;

use super::{
    query::{Search, SearchMode},
    rank::Effort,
    search::search_with,
};
use crate::{Action, Error, Verb, caller::Caller, domain::Domain, lease};

const DAYS_IN_WEEK: i32 = 7;
/// How many days of the journal are looked through for the week. With `--today` in the past, the
/// week is not the journal's last.
const DAYS_SEARCHED_FOR_WEEK: usize = 400;
/// How many days of the journal are looked through for outcomes and failures.
pub(crate) const RECENT_DAYS: usize = 14;
/// How many engrams are read for the lessons and decisions that a waking agent is shown.
const ENGRAMS_AT_WAKE: usize = 300;
/// How much of the check command is repeated beside its result.
const SHOWN_COMMAND_LENGTH: usize = 80;

/// Whether an agent's own loop is to go on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HandoverStatus {
    /// Why the loop is paused.
    pub paused: Option<String>,
    /// The file whose presence pauses the loop.
    pub pause_file: PathBuf,
    /// The reason for stopping that the last journal entry gives.
    pub stopped: Option<StopReason>,
}

pub(crate) fn status(caller: &Caller, domain: Option<&str>) -> Result<HandoverStatus, Error> {
    let domain = caller.with_journal(domain)?;
    let pause_file = pause_file(caller, domain);
    Ok(HandoverStatus {
        paused: lease::pause_reason(&pause_file)?,
        pause_file,
        stopped: domain.journal(1)?.pop().and_then(|last| last.entry.stopped),
    })
}

/// Pauses the agent's own loop for `reason`, or with none ends the pause.
pub(crate) fn set_pause(
    caller: &Caller,
    domain: Option<&str>,
    reason: Option<&str>,
) -> Result<(), Error> {
    let domain = caller.with_journal(domain)?;
    caller.access.permit(Action::Administer, domain)?;
    domain.enroll(&caller.shared.data)?;
    let file = pause_file(caller, domain);
    Ok(match reason {
        Some(reason) => caller.shared.data.replace(&file, reason.as_bytes()),
        None => caller.shared.data.remove(&file),
    }?)
}

fn pause_file(caller: &Caller, domain: &Domain) -> PathBuf {
    caller.shared.data.runs(domain.id).join("pause")
}

pub(crate) fn journal(
    caller: &Caller,
    domain: Option<&str>,
    days: usize,
) -> Result<Vec<RecordedEntry>, Error> {
    caller.with_journal(domain)?.journal(days)
}

pub(crate) fn journal_week(caller: &Caller, domain: Option<&str>) -> Result<String, Error> {
    let today = caller.today();
    let mut entries = journal(caller, domain, DAYS_SEARCHED_FOR_WEEK)?;
    entries.retain(|entry| (0..DAYS_IN_WEEK).contains(&today.days_since(entry.day)));
    Ok(digest(&entries))
}

pub(crate) fn wake(
    caller: &Caller,
    domain: Option<&str>,
    budget: usize,
    check_timeout: Duration,
) -> Result<String, Error> {
    let domain = caller.with_journal(domain)?;
    let mut wake = Wake::default();
    if let Some(reason) = lease::pause_reason(&pause_file(caller, domain))? {
        wake.alerts
            .push(format!("Paused, so no new cycle is to start: {reason}"));
    }
    // A cycle that was killed may have left half of a handover, which the next must not act on.
    if Lock::is_interrupted(&domain.folder) && caller.access.may(Verb::Journal, domain) {
        Lock::acquire(&[(&domain.name, &domain.folder)], &caller.shared.history)?;
    }
    wake.alerts.extend(domain.interruption_notice());
    wake.entries = domain.journal(RECENT_DAYS)?;
    if let Some(state) = domain.engram(STATE_PATH)? {
        let body = state.body().trim_start();
        wake.state = body.strip_prefix(STARTER_STATE).unwrap_or(body).to_owned();
    }
    if let Some(file) = domain.engram(HYPOTHESES_PATH)? {
        wake.hypotheses = Hypotheses::read(&file);
    }
    if let Some(file) = domain.engram(BOOKS_PATH)? {
        wake.books = Books::read(&file);
    }
    if let Some(command) = &domain.settings.check {
        wake.check = Some(run_check(domain, command, check_timeout));
    }

    let mut search = Search::new("");
    search.mode = SearchMode::Text;
    search.limit = ENGRAMS_AT_WAKE;
    search.domains = vec![domain.name.clone()];
    search.categories = vec!["lesson".into(), "decision".into()];
    for hit in search_with(caller, &search, Effort::unasked(0), &|_| (), |_, _| ())?.hits {
        wake.engrams.extend(domain.engram(&hit.path)?);
        wake.contradicted
            .extend(hit.is_contradicted.then_some(hit.path));
    }
    Ok(wake.render(caller.today(), budget))
}

/// Runs the domain's check command, and says what came of it.
fn run_check(domain: &Domain, command: &str, timeout: Duration) -> String {
    let shown = excerpt(command, SHOWN_COMMAND_LENGTH);
    match process::run_in_shell(command, domain.folder.root(), timeout) {
        Ok(output) if output.succeeded => format!("`{shown}` passed\n{}", output.text),
        Ok(output) => format!("`{shown}` failed\n{}", output.text),
        Err(error) => format!("`{shown}` did not finish: {error}"),
    }
}
