use std::collections::HashSet;

use engram_model::{Address, Checksum, FileChange, Standing};
use serde::Serialize;

use crate::{
    Knowledge, PACT, ReflectError, Reflections, Thread,
    page::{Page, Source},
    reflections::{SEEN_PACT, kept_path},
};

/// One thing that the pages need. It leaves the queue only when the files show it resolved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// What it is.
    pub kind: ItemKind,
    /// The page, within `reflections/`.
    pub page: Option<String>,
    /// The section's id.
    pub section: Option<String>,
    /// The engram that is uncovered.
    pub address: Option<Address>,
    /// What was seen.
    pub detail: String,
    /// What a person changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The thread that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<Thread>,
    /// Changes whenever the item does.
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
    /// The section or engram that it is about, which outlasts changes of the item.
    pub fn place(&self) -> String {
        match (&self.page, &self.section, &self.address) {
            (Some(page), Some(section), _) => format!("{page}#{section}"),
            (_, _, Some(engram)) => engram.permalink().to_owned(),
            _ => "PACT.md".to_owned(),
        }
    }

    fn new(kind: ItemKind, place: Option<(&str, &str)>, detail: String, state: &str) -> Self {
        let version = Checksum::of(format!(
            "{kind} {} {detail} {state}",
            place.map_or(String::new(), |(page, id)| format!("{page}#{id}"))
        ));
        let (page, section) = place
            .map(|(page, section)| (page.to_owned(), section.to_owned()))
            .unzip();
        Self {
            kind,
            page,
            section,
            address: None,
            detail,
            diff: None,
            thread: None,
            version,
        }
    }
}

fn diff(name: &str, before: String, after: &str) -> Option<String> {
    Some(FileChange::new("reflections", name, Some(before.into()), Some(after.into())).diff())
}

impl Reflections {
    /// What the pages need, the most pressing first.
    pub fn queue(&self, knowledge: &Knowledge<'_>) -> Result<Vec<Item>, ReflectError> {
        let (pact, graph, mut items, mut cited) =
            (self.pact()?, &knowledge.graph, Vec::new(), HashSet::new());
        for name in self.pages() {
            let page = self.page(name)?;
            items.extend(self.edits(name, &page));
            for record in page
                .records
                .iter()
                .filter(|record| page.section(&record.id).is_some())
            {
                cited.extend(
                    record
                        .sources
                        .iter()
                        .filter_map(|source| knowledge.locate(source)),
                );
                let (details, states): (Vec<_>, String) = record
                    .sources
                    .iter()
                    .filter_map(|source| drift(source, knowledge))
                    .unzip();
                items.extend((!details.is_empty()).then(|| {
                    Item::new(
                        ItemKind::Stale,
                        Some((name, &record.id)),
                        details.join("; "),
                        &states,
                    )
                }));
            }
            for thread in self
                .threads(name)
                .into_iter()
                .filter(Thread::waits_for_agent)
            {
                let item = Item::new(
                    ItemKind::Thread,
                    Some((name, &thread.section)),
                    format!("thread {} waits for an answer", thread.id),
                    &thread
                        .messages
                        .iter()
                        .flat_map(|own| [&*own.byline, &own.text])
                        .collect::<String>(),
                );
                items.push(Item {
                    thread: Some(thread),
                    ..item
                });
            }
        }
        let (seen, now) = (self.decoded(SEEN_PACT), self.decoded(PACT));
        if self.files.contains_key(SEEN_PACT) && crate::page::hash(&seen) != crate::page::hash(&now)
        {
            items.push(Item {
                diff: diff("PACT.md", seen, &now),
                ..Item::new(ItemKind::Pact, None, "the pact has changed".into(), &now)
            });
        }
        for node in graph.nodes().filter(|node| !cited.contains(node)) {
            let summary = graph.summary(node);
            let is_knowledge =
                !summary.is_template() && !summary.is_listing() && !summary.is_handover();
            if is_knowledge
                && summary.status.standing() == Standing::Live
                && summary.is_current(knowledge.today)
                && pact.covers(summary)
            {
                let item = Item::new(
                    ItemKind::Uncovered,
                    None,
                    format!("no section cites {}", summary.path),
                    &knowledge.checksum(node).to_string(),
                );
                items.push(Item {
                    address: Some(graph.address(node)),
                    ..item
                });
            }
        }
        items.sort_by_key(|item| item.kind);
        Ok(items)
    }

    fn edits(&self, name: &str, page: &Page) -> Vec<Item> {
        let edit = |id: &str, detail: String, text: &str| Item {
            diff: diff(name, self.decoded(&kept_path(name, id)), text),
            ..Item::new(ItemKind::Edit, Some((name, id)), detail, text)
        };
        let edited = page
            .sections
            .iter()
            .filter(|section| page.is_edited(section))
            .map(|section| {
                let verb = if page.record(&section.id).is_some() {
                    "edited"
                } else {
                    "added"
                };
                edit(
                    &section.id,
                    format!("a person {verb} \"{}\"", section.heading),
                    &section.text,
                )
            });
        let removed = page
            .records
            .iter()
            .filter(|record| page.section(&record.id).is_none());
        edited
            .chain(
                removed.map(|record| edit(&record.id, "a person removed the section".into(), "")),
            )
            .collect()
    }
}

/// What became of a source, and its present state.
pub(crate) fn drift(source: &Source, knowledge: &Knowledge<'_>) -> Option<(String, String)> {
    let Some(node) = knowledge.locate(source) else {
        return Some((format!("{} has vanished", source.engram), String::new()));
    };
    let (graph, now) = (&knowledge.graph, knowledge.checksum(node));
    (Some(now) != source.checksum).then(|| {
        let detail = match (&graph.summary(node).status, graph.successors(node).first()) {
            (status, Some(&successor)) if status.is_retired() => {
                format!(
                    "{} is {status}; its successor is {}",
                    source.engram,
                    graph.address(successor)
                )
            }
            (status, None) if status.is_retired() => format!("{} is {status}", source.engram),
            _ => format!("{} has changed", source.engram),
        };
        (detail, now.to_string())
    })
}

impl std::fmt::Display for ItemKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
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
        assert_eq!(studio.queue()[0].detail, "kiln.md is archived");
        studio.engrams.clear();
        assert_eq!(studio.queue()[0].detail, "kiln.md has vanished");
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
