//! Rewrites the links that a change adds, so that the domain's own tool follows them.

use engram_model::Dialect;
use foldhash::HashSet;

use super::{Plan, PlanError};
use crate::node::Target;

impl Plan<'_> {
    /// Makes each new wikilink that only engram would follow portable, in the domains that belong
    /// to a tool. What a reader sees stays the same.
    #[doc(hidden)]
    pub fn make_new_links_portable(&mut self) -> Result<(), PlanError> {
        let mut edited = Vec::new();
        for (place, draft) in self.drafts.iter().filter(|(_, draft)| draft.is_edited) {
            if let Some(engram) = &draft.after
                && engram.conventions().dialect() != Dialect::Markdown
                && !engram.summary().links.is_empty()
            {
                let old_node = draft
                    .moved_from
                    .as_ref()
                    .unwrap_or(place)
                    .node_in(self.graph);
                edited.push((place, engram, old_node));
            }
        }
        if edited.is_empty() {
            return Ok(());
        }

        let graph = self.preview();
        let mut edits = Vec::new();
        for (place, engram, old_node) in edited {
            let old_links = old_node
                .iter()
                .flat_map(|&node| &self.graph.summary(node).links);
            let old_targets: HashSet<&String> = old_links.map(|link| &link.target).collect();
            let new_links = engram
                .summary()
                .links
                .iter()
                .filter(|link| !old_targets.contains(&link.target));
            let rewrites = new_links.filter_map(|link| {
                let from = place.node_in(&graph)?;
                let Target::Engram(to) = graph.resolve(from, link) else {
                    return None;
                };
                Some((link.clone(), graph.portable_link(from, link, to)?))
            });
            edits.push((place.clone(), rewrites.collect::<Vec<_>>()));
        }
        for (place, rewrites) in edits {
            self.edit_at(&place)?.rewrite_wikilinks(&rewrites)?;
        }
        Ok(())
    }
}
