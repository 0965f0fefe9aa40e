//! The `list` command.

use clap::Args;
use engram_loop::{Listed, Listing, Order, Period};

use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct List {
    /// Only in this folder of the domain, or below it
    #[arg(long)]
    folder: Option<String>,
    /// Only with this tag (repeatable: all of them)
    #[arg(long)]
    tag: Vec<String>,
    /// Only this type (repeatable: any of them)
    #[arg(long = "type", value_name = "TYPE")]
    kind: Vec<String>,
    /// Only this status (repeatable: any of them)
    #[arg(long)]
    status: Vec<String>,
    /// Only what is dated on this day or month, or later
    #[arg(long, value_name = "DATE")]
    since: Option<Period>,
    /// Order by path, by the notes' own dates (recent), or by when files were saved (modified)
    #[arg(long, default_value = "path", value_name = "ORDER")]
    sort: Order,
    /// How many engrams to show
    #[arg(long, default_value_t = 50, value_name = "N")]
    limit: usize,
    /// How many to pass over first
    #[arg(long, default_value_t = 0, value_name = "N")]
    offset: usize,
}

impl List {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let mut request = engram_loop::List::default();
        request.domains = global.domains_here(&memory);
        request.folder = self.folder;
        request.tags = self.tag;
        request.types = self.kind;
        request.statuses = self.status;
        request.since = self.since;
        request.order = self.sort;
        request.limit = self.limit;
        request.offset = self.offset;
        let listing = memory.list(&request)?;
        output::notices(&listing.notices);
        global.show(&listing, |text| {
            for engram in &listing.engrams {
                render_engram(engram, text);
            }
            render_rest(&listing, text);
        })
    }
}

fn render_engram(engram: &Listed, text: &mut Text) {
    if let Some(date) = engram.date {
        text.put(Dim, format!("{date}  "));
    }
    text.put(Bold, &engram.title);
    text.mark_contradicted(engram.is_contradicted);
    if engram.status.as_str() != "stable" {
        text.put(Plain, format!(" ({})", engram.status));
    }
    text.line(Dim, format!("  {}", engram.address));
}

/// Says what lies beyond the page.
fn render_rest(listing: &Listing, text: &mut Text) {
    let Listing { total, folders, .. } = listing;
    if *total == 0 {
        output::note("no engram fits");
    } else if let Some(offset) = listing.next_offset {
        let shown = listing.engrams.len();
        text.line(
            Plain,
            format!("{shown} of {total}; go on with --offset {offset}"),
        );
        let names = folders
            .iter()
            .map(|(folder, count)| format!("{folder} ({count})"));
        if !folders.is_empty() {
            let names: Vec<String> = names.collect();
            text.line(Dim, format!("or with --folder: {}", names.join(", ")));
        }
    } else if listing.engrams.is_empty() {
        output::note(format!(
            "the list ends after {total}; give a lower --offset"
        ));
    }
}
