use clap::{Args, Subcommand};
use engram_loop::{Comment, Loop, SectionDraft, Settlement};
use engram_model::text::count;

use super::{change::Why, loops::Heartbeat};
use crate::{
    Failure, Outcome,
    args::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct Reflect {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Switch Reflection on for --domain, and write a starter pact
    Init,
    /// Print a page and its threads
    Show {
        /// The page, within reflections/
        page: String,
    },
    /// Write a section from engrams
    Write {
        /// The page, within reflections/
        page: String,
        /// The section's heading or id
        section: String,
        /// Its markdown
        #[arg(long, allow_hyphen_values = true)]
        content: String,
        /// An engram that it rests on (repeatable)
        #[arg(long)]
        source: Vec<String>,
        #[command(flatten)]
        why: Why,
    },
    /// Resolve an edit, a stale section, or with the page PACT.md a changed pact
    Settle {
        /// The page, within reflections/
        page: String,
        /// The section's heading or id
        #[arg(requires = "how")]
        section: Option<String>,
        /// applied (the engrams now match), wording, or current (still right)
        #[arg(long = "as", id = "how")]
        how: Option<Settlement>,
        /// Replaces the section's sources (repeatable)
        #[arg(long)]
        source: Vec<String>,
        #[command(flatten)]
        why: Why,
    },
    /// Start a thread on a section, or answer in one
    Comment {
        /// The page, within reflections/
        page: String,
        /// The message
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The section's heading or id
        #[arg(long, required_unless_present = "thread")]
        section: Option<String>,
        /// A passage of it
        #[arg(long, allow_hyphen_values = true)]
        quote: Option<String>,
        /// The thread to answer in
        #[arg(long)]
        thread: Option<String>,
        /// Close the thread
        #[arg(long)]
        resolve: bool,
        #[command(flatten)]
        why: Why,
    },
    #[command(flatten)]
    Heartbeat(Heartbeat),
}

fn render(thread: &engram_loop::Thread, text: &mut Text) {
    text.line(
        Bold,
        format!(
            "thread {} on {}{}",
            thread.id,
            thread.section,
            if thread.resolved { " (resolved)" } else { "" }
        ),
    );
    for message in &thread.messages {
        text.line(Dim, format!("  {}", message.byline));
        message
            .text
            .lines()
            .for_each(|line| _ = text.line(Plain, format!("  {line}")));
    }
}

impl Reflect {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        match self.command {
            Some(Command::Heartbeat(command)) => command.run(global, Loop::Reflect),
            Some(Command::Init) => {
                Why::default().write(global, |writer| writer.start_reflection(domain))
            }
            Some(Command::Show { page }) => output::show(
                global,
                &global.open()?.reflection(domain, &page)?,
                |page, text| {
                    text.block(&page.content);
                    page.threads
                        .iter()
                        .for_each(|thread| render(thread, text.line(Plain, "")));
                },
            ),
            Some(Command::Write {
                page,
                section,
                content,
                source,
                why,
            }) => {
                let mut writing = SectionDraft::default();
                (
                    writing.page,
                    writing.section,
                    writing.content,
                    writing.sources,
                ) = (page, section, content, source);
                why.write(global, |writer| writer.write_reflection(domain, &writing))
            }
            Some(Command::Settle {
                page,
                section,
                how,
                source,
                why,
            }) => match section.zip(how) {
                Some((section, how)) => why.write(global, |writer| {
                    writer.settle_reflection(domain, &page, &section, how, &source)
                }),
                None if engram_loop::plumbing::is_pact(&page) => {
                    why.write(global, |writer| writer.settle_pact(domain))
                }
                None => Err(Failure::Usage(
                    "name the section, and say with --as how it is settled".into(),
                )),
            },
            Some(Command::Comment {
                page,
                text,
                section,
                quote,
                thread,
                resolve,
                why,
            }) => {
                let mut comment = Comment::default();
                (comment.page, comment.text, comment.section) =
                    (page, text, section.unwrap_or_default());
                (comment.quote, comment.thread, comment.resolve) = (quote, thread, resolve);
                why.write(global, |writer| writer.comment(domain, &comment))
            }
            None => output::show(
                global,
                &global.open()?.reflect_queue(domain)?,
                |queue, text| {
                    for item in queue.items.iter().take(50) {
                        text.put(Yellow, item.kind)
                            .put(Dim, format!("  {}  ", item.place()))
                            .line(Plain, &item.detail);
                        text.diff(item.diff.as_deref().unwrap_or_default());
                        item.thread.iter().for_each(|thread| render(thread, text));
                    }
                    text.line(
                        Bold,
                        format!(
                            "{} for the agent, {} for a person.",
                            count(queue.items.len(), "item"),
                            count(queue.open_threads, "open thread")
                        ),
                    );
                },
            ),
        }
    }
}
