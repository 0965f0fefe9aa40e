//! Handover: what an agent is told when it starts, from what earlier runs left.

use std::time::Duration;

use engram_learn::{
    RecordedEntry,
    plumbing::{STATE_PATH, Wake, digest},
};
use engram_model::text::excerpt;
use engram_store::plumbing::process;

use super::{
    query::{Search, SearchMode},
    rank::Effort,
    search::search_with,
};
use crate::{Error, caller::Caller, domain::Domain};

const DAYS_IN_WEEK: i32 = 7;
/// How many days of the journal are looked through for the week. With `--today` in the past, the
/// week is not the journal's last.
const DAYS_SEARCHED_FOR_WEEK: usize = 400;
/// How many days of the journal a waking agent is shown.
const DAYS_AT_WAKE: usize = 2;
/// How many engrams are read for the lessons and decisions that a waking agent is shown.
const ENGRAMS_AT_WAKE: usize = 300;
/// How much of the check command is repeated beside its result.
const SHOWN_COMMAND_LENGTH: usize = 80;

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
    wake.entries = domain.journal(DAYS_AT_WAKE)?;
    if let Some(state) = domain.engram(STATE_PATH)? {
        wake.state = state.body().to_owned();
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
