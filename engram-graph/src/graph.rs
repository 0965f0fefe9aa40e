use std::{ops::Range, sync::OnceLock};

use engram_model::{Address, Link, Summary, text::fold};
use petgraph::{
    Direction, algo::kosaraju_scc, graph::DiGraph, graphmap::DiGraphMap, visit::EdgeRef,
};
use rayon::prelude::*;

use crate::{Target, names::Names};

/// The engrams of some domains and the links between them. Tables are built when first needed, so
/// looking up one name does not cost a pass over every link.
pub struct Graph<'a> {
    pub(crate) domains: Vec<Domain<'a>>,
    nodes: Vec<(usize, &'a Summary)>,
    links: OnceLock<Links>,
}

pub(crate) struct Domain<'a> {
    pub(crate) name: &'a str,
    pub(crate) names: Names<'a>,
    nodes: Range<usize>,
}

struct Links {
    targets: Vec<Vec<Target>>,
    /// An edge holds the index of its link in the source's summary.
    edges: DiGraph<(), usize>,
}

/// One engram of a [`Graph`]. Nodes are ordered by domain, then by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub(crate) u32);

/// A link that resolves.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Edge<'a> {
    /// The engram that holds the link.
    pub from: Node,
    /// The engram that it points at.
    pub to: Node,
    /// The link as written.
    pub link: &'a Link,
    /// Whether no other engram fits as well.
    pub certain: bool,
}

impl Node {
    /// Its position among [`Graph::nodes`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> Graph<'a> {
    /// A graph over each domain's name and summaries.
    pub fn new(domains: impl IntoIterator<Item = (&'a str, Vec<&'a Summary>)>) -> Self {
        let mut graph = Self {
            domains: Vec::new(),
            nodes: Vec::new(),
            links: OnceLock::new(),
        };
        for (index, (name, mut summaries)) in domains.into_iter().enumerate() {
            summaries.sort_by(|a, b| a.path.cmp(&b.path));
            let start = graph.nodes.len();
            graph
                .nodes
                .extend(summaries.iter().map(|&summary| (index, summary)));
            graph.domains.push(Domain {
                name,
                names: Names::new(start, summaries),
                nodes: start..graph.nodes.len(),
            });
        }
        graph
    }

    /// Every engram.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (0..self.nodes.len() as u32).map(Node)
    }

    /// The engrams of one domain.
    pub fn nodes_in(&self, domain: &str) -> impl ExactSizeIterator<Item = Node> + use<> {
        let range = self
            .domain_index(domain)
            .map_or(0..0, |index| self.domains[index].nodes.clone());
        range.map(|index| Node(index as u32))
    }

    /// The engram at exactly this path.
    pub fn at(&self, domain: &str, path: &str) -> Option<Node> {
        self.domains[self.domain_index(domain)?].names.exact(path)
    }

    /// What is known of `node`.
    pub fn summary(&self, node: Node) -> &'a Summary {
        self.nodes[node.index()].1
    }

    /// The name of its domain.
    pub fn domain(&self, node: Node) -> &'a str {
        self.home(node).name
    }

    /// Its address: by permalink, or by path if an earlier file claims that permalink.
    pub fn address(&self, node: Node) -> Address {
        let (summary, names) = (self.summary(node), &self.home(node).names);
        let is_free = |name: &&str| {
            names
                .permalink_owner(name)
                .is_none_or(|owner| owner == node)
        };
        let name = [summary.permalink.as_str(), summary.bare_path()]
            .into_iter()
            .find(is_free);
        Address::new(self.domain(node), name.unwrap_or(&summary.path))
    }

    /// The earlier engram that claims the same permalink as `node`.
    #[doc(hidden)]
    pub fn permalink_rival(&self, node: Node) -> Option<Node> {
        self.home(node)
            .names
            .permalink_owner(&self.summary(node).permalink)
            .filter(|&owner| owner != node)
    }

    /// What each link of `node` points at, in the order of its summary's links.
    pub fn targets(&self, node: Node) -> &[Target] {
        &self.links().targets[node.index()]
    }

    /// The resolved links from `node` to other engrams.
    pub fn outbound(&self, node: Node) -> Vec<Edge<'a>> {
        self.edges(node, Direction::Outgoing)
    }

    /// The resolved links from other engrams to `node`.
    pub fn inbound(&self, node: Node) -> Vec<Edge<'a>> {
        self.edges(node, Direction::Incoming)
    }

    /// The engrams that `node` has `relation` to, whichever of the two says so.
    pub fn related(&self, node: Node, relation: &str) -> Vec<Node> {
        let is = |edge: &Edge<'_>, relation: &str| {
            edge.link.is_typed() && edge.link.relation() == relation
        };
        let mut nodes: Vec<_> = self
            .outbound(node)
            .iter()
            .filter(|e| is(e, relation))
            .map(|e| e.to)
            .collect();
        if let Some(converse) = crate::converse(relation) {
            nodes.extend(
                self.inbound(node)
                    .iter()
                    .filter(|e| is(e, converse))
                    .map(|e| e.from),
            );
        }
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// The engrams that supersede `node`. It needs no table of all links, so a search can afford it.
    pub fn successors(&self, node: Node) -> Vec<Node> {
        if self.links.get().is_some() {
            return self.related(node, "superseded_by");
        }
        let typed = |from: Node, relation: &'static str| {
            let links = self
                .summary(from)
                .links
                .iter()
                .filter(move |l| l.is_typed() && l.relation() == relation);
            links.filter_map(move |link| self.resolve(from, link).node())
        };
        let claims = self
            .nodes()
            .filter(|&other| typed(other, "supersedes").any(|target| target == node));
        let mut nodes: Vec<_> = claims
            .chain(typed(node, "superseded_by"))
            .filter(|&other| other != node)
            .collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// The groups of engrams that supersede each other.
    pub fn supersession_cycles(&self) -> Vec<Vec<Node>> {
        let pairs = self.nodes().flat_map(|old| {
            self.related(old, "superseded_by")
                .into_iter()
                .map(move |new| (old, new))
        });
        let mut cycles = kosaraju_scc(&pairs.collect::<DiGraphMap<Node, ()>>());
        cycles.retain(|group| group.len() > 1);
        cycles.iter_mut().for_each(|group| group.sort_unstable());
        cycles.sort_unstable();
        cycles
    }

    pub(crate) fn home(&self, node: Node) -> &Domain<'a> {
        &self.domains[self.nodes[node.index()].0]
    }

    pub(crate) fn domain_index(&self, name: &str) -> Option<usize> {
        let exact = self.domains.iter().position(|domain| domain.name == name);
        exact.or_else(|| {
            self.domains
                .iter()
                .position(|domain| fold(domain.name) == fold(name))
        })
    }

    fn edges(&self, node: Node, direction: Direction) -> Vec<Edge<'a>> {
        let edges = self
            .links()
            .edges
            .edges_directed(node.0.into(), direction)
            .map(|edge| {
                let (from, to) = (
                    Node(edge.source().index() as u32),
                    Node(edge.target().index() as u32),
                );
                let certain = matches!(self.targets(from)[*edge.weight()], Target::Engram(_));
                Edge {
                    from,
                    to,
                    link: &self.summary(from).links[*edge.weight()],
                    certain,
                }
            });
        let mut edges: Vec<_> = edges.collect();
        edges.reverse();
        edges
    }

    /// Resolves every link now. Call it before handing the graph to parallel work, whose threads
    /// would otherwise wait on one another for it.
    #[doc(hidden)]
    pub fn resolve_all(&self) {
        self.links();
    }

    fn links(&self) -> &Links {
        self.links.get_or_init(|| {
            self.domains
                .par_iter()
                .for_each(|domain| domain.names.prepare());
            let resolve = |index| -> Vec<_> {
                let node = Node(index as u32);
                self.summary(node)
                    .links
                    .iter()
                    .map(|link| self.resolve(node, link))
                    .collect()
            };
            let targets: Vec<_> = (0..self.nodes.len()).into_par_iter().map(resolve).collect();
            let mut edges = DiGraph::with_capacity(targets.len(), targets.len());
            targets.iter().for_each(|_| _ = edges.add_node(()));
            for (from, targets) in (0u32..).zip(&targets) {
                for (link, target) in targets.iter().enumerate() {
                    if let Some(to) = target.node().filter(|to| to.0 != from) {
                        edges.add_edge(from.into(), to.0.into(), link);
                    }
                }
            }
            Links { targets, edges }
        })
    }
}
