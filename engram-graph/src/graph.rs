//! The graph's engrams and domains. Other modules add the methods that follow links.

use std::sync::OnceLock;

use engram_model::{Address, Summary, Window, text::fold};

use crate::{
    link_table::{LinkTable, Supersessions},
    names::Names,
    node::Node,
};

/// The engrams of some domains and the links between them.
///
/// A graph is cheap to make. Each table is built when it is first needed, so looking up a few
/// names does not cost a pass over every link.
///
/// Any number of threads may read one graph. A thread that needs a table waits while another
/// builds it. Tables are never built on a shared thread pool, so that wait cannot deadlock.
pub struct Graph<'a> {
    pub(crate) domains: Vec<Domain<'a>>,
    pub(crate) link_table: OnceLock<LinkTable>,
    pub(crate) supersessions: OnceLock<Supersessions>,
}

pub(crate) struct Domain<'a> {
    pub(crate) name: &'a str,
    pub(crate) names: Names<'a>,
}

impl<'a> Graph<'a> {
    /// Makes a graph over each domain's name and summaries.
    ///
    /// The summaries may come in any order. Long runs that are sorted by path are the fastest.
    pub fn new(domains: impl IntoIterator<Item = (&'a str, Vec<&'a Summary>)>) -> Self {
        let mut graph = Self {
            domains: Vec::new(),
            link_table: OnceLock::new(),
            supersessions: OnceLock::new(),
        };
        for (name, mut summaries) in domains {
            // The stable sort merges the runs that it finds, which the unstable one does not.
            summaries.sort_by(|left, right| left.path.cmp(&right.path));
            let names = Names::new(graph.node_count(), summaries);
            graph.domains.push(Domain { name, names });
        }
        graph
    }

    /// Returns every engram.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (0..self.node_count()).map(Node::new)
    }

    /// Returns the engrams of one domain.
    pub fn nodes_in(&self, domain: &str) -> impl ExactSizeIterator<Item = Node> + use<> {
        let indexes = self.names_in(domain).map_or(0..0, Names::node_indexes);
        indexes.map(Node::new)
    }

    /// Returns the engram at exactly this path.
    pub fn at(&self, domain: &str, path: &str) -> Option<Node> {
        self.names_in(domain)?.exact(path)
    }

    /// Returns what is known of `node`.
    pub fn summary(&self, node: Node) -> &'a Summary {
        self.home(node).names.summary(node)
    }

    /// Returns the title to show for `node`. A heading with which many notes start, such as `Schema`,
    /// is no title, so the file's name stands in for it.
    pub fn title(&self, node: Node) -> &'a str {
        let summary = self.summary(node);
        if !summary.traits.has_heading_as_title {
            return &summary.title;
        }
        let names = &self.home(node).names;
        let namesakes = names.titled(&summary.title);
        let by_heading = namesakes
            .nodes
            .iter()
            .filter(|&&other| names.summary(other).traits.has_heading_as_title);
        summary.title_among(by_heading.take(Summary::MANY_NOTES).count())
    }

    /// Returns when `node` held. A decision record that is superseded held until the day before that
    /// of its successor.
    pub fn window(&self, node: Node) -> Window {
        let summary = self.summary(node);
        let mut window = summary.window;
        if summary.traits.is_decision && summary.status.is_superseded() && window.valid_to.is_none()
        {
            let successors = self.successors(node).into_iter();
            let first_day = successors
                .filter_map(|successor| self.summary(successor).window.valid_from)
                .min();
            window.valid_to = first_day
                .map(|day| day.plus_days(-1))
                .filter(|day| summary.window.covers(*day));
        }
        window
    }

    /// Returns the name of the domain that holds `node`.
    pub fn domain(&self, node: Node) -> &'a str {
        self.home(node).name
    }

    /// Returns the address of `node`: by permalink, or by path if an earlier file claims that
    /// permalink.
    pub fn address(&self, node: Node) -> Address {
        let domain = self.home(node);
        let summary = self.summary(node);
        for name in [summary.permalink.as_str(), summary.bare_path()] {
            let owner = domain.names.permalink_owner(name);
            if owner.is_none_or(|owner| owner == node) {
                return Address::new(domain.name, name);
            }
        }
        Address::new(domain.name, &summary.path)
    }

    /// Returns the first engram by path that claims the permalink of `node`, unless that is
    /// `node` itself.
    pub fn permalink_rival(&self, node: Node) -> Option<Node> {
        let permalink = &self.summary(node).permalink;
        let owner = self.home(node).names.permalink_owner(permalink)?;
        (owner != node).then_some(owner)
    }

    pub(crate) fn node_count(&self) -> usize {
        let last = self.domains.last();
        last.map_or(0, |domain| domain.names.node_indexes().end)
    }

    /// Returns the domain that holds `node`.
    pub(crate) fn home(&self, node: Node) -> &Domain<'a> {
        let ends_before = |domain: &Domain<'_>| domain.names.node_indexes().end <= node.index();
        &self.domains[self.domains.partition_point(ends_before)]
    }

    /// Returns the domain that is spelled exactly so, or else one that differs only in case.
    pub(crate) fn domain_named(&self, name: &str) -> Option<&Domain<'a>> {
        if let Some(domain) = self.domains.iter().find(|domain| domain.name == name) {
            return Some(domain);
        }
        let name = fold(name);
        self.domains.iter().find(|domain| fold(domain.name) == name)
    }

    pub(crate) fn names_in(&self, domain: &str) -> Option<&Names<'a>> {
        Some(&self.domain_named(domain)?.names)
    }
}

impl std::fmt::Debug for Graph<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Graph").finish_non_exhaustive()
    }
}
