//! What a rule sees.

use engram_graph::{Graph, Node, Target};
use engram_model::{Date, Engram, Link, Standing, Summary};

use crate::{corpus::Corpus, knowledge::Knowledge};

/// Evidence names this many engrams of a group, and counts the rest.
const MAX_NAMES: usize = 3;

/// One domain, within the graph of all.
pub(crate) struct Context<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) knowledge: &'a Knowledge<'a>,
    pub(crate) graph: &'a Graph<'a>,
    pub(crate) today: Date,
    /// Says whether a domain has a file at a path, such as an ignored note.
    pub(crate) exists: &'a (dyn Fn(&str, &str) -> bool + Sync),
    /// Whether the rule was asked for by name.
    pub(crate) is_asked_for: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn engram(&self, node: Node) -> &'a Engram {
        self.knowledge.engram(node)
    }

    pub(crate) fn summary(&self, node: Node) -> &'a Summary {
        self.graph.summary(node)
    }

    /// Returns the engram at `path` in this domain.
    pub(crate) fn at(&self, path: &str) -> Option<Node> {
        self.graph.at(&self.corpus.name, path)
    }

    /// Returns each link of `node` with what it points at.
    pub(crate) fn links(&self, node: Node) -> impl Iterator<Item = (&'a Link, &'a Target)> {
        self.summary(node)
            .links
            .iter()
            .zip(self.graph.targets(node))
    }

    /// Returns whether `node` is a note of its own: no template, listing or journal entry.
    pub(crate) fn is_note(&self, node: Node) -> bool {
        self.knowledge.standing(node).is_some()
    }

    /// Returns whether `node` is a note and no draft, and so can be held to what it claims.
    pub(crate) fn is_settled(&self, node: Node) -> bool {
        let standing = self.knowledge.standing(node);
        standing.is_some_and(|standing| standing != Standing::Tentative)
    }

    /// Returns whether `node` is settled and not retired.
    pub(crate) fn is_live(&self, node: Node) -> bool {
        self.knowledge.standing(node) == Some(Standing::Live)
    }

    /// Returns every engram of this domain.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> {
        self.graph.nodes_in(&self.corpus.name)
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = Node> {
        self.nodes().filter(|&node| self.is_note(node))
    }

    pub(crate) fn settled(&self) -> impl Iterator<Item = Node> {
        self.nodes().filter(|&node| self.is_settled(node))
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = Node> {
        self.nodes().filter(|&node| self.is_live(node))
    }

    pub(crate) fn windows_overlap(&self, left: Node, right: Node) -> bool {
        self.graph.window(left).overlaps(self.graph.window(right))
    }

    pub(crate) fn first_body_line(&self, node: Node) -> usize {
        let engram = self.engram(node);
        match engram.block_starts().first() {
            Some(&start) => engram.lines().line_of(start),
            None => 1,
        }
    }

    /// Returns the line of the first of these frontmatter keys that `node` has, or else 1.
    pub(crate) fn line_of(&self, node: Node, keys: &[&str]) -> usize {
        let field = keys.iter().find_map(|key| self.engram(node).field(key));
        field.map_or(1, |field| field.line)
    }

    /// Returns how evidence names an engram: by path, or by address if it is in another domain.
    pub(crate) fn name(&self, node: Node) -> String {
        if self.graph.domain(node) == self.corpus.name {
            self.summary(node).path.clone()
        } else {
            self.graph.address(node).to_string()
        }
    }

    /// Returns how evidence names a group, such as `a.md, b.md, c.md and 2 more`.
    pub(crate) fn names(&self, nodes: &[Node]) -> String {
        let named = nodes.iter().take(MAX_NAMES);
        let names: Vec<_> = named.map(|&node| self.name(node)).collect();
        match nodes.len() - names.len() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}
