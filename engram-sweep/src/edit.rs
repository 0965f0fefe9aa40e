//! The edits that settle mechanical findings.

use engram_graph::{Graph, Node};
use engram_model::{EditError, Engram, Link, LinkForm};
use foldhash::HashMap;

use crate::context::Context;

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
    /// Puts the text `new` in place of every wikilink that is written as `old`.
    Relink { old: Written, new: String },
}

/// All that a wikilink says, without where it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Written {
    target: String,
    anchor: Option<String>,
    label: Option<String>,
    is_embed: bool,
}

impl From<&Link> for Written {
    fn from(link: &Link) -> Self {
        Self {
            target: link.target.clone(),
            anchor: link.anchor.clone(),
            label: link.label.clone(),
            is_embed: link.form == LinkForm::Embed,
        }
    }
}

impl Fix {
    pub(crate) fn new(graph: &Graph<'_>, node: Node, edit: Edit) -> Self {
        Self {
            domain: graph.domain(node).to_owned(),
            path: graph.summary(node).path.clone(),
            edit,
        }
    }

    /// Returns the fix that puts `new` in place of the wikilink `link` in `holder`, if that can
    /// stand there.
    pub(crate) fn relink(
        context: &Context<'_>,
        holder: Node,
        link: &Link,
        new: String,
    ) -> Option<Self> {
        let old = link.into();
        let fits = context.engram(holder).can_rewrite_wikilink(link, &new);
        fits.then(|| Self::new(context.graph, holder, Edit::Relink { old, new }))
    }
}

/// Applies `fixes`, which are all for `engram`.
///
/// Each change of an engram parses its file again, and a hub may need thousands of fixes, so all
/// links are rewritten as one change, and so are all added relations.
pub(crate) fn apply(engram: &mut Engram, fixes: &[&Fix]) -> Result<(), EditError> {
    let mut new_links = HashMap::default();
    let mut relations = Vec::new();
    for fix in fixes {
        match &fix.edit {
            Edit::Status(status) => engram.set("status", *status)?,
            Edit::AddRelation { kind, link } => relations.push((*kind, link.as_str())),
            Edit::Relink { old, new } => {
                new_links.entry(old).or_insert(new);
            }
        }
    }
    if !new_links.is_empty() {
        let mut rewrites = Vec::new();
        for link in &engram.summary().links {
            if let Some(&new) = new_links.get(&Written::from(link)) {
                rewrites.push((link.clone(), new.clone()));
            }
        }
        engram.rewrite_wikilinks(&rewrites)?;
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
