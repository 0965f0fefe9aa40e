//! The commands that `evolve`, `reflect` and `learn` all have for their unattended loop.

use std::{
    io,
    num::NonZeroUsize,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use clap::{Args, Subcommand};
use engram_loop::{Beat, Loop, LoopStatus, Memory, RunOptions, RunRecord, plumbing::Host};

use crate::{
    failure::{EXIT_ERROR, Failure, Outcome},
    global::{Global, Server, in_session},
    output::{
        self,
        Style::{Bold, Plain, Yellow},
        Text,
    },
    signals::stop_on_signal,
};

/// The pause between two runs of `watch`.
const WATCH_INTERVAL: Duration = Duration::from_secs(60);
/// How often a pausing `watch` looks whether it has been told to stop.
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub(crate) enum LoopCommand {
    /// Show what is due, the last run, and why the loop is paused
    Status,
    /// Work off what is due; exits 1 if nothing is
    Run(Run),
    /// Run every minute, until stopped
    Watch(Run),
    /// Print the prompt, for a runner that brings its own agent
    Prompt,
    /// Stop the loop, and a run that is under way
    Pause {
        /// Why, for `status`
        #[arg(long, default_value = "by hand", allow_hyphen_values = true)]
        reason: String,
    },
    /// Lift a pause and a back-off, and try parked items again
    Resume,
}

impl LoopCommand {
    /// Runs the command for the loop `kind`. A dry run of any of them only shows the status.
    pub(super) fn run(self, global: &Global, kind: Loop) -> Outcome {
        match &self {
            Self::Run(run) if !global.dry_run => return run.once(global, kind),
            Self::Watch(run) if !global.dry_run => return run.watch(global, kind),
            _ => {}
        }
        let memory = global.open()?;
        let heartbeat = memory.heartbeat(kind, global.one_domain()?)?;
        match self {
            Self::Prompt => return global.show_block("prompt", &heartbeat.prompt()?),
            Self::Pause { reason } if !global.dry_run => heartbeat.pause(&reason)?,
            Self::Resume if !global.dry_run => heartbeat.resume()?,
            _ => {}
        }
        let status = heartbeat.status()?;
        global.show(&status, |text| render_status(&status, text))
    }
}

#[derive(Args)]
pub(crate) struct Run {
    /// How many items one run takes up
    #[arg(long, default_value = "20", value_name = "N")]
    max_items: NonZeroUsize,
    /// A label for the history
    #[arg(long, default_value = "manual")]
    runner: String,
    /// Exit 0 when nothing is due
    #[arg(long)]
    idle_ok: bool,
    #[command(flatten)]
    server: Server,
}

impl Run {
    fn once(&self, global: &Global, kind: Loop) -> Outcome {
        let beat = self.beat(global, kind, &self.options()?, || global.open())?;
        show_beat(global, &beat)?;
        Ok(match beat {
            Beat::Ran(record) if record.error.is_some() => ExitCode::from(EXIT_ERROR),
            Beat::Ran(_) => ExitCode::SUCCESS,
            _ if self.idle_ok => ExitCode::SUCCESS,
            _ => ExitCode::FAILURE,
        })
    }

    fn watch(&self, global: &Global, kind: Loop) -> Outcome {
        let options = self.options()?;
        // The host keeps the memory open and watches its files, so a minute in which nothing has
        // changed costs next to nothing.
        let host = Host::without_embedding(global.options()?);
        let memory = || Ok(in_session(&host.memory()?));
        let next_beat = || self.beat(global, kind, &options, memory);
        // An error in the first run is most likely a mistake in the set-up, so it ends the command.
        // Later errors may pass, and are only reported.
        show_beat(global, &next_beat()?)?;
        loop {
            sleep_unless_stopped(WATCH_INTERVAL, &options.stop);
            if options.stop.load(Ordering::Relaxed) {
                return Ok(ExitCode::SUCCESS);
            }
            let shown = match next_beat() {
                Ok(Beat::Idle(_)) => continue,
                Ok(beat) => show_beat(global, &beat),
                Err(failure) => Err(failure),
            };
            if let Err(failure) = shown {
                output::error(failure);
            }
        }
    }

    fn options(&self) -> io::Result<RunOptions> {
        let mut options = RunOptions::new(std::env::current_exe()?);
        options.runner = self.runner.clone();
        options.max_items = self.max_items.get();
        stop_on_signal(&options.stop)?;
        Ok(options)
    }

    /// Works off what is due: on the server if one is named, and else in the local memory.
    fn beat(
        &self,
        global: &Global,
        kind: Loop,
        options: &RunOptions,
        local_memory: impl FnOnce() -> Result<Memory, Failure>,
    ) -> Result<Beat, Failure> {
        if let Some(remote) = self.server.remote()? {
            let home = global.options()?.home;
            return Ok(remote.run(kind, global.one_domain()?, &home, options)?);
        }
        let memory = local_memory()?;
        Ok(memory.heartbeat(kind, global.one_domain()?)?.run(options)?)
    }
}

fn sleep_unless_stopped(duration: Duration, stop: &AtomicBool) {
    let started = Instant::now();
    while started.elapsed() < duration && !stop.load(Ordering::Relaxed) {
        thread::sleep(STOP_POLL_INTERVAL);
    }
}

fn show_beat(global: &Global, beat: &Beat) -> Outcome {
    global.show(beat, |text| match beat {
        Beat::Idle(reason) => text.line(Plain, reason),
        Beat::Ran(record) => render_run(record, text),
        _ => {}
    })
}

fn render_status(status: &LoopStatus, text: &mut Text) {
    let running = if status.running { ", running" } else { "" };
    text.line(
        Bold,
        format!("{} due, {} parked{running}", status.due, status.parked),
    );
    if let Some(reason) = &status.paused {
        text.line(Yellow, format!("paused: {reason}"));
    }
    if let Some(time) = &status.retry_at {
        text.line(Yellow, format!("backing off until {time}"));
    }
    if let Some(home) = &status.home {
        text.line(Plain, format!("home: {home}"));
    }
    if let Some(last_run) = &status.last {
        render_run(last_run, text);
    }
}

fn render_run(run: &RunRecord, text: &mut Text) {
    text.line(
        Bold,
        format!(
            "run {} by {}, {}: {}",
            run.id, run.runner, run.ended_at, run.outcome
        ),
    );
    if let Some(error) = &run.error {
        text.line(Yellow, error);
    }
    if let Some(url) = &run.pull_request {
        text.line(Yellow, url);
    }
    if let Some(cost) = &run.cost {
        let price = cost
            .usd
            .as_ref()
            .map(|usd| format!("{usd} USD, "))
            .unwrap_or_default();
        text.line(
            Plain,
            format!(
                "cost: {price}{} tokens in, {} out",
                cost.input_tokens, cost.output_tokens
            ),
        );
    }
    if let Some(log) = &run.log {
        text.line(Plain, format!("log: {}", log.display()));
    }
    text.block(&run.summary());
}
