//! The runner's side of an unattended run on a server: it starts the agent and keeps the lease.

use std::{
    path::Path,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    time::Duration,
};

use engram_loop::{
    Beat, Config, Error, Home, Loop, RunOptions,
    plumbing::{Ending, Spending, run_agent},
};
use engram_store::plumbing::disk;

use super::{
    client::Remote,
    messages::{Assignment, RunRequest, Step},
};
use crate::log::tolerate;

/// How long the server may work on a run, before its agent starts or after it has ended.
const SERVER_WORK_TIMEOUT: Duration = Duration::from_secs(900);
/// How often a lease is renewed within its length, so that a lost renewal does not end the run.
const RENEWALS_PER_LEASE: f32 = 4.0;
/// The least time between two renewals, however short the lease.
const MIN_RENEWAL_SECONDS: f32 = 0.05;
/// The most time between two renewals, however long the lease.
const MAX_RENEWAL_SECONDS: f32 = 60.0;
/// The least time that the server gets to answer a renewal.
const MIN_RENEWAL_TIMEOUT: Duration = Duration::from_secs(5);

impl Remote {
    /// Has the server run a loop. If the run needs an agent, the one in the config of `home` is
    /// started on this machine.
    pub fn run(
        &self,
        kind: Loop,
        domain: Option<&str>,
        home: &Home,
        options: &RunOptions,
    ) -> Result<Beat, Error> {
        let config = Config::load(home)?;
        let run_request = RunRequest {
            kind,
            domain: domain.map(str::to_owned),
            runner: options.runner.clone(),
            max_items: options.max_items,
            has_agent: config.get("agent.learn")?.value.as_deref() == Some("true"),
        };
        let spending = Spending::new(home, &config);
        let starts_agent = kind == Loop::Reflect || (kind == Loop::Learn && run_request.has_agent);
        if starts_agent && let Some(reason) = spending.reached_cap()? {
            return Ok(Beat::Idle(format!("paused: {reason}")));
        }
        let assignment =
            match self.post_and_parse("/api/runs", &run_request, SERVER_WORK_TIMEOUT)? {
                Step::Done(beat) => return Ok(beat),
                Step::Agent(assignment) => assignment,
            };

        // The id becomes part of a file name, so it must not be able to name another folder.
        let id = &assignment.id;
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(self.unexpected_answer("an odd id"));
        }
        let log = home.data.join("runs/remote").join(format!("{id}.log"));
        let ending = self
            .run_under_lease(&assignment, &config, &log, options)
            .unwrap_or_else(|error| Ending::Failed(error.to_string()));
        let cost = spending.record(&log)?;

        let path = format!("/api/runs/{id}/finish");
        let last_step = self.post_and_parse(&path, &ending, SERVER_WORK_TIMEOUT)?;
        let Step::Done(Beat::Ran(mut record)) = last_step else {
            return Err(self.unexpected_answer("no record of the run"));
        };
        record.log = Some(log);
        record.cost = cost;
        Ok(Beat::Ran(record))
    }

    /// Runs the agent, and stops it if the server refuses to renew the lease.
    fn run_under_lease(
        &self,
        assignment: &Assignment,
        config: &Config,
        log: &Path,
        options: &RunOptions,
    ) -> Result<Ending, Error> {
        let token_file = log.with_extension("token");
        disk::replace(&token_file, assignment.token.as_bytes())?;
        let mcp_command = [
            &options.program.to_string_lossy(),
            "mcp",
            "--remote",
            self.url(),
            "--token-file",
            &token_file.to_string_lossy(),
        ]
        .map(str::to_owned);

        let lease_lost = AtomicBool::new(false);
        let should_stop =
            || options.stop.load(Ordering::Relaxed) || lease_lost.load(Ordering::Relaxed);
        let ending = std::thread::scope(|scope| {
            // The sender is dropped when this closure ends, even by a panic. That ends the
            // renewals, for which the scope waits.
            let (_agent_running, agent_ended) = mpsc::channel();
            scope.spawn(|| self.keep_lease(assignment, agent_ended, &lease_lost));
            run_agent(config, &assignment.prompt, &mcp_command, log, &should_stop)
        });

        disk::remove_if_present(&token_file)?;
        ending
    }

    /// Renews the lease until the sender of `agent_ended` is dropped.
    ///
    /// Only a refusal sets `lease_lost`. After any other failure, the next renewal may still
    /// arrive in time.
    fn keep_lease(
        &self,
        assignment: &Assignment,
        agent_ended: Receiver<()>,
        lease_lost: &AtomicBool,
    ) {
        let path = format!("/api/runs/{}/renew", assignment.id);
        let seconds = assignment.lease_seconds / RENEWALS_PER_LEASE;
        let interval =
            Duration::from_secs_f32(seconds.clamp(MIN_RENEWAL_SECONDS, MAX_RENEWAL_SECONDS));
        let timeout = interval.max(MIN_RENEWAL_TIMEOUT);

        while agent_ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            let renewal = self.post(&path, &(), timeout);
            if matches!(renewal, Err(Error::Forbidden(_))) {
                lease_lost.store(true, Ordering::Relaxed);
            }
            tolerate(renewal, "the lease of a run was not renewed");
        }
    }
}
