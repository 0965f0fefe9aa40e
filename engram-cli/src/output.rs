//! Everything that reaches the terminal passes through here, so that a note's text stays text.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use engram_loop::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::{Outcome, args::Global};

/// Text for people, gathered line by line.
pub(crate) struct Text {
    buffer: String,
    colour: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Style {
    Plain = 0,
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl Text {
    /// Adds a piece to the present line.
    pub(crate) fn put(&mut self, style: Style, piece: impl Display) -> &mut Self {
        let piece = piece.to_string().replace('\n', " ");
        match style as u8 {
            code @ 1.. if self.colour => {
                self.buffer += &format!("\x1b[{code}m{}\x1b[0m", harmless(&piece))
            }
            _ => self.buffer += &harmless(&piece),
        }
        self
    }

    /// Adds a piece and ends the line.
    pub(crate) fn line(&mut self, style: Style, piece: impl Display) -> &mut Self {
        self.put(style, piece).buffer.push('\n');
        self
    }

    /// Adds text that has lines of its own.
    pub(crate) fn block(&mut self, text: &str) {
        self.buffer += &harmless(text);
    }

    pub(crate) fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let style = match line.as_bytes() {
                [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => Style::Dim,
                [b'+', ..] => Style::Green,
                [b'-', ..] => Style::Red,
                _ => Style::Plain,
            };
            self.line(style, line);
        }
    }
}

/// Prints `value` as JSON if that was asked for, and else as `render` puts it.
pub(crate) fn show<T: Serialize>(
    global: &Global,
    value: &T,
    render: impl FnOnce(&T, &mut Text),
) -> Outcome {
    if global.json {
        json(value)
    } else {
        text(|text| render(value, text))
    }
}

/// Prints a text as it is, or as the JSON field `key`.
pub(crate) fn show_text(global: &Global, key: &str, text: &str) -> Outcome {
    show(global, &serde_json::json!({ key: text }), |_, out| {
        out.block(text)
    })
}

pub(crate) fn json(value: &impl Serialize) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    out.write_all(b"\n")?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn text(render: impl FnOnce(&mut Text)) -> Outcome {
    let colour = io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut text = Text {
        buffer: String::new(),
        colour,
    };
    render(&mut text);
    io::stdout()
        .write_all(text.buffer.as_bytes())
        .and_then(|()| io::stdout().flush())?;
    Ok(ExitCode::SUCCESS)
}

/// Prints a line that is JSON already.
pub(crate) fn raw(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Writes a labelled line to stderr.
pub(crate) fn say(label: &str, message: &str) {
    _ = writeln!(io::stderr(), "{label}: {}", harmless(message));
}

pub(crate) fn notices(notices: &[String]) {
    notices
        .iter()
        .take(20)
        .for_each(|notice| say("note", notice));
    if notices.len() > 20 {
        say(
            "note",
            &format!("and {} more; --json lists them all", notices.len() - 20),
        );
    }
}

/// `text` with every character that could steer a terminal spelled out.
fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202D}' | '\u{202E}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.chars()
        .flat_map(|c| {
            if steers(c) {
                c.escape_default().collect()
            } else {
                vec![c]
            }
        })
        .collect()
}

/// A bar on a terminal; elsewhere one line when a download starts.
pub(crate) fn progress() -> Arc<dyn Fn(Progress<'_>) + Send + Sync> {
    let current: Mutex<Option<(String, ProgressBar)>> = Mutex::new(None);
    Arc::new(move |step| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        if step.done >= step.total {
            current
                .take()
                .iter()
                .for_each(|(_, bar)| bar.finish_and_clear());
            return;
        }
        if current.as_ref().is_none_or(|(task, _)| task != step.task) {
            let amount = if step.in_bytes {
                "{bytes}/{total_bytes}"
            } else {
                "{pos}/{len}"
            };
            let style = ProgressStyle::with_template(&format!(
                "{{msg}} {{wide_bar}} {amount}, {{eta}} left"
            ));
            let bar = ProgressBar::new(step.total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            if bar.is_hidden() && step.in_bytes {
                say(
                    "note",
                    &format!("{} ({} MB, once)", step.task, step.total / 1_000_000),
                );
            }
            *current = Some((
                step.task.to_owned(),
                bar.with_message(harmless(step.task).into_owned()),
            ));
        }
        current
            .iter()
            .for_each(|(_, bar)| bar.set_position(step.done));
    })
}
