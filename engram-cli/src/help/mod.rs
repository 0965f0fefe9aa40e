//! Adds to clap's help what it can't do by itself: it groups the commands by job, and gives examples.

use std::fmt::Write;

use clap::{Command, builder::StyledStr};

/// One command line on each line. It is shown in the help of the command that it calls.
const EXAMPLES: &str = include_str!("examples.txt");

/// Every command, under the job that it is for.
const GROUPS: [(&str, &[&str]); 9] = [
    (
        "Set up",
        &[
            "init",
            "install",
            "import",
            "status",
            "doctor",
            "sync",
            "domain",
            "config",
            "uninstall",
        ],
    ),
    (
        "Find and read",
        &["search", "list", "read", "context", "affected", "briefing"],
    ),
    (
        "Write",
        &[
            "write",
            "edit",
            "supersede",
            "split",
            "move",
            "retire",
            "pin",
            "delete",
            "tags",
            "log",
            "undo",
        ],
    ),
    (
        "Keep it true",
        &["evolve", "check", "explain", "verify", "ack"],
    ),
    ("Run the loops", &["reflect", "learn", "schedule"]),
    ("Hand over between sessions", &["wake", "journal", "settle"]),
    ("Work with a team", &["share", "serve", "users", "database"]),
    ("Called by agents and git", &["mcp", "hook", "merge-file"]),
    ("Help", &["completions", "man"]),
];
const NAME_WIDTH: usize = 12;
const CLOSING_WORDS: &str = "To start, run `engram init` and then `engram install` in a project.\n\
    `engram` alone says where you stand, and `engram help COMMAND` gives examples.";

/// Returns `program`, the definition of the whole command line, with its full help.
pub(crate) fn complete(program: Command) -> Command {
    let template = overview(&program);
    program
        .mut_subcommands(|command| with_examples(command, "engram"))
        .help_template(template)
        .after_help(CLOSING_WORDS)
}

fn overview(program: &Command) -> StyledStr {
    let heading = program.get_styles().get_header();
    let literal = program.get_styles().get_literal();
    let mut text = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (job, names) in GROUPS {
        writeln!(text, "\n{heading}{job}:{heading:#}").ok();
        for command in names
            .iter()
            .filter_map(|name| program.find_subcommand(name))
        {
            let name = command.get_name();
            let about = command.get_about().cloned().unwrap_or_default();
            writeln!(text, "  {literal}{name:NAME_WIDTH$}{literal:#} {about}").ok();
        }
    }
    write!(
        text,
        "\n{heading}Everywhere:{heading:#}\n{{options}}{{after-help}}"
    )
    .ok();
    text.into()
}

/// Gives `command` and those below it their examples. `parent` is the line that leads to it.
fn with_examples(command: Command, parent: &str) -> Command {
    let path = format!("{parent} {}", command.get_name());
    let heading = command.get_styles().get_header();
    let mut text = format!("{heading}Examples:{heading:#}");
    for example in examples_of(&command, &path) {
        write!(text, "\n  {example}").ok();
    }
    command
        .after_help(text)
        .mut_subcommands(|subcommand| with_examples(subcommand, &path))
}

/// Returns the examples of the command at `path` itself, or else those of its subcommands.
fn examples_of(command: &Command, path: &str) -> Vec<&'static str> {
    let calls = |example: &str, path: &str| format!("{example} ").starts_with(&format!("{path} "));
    let (below, own): (Vec<_>, Vec<_>) = EXAMPLES
        .lines()
        .filter(|example| calls(example, path))
        .partition(|example| {
            command
                .get_subcommands()
                .any(|subcommand| calls(example, &format!("{path} {}", subcommand.get_name())))
        });
    if own.is_empty() { below } else { own }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_in_one_group() {
        let program = Cli::command();
        let mut commands: Vec<&str> = program.get_subcommands().map(Command::get_name).collect();
        let mut grouped: Vec<&str> = GROUPS
            .iter()
            .flat_map(|(_, names)| *names)
            .copied()
            .collect();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }

    #[test]
    fn every_command_has_an_example() {
        fn check(parent: &Command, parent_path: &str) {
            for command in parent.get_subcommands() {
                let path = format!("{parent_path} {}", command.get_name());
                assert!(!examples_of(command, &path).is_empty(), "{path} has none");
                check(command, &path);
            }
        }
        check(&Cli::command(), "engram");
    }

    #[test]
    fn every_example_is_accepted() {
        for example in EXAMPLES.lines().filter(|line| !line.is_empty()) {
            if let Err(error) = Cli::try_parse_from(shlex::split(example).unwrap()) {
                panic!("{example}: {error}");
            }
        }
    }
}
