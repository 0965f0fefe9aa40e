use std::{process::ExitCode, sync::atomic::Ordering, time::Duration};

use clap::{Args, Subcommand};
use engram_loop::{Beat, Loop, RunOptions, RunRecord};

use crate::{
    Outcome,
    args::Global,
    output::{
        self,
        Style::{Bold, Plain, Yellow},
        Text,
    },
};

#[derive(Subcommand)]
pub(crate) enum Heartbeat {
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

#[derive(Args)]
pub(crate) struct Run {
    /// How many items one run takes up
    #[arg(long, default_value = "20", value_name = "N")]
    max_items: std::num::NonZeroUsize,
    /// A label for the history
    #[arg(long, default_value = "manual")]
    runner: String,
    /// Exit 0 when nothing is due
    #[arg(long)]
    idle_ok: bool,
    #[command(flatten)]
    server: crate::args::Server,
}

impl Heartbeat {
    pub(super) fn run(self, global: &Global, kind: Loop) -> Outcome {
        match &self {
            Self::Run(run) if !global.dry_run => {
                return run.once(global, kind, &run.options()?, false);
            }
            Self::Watch(run) if !global.dry_run => return run.watch(global, kind),
            _ => {}
        }
        let memory = global.open()?;
        let heartbeat = memory.heartbeat(kind, global.one_domain()?)?;
        match self {
            Self::Prompt => return output::show_text(global, "prompt", &heartbeat.prompt()?),
            _ if global.dry_run => {}
            Self::Pause { reason } => heartbeat.pause(&reason)?,
            Self::Resume => heartbeat.resume()?,
            _ => {}
        }
        output::show(global, &heartbeat.status()?, |status, text| {
            text.line(
                Bold,
                format!(
                    "{} due, {} parked{}",
                    status.due,
                    status.parked,
                    if status.running { ", running" } else { "" }
                ),
            );
            status
                .paused
                .iter()
                .for_each(|why| _ = text.line(Yellow, format!("paused: {why}")));
            status
                .retry_at
                .iter()
                .for_each(|at| _ = text.line(Yellow, format!("backing off until {at}")));
            status
                .home
                .iter()
                .for_each(|home| _ = text.line(Plain, format!("home: {home}")));
            status.last.iter().for_each(|last| render(last, text));
        })
    }
}

fn render(run: &RunRecord, text: &mut Text) {
    text.line(
        Bold,
        format!(
            "run {} by {}, {}: {}",
            run.id, run.runner, run.ended_at, run.outcome
        ),
    );
    run.error
        .iter()
        .chain(&run.pull_request)
        .for_each(|line| _ = text.line(Yellow, line));
    run.log
        .iter()
        .for_each(|log| _ = text.line(Plain, format!("log: {}", log.display())));
    text.block(&run.summary());
}

impl Run {
    fn options(&self) -> std::io::Result<RunOptions> {
        let mut options = RunOptions::new(std::env::current_exe()?);
        (options.runner, options.max_items) = (self.runner.clone(), self.max_items.get());
        super::stop_on_signal(&options.stop)?;
        Ok(options)
    }

    fn once(
        &self,
        global: &Global,
        kind: Loop,
        options: &RunOptions,
        quiet_if_idle: bool,
    ) -> Outcome {
        let beat = match self.server.remote()? {
            Some(remote) => {
                remote.run(kind, global.one_domain()?, &global.options()?.home, options)?
            }
            None => global
                .open()?
                .heartbeat(kind, global.one_domain()?)?
                .run(options)?,
        };
        if !(quiet_if_idle && matches!(beat, Beat::Idle(_))) {
            output::show(global, &beat, |beat, text| match beat {
                Beat::Idle(why) => _ = text.line(Plain, why),
                Beat::Ran(record) => render(record, text),
                _ => {}
            })?;
        }
        Ok(ExitCode::from(match beat {
            Beat::Ran(record) => 2 * u8::from(record.error.is_some()),
            _ => u8::from(!self.idle_ok),
        }))
    }

    fn watch(&self, global: &Global, kind: Loop) -> Outcome {
        let options = self.options()?;
        let goes_on = || !options.stop.load(Ordering::Relaxed);
        // A mistake in the set-up ends it at once. Later errors may pass.
        self.once(global, kind, &options, false)?;
        loop {
            (0..600)
                .take_while(|_| goes_on())
                .for_each(|_| std::thread::sleep(Duration::from_millis(100)));
            if !goes_on() {
                return Ok(ExitCode::SUCCESS);
            } else if let Err(error) = self.once(global, kind, &options, true) {
                output::say("error", &error.to_string());
            }
        }
    }
}
