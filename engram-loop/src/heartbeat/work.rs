//! A run of the evolve or reflect loop: it takes up what is due, and counts what that settled.

use engram_model::text::count;

use super::{
    agent::Ending,
    run::{Run, Workplace},
    tasks::{Task, versions},
    team::Team,
};
use crate::{Error, Evolve, Loop, Rearrangement, Writer, caller::Caller, ops::pages};

/// What a run is to do.
pub(super) struct Assignment<'a> {
    pub(super) due: Vec<Task>,
    /// Where the changes go, in a team domain.
    pub(super) team: Option<&'a Team<'a>>,
    /// Whether the team has an open pull request from this loop.
    pub(super) request_is_open: bool,
    /// The URL to propose as the loop's home, in a team domain that names none.
    pub(super) proposed_home: Option<&'a str>,
}

pub(super) fn work(run: &mut Run<'_>, assignment: Assignment<'_>) -> Result<(), Error> {
    let Assignment {
        due,
        team,
        request_is_open,
        proposed_home,
    } = assignment;
    let workplace = match team {
        Some(team) => team.prepare(request_is_open)?,
        None => Workplace::default(),
    };
    let is_unshared = |task: &Task| {
        let path = task.path.as_ref();
        path.is_some_and(|path| workplace.protected.contains(path))
    };
    let (for_person, mut taken): (Vec<_>, Vec<_>) = due
        .into_iter()
        .partition(|task| task.is_judgment || is_unshared(task));
    let is_capped = taken.len() > run.options.max_items;
    taken.truncate(run.options.max_items);
    run.record.needs_person = for_person.iter().map(why_left).collect();
    let proposed_home = proposed_home.filter(|url| Task::proposing_home(url).is_among(&taken));

    let worker = run.enter(&taken, workplace)?;
    let ending = if run.heartbeat.kind == Loop::Evolve {
        fix(&worker, run.heartbeat.domain(), taken.len(), proposed_home)?;
        Ending::Finished
    } else {
        run.run_agent()?
    };
    if run.heartbeat.kind == Loop::Reflect && matches!(ending, Ending::Finished) {
        propose_removals(&worker, run.heartbeat.domain())?;
    }
    let failed = count_outcome(run, &worker, &taken)?;

    // An agent that was cut short may not have come to an item, so that item is tried again.
    let mut unsettled = versions(&for_person);
    if matches!(ending, Ending::Finished) {
        unsettled.extend(versions(&failed));
    }
    run.judge(ending, is_capped)?;
    if let Some(team) = team {
        deliver(run, team, request_is_open, &worker, proposed_home)?;
    }
    run.parking.parked.extend(unsettled);
    Ok(())
}

fn why_left(task: &Task) -> String {
    if task.is_judgment {
        task.text.clone()
    } else {
        format!("left for the author of unshared work: {}", task.text)
    }
}

/// Applies up to `limit` mechanical findings, and names the loop's home if that is still to do.
fn fix(worker: &Caller, domain: &str, limit: usize, home: Option<&str>) -> Result<(), Error> {
    let writer = Writer::new(worker);
    writer.fix(&Evolve {
        domains: vec![domain.to_owned()],
        limit: Some(limit),
        ..Evolve::default()
    })?;
    let domain = worker.domain(domain)?;
    if let Some(url) = home
        && domain.manifest().setting("evolve_home").is_none()
    {
        writer.propose_home(domain, url)?;
    }
    Ok(())
}

/// Asks a person about each of the run's sections that the agent has left with no source.
fn propose_removals(worker: &Caller, domain: &str) -> Result<(), Error> {
    let mut writer = Writer::new(worker);
    writer.reason = Some("All the engrams that it was written from are gone.".into());
    for item in pages::queue(worker, Some(domain))?.items {
        if item.is_baseless {
            let mut removal = Rearrangement::default();
            removal.page = item.page.unwrap_or_default();
            removal.section = item.section;
            removal.remove = true;
            writer.rearrange_reflection(Some(domain), &removal)?;
        }
    }
    Ok(())
}

/// Derives the queue again to see which of the `taken` tasks are settled, and returns the others.
fn count_outcome(run: &mut Run<'_>, worker: &Caller, taken: &[Task]) -> Result<Vec<Task>, Error> {
    let mut failed = run.queue_of(worker)?;
    failed.retain(|task| task.is_among(taken));
    let settled = taken.iter().filter(|task| !task.is_among(&failed));
    run.record.settled = settled.map(|task| task.text.clone()).collect();
    run.record.failed = failed.iter().map(|task| task.text.clone()).collect();
    if run.heartbeat.kind == Loop::Reflect {
        let questions = pages::queue(worker, Some(run.heartbeat.domain()))?.open_threads;
        if questions > 0 {
            let threads = count(questions, "open thread");
            run.record
                .needs_person
                .push(format!("{threads} with the agent's last word"));
        }
    }
    Ok(failed)
}

/// Sends a team run's changes, and parks the items that they settle. The checkout shows those items
/// until someone merges the pull request and pulls it.
fn deliver(
    run: &mut Run<'_>,
    team: &Team<'_>,
    request_was_open: bool,
    worker: &Caller,
    proposed_home: Option<&str>,
) -> Result<(), Error> {
    let heartbeat = run.heartbeat;
    let title = format!("engram {}: {}", heartbeat.kind, heartbeat.domain());
    run.record.pull_request = team.deliver(&title, &run.record.summary())?;
    if heartbeat.kind == Loop::Reflect {
        team.back_up_pages()?;
    }

    let in_worktree = versions(&run.queue_of(&worker.outside_run())?);
    let mut in_checkout = run.queue()?;
    in_checkout.extend(proposed_home.map(Task::proposing_home));
    let settled_in_worktree = &versions(&in_checkout) - &in_worktree;
    if !request_was_open {
        run.parking.in_request.clear();
    }
    if request_was_open || run.record.pull_request.is_some() {
        run.parking.in_request.extend(settled_in_worktree);
    } else {
        run.parking.parked.extend(settled_in_worktree);
    }
    Ok(())
}
