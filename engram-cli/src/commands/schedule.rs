//! The `schedule` command, which has the system start a loop.

use clap::{Args, ValueEnum};
use engram_loop::{
    Loop,
    plumbing::{Interval, Scheduler, Timer, TimerRequest},
};
use serde_json::json;

use crate::{
    failure::Outcome,
    global::{Global, Server},
    output::{self, Style::Dim},
};

#[derive(Args)]
pub(crate) struct Schedule {
    /// The loop to start
    #[arg(value_name = "LOOP")]
    kind: LoopName,
    /// systemd, launchd or cron [default: the one that this machine uses]
    #[arg(long, value_name = "SCHEDULER")]
    with: Option<Scheduler>,
    /// How often: a time that divides an hour or a day, such as 30m, 2h or 1d [default: 10m, and 1d for learn]
    #[arg(long, value_name = "TIME")]
    every: Option<Interval>,
    /// Install and start the timer, and do not only print it
    #[arg(long)]
    install: bool,
    /// Stop and remove the timer
    #[arg(long, conflicts_with_all = ["install", "every", "dry_run"])]
    remove: bool,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum LoopName {
    Evolve,
    Reflect,
    Learn,
}

impl Schedule {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let request = TimerRequest {
            kind: match self.kind {
                LoopName::Evolve => Loop::Evolve,
                LoopName::Reflect => Loop::Reflect,
                LoopName::Learn => Loop::Learn,
            },
            domain: global.one_domain()?,
            scheduler: self.with,
            interval: self.every,
            program: std::env::current_exe()?,
            remote: self.server.url_and_token_file()?,
        };
        if self.remove && !global.dry_run {
            let was_there = Timer::remove(&memory, &request)?;
            let message = if was_there {
                "The timer is removed."
            } else {
                "This scheduler has no such timer; give the options that it was installed with, such as --with."
            };
            return global.show_line(&json!({ "removed": was_there }), message);
        }

        let timer = Timer::new(&memory, &request)?;
        output::notices(&timer.notices);
        if self.install && !global.dry_run {
            timer.install()?;
            let message = format!(
                "The timer {} is installed for {}. `engram {} status` shows its last run.",
                timer.name, timer.scheduler, request.kind
            );
            return global.show_line(&timer, &message);
        }
        output::announce("nothing is installed until you add --install");
        global.show(&timer, |text| {
            for file in &timer.files {
                match &file.path {
                    // A property list can't start with a comment.
                    Some(path) if timer.scheduler == Scheduler::Launchd => {
                        output::note(format!("this belongs in {}", path.display()))
                    }
                    Some(path) => text.line(Dim, format!("# {}", path.display())),
                    None => {}
                }
                text.block(&file.text);
            }
        })
    }
}
