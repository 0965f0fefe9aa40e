//! Keeps every link pointing where it did when an engram moves.
//!
//! Three kinds of link can go wrong: links to the engram, links from it, and links to others that
//! its new name would capture. All are found by comparing targets before and after the move.

use std::collections::BTreeSet;

use engram_model::{
    Dialect, Engram, Link, LinkForm, Pin, Summary,
    text::{fold, split_path},
};
use foldhash::HashSet;

use super::{Place, Plan, PlanError};
use crate::{
    graph::Graph,
    node::{Node, Target},
    paths::{is_dotted, join, relative},
    portable::names_file,
    routes::from_root,
    spelling::encode,
};

/// A link and its new target, as [`Engram::retarget`] takes them.
type Retarget = (Link, String);

impl Plan<'_> {
    /// Repairs the links that break when `moved` goes to `new_place`, where its draft already is.
    /// Those in the domains `outsiders` only get a warning.
    pub(super) fn repair_links(
        &mut self,
        moved: Node,
        new_place: &Place,
        outsiders: &[&str],
    ) -> Result<(), PlanError> {
        let mut holders = self.compare(moved, new_place).holders_of_drifting_links();
        // Spans must come from the files as they are on disk, so those are read first.
        for &node in &holders {
            self.edit_at(&self.place_after(node, moved, new_place))?;
        }
        holders.extend(self.graph.inbound(moved).iter().map(|edge| edge.from));

        let comparison = self.compare(moved, new_place);
        let mut repairs = Vec::new();
        for node in holders {
            let retargets = comparison.repairs_in(node);
            if !retargets.is_empty() {
                repairs.push((self.place_after(node, moved, new_place), retargets));
            }
        }
        let stamp = self.signature.stamp();
        for (place, retargets) in repairs {
            let path = &place.path;
            if outsiders.contains(&place.domain.as_str()) {
                self.warn(format!(
                    "{}/{path} is shared, so its link is not pointed at a domain that is not; \
                     remove the link, or correct it by hand",
                    place.domain
                ));
                continue;
            }
            let engram = self.edit_at(&place)?;
            if !still_has_links(engram, &retargets) {
                let reason = format!("{path} has just changed; try again");
                return Err(PlanError::Unreadable(reason));
            }
            let was_pinned = engram.summary().traits.pin == Some(Pin::Pinned);
            engram
                .retarget(&retargets)
                .map_err(|error| PlanError::Unreadable(format!("{path}: {error}")))?;
            // A mended link says what it said before. Only a person's change may set a pin, so
            // anyone else's move is refused for this.
            if was_pinned {
                engram.set(Pin::FIELD, Pin::value_for(engram, &stamp))?;
            }
        }
        Ok(())
    }

    fn compare(&self, moved: Node, new_place: &Place) -> Comparison<'_> {
        let after = self.preview();
        Comparison {
            before: self.graph,
            moved,
            moved_after: new_place.node_in(&after),
            after,
        }
    }

    fn place_after(&self, node: Node, moved: Node, new_place: &Place) -> Place {
        if node == moved {
            new_place.clone()
        } else {
            self.place(node)
        }
    }
}

/// The graphs before and after a move. A node belongs to `before` unless its name says otherwise.
struct Comparison<'a> {
    before: &'a Graph<'a>,
    after: Graph<'a>,
    moved: Node,
    moved_after: Option<Node>,
}

impl Comparison<'_> {
    /// Returns the moved engram, and each other engram with a link that drifts.
    fn holders_of_drifting_links(&self) -> BTreeSet<Node> {
        let mut holders = BTreeSet::from([self.moved]);
        for node in self.before.nodes() {
            let Some(node_after) = self.counterpart(node) else {
                continue;
            };
            let old_targets = self.before.targets(node).iter();
            let mut pairs = old_targets.zip(self.after.targets(node_after));
            if pairs.any(|(old, new)| self.drifts(old, new)) {
                holders.insert(node);
            }
        }
        holders
    }

    fn repairs_in(&self, holder: Node) -> Vec<Retarget> {
        let Some(holder_after) = self.counterpart(holder) else {
            return Vec::new();
        };
        let links = self.after.summary(holder_after).links.iter();
        links
            .filter_map(|link| self.repair(link, holder, holder_after))
            .collect()
    }

    /// Returns a new target for `link`, if it needs one.
    fn repair(&self, link: &Link, holder: Node, holder_after: Node) -> Option<Retarget> {
        // These name no place.
        if matches!(link.form, LinkForm::Block | LinkForm::Number) {
            return None;
        }
        let old_holder = self.before.summary(holder);
        let old_folder = old_holder.folder();
        let new_folder = self.after.summary(holder_after).folder();
        let old_target = self.before.resolve(holder, link);
        let Some(target) = old_target.node() else {
            return rebase(link, old_folder, new_folder);
        };
        let target_after = self.counterpart(target)?;

        let needs_repair = self.drifts(&old_target, &self.after.resolve(holder_after, link))
            || (is_relative_path(link) && old_folder != new_folder)
            || (target == self.moved && self.uses_old_name(link, holder_after, target_after));
        if !needs_repair {
            return None;
        }
        let old = self.before.summary(target);
        let new_target = self
            .after
            .respell(link, [old_holder, old], holder_after, target_after);
        Some((with_whole_title(link, old), new_target))
    }

    /// Returns whether a link that resolved no longer leads, or no longer surely leads, to the
    /// same engram.
    fn drifts(&self, old: &Target, new: &Target) -> bool {
        let Some(node) = old.node() else {
            return false;
        };
        let expected = self.counterpart(node);
        match old {
            Target::Engram(_) => expected.is_some_and(|expected| *new != Target::Engram(expected)),
            _ => expected != new.node(),
        }
    }

    /// Returns whether a link to the moved engram would resolve only by our leniency: a markdown
    /// path or a file's name that other tools would find dead, or the old title that matches just
    /// the file's name.
    fn uses_old_name(&self, link: &Link, holder_after: Node, moved_after: Node) -> bool {
        let old = self.before.summary(self.moved);
        let new = self.after.summary(moved_after);
        let leads_there = self.after.path_of(holder_after, link).as_ref() == Some(&new.path);
        let is_dead_path = is_relative_path(link) && old.path != new.path && !leads_there;
        let is_old_title = link.target == old.title && old.title != new.title;
        let is_dead_name = !link.is_url()
            && old.traits.dialect != Dialect::Logseq
            && names_file(&link.target, old)
            && !names_file(&link.target, new);
        is_dead_path || is_old_title || is_dead_name
    }

    /// Returns the node of `after` that stands for the same engram as `node`.
    fn counterpart(&self, node: Node) -> Option<Node> {
        if node == self.moved {
            return self.moved_after;
        }
        self.after
            .at(self.before.domain(node), &self.before.summary(node).path)
    }
}

/// Returns whether `engram`, as read from disk, has each link that is to be changed. It may not,
/// if the graph's summary of it is out of date.
fn still_has_links(engram: &Engram, retargets: &[Retarget]) -> bool {
    let mut targets = HashSet::default();
    let mut whole_titles = HashSet::default();
    for link in &engram.summary().links {
        targets.insert((link.span.start, &link.target));
        whole_titles.extend(&link.unsplit);
    }
    retargets.iter().all(|(link, _)| {
        targets.contains(&(link.span.start, &link.target)) || whole_titles.contains(&&link.target)
    })
}

fn is_relative_path(link: &Link) -> bool {
    link.is_url() && from_root(&link.target).is_none()
}

/// Returns `link` with its anchor taken into the target, if the two together are the title of
/// `linked`.
fn with_whole_title(link: &Link, linked: &Summary) -> Link {
    let mut link = link.clone();
    if let Some(whole) = link
        .unsplit
        .take_if(|whole| fold(whole) == fold(&linked.title))
    {
        if !link.span.is_empty() {
            link.span.end = link.span.start + whole.len();
        }
        link.target = whole;
    }
    link
}

/// Rewrites a relative link to something that is no engram, for a holder that changes folders.
pub(super) fn rebase(link: &Link, old_folder: &str, new_folder: &str) -> Option<Retarget> {
    let is_dotted = is_dotted(&link.target);
    if old_folder == new_folder || !(is_relative_path(link) || is_dotted) {
        return None;
    }
    let path = match join(old_folder, &link.target) {
        Some(path) => relative(new_folder, &path),
        // The target lies outside the domain, so the way there leads through the old folder.
        // `relative` needs a file in that folder to aim at.
        None => {
            let way_to_file = relative(new_folder, &format!("{old_folder}/file"));
            let (way_back, _) = split_path(&way_to_file);
            format!("{way_back}/{}", link.target)
        }
    };
    let mut target = path.trim_start_matches('/').to_owned();
    if link.target.ends_with('/') && !target.ends_with('/') {
        target.push('/');
    }
    if is_dotted && !target.starts_with("..") {
        target.insert_str(0, "./");
    }
    if is_relative_path(link) {
        target = encode(&target);
    }
    Some((link.clone(), target))
}
