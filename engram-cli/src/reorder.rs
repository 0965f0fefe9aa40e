//! Moves repeatable global options behind the command, before clap parses them.
//!
//! clap keeps only the values that a global option has at the last level where it appears, so
//! `--root a search --root b` would lose `a`. With all of them at one level, none is lost.

use std::ffi::OsString;

/// The global options that are followed by a value.
const OPTIONS_WITH_VALUE: [&str; 5] = ["--root", "--domain", "--today", "--actor", "--home"];
/// The global options that can be given more than once.
const REPEATABLE_OPTIONS: [&str; 4] = ["--root", "--domain", "--verbose", "-v"];
/// The commands that may be followed by a command of their own.
const COMMAND_GROUPS: [&str; 8] = [
    "domain", "config", "tags", "evolve", "reflect", "learn", "users", "database",
];

/// The arguments of the process, ready for clap.
pub(crate) struct CommandLine {
    pub(crate) arguments: Vec<OsString>,
    /// The first word after the global options, which should be the name of a command.
    pub(crate) command: Option<OsString>,
}

impl CommandLine {
    /// Reorders `original`, which starts with the name of the program.
    pub(crate) fn reorder(original: impl IntoIterator<Item = OsString>) -> Self {
        let mut rest = original.into_iter().peekable();
        let mut arguments = Vec::new();
        let mut moved = Vec::new();
        arguments.extend(rest.next());

        while let Some(option) = rest.next_if(is_global_option) {
            let has_value = OPTIONS_WITH_VALUE.iter().any(|name| option == *name);
            let destination = if is_repeatable(&option) {
                &mut moved
            } else {
                &mut arguments
            };
            destination.push(option);
            if has_value {
                destination.extend(rest.next());
            }
        }

        let command = rest.next();
        if command.as_ref().is_some_and(|name| name == "help") {
            // `help` takes only the names of commands, so the options stay in front of it.
            arguments.append(&mut moved);
        }
        if let Some(name) = &command {
            arguments.push(name.clone());
            if COMMAND_GROUPS.iter().any(|group| name == group) {
                arguments.extend(rest.next_if(|word| !starts_with(word, "-")));
            }
        }
        arguments.extend(moved);
        arguments.extend(rest);
        Self { arguments, command }
    }
}

fn is_global_option(word: &OsString) -> bool {
    starts_with(word, "--") || starts_with(word, "-v")
}

/// Returns whether an option adds up when it is repeated. Only its start is compared, because it
/// may be written as `--root=a` or `-vv`.
fn is_repeatable(option: &OsString) -> bool {
    REPEATABLE_OPTIONS
        .iter()
        .any(|name| starts_with(option, name))
}

fn starts_with(word: &OsString, prefix: &str) -> bool {
    word.as_encoded_bytes().starts_with(prefix.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommandLine {
        CommandLine::reorder(line.split(' ').map(OsString::from))
    }

    fn reordered(line: &str) -> OsString {
        parse(line).arguments.join(" ".as_ref())
    }

    #[test]
    fn only_repeatable_options_move_behind_the_command() {
        assert_eq!(
            reordered("engram --root a --json --domain=b --home h search x"),
            "engram --json --home h search --root a --domain=b x"
        );
    }

    #[test]
    fn options_move_behind_the_verb_of_a_group() {
        assert_eq!(
            reordered("engram --root a learn keep 1"),
            "engram learn keep --root a 1"
        );
    }

    #[test]
    fn the_short_verbose_flag_does_not_hide_later_options() {
        assert_eq!(
            reordered("engram -vv --root a search -v x"),
            "engram search -vv --root a -v x"
        );
    }

    #[test]
    fn nothing_moves_behind_help() {
        assert_eq!(reordered("engram -v help search"), "engram -v help search");
    }

    #[test]
    fn a_group_needs_no_verb() {
        assert_eq!(
            reordered("engram --root a evolve --fix"),
            "engram evolve --root a --fix"
        );
    }

    #[test]
    fn the_value_of_an_option_is_not_taken_for_the_command() {
        assert_eq!(
            parse("engram --home hook status").command.unwrap(),
            "status"
        );
    }
}
