//! Plans changes in memory. The result is a change set, which the store applies.

mod create;
mod error;
mod lineage;
mod relocate;

use std::collections::{BTreeMap, btree_map::Entry};

pub use create::NewEngram;
use engram_model::{Address, ChangeSet, Date, Engram, FileChange, Value};
pub use error::PlanError;
pub use lineage::{Part, Successor};
pub use relocate::Destination;

use crate::{Graph, Node};

/// A change being put together: the engrams that it reads, edits, creates and deletes.
pub struct Plan<'a> {
    graph: &'a Graph<'a>,
    load: Load<'a>,
    signature: &'a Signature,
    files: BTreeMap<Place, Draft>,
    warnings: Vec<String>,
}

/// Gives the bytes at a domain and path, or `None` if nothing is there, or the reason why it can't.
type Load<'a> = &'a dyn Fn(&str, &str) -> Result<Option<Vec<u8>>, String>;
/// A domain's name and a path in it.
type Place = (String, String);

#[derive(Default)]
struct Draft {
    before: Option<Vec<u8>>,
    after: Option<Engram>,
    edited: bool,
    moved_from: Option<Place>,
    modelled_on: Option<String>,
}

/// Who makes a change, and when.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// `human:<id>`, `process:<id>` or `<tool>/<version>`.
    pub actor: String,
    /// The day to reason from.
    pub today: Date,
    /// The moment, in RFC 3339.
    pub now: String,
}

impl Signature {
    /// A signature of `actor` at the moment `now`, which lies on the day `today`.
    pub fn new(actor: impl Into<String>, today: Date, now: impl Into<String>) -> Self {
        Self {
            actor: actor.into(),
            today,
            now: now.into(),
        }
    }

    /// The map `{ by, at }`, as `generated` and `verified` hold it.
    #[doc(hidden)]
    pub fn stamp(&self) -> Value {
        Value::map([
            ("by", self.actor.as_str().into()),
            ("at", Value::Literal(self.now.clone())),
        ])
    }
}

impl<'a> Plan<'a> {
    /// An empty plan. `load` gives the bytes at a domain and path, or `None` if nothing is there.
    pub fn new(graph: &'a Graph<'a>, signature: &'a Signature, load: Load<'a>) -> Self {
        Self {
            graph,
            load,
            signature,
            files: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// The graph as it was before the plan.
    pub fn graph(&self) -> &'a Graph<'a> {
        self.graph
    }

    /// Who makes the change, and when.
    pub fn signature(&self) -> &'a Signature {
        self.signature
    }

    /// The engram `node` as the plan has it so far. Edits to it become part of the change.
    pub fn edit(&mut self, node: Node) -> Result<&mut Engram, PlanError> {
        self.edit_at(&self.place(node))
    }

    /// Like [`edit`](Self::edit), for a file that need not be an engram or exist yet.
    pub fn edit_file(&mut self, domain: &str, path: &str) -> Result<&mut Engram, PlanError> {
        let draft = self.draft(&(domain.to_owned(), path.to_owned()))?;
        draft.edited = true;
        Ok(draft.after.get_or_insert_with(|| Engram::parse(path, b"")))
    }

    /// Deletes `node`.
    pub fn delete(&mut self, node: Node) -> Result<(), PlanError> {
        self.edit(node)?;
        self.draft(&self.place(node))?.after = None;
        Ok(())
    }

    /// Adds a remark for whoever asked for the change.
    #[doc(hidden)]
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// The path of the planned engram at `address`, and its checksum afterwards unless it is deleted.
    #[doc(hidden)]
    pub fn outcome(&self, address: &Address) -> Option<(String, Option<engram_model::Checksum>)> {
        let known = self
            .graph
            .find(&address.to_string())
            .first()
            .map(|&node| self.place(node));
        let known = known.and_then(|place| self.files.get_key_value(&place));
        let is_there =
            |(place, draft): &(&Place, &Draft)| draft.edited && self.address_of(place) == *address;
        let (place, draft) = known
            .filter(|(_, draft)| draft.after.is_some())
            .or_else(|| self.files.iter().find(is_there))
            .or(known)?;
        Some((
            place.1.clone(),
            draft.after.as_ref().map(|after| after.summary().checksum),
        ))
    }

    /// The change, and the remarks on it.
    pub fn finish(self, reason: impl Into<String>) -> (ChangeSet, Vec<String>) {
        let mut changes = ChangeSet::new(reason, &self.signature.actor);
        for ((domain, path), draft) in self.files.into_iter().filter(|(_, draft)| draft.edited) {
            let unchanged = |after: &Engram| {
                draft.before.as_ref().map(engram_model::Checksum::of)
                    == Some(after.summary().checksum)
            };
            if !draft.after.as_ref().is_some_and(unchanged) {
                let mut file = FileChange::new(
                    &domain,
                    &path,
                    draft.before,
                    draft.after.map(|after| after.to_bytes()),
                );
                (file.moved_from, file.modelled_on) = (draft.moved_from, draft.modelled_on);
                changes.push(file);
            }
        }
        (changes, self.warnings)
    }

    fn place(&self, node: Node) -> Place {
        (
            self.graph.domain(node).to_owned(),
            self.graph.summary(node).path.clone(),
        )
    }

    fn draft(&mut self, place: &Place) -> Result<&mut Draft, PlanError> {
        Ok(match self.files.entry(place.clone()) {
            Entry::Occupied(draft) => draft.into_mut(),
            Entry::Vacant(slot) => {
                let before = (self.load)(&place.0, &place.1).map_err(PlanError::Unreadable)?;
                let after = before.as_ref().map(|bytes| Engram::parse(&place.1, bytes));
                slot.insert(Draft {
                    before,
                    after,
                    ..Draft::default()
                })
            }
        })
    }

    fn edit_at(&mut self, place: &Place) -> Result<&mut Engram, PlanError> {
        let draft = self.draft(place)?;
        draft.edited = true;
        draft.after.as_mut().ok_or_else(|| {
            PlanError::Unreadable(format!("{} has just been removed; try again", place.1))
        })
    }

    /// Runs `look` on the graph as it will be after the plan.
    fn preview<T>(&self, look: impl FnOnce(&Graph<'_>) -> T) -> T {
        let domains = self.graph.domains.iter().map(|domain| {
            let planned: BTreeMap<_, _> = self
                .files
                .iter()
                .filter(|((name, _), _)| name == domain.name)
                .map(|((_, path), draft)| (path, draft))
                .collect();
            let old = self
                .graph
                .nodes_in(domain.name)
                .map(|node| self.graph.summary(node));
            let kept = old.filter(|summary| !planned.contains_key(&summary.path));
            (
                domain.name,
                kept.chain(
                    planned
                        .values()
                        .filter_map(|draft| Some(draft.after.as_ref()?.summary())),
                )
                .collect(),
            )
        });
        look(&Graph::new(domains))
    }

    fn address_of(&self, place: &Place) -> Address {
        let planned = self.files.get(place).and_then(|draft| draft.after.as_ref());
        Address::new(
            &place.0,
            planned.map_or(&place.1, |engram| &engram.summary().permalink),
        )
    }
}
