use std::io::{self, IsTerminal, Read};

use clap::{ArgGroup, Args, Subcommand};
use engram_loop::{
    Checksum, Date, Destination, Edit as Step, Error, NewEngram, Part, Rule, Successor, Value,
    Writer, Written,
};
use engram_model::{MAX_NOTE_BYTES, text::decode};

use crate::{
    Failure, Outcome,
    args::{Global, key_value},
    output::{
        self,
        Style::{Bold, Dim, Green, Plain},
    },
};

/// The options of every change.
#[derive(Args, Default)]
pub(crate) struct Why {
    /// Why, for `engram log`
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Write text even if it looks like a credential
    #[arg(long)]
    force: bool,
}

/// The engram that a change starts from.
#[derive(Args)]
pub(crate) struct Target {
    /// An address, a permalink, a path or a title
    id: String,
    /// Refuse unless the file has this checksum, as `read --json` gave it
    #[arg(long, value_name = "CHECKSUM", value_parser = |text: &str| Checksum::parse(text).ok_or("a checksum is 16 hex digits"))]
    expect: Option<Checksum>,
    #[command(flatten)]
    why: Why,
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
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    set: Vec<(String, String)>,
    /// The folder within the domain
    #[arg(long)]
    folder: Option<String>,
}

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
    why: Why,
}

#[derive(Args)]
#[command(group(ArgGroup::new("edit").required(true).multiple(true).args(["append", "replace", "content", "set", "unset", "tag"])))]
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
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    set: Vec<(String, String)>,
    /// Remove a frontmatter field (repeatable)
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Add a tag (repeatable)
    #[arg(long)]
    tag: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Supersede {
    #[command(flatten)]
    target: Target,
    /// The title of a successor to write
    #[arg(long, allow_hyphen_values = true, required_unless_present = "by")]
    title: Option<String>,
    #[command(flatten)]
    content: Content,
    /// A successor that exists already
    #[arg(long, value_name = "ID", conflicts_with_all = ["title", "content", "tag", "set", "folder"])]
    by: Option<String>,
    /// The first day on which the successor holds [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
    /// A bullet that still holds, by line number or by its text (repeatable)
    #[arg(long, allow_hyphen_values = true, value_name = "LINE")]
    keep: Vec<String>,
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

#[derive(Args)]
#[command(group(ArgGroup::new("where").required(true).multiple(true).args(["title", "to", "to_domain"])))]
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

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub(crate) struct Ack {
    #[command(flatten)]
    target: Target,
    /// The finding's rule
    #[arg(value_parser = super::evolve::rule)]
    rule: &'static Rule,
    /// The finding's line or scope, if the engram has several of that rule
    #[arg(long, visible_alias = "scope")]
    line: Option<String>,
    /// Why it is fine
    #[arg(long, allow_hyphen_values = true)]
    note: Option<String>,
}

#[derive(Args)]
pub(crate) struct Delete {
    #[command(flatten)]
    target: Target,
    /// Also remove its text from history and index; this can't be undone
    #[arg(long)]
    purge: bool,
}

#[derive(Subcommand)]
pub(crate) enum Tags {
    /// List the tags, the most used first
    List,
    /// Respell a tag everywhere, and record the alias in the manifest
    Merge {
        /// The tag to replace
        old: String,
        /// The tag that takes its place
        new: String,
        #[command(flatten)]
        why: Why,
    },
}

impl Why {
    pub(super) fn write(
        self,
        global: &Global,
        change: impl FnOnce(&mut Writer<'_>) -> Result<Written, Error>,
    ) -> Outcome {
        let memory = global.open()?;
        let mut writer = memory.writer();
        (writer.dry_run, writer.force, writer.reason, writer.domains) = (
            global.dry_run,
            self.force,
            self.reason,
            global.domains.clone(),
        );
        let written = change(&mut writer)?;
        written
            .warnings
            .iter()
            .for_each(|warning| output::say("warning", warning));
        output::show(global, &written, |written, text| {
            text.diff(&written.diff);
            written.fixed.iter().for_each(|finding| {
                _ = text
                    .put(Green, format!("fixed {} ", finding.rule))
                    .line(Plain, format!("{}: {}", finding.path, finding.evidence))
            });
            written.similar.iter().for_each(|other| {
                _ = text
                    .put(Plain, format!("similar: {}", other.title))
                    .line(Dim, format!("  {}", other.address))
            });
            let about = written
                .address
                .as_ref()
                .map_or(String::new(), |address| format!("{address}: "));
            match &written.change {
                Some(id) => text.line(Bold, format!("{about}change {id}")),
                None if written.dry_run => {
                    text.line(Bold, format!("{about}dry run, nothing was changed"))
                }
                None => text.line(Bold, format!("{about}nothing to change")),
            };
        })
    }
}

impl Target {
    fn write(
        self,
        global: &Global,
        change: impl FnOnce(&Writer<'_>, &str) -> Result<Written, Error>,
    ) -> Outcome {
        self.why.write(global, |writer| {
            writer.expect = self.expect;
            change(writer, &self.id)
        })
    }
}

impl Content {
    fn titled(self, title: String) -> Result<NewEngram, Failure> {
        let content = match self.content {
            Some(content) => content,
            None if io::stdin().is_terminal() => {
                return Err(Failure::Usage(
                    "give the text with --content, or pipe it in".into(),
                ));
            }
            None => {
                let mut bytes = Vec::new();
                if io::stdin()
                    .take(MAX_NOTE_BYTES as u64 + 1)
                    .read_to_end(&mut bytes)?
                    > MAX_NOTE_BYTES
                {
                    return Err(Error::from(engram_model::EditError::TooLarge).into());
                }
                decode(&bytes)
            }
        };
        let mut new = NewEngram::new(title, content);
        (new.tags, new.folder) = (self.tag, self.folder);
        new.fields = self
            .set
            .into_iter()
            .map(|(key, value)| (key, Value::typed(&value)))
            .collect();
        Ok(new)
    }
}

impl Write {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let new = self.content.titled(self.title)?;
        self.why
            .write(global, |writer| writer.write(&self.domain, &new))
    }
}

impl Edit {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut steps: Vec<_> = self
            .replace
            .zip(self.with)
            .map(|(old, new)| Step::Replace(old, new))
            .into_iter()
            .collect();
        steps.extend(
            self.section
                .clone()
                .zip(self.content)
                .map(|(heading, text)| Step::ReplaceSection(heading, text)),
        );
        steps.extend(self.append.into_iter().map(|text| match &self.section {
            Some(heading) => Step::AppendToSection(heading.clone(), text),
            None => Step::Append(text),
        }));
        steps.extend(
            self.set
                .into_iter()
                .map(|(key, value)| Step::Set(key, Value::typed(&value))),
        );
        steps.extend(
            self.unset
                .into_iter()
                .map(Step::Unset)
                .chain(self.tag.into_iter().map(Step::AddTag)),
        );
        self.target
            .write(global, |writer, id| writer.edit(id, &steps))
    }
}

impl Supersede {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let by = match self.by {
            Some(id) => Successor::Existing(id),
            None => Successor::New(self.content.titled(self.title.unwrap_or_default())?),
        };
        let keep: Vec<_> = self.keep.iter().map(|line| Part::bullet(line)).collect();
        self.target.write(global, |writer, id| {
            writer.supersede(id, &by, self.on, &keep)
        })
    }
}

impl Split {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let parts: Vec<_> = self
            .line
            .iter()
            .map(|line| Part::bullet(line))
            .chain(self.section.into_iter().map(Part::Section))
            .collect();
        self.target
            .write(global, |writer, id| writer.split(id, &self.title, &parts))
    }
}

impl Move {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut to = Destination::default();
        (to.title, to.path, to.domain) = (self.title, self.to, self.to_domain);
        self.target
            .write(global, |writer, id| writer.relocate(id, &to))
    }
}

impl Retire {
    pub(super) fn run(self, global: &Global) -> Outcome {
        self.target.write(global, |writer, id| {
            writer.retire(id, &self.status, self.on)
        })
    }
}

impl Verify {
    pub(super) fn run(self, global: &Global) -> Outcome {
        self.target.write(global, |writer, id| writer.verify(id))
    }
}

impl Ack {
    pub(super) fn run(self, global: &Global) -> Outcome {
        self.target.write(global, |writer, id| {
            writer.ack(id, self.rule, self.line.as_deref(), self.note.as_deref())
        })
    }
}

impl Delete {
    pub(super) fn run(self, global: &Global) -> Outcome {
        self.target
            .write(global, |writer, id| writer.delete(id, self.purge))
    }
}

impl Tags {
    pub(super) fn run(self, global: &Global) -> Outcome {
        match self {
            Self::Merge { old, new, why } => {
                why.write(global, |writer| writer.merge_tags(&old, &new))
            }
            Self::List => {
                let tags = global.open()?.tags(&global.domains)?;
                output::show(global, &serde_json::json!({ "tags": tags }), |_, text| {
                    tags.iter().for_each(|tag| {
                        _ = text
                            .put(Dim, format!("{:>5}  ", tag.count))
                            .line(Plain, &tag.tag)
                    });
                })
            }
        }
    }
}
