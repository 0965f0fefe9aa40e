//! The commands that write, change or remove one engram.

use std::io::{self, IsTerminal, Read};

use clap::{ArgGroup, Args, ValueEnum};
use engram_loop::{
    Date, Destination, EditRequest, Error, Keep, NewEngram, Part, Rule, Successor, Value,
};
use engram_model::{EditError, MAX_NOTE_BYTES, text::decode};

use super::writing::{Target, WriteOptions};
use crate::{
    failure::{Failure, Outcome},
    global::Global,
    values,
};

#[derive(Args)]
pub(crate) struct Write {
    /// The domain to write into
    #[arg(id = "into", value_name = "DOMAIN")]
    domain: String,
    /// The title, which also names the file
    #[arg(allow_hyphen_values = true)]
    title: String,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    options: WriteOptions,
}

impl Write {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let engram = self.content.into_engram(self.title)?;
        self.options
            .apply(global, |writer| writer.write(&self.domain, &engram))
    }
}

#[derive(Args)]
#[command(group(
    ArgGroup::new("edit")
        .required(true)
        .multiple(true)
        .args(["append", "replace", "content", "set", "unset", "tag", "keep"])
))]
pub(crate) struct Edit {
    #[command(flatten)]
    target: Target,
    /// Add lines at the end, or at the end of --section
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    append: Vec<String>,
    /// Text that stands exactly once in the file
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "OLD",
        requires = "with",
        conflicts_with = "section"
    )]
    replace: Option<String>,
    /// What takes its place
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "NEW",
        requires = "replace"
    )]
    with: Option<String>,
    /// The section to replace or append to
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// The section's new text
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "TEXT",
        requires = "section"
    )]
    content: Option<String>,
    /// Set a frontmatter field (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::key_value)]
    set: Vec<(String, String)>,
    /// Remove a frontmatter field (repeatable)
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Add a tag (repeatable)
    #[arg(long)]
    tag: Vec<String>,
    /// Settle the engram's oldest merge conflict, by keeping this version
    #[arg(
        long,
        value_name = "VERSION",
        conflicts_with_all = ["append", "replace", "section", "set", "unset", "tag"]
    )]
    keep: Option<Version>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Version {
    First,
    Second,
    AsIs,
}

impl Edit {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        if let Some(version) = self.keep {
            let keep = match version {
                Version::First => Keep::First,
                Version::Second => Keep::Second,
                Version::AsIs => Keep::AsIs,
            };
            return self
                .target
                .apply(global, |writer, id| writer.settle_conflict(id, keep));
        }
        let mut request = EditRequest::default();
        request.replace = self.replace;
        request.with = self.with;
        request.section = self.section;
        request.content = self.content;
        request.append = self.append;
        request.set = typed_fields(self.set);
        request.unset = self.unset;
        request.tags = self.tag;
        let edits = request.into_edits()?;
        self.target
            .apply(global, |writer, id| writer.edit(id, &edits))
    }
}

#[derive(Args)]
pub(crate) struct Supersede {
    #[command(flatten)]
    target: Target,
    /// The title of a successor to write [default: the same, and the old engram gets a dated one]
    #[arg(long, allow_hyphen_values = true, required_unless_present_any = ["by", "content"])]
    title: Option<String>,
    #[command(flatten)]
    content: Content,
    /// A successor that exists already
    #[arg(
        long,
        value_name = "ID",
        conflicts_with_all = ["title", "content", "tag", "set", "folder"]
    )]
    by: Option<String>,
    /// The first day on which the successor holds [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
    /// A bullet that still holds, by line number or by its text (repeatable)
    #[arg(long, allow_hyphen_values = true, value_name = "LINE")]
    keep: Vec<String>,
}

impl Supersede {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let successor = match self.by {
            Some(id) => Successor::Existing(id),
            None => Successor::New(self.content.into_engram(self.title.unwrap_or_default())?),
        };
        let kept = bullets(&self.keep);
        self.target.apply(global, |writer, id| {
            writer.supersede(id, &successor, self.on, &kept)
        })
    }
}

#[derive(Args)]
pub(crate) struct Split {
    #[command(flatten)]
    target: Target,
    /// The new engram's title
    #[arg(long, allow_hyphen_values = true)]
    title: String,
    /// A bullet to move, by line number or by its text (repeatable)
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "N",
        required_unless_present = "section"
    )]
    line: Vec<String>,
    /// A section to move (repeatable)
    #[arg(long, value_name = "HEADING")]
    section: Vec<String>,
}

impl Split {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let mut parts = bullets(&self.line);
        parts.extend(self.section.into_iter().map(Part::Section));
        self.target
            .apply(global, |writer, id| writer.split(id, &self.title, &parts))
    }
}

#[derive(Args)]
#[command(group(
    ArgGroup::new("where").required(true).multiple(true).args(["title", "to", "to_domain"])
))]
pub(crate) struct Move {
    #[command(flatten)]
    target: Target,
    /// A new title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// A folder, or a path that ends in .md
    #[arg(long, value_name = "PATH")]
    to: Option<String>,
    /// Another domain
    #[arg(long, value_name = "NAME")]
    to_domain: Option<String>,
}

impl Move {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let mut destination = Destination::default();
        destination.title = self.title;
        destination.path = self.to;
        destination.domain = self.to_domain;
        self.target
            .apply(global, |writer, id| writer.relocate(id, &destination))
    }
}

#[derive(Args)]
pub(crate) struct Retire {
    #[command(flatten)]
    target: Target,
    /// deprecated, superseded, archived or legacy
    #[arg(long)]
    status: String,
    /// The first day on which it no longer holds; else its window stays as it is
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
}

impl Retire {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        self.target.apply(global, |writer, id| {
            writer.retire(id, &self.status, self.on)
        })
    }
}

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    target: Target,
}

impl Verify {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        self.target.apply(global, |writer, id| writer.verify(id))
    }
}

#[derive(Args)]
pub(crate) struct Ack {
    #[command(flatten)]
    target: Target,
    /// The finding's rule
    #[arg(value_parser = values::rule)]
    rule: &'static Rule,
    /// The finding's line or scope, if the engram has several of that rule
    #[arg(long, visible_alias = "scope")]
    line: Option<String>,
    /// Why it is fine; --reason serves too
    #[arg(long, allow_hyphen_values = true)]
    note: Option<String>,
}

impl Ack {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        self.target.apply(global, |writer, id| {
            let note = self.note.as_ref().or(writer.reason.as_ref());
            writer.ack(
                id,
                self.rule,
                self.line.as_deref(),
                note.map(String::as_str),
            )
        })
    }
}

#[derive(Args)]
pub(crate) struct Delete {
    #[command(flatten)]
    target: Target,
    /// Also remove its text from history and index; this can't be undone
    #[arg(long)]
    purge: bool,
}

impl Delete {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        self.target
            .apply(global, |writer, id| writer.delete(id, self.purge))
    }
}

/// What a new engram holds.
#[derive(Args)]
struct Content {
    /// The markdown; else it is read from stdin
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    content: Option<String>,
    /// A tag (repeatable)
    #[arg(long)]
    tag: Vec<String>,
    /// A frontmatter field (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::key_value)]
    set: Vec<(String, String)>,
    /// The folder within the domain
    #[arg(long)]
    folder: Option<String>,
}

impl Content {
    fn into_engram(self, title: String) -> Result<NewEngram, Failure> {
        let markdown = match self.content {
            Some(markdown) => markdown,
            None => read_markdown_from_stdin()?,
        };
        let mut engram = NewEngram::new(title, markdown);
        engram.tags = self.tag;
        engram.folder = self.folder;
        engram.fields = typed_fields(self.set);
        Ok(engram)
    }
}

fn read_markdown_from_stdin() -> Result<String, Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::usage(
            "give the text with --content, or pipe it in",
        ));
    }
    // Reading one byte past the limit tells a text that is too long from one that just fits.
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_NOTE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > MAX_NOTE_BYTES {
        return Err(Error::from(EditError::TooLarge).into());
    }
    Ok(decode(&bytes))
}

/// Gives each value of `--set` the type that its text suggests, such as a number or a date.
fn typed_fields(fields: Vec<(String, String)>) -> Vec<(String, Value)> {
    fields
        .into_iter()
        .map(|(key, value)| (key, Value::typed(&value)))
        .collect()
}

/// Reads the bullets that were named by line number or by their text.
fn bullets(lines: &[String]) -> Vec<Part> {
    lines.iter().map(|line| Part::bullet(line)).collect()
}
