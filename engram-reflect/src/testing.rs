//! A small domain that the unit tests share.

use engram_model::Engram;

use crate::{
    Author, Comment, FOLDER, Item, ItemKind, Knowledge, PACT, ReflectError, Reflections,
    SectionDraft, Settlement,
};

/// The one page of a [`Studio`].
pub(crate) const PAGE: &str = "overview.md";
/// The heading of the one section of that page.
pub(crate) const SECTION: &str = "Firing";

/// A domain with the engram `kiln.md`, and one section that an agent wrote from it.
pub(crate) struct Studio {
    pub(crate) engrams: Vec<Engram>,
    pub(crate) reflections: Reflections,
}

impl Studio {
    pub(crate) fn new() -> Self {
        let pact = b"---\npaths: ['*.md']\ncover: ['**']\n---\n";
        let mut studio = Self {
            engrams: Vec::new(),
            reflections: Reflections::new("studio", [(PACT.to_owned(), pact.to_vec())]),
        };
        studio.put_engram("kiln.md", "# Kiln\n\nIt fires at cone 6.");
        studio.write(SECTION, "We fire at cone 6.").unwrap();
        studio
    }

    /// Adds an engram, or replaces the one at `path`.
    pub(crate) fn put_engram(&mut self, path: &str, text: &str) {
        self.engrams.retain(|engram| engram.summary().path != path);
        self.engrams.push(Engram::parse(path, text.as_bytes()));
    }

    /// Writes a section of the page as an agent.
    pub(crate) fn write(&mut self, section: &str, content: &str) -> Result<String, ReflectError> {
        let draft = SectionDraft {
            page: PAGE.into(),
            section: section.into(),
            content: content.into(),
            sources: vec!["kiln.md".into()],
            ..SectionDraft::default()
        };
        self.reflections
            .write(&draft, &knowledge(&self.engrams), &agent())
    }

    /// Changes the page's file as a person does in an editor.
    pub(crate) fn edit(&mut self, change: impl Fn(&str) -> String) {
        let path = format!("{FOLDER}{PAGE}");
        let text = change(&self.reflections.decoded(&path));
        self.reflections.files.insert(path, text.into());
    }

    pub(crate) fn settle(&mut self, section: &str, how: Settlement) -> Result<(), ReflectError> {
        self.reflections
            .settle(PAGE, section, how, &[], &knowledge(&self.engrams))
    }

    /// Starts a thread on the section, or answers in `thread`, and returns the thread's id.
    pub(crate) fn say(&mut self, thread: Option<String>, author: &Author) -> String {
        let comment = Comment {
            page: PAGE.into(),
            thread,
            section: SECTION.into(),
            text: "Is that so?".into(),
            ..Comment::default()
        };
        self.reflections.comment(&comment, author).unwrap()
    }

    pub(crate) fn queue(&self) -> Vec<Item> {
        self.reflections.queue(&knowledge(&self.engrams)).unwrap()
    }

    pub(crate) fn kinds(&self) -> Vec<ItemKind> {
        self.queue().iter().map(|item| item.kind).collect()
    }
}

pub(crate) fn knowledge(engrams: &[Engram]) -> Knowledge<'_> {
    Knowledge::new("studio", engrams, "2026-06-01".parse().unwrap())
}

pub(crate) fn agent() -> Author {
    Author::new("tool/1", true)
}

pub(crate) fn person() -> Author {
    Author::new("human:ada", false)
}
