//! Each command's own arguments, its call into the libraries, and its text.

pub(crate) mod agent;
pub(crate) mod change;
pub(crate) mod evolve;
pub(crate) mod handover;
pub(crate) mod history;
pub(crate) mod learn;
mod loops;
pub(crate) mod manual;
pub(crate) mod reflect;
pub(crate) mod remember;
pub(crate) mod serve;
pub(crate) mod setup;
pub(crate) mod users;

use crate::{
    Outcome,
    args::{Cli, Command},
};

pub(crate) fn run(Cli { command, global }: Cli) -> Outcome {
    let global = &global;
    match command {
        Command::Init(command) => command.run(global),
        Command::Domain(command) => command.run(global),
        Command::Config(command) => command.run(global),
        Command::Sync(command) => command.run(global),
        Command::Status => setup::status(global),
        Command::Search(command) => command.run(global),
        Command::Read(command) => command.run(global),
        Command::Context(command) => command.run(global),
        Command::Evolve(command) => command.run(global),
        Command::Check(command) => command.run(global),
        Command::Explain(command) => command.run(global),
        Command::Write(command) => command.run(global),
        Command::Edit(command) => command.run(global),
        Command::Supersede(command) => command.run(global),
        Command::Split(command) => command.run(global),
        Command::Move(command) => command.run(global),
        Command::Retire(command) => command.run(global),
        Command::Verify(command) => command.run(global),
        Command::Ack(command) => command.run(global),
        Command::Delete(command) => command.run(global),
        Command::Tags(command) => command.run(global),
        Command::Log(command) => command.run(global),
        Command::Undo(command) => command.run(global),
        Command::Install(command) => command.run(global, true),
        Command::Uninstall(command) => command.run(global, false),
        Command::Reflect(command) => command.run(global),
        Command::Learn(command) => command.run(global),
        Command::Serve(command) => command.run(global),
        Command::Users(command) => command.run(global),
        Command::Completions(command) => command.run(global),
        Command::Man(command) => command.run(global.dry_run),
        Command::Briefing => agent::briefing(global),
        Command::Mcp(command) => command.run(global),
        Command::Hook(command) => command.run(global),
        Command::Journal(command) => command.run(global),
        Command::Settle(command) => command.run(global),
        Command::Wake(command) => command.run(global),
    }
}

fn stop_on_signal(stop: &std::sync::Arc<std::sync::atomic::AtomicBool>) -> std::io::Result<()> {
    let signals = [signal_hook::consts::SIGTERM, signal_hook::consts::SIGINT];
    signals
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, stop.clone()).map(drop))
}
