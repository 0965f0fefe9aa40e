//! Runners that compete for one loop, and the check that their runs never overlap.
//!
//! The agent of each run appends the run's id to one engram, again and again. If two runs were ever
//! under way at once, or a run wrote on after it had been replaced, their lines would interleave.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::clients::{CALL_TIMEOUT, Endpoint};
use crate::{
    Outcome,
    harness::{Instance, http_client},
};

const LOG_FILE: &str = "runs.md";
const LINE_PREFIX: &str = "- run ";
const STEPS_PER_RUN: usize = 8;
const STEP_INTERVAL: Duration = Duration::from_millis(250);

/// What the lines of the runs show.
pub(super) struct Runs {
    pub(super) count: usize,
    /// How often a run wrote again after another had written.
    pub(super) overlaps: usize,
}

/// Gives the reflect loop an item that no run settles, so that there is always work.
pub(super) fn prepare(instance: &Instance) -> Outcome {
    fs::write(instance.root.join(LOG_FILE), "# Runs\n")?;
    instance.run(&["reflect", "init"])?;
    let pact = format!("---\ncover: [{LOG_FILE}]\n---\nCover the runs.\n");
    Ok(fs::write(instance.root.join("reflections/PACT.md"), pact)?)
}

/// Starts one run after another until `end`. `operator` is a machine on the same database.
pub(super) fn run_until(end: Instant, endpoint: &Endpoint, operator: &Instance) {
    let http = http_client(CALL_TIMEOUT);
    let wish =
        json!({ "loop": "reflect", "domain": Instance::DOMAIN, "runner": "bench", "max_items": 1 });
    while Instant::now() < end {
        let reply = endpoint.post(&http, "/api/runs", &wish).unwrap_or_default();
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let run = &reply["agent"];
        let Some((id, token)) = run["id"].as_str().zip(run["token"].as_str()) else {
            if !reply.to_string().contains("holds the lease") {
                // The item is parked, or the loop backs off. With the database away, this fails too.
                operator.run(&["reflect", "resume"]).ok();
            }
            thread::sleep(STEP_INTERVAL);
            continue;
        };
        let agent = Endpoint {
            origin: endpoint.origin.clone(),
            token: token.to_owned(),
        };
        let line = json!({ "id": LOG_FILE, "append": format!("{LINE_PREFIX}{id}") });
        // The agent goes on whatever it is answered, as one does that has not noticed its end.
        for _ in 0..STEPS_PER_RUN {
            agent.call_tool(&http, "edit_engram", &line);
            thread::sleep(STEP_INTERVAL);
        }
        endpoint.post(&http, &format!("/api/runs/{id}/finish"), &json!("finished"));
    }
}

impl Runs {
    pub(super) fn in_notes(root: &Path) -> Outcome<Self> {
        Ok(Self::in_text(&fs::read_to_string(root.join(LOG_FILE))?))
    }

    fn in_text(text: &str) -> Self {
        let mut turns: Vec<&str> = text
            .lines()
            .filter_map(|line| line.strip_prefix(LINE_PREFIX))
            .collect();
        turns.dedup();
        let count = turns.iter().collect::<HashSet<_>>().len();
        Self {
            count,
            overlaps: turns.len() - count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_writes_after_its_successor_is_an_overlap() {
        let runs = Runs::in_text("# Runs\n- run a\n- run a\n- run b\n- run a\n- run c\n");
        assert_eq!(runs.count, 3);
        assert_eq!(runs.overlaps, 1);
    }
}
