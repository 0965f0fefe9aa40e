//! Retitles or moves an engram, and keeps every link pointing where it did.

use engram_model::{
    Address, Engram, Link, LinkForm, Manifest, Summary,
    text::{fold, slug, split_path, strip_md},
};

use super::{
    Place, Plan, PlanError,
    create::{clean_path, clean_title},
};
use crate::{
    Graph, Node, Target,
    paths::{join, relative},
    spelling::encode,
};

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
        let (from, old) = (self.place(node), self.graph.summary(node));
        let title = to.title.as_deref().map(clean_title).transpose()?;
        let place = self.destination(node, to, title.as_deref())?;
        if place == from && title.as_ref().is_none_or(|title| *title == old.title) {
            return Err(PlanError::Nothing(
                "the engram is there already; give a new title, path or domain",
            ));
        }
        let source = self.edit(node)?;
        // Refuses a file whose bytes would not all survive.
        source.clone().splice(vec![(0..0, String::new())])?;
        let mut engram = Engram::parse(&place.1, &source.to_bytes());
        let title = title.unwrap_or_else(|| old.title.clone());
        if to.title.is_some() || !matches!(&to.path, Some(path) if strip_md(path).is_some()) {
            retitle(&mut engram, &old.title, &title)?;
        }
        if place.0 == from.0 {
            let rebased: Vec<_> = engram
                .file_links()
                .iter()
                .filter_map(|link| rebase(link, old, engram.summary()))
                .collect();
            engram.retarget(&rebased)?;
        } else if !engram.file_links().is_empty() {
            self.warn(format!(
                "the files that it links to or shows stay in the domain {}; move them by hand",
                from.0
            ));
        }
        self.warn_of_manifest_links(node);
        if place != from {
            self.draft(&from)?.after = None;
            self.draft(&place)?.moved_from = Some(from.clone());
        }
        *self.edit_file(&place.0, &place.1)? = engram;
        if let Some(path) = self.preview(|graph| {
            let moved = graph.at(&place.0, &place.1)?;
            let mut others = graph
                .nodes_in(&place.0)
                .filter(|&other| other != moved)
                .map(|other| graph.summary(other));
            let permalink = fold(&graph.summary(moved).permalink);
            others
                .find(|other| place.0 != from.0 && fold(&other.permalink) == permalink)
                .map(|other| other.path.clone())
        }) {
            return Err(PlanError::Exists {
                title: old.permalink.clone(),
                path,
            });
        }
        self.repair_links(node, &place)?;
        Ok(self.address_of(&place))
    }

    /// A manifest is its owner's to edit, so its links are named and not repaired.
    fn warn_of_manifest_links(&mut self, node: Node) {
        let (graph, home) = (self.graph, self.graph.home(node));
        let bytes = (self.load)(home.name, Manifest::PATH)
            .ok()
            .flatten()
            .unwrap_or_default();
        for link in &Engram::parse(Manifest::PATH, &bytes).summary().links {
            if graph.resolve_in(&home.names, "", link).node() == Some(node) {
                self.warn(format!(
                    "line {} of {} links to it, and is left as it is",
                    link.line,
                    Manifest::PATH
                ));
            }
        }
    }

    fn destination(
        &mut self,
        node: Node,
        to: &Destination,
        title: Option<&str>,
    ) -> Result<Place, PlanError> {
        let (home, old) = (self.graph.domain(node), self.graph.summary(node));
        let domain = to.domain.as_deref().unwrap_or(home);
        let given = to.path.as_deref().map(clean_path).transpose()?;
        let file = given.clone().filter(|path| strip_md(path).is_some());
        let folder = file
            .as_deref()
            .map(|file| split_path(file).0)
            .or(given.as_deref())
            .unwrap_or(old.folder());
        if title.is_some() || domain != home {
            self.claim_title(
                domain,
                title.unwrap_or(&old.title),
                given.as_ref().map(|_| folder),
                Some(node),
            )?;
        }
        let own = (domain == home).then_some(old.path.as_str());
        let in_folder = |name: &str| join(folder, name).unwrap_or_default();
        let is_file_name = |title: &str| {
            !title.contains(['/', '#', '[', ']', '^'])
                && title.len() <= 200
                && clean_path(title).is_ok_and(|c| c == title)
        };
        let path = match (file.clone(), title) {
            (Some(file), _) => file,
            // A vault that names files by their titles goes on doing so.
            (None, Some(title))
                if old.stem() == old.title
                    && old.stem() != slug(&old.title)
                    && is_file_name(title) =>
            {
                in_folder(&format!("{title}.md"))
            }
            (None, Some(title)) if slug(old.stem()) == slug(&old.title) => {
                return self.free_place(domain, folder, title, own);
            }
            (None, _) => in_folder(split_path(&old.path).1),
        };
        let place = (domain.to_owned(), path);
        let names = self.graph.names_in(domain);
        let rival = names.and_then(|names| {
            names
                .by_path(&place.1)
                .nodes
                .into_owned()
                .into_iter()
                .find(|&rival| rival != node)
        });
        if let Some(rival) = rival.map(|rival| self.graph.summary(rival)) {
            return Err(PlanError::Exists {
                title: rival.title.clone(),
                path: rival.path.clone(),
            });
        } else if own != Some(&place.1) && self.draft(&place)?.after.is_some() {
            return Err(PlanError::Exists {
                title: split_path(&place.1).1.to_owned(),
                path: place.1,
            });
        }
        Ok(place)
    }

    /// Compares what each link points at before and after: links to the engram, links from it, and
    /// links to others that its new name would capture.
    fn repair_links(&mut self, moved: Node, new_place: &Place) -> Result<(), PlanError> {
        let old = self.graph;
        let after = |plan: &Self, node: Node| {
            if node == moved {
                new_place.clone()
            } else {
                plan.place(node)
            }
        };
        let affected: Vec<Node> = self.preview(|new| {
            let twin = |node: Node| match node == moved {
                true => new.at(&new_place.0, &new_place.1),
                false => new.at(old.domain(node), &old.summary(node).path),
            };
            let differs = |node: Node, from: Node| {
                old.targets(node)
                    .iter()
                    .zip(new.targets(from))
                    .any(|(was, now)| drifts(was, now, &twin))
            };
            old.nodes()
                .filter(|&node| node == moved || twin(node).is_some_and(|from| differs(node, from)))
                .collect()
        });
        // Spans must come from the files as they are now, so those are read first.
        for &node in &affected {
            self.edit_at(&after(self, node))?;
        }
        let repairs: Vec<(Place, Vec<(Link, String)>)> = self.preview(|new| {
            let twin = |node: Node| {
                let (domain, path) = after(self, node);
                new.at(&domain, &path)
            };
            let repair = |node: Node| {
                let from = twin(node)?;
                let links = new.summary(from).links.iter().filter_map(|link| {
                    let was = old.resolve(node, link);
                    let Some(target) = was.node() else {
                        return (node == moved)
                            .then(|| rebase(link, old.summary(node), new.summary(from)))?;
                    };
                    let is_stale_path = node == moved
                        && is_by_path(link)
                        && old.summary(node).folder() != new.summary(from).folder();
                    let is_stale_name = target == moved
                        && names_old_place(link, new, from, old.summary(target), twin(target)?);
                    (drifts(&was, &new.resolve(from, link), &twin)
                        || is_stale_path
                        || is_stale_name)
                        .then(|| {
                            Some((
                                whole_name(link, old.summary(target)),
                                new.respell(link, old.summary(target), from, twin(target)?),
                            ))
                        })?
                });
                Some((after(self, node), links.collect()))
            };
            affected
                .iter()
                .copied()
                .chain(old.inbound(moved).iter().map(|edge| edge.from))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .filter_map(repair)
                .collect()
        });
        for (place, links) in repairs.into_iter().filter(|(_, links)| !links.is_empty()) {
            let engram = self.edit_at(&place)?;
            if !links.iter().all(|(link, _)| {
                engram.summary().links.iter().any(|own| {
                    own.span.start == link.span.start && own.target == link.target
                        || own.unsplit.as_ref() == Some(&link.target)
                })
            }) {
                return Err(PlanError::Unreadable(format!(
                    "{} has just changed; try again",
                    place.1
                )));
            }
            engram
                .retarget(&links)
                .map_err(|error| PlanError::Unreadable(format!("{}: {error}", place.1)))?;
        }
        Ok(())
    }
}

/// Whether a link that resolved no longer leads, or no longer surely leads, to the same engram.
fn drifts(was: &Target, now: &Target, twin: &dyn Fn(Node) -> Option<Node>) -> bool {
    match was {
        Target::Engram(node) => twin(*node).is_some_and(|twin| *now != Target::Engram(twin)),
        other => other.node().is_some_and(|node| twin(node) != now.node()),
    }
}

fn is_by_path(link: &Link) -> bool {
    matches!(link.form, LinkForm::Markdown | LinkForm::Definition) && !link.target.starts_with('/')
}

/// Whether a link would still resolve only by our leniency: a markdown path that other tools would
/// find dead, or the old title that now matches just the file's name.
fn names_old_place(link: &Link, new: &Graph<'_>, from: Node, was: &Summary, to: Node) -> bool {
    let now = new.summary(to);
    let leads_there = new.path_of(from, link).is_some_and(|path| path == now.path);
    (is_by_path(link) && was.path != now.path && !leads_there)
        || (link.target == was.title && was.title != now.title)
}

/// `link` with its anchor taken into the target, where the two together are the title.
fn whole_name(link: &Link, was: &Summary) -> Link {
    let mut link = link.clone();
    if let Some(whole) = link
        .unsplit
        .take_if(|whole| fold(whole) == fold(&was.title))
    {
        link.span.end = link.span.start + if link.span.is_empty() { 0 } else { whole.len() };
        link.target = whole;
    }
    link
}

/// A relative link to something that is no engram, seen from the new folder.
fn rebase(link: &Link, old: &Summary, new: &Summary) -> Option<(Link, String)> {
    let is_dotted = link.target.starts_with("./") || link.target.starts_with("../");
    ((is_by_path(link) || is_dotted) && old.folder() != new.folder()).then(|| {
        let target = match join(old.folder(), &link.target) {
            Some(path) => relative(new.folder(), &path),
            None => format!(
                "{}/{}",
                relative(new.folder(), &format!("{}/x", old.folder())).trim_end_matches(['x', '/']),
                link.target
            ),
        };
        let target = target.trim_start_matches('/');
        let dot = if is_dotted && !target.starts_with("..") {
            "./"
        } else {
            ""
        };
        (
            link.clone(),
            if is_by_path(link) {
                encode(&format!("{dot}{target}"))
            } else {
                format!("{dot}{target}")
            },
        )
    })
}

/// Puts `title` wherever the old one stood: the `title` field, the first heading, or both.
fn retitle(engram: &mut Engram, old: &str, title: &str) -> Result<(), PlanError> {
    if let Some(heading) = engram
        .headings()
        .iter()
        .find(|heading| heading.level == 1 && heading.text == old && old != title)
        && let Some(at) = engram.text()[heading.span.clone()].find(old)
    {
        let start = heading.span.start + at;
        engram.splice(vec![(start..start + old.len(), title.to_owned())])?;
    }
    if engram.summary().title != title {
        engram.set("title", title)?;
    }
    Ok(())
}
