//! The edits that settle mechanical findings.

use engram_graph::{Graph, Node};
use engram_model::{EditError, Engram};
use foldhash::HashMap;

/// One edit of one engram. It names no span, so it stays valid after other fixes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fix {
    pub(crate) domain: String,
    pub(crate) path: String,
    pub(crate) edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    /// Sets the status.
    Status(&'static str),
    /// Adds the bullet `- kind link`.
    AddRelation { kind: &'static str, link: String },
    /// Gives every link whose target is `old` the target `new`.
    Respell { old: String, new: String },
}

impl Fix {
    pub(crate) fn new(graph: &Graph<'_>, node: Node, edit: Edit) -> Self {
        Self {
            domain: graph.domain(node).to_owned(),
            path: graph.summary(node).path.clone(),
            edit,
        }
    }
}

/// Applies `fixes`, which are all for `engram`.
///
/// Each change of an engram parses its file again, and a hub may need thousands of fixes, so all
/// respellings are made as one change, and so are all added relations.
pub(crate) fn apply(engram: &mut Engram, fixes: &[&Fix]) -> Result<(), EditError> {
    let mut new_targets = HashMap::default();
    let mut relations = Vec::new();
    for fix in fixes {
        match &fix.edit {
            Edit::Status(status) => engram.set("status", *status)?,
            Edit::AddRelation { kind, link } => relations.push((*kind, link.as_str())),
            Edit::Respell { old, new } => {
                new_targets.entry(old).or_insert(new);
            }
        }
    }
    if !new_targets.is_empty() {
        let mut retargets = Vec::new();
        for link in &engram.summary().links {
            if let Some(&new) = new_targets.get(&link.target) {
                retargets.push((link.clone(), new.clone()));
            }
        }
        engram.retarget(&retargets)?;
    }
    if !relations.is_empty() {
        engram.add_relations(&relations)?;
    }
    Ok(())
}

/// Returns those of `fixes` that `engram` would refuse. Broken frontmatter or an old encoding can
/// stand in the way, and then the finding is a person's to settle.
pub(crate) fn impossible<'a>(engram: &Engram, fixes: &[&'a Fix]) -> Vec<&'a Fix> {
    let mut doubtful = fixes.to_vec();
    if engram.problems().is_empty() {
        doubtful.retain(|fix| matches!(fix.edit, Edit::Status(_)));
    }
    if doubtful.is_empty() {
        return doubtful;
    }
    match apply(&mut engram.clone(), &doubtful) {
        Ok(()) => doubtful.clear(),
        // A damaged file takes no edit at all.
        Err(EditError::Damaged) => {}
        Err(_) => doubtful.retain(|fix| apply(&mut engram.clone(), &[fix]).is_err()),
    }
    doubtful
}
