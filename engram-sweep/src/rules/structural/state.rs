//! Reads the files of the handover for the rules that check them.

use engram_graph::Node;
use engram_learn::plumbing::STATE_PATH;
use engram_model::Provenance;

use crate::context::Context;

/// A bullet at the margin of the state.
pub(super) struct Entry<'a> {
    pub(super) node: Node,
    pub(super) line: usize,
    pub(super) text: &'a str,
    /// How the entry is known, if it says so.
    pub(super) provenance: Option<Provenance>,
}

/// Returns `STATE.md`, if the domain has one and keeps a journal.
pub(super) fn find(context: &Context<'_>) -> Option<Node> {
    handover_file(context, STATE_PATH)
}

/// Returns the file at `path`, if the domain has one and keeps a journal.
pub(in crate::rules) fn handover_file(context: &Context<'_>, path: &str) -> Option<Node> {
    if !context.corpus.manifest.is_on("journal") {
        return None;
    }
    context.at(path)
}

pub(super) fn entries<'a>(context: &Context<'a>) -> Vec<Entry<'a>> {
    let Some(node) = find(context) else {
        return Vec::new();
    };
    let engram = context.engram(node);
    let mut entries = Vec::new();
    for (span, text) in engram.bullets() {
        let is_nested = engram.text()[span.start..].starts_with([' ', '\t']);
        if !is_nested {
            entries.push(Entry {
                node,
                line: engram.lines().line_of(span.start),
                text,
                provenance: Provenance::of_line(text).map(|(provenance, _)| provenance),
            });
        }
    }
    entries
}
