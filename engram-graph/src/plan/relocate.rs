//! Plans a new title, path or domain for an engram.

use engram_model::{
    Address, Dialect, Engram, Manifest, Summary,
    text::{file_stem, fold, slug, split_path, strip_md},
};

use super::{
    Place, Plan, PlanError,
    create::{clean_path, clean_title},
    repair::rebase,
};
use crate::{
    node::Node,
    paths::{file_name, join},
    portable::RESERVED_IN_TARGETS,
};

/// A longer title is not used as a file name, which most file systems limit to 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// Where an engram goes. What is absent stays as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Destination {
    /// A new title. A file that is named after its title is renamed too.
    pub title: Option<String>,
    /// A new path ending in `.md`, or a folder.
    pub path: Option<String>,
    /// Another domain.
    pub domain: Option<String>,
}

impl Plan<'_> {
    /// Moves `node`, and repairs each link that would otherwise break or change its meaning.
    pub fn relocate(&mut self, node: Node, to: &Destination) -> Result<Address, PlanError> {
        self.relocate_unseen_by(node, to, &[])
    }

    /// Like [`relocate`](Self::relocate), and leaves the links in the domains `outsiders` as they
    /// are, since their readers are not to learn the new address.
    #[doc(hidden)]
    pub fn relocate_unseen_by(
        &mut self,
        node: Node,
        to: &Destination,
        outsiders: &[&str],
    ) -> Result<Address, PlanError> {
        let old = self.graph.summary(node);
        let old_place = self.place(node);
        let new_title = to.title.as_deref().map(clean_title).transpose()?;
        let new_place = self.choose_place(node, to, new_title.as_deref())?;
        let title = new_title.as_deref().unwrap_or(&old.title);
        if new_place == old_place && title == old.title {
            return Err(PlanError::Nothing(
                "the engram is there already; give a new title, path or domain",
            ));
        }

        let source = self.edit(node)?;
        // An empty edit fails on a file whose bytes would not all survive being written again.
        source.clone().splice(vec![(0..0, String::new())])?;
        let bytes = source.to_bytes();
        let mut engram = self.parse(&new_place, &bytes);
        // A title that comes from the file name follows it when the caller names the new file.
        let names_file = to.path.as_deref().and_then(strip_md).is_some();
        if new_title.is_some() || !names_file {
            retitle(&mut engram, &old.title, title)?;
        }
        let stays_in_domain = new_place.domain == old_place.domain;
        if stays_in_domain {
            rebase_file_links(&mut engram, old)?;
        } else if !engram.file_links().is_empty() {
            self.warn(format!(
                "the files that it links to or shows stay in the domain {}; move them by hand",
                old_place.domain
            ));
        }
        self.warn_of_manifest_links(node);

        if new_place != old_place {
            self.draft(&old_place)?.after = None;
            self.draft(&new_place)?.moved_from = Some(old_place);
        }
        *self.edit_file(&new_place.domain, &new_place.path)? = engram;
        if !stays_in_domain && let Some(path) = self.other_claimant_of_permalink(&new_place) {
            let title = old.permalink.clone();
            return Err(PlanError::Exists { title, path });
        }
        self.refuse_taken_address(old, &new_place)?;
        self.repair_links(node, &new_place, outsiders)?;
        Ok(self.address_of(&new_place))
    }

    /// Works out where `node` goes, and refuses a title or a path that is taken.
    fn choose_place(
        &mut self,
        node: Node,
        to: &Destination,
        new_title: Option<&str>,
    ) -> Result<Place, PlanError> {
        let old = self.graph.summary(node);
        let old_domain = self.graph.domain(node);
        let domain = to.domain.as_deref().unwrap_or(old_domain);
        let given_path = to.path.as_deref().map(clean_path).transpose()?;
        let given_path = given_path.map(|path| (self.folder_spelling)(domain, &path));
        let given_file = given_path
            .as_deref()
            .filter(|path| strip_md(path).is_some());
        let given_folder = match given_file.map(split_path) {
            Some((folder, _)) => Some(folder),
            None => given_path.as_deref(),
        };
        if new_title.is_some() || domain != old_domain {
            let title = new_title.unwrap_or(&old.title);
            self.claim_title(domain, title, given_folder, Some(node))?;
        }

        let folder = given_folder.unwrap_or(old.folder());
        let current_path = (domain == old_domain).then_some(old.path.as_str());
        let in_folder = |name: &str| join(folder, name).unwrap_or_default();
        let extension = &old.path[old.bare_path().len()..];
        let conventions = self.conventions_of(&Place::new(domain, ""));
        let has_tool_links = matches!(
            conventions.dialect(),
            Dialect::Obsidian | Dialect::Foam | Dialect::Dendron
        );
        let path = match (given_file, new_title) {
            (Some(file), _) if has_tool_links && file.contains(RESERVED_IN_TARGETS) => {
                return Err(PlanError::Nothing(
                    "a wikilink can't name a file with #, ^, | or a square bracket; choose \
                     another path",
                ));
            }
            (Some(file), _) => file.to_owned(),
            // In Dendron a folder that is no vault stands for a parent in the hierarchy.
            (None, _) if conventions.dialect() == Dialect::Dendron && given_folder.is_some() => {
                let own_name = old.stem().rsplit('.').next().unwrap_or_default();
                let (vault, stem) = conventions.place_for(given_folder, own_name);
                let stem = if vault == folder { old.stem() } else { &stem };
                join(&vault, &format!("{stem}{extension}")).unwrap_or_default()
            }
            (None, Some(title)) if conventions.dialect() == Dialect::Logseq => {
                let (_, stem) = conventions.place_for(None, title);
                return self.free_place(domain, folder, &stem, extension, current_path);
            }
            // In Dendron the name is the note's place in the hierarchy, and has nothing of its title.
            (None, Some(_)) if conventions.dialect() == Dialect::Dendron => {
                in_folder(file_name(&old.path))
            }
            // A vault that names files by their titles goes on doing so.
            (None, Some(title)) if is_named_by_title(old) && can_be_file_name(title) => {
                in_folder(&format!("{title}{extension}"))
            }
            (None, Some(title)) if slug(old.stem()) == slug(&old.title) => {
                return self.free_place(domain, folder, &file_stem(title), extension, current_path);
            }
            (None, _) => in_folder(file_name(&old.path)),
        };
        // On macOS and Windows, a name that differs only in case is the same file, so it stays.
        let kept_path =
            current_path.filter(|current| given_file.is_none() && fold(current) == fold(&path));
        let place = Place::new(domain, kept_path.unwrap_or(&path));
        self.refuse_taken_place(node, &place)?;
        Ok(place)
    }

    /// Refuses a place that an engram or file other than `node` has.
    fn refuse_taken_place(&mut self, node: Node, place: &Place) -> Result<(), PlanError> {
        if let Some(names) = self.graph.names_in(&place.domain) {
            let holders = names.by_path(&place.path).nodes;
            if let Some(&rival) = holders.iter().find(|&&holder| holder != node) {
                let rival = names.summary(rival);
                return Err(PlanError::Exists {
                    title: rival.title.clone(),
                    path: rival.path.clone(),
                });
            }
        }
        // The graph does not know of ignored files, nor of those that this plan creates.
        if *place != self.place(node) && self.draft(place)?.after.is_some() {
            return Err(PlanError::Exists {
                title: file_name(&place.path).to_owned(),
                path: place.path.clone(),
            });
        }
        Ok(())
    }

    /// Refuses to move the page `old` to a `place` where its site has another page with its address.
    fn refuse_taken_address(&mut self, old: &Summary, place: &Place) -> Result<(), PlanError> {
        let graph = self.graph;
        let moved = self.edit_at(place)?.summary();
        if !moved.traits.dialect.is_site() || moved.route() == old.route() {
            return Ok(());
        }
        let mut pages = graph
            .nodes_in(&place.domain)
            .map(|node| graph.summary(node));
        match pages.find(|page| page.route() == moved.route()) {
            Some(page) => Err(PlanError::Exists {
                title: format!("/{}", page.route()),
                path: page.path.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Returns the path of another engram that will have the permalink of the one at `place`.
    fn other_claimant_of_permalink(&self, place: &Place) -> Option<String> {
        let graph = self.preview();
        let moved = place.node_in(&graph)?;
        let permalink = fold(&graph.summary(moved).permalink);
        for node in graph.nodes_in(&place.domain) {
            let other = graph.summary(node);
            if node != moved && fold(&other.permalink) == permalink {
                return Some(other.path.clone());
            }
        }
        None
    }

    /// Names the manifest's links to `node`. They are not repaired, because a manifest is its
    /// owner's to edit.
    fn warn_of_manifest_links(&mut self, node: Node) {
        let graph = self.graph;
        let domain = graph.home(node);
        let Ok(Some(bytes)) = (self.load)(domain.name, Manifest::PATH) else {
            return;
        };
        let manifest = Engram::parse(Manifest::PATH, &bytes);
        for link in &manifest.summary().links {
            if graph
                .resolve_in(&domain.names, manifest.summary(), link)
                .node()
                == Some(node)
            {
                self.warn(format!(
                    "line {} of {} links to it, and is left as it is",
                    link.line,
                    Manifest::PATH
                ));
            }
        }
    }
}

/// Returns whether the file name is the title as written, rather than its slug.
fn is_named_by_title(summary: &Summary) -> bool {
    summary.stem() == summary.title && summary.stem() != slug(&summary.title)
}

/// Returns whether `title` can name a file, and a wikilink to it, without any change.
fn can_be_file_name(title: &str) -> bool {
    !title.contains(['/', '#', '[', ']', '^'])
        && title.len() <= MAX_STEM_BYTES
        && clean_path(title).is_ok_and(|cleaned| cleaned == title)
}

/// Keeps the links to attachments working in an engram that was at the path of `old`.
fn rebase_file_links(engram: &mut Engram, old: &Summary) -> Result<(), PlanError> {
    let rebased: Vec<_> = engram
        .file_links()
        .iter()
        .filter_map(|link| rebase(link, old.folder(), engram.summary().folder()))
        .collect();
    Ok(engram.retarget(&rebased)?)
}

/// Puts `new_title` wherever the old one stood: the `title` field, the first heading, or both.
pub(super) fn retitle(
    engram: &mut Engram,
    old_title: &str,
    new_title: &str,
) -> Result<(), PlanError> {
    let mut headings = engram.headings().iter();
    if old_title != new_title
        && let Some(heading) =
            headings.find(|heading| heading.level == 1 && heading.text == old_title)
        && let Some(offset) = engram.text()[heading.span.clone()].find(old_title)
    {
        let start = heading.span.start + offset;
        engram.splice(vec![(start..start + old_title.len(), new_title.to_owned())])?;
    }
    if engram.summary().title != new_title {
        let has_name_as_title = engram.field("title").is_none()
            && engram.field("name").and_then(|field| field.value.as_str()) == Some(old_title);
        engram.set(if has_name_as_title { "name" } else { "title" }, new_title)?;
    }
    Ok(())
}
