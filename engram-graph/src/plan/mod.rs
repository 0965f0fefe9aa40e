//! Plans changes in memory. The result is a change set, which the store applies.

mod create;
mod error;
mod lineage;
mod part;
mod portable;
mod relocate;
mod repair;
mod same_title;
mod signature;
mod split;
mod supersede;

use std::collections::{BTreeMap, btree_map::Entry};

use engram_model::{
    Address, ChangeSet, Checksum, Conventions, Engram, FileChange, Manifest, Summary,
};

pub use self::{
    create::NewEngram, error::PlanError, part::Part, relocate::Destination, signature::Signature,
    supersede::Successor,
};
use crate::{graph::Graph, node::Node};

/// A change being put together: the engrams that it reads, edits, creates and deletes.
pub struct Plan<'a> {
    graph: &'a Graph<'a>,
    load: Load<'a>,
    signature: &'a Signature,
    /// The conventions of each domain that has been given some.
    conventions: BTreeMap<String, Conventions>,
    folder_spelling: FolderSpelling<'a>,
    drafts: BTreeMap<Place, Draft>,
    warnings: Vec<String>,
}

/// Returns the bytes at a domain and path, `None` if nothing is there, or why they can't be read.
type Load<'a> = &'a dyn Fn(&str, &str) -> Result<Option<Vec<u8>>, String>;

/// Takes a domain and a folder in it, and returns that folder as it is spelled on disk.
type FolderSpelling<'a> = &'a dyn Fn(&str, &str) -> String;

/// Where a file is, or will be.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    domain: String,
    path: String,
}

/// One file that the plan has read, and what is to become of it.
#[derive(Default)]
struct Draft {
    /// Absent if there is no file yet.
    before: Option<Vec<u8>>,
    /// Absent if there is to be no file.
    after: Option<Engram>,
    /// False for a file that was read only to see whether its place is free.
    is_edited: bool,
    moved_from: Option<Place>,
    /// The path of the file whose permissions a new file gets.
    modelled_on: Option<String>,
}

impl<'a> Plan<'a> {
    /// Makes an empty plan. `load` returns the bytes at a domain and path, or `None` if nothing is
    /// there.
    pub fn new(graph: &'a Graph<'a>, signature: &'a Signature, load: Load<'a>) -> Self {
        Self {
            graph,
            load,
            signature,
            conventions: BTreeMap::new(),
            folder_spelling: &|_, folder| folder.to_owned(),
            drafts: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// Has the plan read and write the notes of `domain` by these conventions, which must be those
    /// that the graph's summaries were read with.
    pub fn follow(&mut self, domain: &str, conventions: Conventions) {
        self.conventions.insert(domain.to_owned(), conventions);
    }

    /// Has new and moved notes go into the folders that `spelling` names in place of those asked
    /// for, so that `projects` makes no twin of `Projects`.
    #[doc(hidden)]
    pub fn spell_folders_by(&mut self, spelling: FolderSpelling<'a>) {
        self.folder_spelling = spelling;
    }

    /// Returns the graph as it was before the plan.
    pub fn graph(&self) -> &'a Graph<'a> {
        self.graph
    }

    /// Returns who makes the change, and when.
    pub fn signature(&self) -> &'a Signature {
        self.signature
    }

    /// Returns the engram `node` as the plan has it so far. Edits to it become part of the change.
    pub fn edit(&mut self, node: Node) -> Result<&mut Engram, PlanError> {
        self.edit_at(&self.place(node))
    }

    /// Like [`edit`](Self::edit), for a file that need not be an engram or exist yet.
    pub fn edit_file(&mut self, domain: &str, path: &str) -> Result<&mut Engram, PlanError> {
        let place = Place::new(domain, path);
        let empty = self.parse(&place, b"");
        let draft = self.draft(&place)?;
        draft.is_edited = true;
        Ok(draft.after.get_or_insert(empty))
    }

    /// Deletes `node`.
    pub fn delete(&mut self, node: Node) -> Result<(), PlanError> {
        self.edit(node)?;
        self.draft(&self.place(node))?.after = None;
        Ok(())
    }

    /// Adds a remark for whoever asked for the change. [`finish`](Self::finish) returns them all.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Returns the path of the engram at `address` after the change, and its checksum unless it
    /// is deleted. Returns `None` if the plan has not touched that engram.
    pub fn outcome(&self, address: &Address) -> Option<(String, Option<Checksum>)> {
        let found = self.graph.find(&address.to_string());
        let existing = found
            .first()
            .and_then(|&node| self.drafts.get_key_value(&self.place(node)));
        let (place, draft) = match existing {
            Some((place, draft)) if draft.after.is_some() => (place, draft),
            // The address may be new, or may have moved to another file.
            _ => self
                .drafts
                .iter()
                .find(|(place, draft)| draft.is_edited && self.address_of(place) == *address)
                .or(existing)?,
        };
        let checksum = draft.summary().map(|summary| summary.checksum);
        Some((place.path.clone(), checksum))
    }

    /// Returns the change, and the remarks on it.
    pub fn finish(self, reason: impl Into<String>) -> (ChangeSet, Vec<String>) {
        let mut changes = ChangeSet::new(reason, &self.signature.actor);
        for (place, draft) in self.drafts {
            if !draft.is_edited || draft.is_unchanged() {
                continue;
            }
            let after = draft.after.map(|engram| engram.to_bytes());
            let mut change = FileChange::new(&place.domain, &place.path, draft.before, after);
            change.moved_from = draft.moved_from.map(|from| (from.domain, from.path));
            change.modelled_on = draft.modelled_on;
            changes.push(change);
        }
        (changes, self.warnings)
    }

    fn place(&self, node: Node) -> Place {
        Place::new(self.graph.domain(node), &self.graph.summary(node).path)
    }

    /// Returns the draft of the file at `place`, which is read on first use.
    fn draft(&mut self, place: &Place) -> Result<&mut Draft, PlanError> {
        let conventions = self.conventions_of(place);
        let slot = match self.drafts.entry(place.clone()) {
            Entry::Occupied(draft) => return Ok(draft.into_mut()),
            Entry::Vacant(slot) => slot,
        };
        let before = (self.load)(&place.domain, &place.path).map_err(PlanError::Unreadable)?;
        let after = before
            .as_ref()
            .map(|bytes| Engram::parse_as(&place.path, bytes, &conventions));
        Ok(slot.insert(Draft {
            before,
            after,
            ..Draft::default()
        }))
    }

    /// Returns the conventions of the file at `place`. The manifest is always engram's own markdown.
    fn conventions_of(&self, place: &Place) -> Conventions {
        let conventions = self
            .conventions
            .get(&place.domain)
            .filter(|_| place.path != Manifest::PATH);
        conventions.cloned().unwrap_or_default()
    }

    fn parse(&self, place: &Place, bytes: &[u8]) -> Engram {
        Engram::parse_as(&place.path, bytes, &self.conventions_of(place))
    }

    fn edit_at(&mut self, place: &Place) -> Result<&mut Engram, PlanError> {
        let draft = self.draft(place)?;
        draft.is_edited = true;
        draft.after.as_mut().ok_or_else(|| {
            PlanError::Unreadable(format!("{} has just been removed; try again", place.path))
        })
    }

    /// Returns the graph as it will be after the plan.
    fn preview(&self) -> Graph<'_> {
        let mut domains = Vec::new();
        for domain in &self.graph.domains {
            let mut drafted = BTreeMap::new();
            for (place, draft) in &self.drafts {
                if place.domain == domain.name {
                    drafted.insert(&place.path, draft);
                }
            }
            let mut summaries: Vec<_> = self
                .graph
                .nodes_in(domain.name)
                .map(|node| self.graph.summary(node))
                .filter(|summary| !drafted.contains_key(&summary.path))
                .collect();
            summaries.extend(drafted.into_values().filter_map(Draft::summary));
            domains.push((domain.name, summaries));
        }
        Graph::new(domains)
    }

    /// Returns the address that the file at `place` will have.
    fn address_of(&self, place: &Place) -> Address {
        match self.drafts.get(place).and_then(Draft::summary) {
            Some(summary) => Address::new(&place.domain, &summary.permalink),
            None => Address::new(&place.domain, &place.path),
        }
    }
}

impl std::fmt::Debug for Plan<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Plan").finish_non_exhaustive()
    }
}

impl Place {
    fn new(domain: &str, path: &str) -> Self {
        Self {
            domain: domain.to_owned(),
            path: path.to_owned(),
        }
    }

    fn node_in(&self, graph: &Graph<'_>) -> Option<Node> {
        graph.at(&self.domain, &self.path)
    }
}

impl Draft {
    /// Returns the summary of the file after the change, unless there is to be no file.
    fn summary(&self) -> Option<&Summary> {
        self.after.as_ref().map(Engram::summary)
    }

    fn is_unchanged(&self) -> bool {
        match (&self.before, self.summary()) {
            (Some(before), Some(after)) => Checksum::of(before) == after.checksum,
            _ => false,
        }
    }
}
