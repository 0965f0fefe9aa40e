//! The handles by which a graph names its engrams and the ends of its links.

/// One engram of a [`Graph`](crate::Graph). Nodes are ordered by domain, then by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// Returns the node's position among [`Graph::nodes`](crate::Graph::nodes).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a link points at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// One engram.
    Engram(Node),
    /// Some engrams that fit equally well, at most ten. The link is followed to the first.
    Ambiguous(Vec<Node>),
    /// A heading of the engram that holds the link.
    Own,
    /// A file that is not a note.
    Attachment,
    /// Something outside the open domains.
    External,
    /// Nothing.
    Missing,
}

impl Target {
    /// The most engrams that [`Target::Ambiguous`] lists.
    pub(crate) const MAX_RIVALS: usize = 10;

    /// Returns the target of a link that all of `nodes` fit equally well.
    pub(crate) fn among(nodes: &[Node]) -> Self {
        match nodes {
            [] => Self::Missing,
            [node] => Self::Engram(*node),
            _ => Self::Ambiguous(nodes.iter().copied().take(Self::MAX_RIVALS).collect()),
        }
    }

    /// Returns the engram that the link is followed to.
    pub fn node(&self) -> Option<Node> {
        match self {
            Self::Engram(node) => Some(*node),
            Self::Ambiguous(nodes) => nodes.first().copied(),
            _ => None,
        }
    }
}
