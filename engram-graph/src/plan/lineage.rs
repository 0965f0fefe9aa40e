//! The steps that a supersession and a split share: making an heir, and linking the two engrams.

use engram_model::Dialect;

use super::{Place, Plan, PlanError, create::NewEngram};
use crate::{graph::Graph, node::Node, relation::converse};

/// The fields, other than tags, that an heir takes over unless it is given its own.
const INHERITED_FIELDS: [&str; 2] = ["type", "salience"];

impl Plan<'_> {
    /// Creates an engram in the folder of `sibling`, with its type, tags and salience as defaults.
    pub(super) fn create_beside(
        &mut self,
        sibling: Node,
        new: &NewEngram,
    ) -> Result<Place, PlanError> {
        let domain = self.graph.domain(sibling);
        self.claim_title(domain, new.title.trim(), None, None)?;
        let new = self.with_inheritance(sibling, new)?;
        let place = self.create_at(domain, &new)?;
        self.draft(&place)?.modelled_on = Some(self.graph.summary(sibling).path.clone());
        Ok(place)
    }

    /// Returns `new` with the folder, type, tags and salience of `sibling`, unless it has its own.
    pub(super) fn with_inheritance(
        &mut self,
        sibling: Node,
        new: &NewEngram,
    ) -> Result<NewEngram, PlanError> {
        let summary = self.graph.summary(sibling);
        let mut new = new.clone();
        if new.folder.is_none() {
            // In Dendron a note's siblings are those with the same parent.
            let parent = summary
                .parent_name()
                .filter(|_| summary.traits.dialect == Dialect::Dendron);
            new.folder = Some(parent.unwrap_or(summary.folder()).to_owned());
        }
        if new.tags.is_empty() {
            new.tags.clone_from(&summary.tags);
        }
        let source = self.edit(sibling)?;
        let mut fields = Vec::new();
        fields.extend(
            summary
                .kind
                .clone()
                .map(|kind| ("type".to_owned(), kind.into())),
        );
        // Claude Code knows a memory by its `name`.
        if source.field("title").is_none() && source.field("name").is_some() {
            fields.push(("name".to_owned(), new.title.trim().into()));
        }
        for key in INHERITED_FIELDS {
            if let Some(field) = source.field(key) {
                fields.push((key.to_owned(), field.value.clone()));
            }
        }
        fields.append(&mut new.fields);
        new.fields = fields;
        Ok(new)
    }

    /// Writes `relation` into `from` and its converse into `to`, where they are not there yet.
    pub(super) fn relate(
        &mut self,
        from: &Place,
        relation: &str,
        to: &Place,
    ) -> Result<(), PlanError> {
        let converse = converse(relation).unwrap_or(relation);
        let graph = self.preview();
        let link_forth = missing_link(&graph, from, relation, to);
        let link_back = missing_link(&graph, to, converse, from);
        if let Some(link) = link_forth {
            self.edit_at(from)?.add_relations(&[(relation, &link)])?;
        }
        if let Some(link) = link_back {
            self.edit_at(to)?.add_relations(&[(converse, &link)])?;
        }
        Ok(())
    }
}

/// Returns the text of a link from `from` to `to`, unless `from` has `relation` to it already.
fn missing_link(graph: &Graph<'_>, from: &Place, relation: &str, to: &Place) -> Option<String> {
    let from = from.node_in(graph)?;
    let to = to.node_in(graph)?;
    for link in &graph.summary(from).links {
        if link.relation() == relation && graph.resolve(from, link).node() == Some(to) {
            return None;
        }
    }
    Some(graph.link_text(from, to))
}
