//! Collects the links of a domain that point at nothing.

use std::collections::BTreeMap;

use engram_graph::{Node, Target};
use engram_model::{
    Link, LinkForm,
    text::{fold, strip_md},
};

use crate::context::Context;

/// The broken links, by the folded name or path that they miss.
pub(super) type BrokenLinks<'a> = BTreeMap<String, Vec<BrokenLink<'a>>>;

pub(super) struct BrokenLink<'a> {
    pub(super) holder: Node,
    pub(super) link: &'a Link,
}

impl BrokenLink<'_> {
    pub(super) fn is_wikilink(&self) -> bool {
        matches!(self.link.form, LinkForm::Wiki | LinkForm::Embed)
    }
}

pub(super) fn broken_links<'a>(context: &Context<'a>) -> BrokenLinks<'a> {
    let exists = |path: &str| (context.exists)(&context.corpus.name, path);
    let mut groups = BrokenLinks::new();
    for holder in context.settled() {
        for (link, target) in context.links(holder) {
            if *target != Target::Missing {
                continue;
            }
            let path = context.graph.path_of(holder, link);
            // A path with no extension may lead to a folder, or to a file that is no note.
            let bare_path = path.as_deref().and_then(strip_md);
            let has_no_extension = link.is_url() && strip_md(&link.target).is_none();
            let name = match &path {
                Some(path) if exists(path) => continue,
                Some(_) if has_no_extension && bare_path.is_some_and(exists) => continue,
                Some(path) if link.is_url() => path,
                _ => &link.target,
            };
            let key = fold(strip_md(name).unwrap_or(name));
            let group = groups.entry(key).or_default();
            group.push(BrokenLink { holder, link });
        }
    }
    groups
}
