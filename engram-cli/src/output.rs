//! Writes to stdout and stderr. Text passes through here, so that no note can steer the terminal.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
    process::ExitCode,
};

use serde::Serialize;

use crate::{failure::Outcome, progress::stop_spinner};

/// How many notices of one command are written to stderr.
const MAX_NOTICES: usize = 20;

/// Text for people, gathered line by line.
pub(crate) struct Text {
    buffer: String,
    has_colour: bool,
}

/// How a piece of text looks on a terminal.
#[derive(Clone, Copy)]
pub(crate) enum Style {
    Plain,
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
}

impl Text {
    /// Adds a piece to the current line. A line break in it becomes a space.
    pub(crate) fn put(&mut self, style: Style, piece: impl Display) -> &mut Self {
        let piece = piece.to_string().replace('\n', " ");
        let piece = escape_controls(&piece);
        match style.ansi_code() {
            Some(code) if self.has_colour => self.buffer += &format!("\x1b[{code}m{piece}\x1b[0m"),
            _ => self.buffer += &piece,
        }
        self
    }

    /// Adds a piece and ends the line.
    pub(crate) fn line(&mut self, style: Style, piece: impl Display) {
        self.put(style, piece).end_line();
    }

    /// Ends the current line. If nothing is on it, that makes a blank line.
    pub(crate) fn end_line(&mut self) {
        self.buffer.push('\n');
    }

    /// Follows an engram's title with a mark, if the engram is contradicted.
    pub(crate) fn mark_contradicted(&mut self, is_contradicted: bool) {
        if is_contradicted {
            self.put(Style::Yellow, " (reported as contradicted)");
        }
    }

    /// Adds text that has lines of its own.
    pub(crate) fn block(&mut self, text: &str) {
        self.buffer += &escape_controls(text);
    }

    /// Adds a unified diff, with added lines in green and removed ones in red.
    pub(crate) fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let is_header = ["+++", "--- ", "@"]
                .iter()
                .any(|start| line.starts_with(start));
            let style = if is_header {
                Style::Dim
            } else if line.starts_with('+') {
                Style::Green
            } else if line.starts_with('-') {
                Style::Red
            } else {
                Style::Plain
            };
            self.line(style, line);
        }
    }
}

impl Style {
    /// Returns the parameter of the ANSI escape sequence that selects this style.
    fn ansi_code(self) -> Option<u8> {
        match self {
            Self::Plain => None,
            Self::Bold => Some(1),
            Self::Dim => Some(2),
            Self::Red => Some(31),
            Self::Green => Some(32),
            Self::Yellow => Some(33),
        }
    }
}

/// Prints the text that `render` writes, in colour if stdout is a terminal that wants it.
pub(crate) fn text(render: impl FnOnce(&mut Text)) -> Outcome {
    // The older console of Windows shows colours only once it is asked to.
    let refuses_colour =
        anstyle_query::no_color() || anstyle_query::windows::enable_ansi_colors() == Some(false);
    let mut stdout = io::stdout();
    let mut text = Text {
        buffer: String::new(),
        has_colour: stdout.is_terminal() && !refuses_colour,
    };
    render(&mut text);
    stop_spinner();
    stdout.write_all(text.buffer.as_bytes())?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Prints a value as one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> Outcome {
    stop_spinner();
    let mut stdout = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut stdout, value).map_err(io::Error::from)?;
    stdout.write_all(b"\n")?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Prints a line that is JSON already.
pub(crate) fn json_line(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Writes `note: MESSAGE` to stderr.
pub(crate) fn note(message: impl Display) {
    write_labelled("note", message);
}

/// Says what is about to take a while, if a person is watching.
pub(crate) fn announce(work: &str) {
    if io::stderr().is_terminal() {
        note(work);
    }
}

/// Writes `warning: MESSAGE` to stderr.
pub(crate) fn warning(message: impl Display) {
    write_labelled("warning", message);
}

/// Writes `error: MESSAGE` to stderr.
pub(crate) fn error(message: impl Display) {
    write_labelled("error", message);
}

/// Asks a question that takes yes or no.
pub(crate) fn is_confirmed(question: &str) -> Result<bool, crate::failure::Failure> {
    text(|text| {
        text.put(Style::Bold, format!("{question} [y/N] "));
    })?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// Writes the first few notices to stderr, and says how many more there are.
pub(crate) fn notices(notices: &[String]) {
    for notice in notices.iter().take(MAX_NOTICES) {
        note(notice);
    }
    if notices.len() > MAX_NOTICES {
        let more = notices.len() - MAX_NOTICES;
        note(format!("and {more} more; --json lists them all"));
    }
}

fn write_labelled(label: &str, message: impl Display) {
    stop_spinner();
    // If stderr can't be written, there is nowhere left to say so.
    writeln!(
        io::stderr(),
        "{label}: {}",
        escape_controls(&message.to_string())
    )
    .ok();
}

/// Returns `text` with every character that could steer a terminal spelled out as an escape.
pub(crate) fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.replace("\r\n", "\n").chars() {
        if character == '\r' {
            escaped.push('\n');
        } else if steers_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn steers_terminal(character: char) -> bool {
    const LEFT_TO_RIGHT_OVERRIDE: char = '\u{202D}';
    const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202E}';

    match character {
        '\n' | '\t' => false,
        LEFT_TO_RIGHT_OVERRIDE | RIGHT_TO_LEFT_OVERRIDE => true,
        other => other.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(
            escape_controls("a\x1b[2J\u{202E}\tb"),
            "a\\u{1b}[2J\\u{202e}\tb"
        );
    }

    #[test]
    fn every_kind_of_line_ending_becomes_a_line_feed() {
        assert_eq!(escape_controls("a\r\nb\rc\n"), "a\nb\nc\n");
    }
}
