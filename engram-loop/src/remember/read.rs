use engram_graph::{Graph, Node, Target};
use engram_model::{Address, Checksum, Date, Engram, Observation, Problem, Status};
use serde::Serialize;

use crate::{Error, Memory};

/// Which part of an engram to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excerpt {
    /// The whole file.
    #[default]
    Whole,
    /// The section with this heading.
    Section(String),
    /// From the first of these lines to the second, counted from 1.
    Lines(usize, usize),
}

/// An engram, read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// Its address.
    pub address: Address,
    /// Its file, relative to its domain.
    pub path: String,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// Its frontmatter's tags.
    pub tags: Vec<String>,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
    /// Whether it holds today.
    pub current: bool,
    /// Its successor.
    pub superseded_by: Option<Address>,
    /// The version of the whole file, for a later edit to expect.
    pub checksum: Checksum,
    /// The text that was asked for.
    pub content: String,
    /// The line on which `content` starts.
    pub first_line: usize,
    /// The observations in `content`.
    pub observations: Vec<Observation>,
    /// The links in `content`.
    pub links: Vec<LinkView>,
    /// What could not be read as meant.
    pub problems: Vec<Problem>,
    /// What use has shown, if feedback applies to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<crate::Strength>,
}

/// A link, and what it points at.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LinkView {
    /// The relation, or `links_to`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The target as written.
    pub target: String,
    /// What follows `#`.
    pub anchor: Option<String>,
    /// The text shown in its place.
    pub label: Option<String>,
    /// The remark after a relation.
    pub context: Option<String>,
    /// The engram that it points at.
    pub resolved: Option<Address>,
    /// Whether it points at nothing, rather than at an attachment or outside the open domains.
    pub broken: bool,
    /// Its line.
    pub line: usize,
}

/// An engram's surroundings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Context {
    /// The engram in the middle.
    pub address: Address,
    /// Its title.
    pub title: String,
    /// The most closely tied first.
    pub related: Vec<Near>,
    /// How many more lie within the depth.
    pub omitted: usize,
}

/// An engram near another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Near {
    /// Its address.
    pub address: Address,
    /// Its file, relative to its domain.
    pub path: String,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// How many links away it is.
    pub distance: usize,
    /// How closely it is tied, from 0 to 1.
    pub weight: f32,
    /// The type of the last link on the way.
    pub relation: String,
    /// Whether this engram holds that link.
    pub inbound: bool,
    /// The engram at the link's other end.
    pub via: Address,
}

impl Memory {
    /// Reads the engram that `id` names: an address, a permalink, a path or a title. `domains` narrows the look-up.
    pub fn read(&self, id: &str, domains: &[String], excerpt: &Excerpt) -> Result<Reading, Error> {
        self.with_graph(|graph| {
            let node = self.find(graph, id, domains)?;
            let engram = self.load(graph, node)?;
            let (summary, lines) = (engram.summary(), engram.lines());
            let span = match *excerpt {
                Excerpt::Whole => 0..engram.text().len(),
                Excerpt::Section(ref heading) => engram.section(heading)?.1,
                Excerpt::Lines(first, last)
                    if (1..=last.min(lines.count().max(1))).contains(&first) =>
                {
                    lines.span(first, last)
                }
                Excerpt::Lines(..) => {
                    return Err(Error::Invalid(format!(
                        "{} has the lines 1-{}; give a range among them",
                        summary.path,
                        lines.count()
                    )));
                }
            };
            let shown = lines.line_of(span.start)..=lines.line_of(span.end.saturating_sub(1));
            let links = summary
                .links
                .iter()
                .filter(|link| shown.contains(&link.line))
                .map(|link| {
                    let target = graph.resolve(node, link);
                    LinkView {
                        kind: link.kind.clone(),
                        target: link.target.clone(),
                        anchor: link.anchor.clone(),
                        label: link.label.clone(),
                        context: link.context.clone(),
                        resolved: target
                            .node()
                            .or((target == Target::Own).then_some(node))
                            .map(|node| graph.address(node)),
                        broken: target == Target::Missing,
                        line: link.line,
                    }
                });
            Ok(Reading {
                address: graph.address(node),
                path: summary.path.clone(),
                title: summary.title.clone(),
                status: summary.status.clone(),
                tags: summary.tags.clone(),
                valid_from: summary.window.valid_from,
                valid_to: summary.window.valid_to,
                current: summary.is_current(self.today()),
                superseded_by: graph
                    .successors(node)
                    .first()
                    .map(|&successor| graph.address(successor)),
                checksum: summary.checksum,
                content: engram.text()[span].to_owned(),
                first_line: *shown.start(),
                observations: engram
                    .observations()
                    .iter()
                    .filter(|o| shown.contains(&o.line))
                    .cloned()
                    .collect(),
                links: links.collect(),
                problems: engram.problems().to_vec(),
                strength: self.strengths(self.domain(graph.domain(node))?)(summary),
            })
        })
    }

    /// Walks out from an engram, in both directions and across domains.
    pub fn context(
        &self,
        id: &str,
        domains: &[String],
        depth: usize,
        limit: usize,
    ) -> Result<Context, Error> {
        let selected = self.select(domains)?;
        self.with_graph(|graph| {
            let start = self
                .find(graph, id, domains)
                .or_else(|error| self.find(graph, id, &[]).map_err(|_| error))?;
            let mut neighbours = graph.neighbours(start, depth);
            neighbours.retain(|near| {
                selected
                    .iter()
                    .any(|domain| domain.name == graph.domain(near.node))
            });
            let related = neighbours.iter().take(limit).map(|near| {
                let (summary, inbound) = (graph.summary(near.node), near.via.from == near.node);
                Near {
                    address: graph.address(near.node),
                    path: summary.path.clone(),
                    title: summary.title.clone(),
                    status: summary.status.clone(),
                    distance: near.distance,
                    weight: near.weight,
                    relation: near.via.link.kind.clone(),
                    inbound,
                    via: graph.address(if inbound { near.via.to } else { near.via.from }),
                }
            });
            let (address, title) = (graph.address(start), graph.summary(start).title.clone());
            Ok(Context {
                address,
                title,
                related: related.collect(),
                omitted: neighbours.len().saturating_sub(limit),
            })
        })
    }

    pub(crate) fn load(&self, graph: &Graph<'_>, node: Node) -> Result<Engram, Error> {
        let path = &graph.summary(node).path;
        let engram = self.domain(graph.domain(node))?.folder.engram(path)?;
        engram.ok_or_else(|| Error::NotFound {
            id: path.clone(),
            nearest: Vec::new(),
        })
    }
}
