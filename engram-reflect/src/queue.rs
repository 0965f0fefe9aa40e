//! Derives the queue of what the pages need from their files and the domain's engrams.

use std::{collections::HashSet, fmt};

use engram_graph::Node;
use engram_model::{Address, Checksum, FileChange, Standing};
use serde::Serialize;

use crate::{
    arrange::removal_proposal,
    error::ReflectError,
    knowledge::{Drift, Knowledge},
    pact::Pact,
    page::{Page, Record, hash},
    paths::{PACT, PACT_NAME, SEEN_PACT},
    reflections::Reflections,
    thread::Thread,
};

/// One thing that the pages need. It leaves the queue only when the files show it resolved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// What is needed.
    pub kind: ItemKind,
    /// The page's path within `reflections/`.
    pub page: Option<String>,
    /// The section's id.
    pub section: Option<String>,
    /// The engram that is uncovered.
    pub address: Option<Address>,
    /// What was seen, as a message for the agent.
    pub detail: String,
    /// What a person changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The thread that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<Thread>,
    /// Whether it is a stale section that has lost all its sources, and so should be removed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_baseless: bool,
    /// A checksum that changes whenever the item does.
    pub version: Checksum,
}

/// The kinds of [`Item`], the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ItemKind {
    /// A person wrote, edited or removed a section.
    Edit,
    /// A thread waits for the agent.
    Thread,
    /// The pact has changed.
    Pact,
    /// A source of a section has changed, retired or vanished.
    Stale,
    /// The pact wants an engram covered that no section cites.
    Uncovered,
}

impl Item {
    /// Returns the section, engram or pact that it is about, which outlasts changes of the item.
    pub fn place(&self) -> String {
        match (&self.page, &self.section, &self.address) {
            (Some(page), Some(section), _) => format!("{page}#{section}"),
            (_, _, Some(engram)) => engram.permalink().to_owned(),
            _ => PACT_NAME.to_owned(),
        }
    }

    /// Returns an item that is about no section.
    ///
    /// `state` is whatever else should change its version. The heartbeat stores the versions of
    /// parked items, so the text that a version covers must keep its form.
    fn new(kind: ItemKind, detail: String, state: &str) -> Self {
        Self {
            kind,
            page: None,
            section: None,
            address: None,
            version: version(kind, "", &detail, state),
            detail,
            diff: None,
            thread: None,
            is_baseless: false,
        }
    }

    /// Returns an item about the section `id` of `page`.
    fn in_section(kind: ItemKind, page: &str, id: &str, detail: String, state: &str) -> Self {
        Self {
            page: Some(page.to_owned()),
            section: Some(id.to_owned()),
            version: version(kind, &format!("{page}#{id}"), &detail, state),
            ..Self::new(kind, detail, "")
        }
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Reflections {
    /// Returns what the pages need, the most pressing first.
    pub fn queue(&self, knowledge: &Knowledge<'_>) -> Result<Vec<Item>, ReflectError> {
        let pact = self.pact()?;
        let orphans = self.orphaned_threads();
        let mut items = Vec::new();
        let mut cited = HashSet::new();
        for name in self.pages() {
            let page = self.page(name)?;
            let threads = self.threads_with(name, &orphans);
            items.extend(self.edit_items(name, &page));
            for record in &page.records {
                // A section that a person removed cites nothing, and can't be stale.
                if page.section(&record.id).is_none() {
                    continue;
                }
                cited.extend(
                    record
                        .sources
                        .iter()
                        .filter_map(|source| knowledge.locate(source)),
                );
                items.extend(stale_item(name, record, &threads, knowledge));
            }
            for thread in threads {
                if thread.waits_for_agent() {
                    items.push(thread_item(name, thread));
                }
            }
        }
        items.extend(self.pact_item());
        for node in knowledge.graph.nodes() {
            if !cited.contains(&node) && needs_cover(node, &pact, knowledge) {
                items.push(uncovered_item(node, knowledge));
            }
        }
        items.sort_by_key(|item| item.kind);
        Ok(items)
    }

    /// Returns an item for each section of a page that a person has edited, added or removed.
    fn edit_items(&self, name: &str, page: &Page) -> Vec<Item> {
        let edit_item = |id: &str, detail: String, text: &str| Item {
            diff: Some(diff(name, &self.kept_text(name, id), text)),
            ..Item::in_section(ItemKind::Edit, name, id, detail, text)
        };
        let mut items = Vec::new();
        for section in &page.sections {
            if page.is_edited(section) {
                let verb = match page.record(&section.id) {
                    Some(_) => "edited",
                    None => "added",
                };
                let detail = format!("a person {verb} \"{}\"", section.heading);
                items.push(edit_item(&section.id, detail, &section.text));
            }
        }
        for record in &page.records {
            if page.section(&record.id).is_none() {
                let detail = "a person removed the section".to_owned();
                items.push(edit_item(&record.id, detail, ""));
            }
        }
        items
    }

    /// Returns an item if the pact has changed since the agent last took it in.
    fn pact_item(&self) -> Option<Item> {
        let seen = self.decoded(SEEN_PACT);
        let present = self.decoded(PACT);
        if !self.files.contains_key(SEEN_PACT) || hash(&seen) == hash(&present) {
            return None;
        }
        Some(Item {
            diff: Some(diff(PACT_NAME, &seen, &present)),
            ..Item::new(ItemKind::Pact, "the pact has changed".into(), &present)
        })
    }
}

/// Returns the item for a stale section, unless a person has yet to decide on its removal.
fn stale_item(
    page: &str,
    record: &Record,
    threads: &[Thread],
    knowledge: &Knowledge<'_>,
) -> Option<Item> {
    let drifts = knowledge.drifts(&record.sources);
    let mut detail = Drift::describe(&drifts)?;
    let mut is_baseless = false;
    if knowledge.are_gone(&record.sources) {
        match removal_proposal(threads, &record.id) {
            Some(proposal) if !proposal.resolved => return None,
            Some(_) => detail += "; a person wants it kept, so settle it as current",
            None => {
                detail += "; it rests on nothing now, so remove it, or write it from other engrams";
                is_baseless = true;
            }
        }
    }
    let state: String = drifts
        .iter()
        .filter_map(|drift| drift.checksum)
        .map(|checksum| checksum.to_string())
        .collect();
    Some(Item {
        is_baseless,
        ..Item::in_section(ItemKind::Stale, page, &record.id, detail, &state)
    })
}

fn thread_item(page: &str, thread: Thread) -> Item {
    let mut state = String::new();
    for message in &thread.messages {
        state += &message.byline;
        state += &message.text;
    }
    let detail = format!("thread {} waits for an answer", thread.id);
    let mut item = Item::in_section(ItemKind::Thread, page, &thread.section, detail, &state);
    item.thread = Some(thread);
    item
}

fn needs_cover(node: Node, pact: &Pact, knowledge: &Knowledge<'_>) -> bool {
    let summary = knowledge.graph.summary(node);
    let is_knowledge = !summary.is_template()
        && !summary.is_listing()
        && !summary.is_handover()
        && !summary.is_house_rule();
    is_knowledge
        && summary.status.standing() == Standing::Live
        && summary.is_current(knowledge.today)
        && pact.covers(summary)
}

fn uncovered_item(node: Node, knowledge: &Knowledge<'_>) -> Item {
    let detail = format!("no section cites {}", knowledge.graph.summary(node).path);
    let state = knowledge.checksum(node).to_string();
    Item {
        address: Some(knowledge.graph.address(node)),
        ..Item::new(ItemKind::Uncovered, detail, &state)
    }
}

fn version(kind: ItemKind, place: &str, detail: &str, state: &str) -> Checksum {
    Checksum::of(format!("{kind} {place} {detail} {state}"))
}

fn diff(name: &str, before: &str, after: &str) -> String {
    FileChange::new("reflections", name, Some(before.into()), Some(after.into())).diff()
}

#[cfg(test)]
mod tests {
    use crate::{
        ItemKind,
        testing::{Studio, agent, person},
    };

    #[test]
    fn a_freshly_written_page_needs_nothing() {
        assert_eq!(Studio::new().kinds(), []);
    }

    #[test]
    fn rewrapping_and_text_outside_sections_are_no_edits() {
        let mut studio = Studio::new();
        studio.edit(|text| text.replace("fire at", "fire\nat") + "\n# Notes\nMine\n");
        assert_eq!(studio.kinds(), []);
    }

    #[test]
    fn a_removed_section_is_an_edit_and_cites_nothing() {
        let mut studio = Studio::new();
        studio.edit(|text| text.replace("## Firing", ""));
        assert_eq!(studio.kinds(), [ItemKind::Edit, ItemKind::Uncovered]);
        assert_eq!(studio.queue()[0].detail, "a person removed the section");
    }

    #[test]
    fn a_changed_retired_or_vanished_source_makes_a_section_stale() {
        let mut studio = Studio::new();
        studio.put_engram("kiln.md", "Cone 10.");
        assert_eq!(studio.queue()[0].detail, "kiln.md has changed");
        studio.put_engram("kiln.md", "---\nstatus: archived\n---\nCone 10.");
        assert!(
            studio.queue()[0]
                .detail
                .starts_with("kiln.md is archived; it rests on nothing")
        );
        studio.engrams.clear();
        assert!(
            studio.queue()[0]
                .detail
                .starts_with("kiln.md has vanished; it rests on nothing")
        );
    }

    #[test]
    fn a_source_that_only_moved_or_gained_a_tag_is_not_stale() {
        let mut studio = Studio::new();
        studio.engrams.clear();
        studio.put_engram(
            "oven.md",
            "---\ntags: [hot]\n---\n# Kiln\n\nIt fires at cone 6.",
        );
        assert_eq!(studio.kinds(), []);
    }

    #[test]
    fn templates_journals_and_retired_engrams_need_no_cover() {
        let mut studio = Studio::new();
        studio.put_engram("templates/glaze.md", "Template");
        studio.put_engram("journal/2026-06-01.md", "Journal");
        studio.put_engram("old.md", "---\nstatus: archived\n---\n");
        assert_eq!(studio.kinds(), []);
    }

    #[test]
    fn a_thread_waits_until_the_agent_answers() {
        let mut studio = Studio::new();
        let thread = studio.say(None, &person());
        assert_eq!(studio.kinds(), [ItemKind::Thread]);
        studio.say(Some(thread), &agent());
        assert_eq!(studio.kinds(), []);
    }

    #[test]
    fn the_most_pressing_items_come_first() {
        let mut studio = Studio::new();
        studio.put_engram("glaze.md", "Celadon.");
        studio.put_engram("kiln.md", "Cone 10.");
        studio
            .reflections
            .revise_pact("---\ncover: ['**']\n---\n", None)
            .unwrap();
        studio.say(None, &person());
        studio.edit(|text| text.replace("cone 6", "cone 8"));
        assert_eq!(
            studio.kinds(),
            [
                ItemKind::Edit,
                ItemKind::Thread,
                ItemKind::Pact,
                ItemKind::Stale,
                ItemKind::Uncovered
            ]
        );
    }
}
