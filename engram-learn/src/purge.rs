//! Takes the text of a purged engram out of a ledger's events.

use std::collections::BTreeSet;

use engram_model::{
    Engram,
    text::{fold, squeeze},
};

use crate::event::{Event, Happening};

/// What stands in place of a text that must not be empty.
const PURGED: &str = "(purged)";
/// A shorter line of the engram is too common to tell a quotation by.
const MIN_QUOTED_CHARS: usize = 24;
/// A quotation may be cut short, so it is known by this much of its start.
const MAX_QUOTED_CHARS: usize = 60;

/// The removal of one engram's text from one ledger.
#[derive(Debug, Default)]
pub struct Purge {
    /// Every path that the engram has had in this domain.
    paths: BTreeSet<String>,
    /// The folded start of each of its lines.
    line_starts: BTreeSet<String>,
    /// The ids of the staged lines, changes and approvals that come from it.
    ids: BTreeSet<String>,
    /// The texts of the proposals that quoted it.
    proposals: BTreeSet<String>,
    /// The ids of the rules that a person has accepted in words that can stay.
    spared_rules: BTreeSet<String>,
}

impl Purge {
    /// Starts the purge of `engram`, from the ledger of a domain in which it has had `paths`.
    pub fn new(engram: &Engram, paths: BTreeSet<String>) -> Self {
        let lines = engram.body().lines().filter(|line| !line.starts_with('#'));
        let statements = engram
            .observations()
            .iter()
            .map(|observation| observation.text.as_str());
        let mut purge = Self {
            paths,
            ..Self::default()
        };
        for line in lines.chain(statements) {
            let line = fold(&squeeze(line.trim_start_matches(['-', '*', '>', ' '])));
            if line.chars().count() >= MIN_QUOTED_CHARS {
                purge
                    .line_starts
                    .insert(line.chars().take(MAX_QUOTED_CHARS).collect());
            }
        }

        purge
    }

    /// Blanks every text in `events` that is about the engram or quotes it. The counts stay.
    pub fn apply(mut self, events: &mut Vec<Event>) {
        self.trace_back(events);
        let mut closing = Vec::new();
        for event in events.iter_mut() {
            if let Some(what) = self.blank(&mut event.what) {
                closing.push(Event {
                    what,
                    ..event.clone()
                });
            }
        }
        closing.retain(|event| !matches!(&event.what, Happening::Ruled { id, .. } if self.spared_rules.contains(id)));
        events.extend(closing);
    }

    /// Finds the engram's earlier paths, and the lines from which it was promoted.
    fn trace_back(&mut self, events: &[Event]) {
        let mut consumed_next: &[String] = &[];
        for event in events.iter().rev() {
            match &event.what {
                Happening::Moved { from, to: Some(to) } if self.paths.contains(to) => {
                    self.paths.insert(from.clone());
                }
                Happening::Queued { change } if self.paths.contains(&change.path) => {
                    self.ids.insert(change.id.clone());
                    self.ids.extend(
                        consumed_next
                            .iter()
                            .filter(|_| !change.text.is_empty())
                            .cloned(),
                    );
                }
                _ => {}
            }
            consumed_next = match &event.what {
                Happening::Consumed { lines } => lines,
                _ => &[],
            };
        }
    }

    /// Blanks one event, and returns another that keeps what is left of it from being used.
    fn blank(&mut self, what: &mut Happening) -> Option<Happening> {
        match what {
            Happening::Feedback {
                path, note: text, ..
            }
            | Happening::Answered { path, answer: text }
                if self.paths.contains(path) || self.is_quoted_in(text) =>
            {
                text.clear();
            }
            Happening::Staged { staged } => {
                let mut cites = staged.cites.iter();
                let cites_it = cites.any(|cited| {
                    self.paths.contains(&cited.path) || self.is_quoted_in(&cited.text)
                });
                if cites_it || self.ids.contains(&staged.id) || self.is_quoted_in(&staged.text) {
                    staged.text.clear();
                    staged.cites.clear();
                    let lines = vec![staged.id.clone()];
                    return Some(Happening::Consumed { lines });
                }
            }
            Happening::Queued { change }
                if self.ids.contains(&change.id) || self.is_quoted_in(&change.body) =>
            {
                change.text.clear();
                change.body.clear();
                change.why = PURGED.into();
            }
            Happening::Approved { approval } => {
                let is_about_it = approval
                    .path
                    .as_ref()
                    .is_some_and(|path| self.paths.contains(path));
                let quotes_it =
                    self.is_quoted_in(&approval.diff) || self.is_quoted_in(&approval.note);
                if is_about_it || quotes_it || self.ids.contains(&approval.id) {
                    self.ids.insert(approval.id.clone());
                    approval.diff.clear();
                    approval.note.clear();
                    approval.edits.clear();
                }
            }
            Happening::Proposed { rule } if !rule.approvals.is_disjoint(&self.ids) => {
                rule.evidence.clear();
                self.proposals
                    .insert(std::mem::replace(&mut rule.text, PURGED.into()));
                let id = rule.id.clone();
                return Some(Happening::Ruled { id, text: None });
            }
            Happening::Worded { id, text }
            | Happening::Ruled {
                id,
                text: Some(text),
            } if self.proposals.contains(text) || self.is_quoted_in(text) => {
                *text = PURGED.into();
                let id = id.clone();
                return Some(Happening::Ruled { id, text: None });
            }
            Happening::Ruled { id, text: Some(_) } => {
                self.spared_rules.insert(id.clone());
            }
            _ => {}
        }
        None
    }

    fn is_quoted_in(&self, text: &str) -> bool {
        let text = fold(&squeeze(text));
        self.line_starts.iter().any(|start| text.contains(start))
    }
}
