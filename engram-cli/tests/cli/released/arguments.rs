//! Observes every command, flag and positional argument.
//!
//! The zsh completions are the one output that tells of all commands, of hidden arguments and of
//! what repeats. The help of each command adds which flags it requires.

use super::{recording::assert_keeps_releases, surface::Surface};
use crate::Sandbox;

#[test]
fn every_released_command_and_argument_is_accepted() {
    let sandbox = Sandbox::new(&[]);
    let mut surface = Surface::default();
    for command in parse_completions(&sandbox.ok("completions zsh")) {
        let subject = command.words.join(" ");
        surface.add(&subject, "command");
        add_arguments(&mut surface, &subject, &command.specs);
        if !command.words.iter().any(|word| word == "help") {
            let help = sandbox.ok(&format!("{} --help", command.words[1..].join(" ")));
            add_required_flags(&mut surface, &subject, &help);
        }
    }
    assert_keeps_releases("arguments.txt", &surface);
}

/// One call of zsh's `_arguments`.
struct Completion {
    /// The command, such as `engram domain add`.
    words: Vec<String>,
    /// One specification for each argument, without its quotes.
    specs: Vec<String>,
}

/// Lists the commands of a completion script, in which each level is a nested `case`.
fn parse_completions(script: &str) -> Vec<Completion> {
    let mut completions = Vec::new();
    let mut words = vec!["engram".to_owned()];
    // For each open `case`, this tells whether it chooses a subcommand.
    let mut open_cases = Vec::new();
    let mut lines = script.lines().map(str::trim);
    while let Some(line) = lines.next() {
        if line.starts_with("case $line") {
            open_cases.push(true);
            words.push(String::new());
        } else if line.starts_with("case ") {
            open_cases.push(false);
        } else if line == "esac" {
            if open_cases.pop() == Some(true) {
                words.pop();
            }
        } else if line.starts_with('(') && open_cases.last() == Some(&true) {
            *words.last_mut().unwrap() = line.trim_matches(['(', ')']).to_owned();
        } else if line.starts_with("_arguments ") {
            let specs = read_specs(&mut lines);
            // Below `help`, the whole tree of commands comes a second time.
            if !words[..words.len() - 1].iter().any(|word| word == "help") {
                let words = words.clone();
                completions.push(Completion { words, specs });
            }
        }
    }
    completions
}

/// Reads the rest of an `_arguments` call. A specification ends at a line's closing backslash.
fn read_specs<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let call: Vec<&str> = lines.take_while(|line| *line != "&& ret=0").collect();
    call.join("\n")
        .trim_end_matches(" \\")
        .split_terminator(" \\\n")
        .map(|spec| spec[1..spec.len() - 1].to_owned())
        .collect()
}

fn add_arguments(surface: &mut Surface, command: &str, specs: &[String]) {
    let mut position = 0;
    for spec in specs {
        // These two hand the rest of the line to a subcommand.
        if spec.contains(":_engram") || spec.contains(":->") {
            continue;
        }
        // A leading group lists the flags that this one conflicts with.
        let spec = match spec.strip_prefix('(') {
            Some(rest) => rest.split_once(')').unwrap().1,
            None => spec,
        };
        let repeats = spec.starts_with('*');
        let spec = spec.trim_start_matches('*');
        let subject = if spec.starts_with('-') {
            add_flag(surface, command, spec)
        } else {
            position += 1;
            add_positional(surface, command, position, spec)
        };
        if repeats {
            surface.add(&subject, "repeats");
        }
        for value in possible_values(spec) {
            surface.add(&subject, &format!("can be {value}"));
        }
    }
}

/// Adds a flag such as `--tag=[help]:TAG:_default`, and returns its subject.
fn add_flag(surface: &mut Surface, command: &str, spec: &str) -> String {
    let (head, _) = spec.split_once('[').unwrap();
    let name = head.trim_end_matches(['=', '+']);
    let subject = format!("{command} {name}");
    if name == head {
        surface.add(&subject, "takes no value");
    } else {
        surface.add(&subject, "takes a value");
    }
    if spec.contains("]::") {
        surface.add(&subject, "may stand without its value");
    }
    subject
}

/// Adds a positional such as `:id -- help:_default`, and returns its subject.
/// It goes by its position, since a caller never writes its name.
fn add_positional(surface: &mut Surface, command: &str, position: usize, spec: &str) -> String {
    let subject = format!("{command} <{position}>");
    surface.add(&subject, "positional");
    if !spec.starts_with("::") {
        surface.require(command, &format!("<{position}>"));
    }
    subject
}

/// Returns the values at the end of a specification: `:(a b)`, or with help `:((a\:"help"))`.
fn possible_values(spec: &str) -> Vec<&str> {
    if let Some((_, described)) = spec.split_once(":((") {
        described
            .lines()
            .map(|line| line.split_once("\\:").unwrap().0)
            .collect()
    } else if let Some((_, plain)) = spec.rsplit_once(":(") {
        plain.trim_end_matches(')').split_whitespace().collect()
    } else {
        Vec::new()
    }
}

/// Adds what a usage line such as `Usage: engram split [OPTIONS] --title <TITLE> <ID>` requires.
fn add_required_flags(surface: &mut Surface, command: &str, help: &str) {
    let usage = help.lines().find(|line| line.starts_with("Usage:"));
    for word in usage.unwrap().split_whitespace() {
        if word.starts_with("--") {
            surface.require(command, word);
        } else if word.starts_with("<--") {
            surface.require(command, "one of a group of flags");
        } else if word == "<COMMAND>" {
            surface.require(command, "a subcommand");
        }
    }
}
