//! The `reflect` commands, which work on the pages that are written for people.

use clap::{Args, Subcommand};
use engram_loop::{Loop, Rearrangement, SectionDraft, Settlement, Thread};
use engram_model::text::count;

use super::{loops::LoopCommand, writing::WriteOptions};
use crate::{
    failure::{Failure, Outcome},
    global::Global,
    output::{
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

/// How many items of the queue are shown as text. JSON has them all.
const MAX_SHOWN_ITEMS: usize = 50;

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
    Write(Write),
    /// Resolve an edit, a stale section, or with the page PACT.md a changed pact
    Settle(Settle),
    /// Remove, rename, reorder or move a section, or with no section the page
    Arrange(Arrange),
    /// Start a thread on a section, or answer in one
    Comment(Comment),
    #[command(flatten)]
    Loop(LoopCommand),
}

impl Reflect {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        let Some(command) = self.command else {
            return show_queue(global, domain);
        };
        match command {
            Command::Init => {
                WriteOptions::default().apply(global, |writer| writer.start_reflection(domain))
            }
            Command::Show { page } => show_page(global, domain, &page),
            Command::Write(command) => command.run(global, domain),
            Command::Settle(command) => command.run(global, domain),
            Command::Arrange(command) => command.run(global, domain),
            Command::Comment(command) => command.run(global, domain),
            Command::Loop(command) => command.run(global, Loop::Reflect),
        }
    }
}

#[derive(Args)]
struct Write {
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
    options: WriteOptions,
}

impl Write {
    fn run(self, global: &Global, domain: Option<&str>) -> Outcome {
        let mut draft = SectionDraft::default();
        draft.page = self.page;
        draft.section = self.section;
        draft.content = self.content;
        draft.sources = self.source;
        self.options
            .apply(global, |writer| writer.write_reflection(domain, &draft))
    }
}

#[derive(Args)]
struct Settle {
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
    options: WriteOptions,
}

impl Settle {
    fn run(self, global: &Global, domain: Option<&str>) -> Outcome {
        if let Some(section) = self.section
            && let Some(how) = self.how
        {
            return self.options.apply(global, |writer| {
                writer.settle_reflection(domain, &self.page, &section, how, &self.source)
            });
        }
        if !engram_loop::plumbing::is_pact(&self.page) {
            return Err(Failure::usage(
                "name the section, and say with --as how it is settled",
            ));
        }
        self.options
            .apply(global, |writer| writer.settle_pact(domain))
    }
}

#[derive(Args)]
struct Arrange {
    /// The page, within reflections/
    page: String,
    /// The section's heading or id
    section: Option<String>,
    /// Remove it
    #[arg(long)]
    remove: bool,
    /// The section's new heading, or the page's new title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The page that the section moves to the end of, or the page's new path
    #[arg(long, value_name = "PAGE")]
    to: Option<String>,
    /// The section, or the page, in front of which it is put
    #[arg(long, value_name = "OTHER")]
    before: Option<String>,
    #[command(flatten)]
    options: WriteOptions,
}

impl Arrange {
    fn run(self, global: &Global, domain: Option<&str>) -> Outcome {
        let mut wanted = Rearrangement::default();
        wanted.page = self.page;
        wanted.section = self.section;
        wanted.remove = self.remove;
        wanted.title = self.title;
        wanted.to = self.to;
        wanted.before = self.before;
        self.options.apply(global, |writer| {
            writer.rearrange_reflection(domain, &wanted)
        })
    }
}

#[derive(Args)]
struct Comment {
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
    options: WriteOptions,
}

impl Comment {
    fn run(self, global: &Global, domain: Option<&str>) -> Outcome {
        let mut comment = engram_loop::Comment::default();
        comment.page = self.page;
        comment.text = self.text;
        comment.section = self.section.unwrap_or_default();
        comment.quote = self.quote;
        comment.thread = self.thread;
        comment.resolve = self.resolve;
        self.options
            .apply(global, |writer| writer.comment(domain, &comment))
    }
}

fn show_queue(global: &Global, domain: Option<&str>) -> Outcome {
    let queue = global.open()?.reflect_queue(domain)?;
    global.show(&queue, |text| {
        for item in queue.items.iter().take(MAX_SHOWN_ITEMS) {
            text.put(Yellow, item.kind);
            text.put(Dim, format!("  {}  ", item.place()));
            text.line(Plain, &item.detail);
            if let Some(diff) = &item.diff {
                text.diff(diff);
            }
            if let Some(thread) = &item.thread {
                render_thread(thread, text);
            }
        }
        let items = count(queue.items.len(), "item");
        let threads = count(queue.open_threads, "open thread");
        text.line(
            Bold,
            format!("{items} for the agent, {threads} for a person."),
        );
    })
}

fn show_page(global: &Global, domain: Option<&str>, name: &str) -> Outcome {
    let page = global.open()?.reflection(domain, name)?;
    global.show(&page, |text| {
        text.block(&page.content);
        for thread in &page.threads {
            text.end_line();
            render_thread(thread, text);
        }
    })
}

fn render_thread(thread: &Thread, text: &mut Text) {
    let state = if thread.resolved { " (resolved)" } else { "" };
    text.line(
        Bold,
        format!("thread {} on {}{state}", thread.id, thread.section),
    );
    for message in &thread.messages {
        text.line(Dim, format!("  {}", message.byline));
        for line in message.text.lines() {
            text.line(Plain, format!("  {line}"));
        }
    }
}
