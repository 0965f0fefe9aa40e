//! What a rule sees, and what it reports.

use engram_graph::{Graph, Node};
use engram_model::{Date, Engram, Standing, Summary, text::excerpt};

use crate::{Corpus, fix::Fix};

/// One domain, within the graph of all.
pub(crate) struct Context<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) graph: &'a Graph<'a>,
    /// By node.
    pub(crate) engrams: &'a [&'a Engram],
    /// By node, from [`standing`]. Every rule asks, so it is worked out once.
    pub(crate) standings: &'a [Option<Standing>],
    pub(crate) today: Date,
    /// Whether a domain has a file at a path, such as an ignored note.
    pub(crate) exists: &'a (dyn Fn(&str, &str) -> bool + Sync),
}

impl<'a> Context<'a> {
    pub(crate) fn engram(&self, node: Node) -> &'a Engram {
        self.engrams[node.index()]
    }

    pub(crate) fn summary(&self, node: Node) -> &'a Summary {
        self.graph.summary(node)
    }

    pub(crate) fn at(&self, path: &str) -> Option<Node> {
        self.graph.at(&self.corpus.name, path)
    }

    /// Whether `node` is a note of its own: no template, listing or journal entry.
    pub(crate) fn is_note(&self, node: Node) -> bool {
        self.standings[node.index()].is_some()
    }

    /// Whether `node` claims something, and so can be held to it.
    pub(crate) fn is_settled(&self, node: Node) -> bool {
        self.standings[node.index()].is_some_and(|standing| standing != Standing::Tentative)
    }

    pub(crate) fn is_live(&self, node: Node) -> bool {
        self.standings[node.index()] == Some(Standing::Live)
    }

    /// `STATE.md`, in a domain that keeps a journal.
    pub(crate) fn state(&self) -> Option<Node> {
        self.at("STATE.md")
            .filter(|_| self.corpus.manifest.is_on("journal"))
    }

    /// The state's outer bullets, each with its line and how it is known.
    pub(crate) fn state_lines(
        &self,
    ) -> Vec<(Node, usize, &'a str, Option<engram_model::Provenance>)> {
        let Some((node, engram)) = self.state().map(|node| (node, self.engram(node))) else {
            return Vec::new();
        };
        let outer = engram
            .bullets()
            .filter(|(span, _)| !engram.text()[span.start..].starts_with([' ', '\t']));
        outer
            .map(|(span, text)| {
                (
                    node,
                    engram.lines().line_of(span.start),
                    text,
                    engram_model::Provenance::of_line(text).map(|(known, _)| known),
                )
            })
            .collect()
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> {
        self.graph.nodes_in(&self.corpus.name)
    }

    pub(crate) fn settled(&self) -> impl Iterator<Item = Node> {
        self.nodes().filter(|&node| self.is_settled(node))
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = Node> {
        self.nodes().filter(|&node| self.is_live(node))
    }

    /// Whether the two are tied by supersession, a summary or a split, and so are meant to be alike.
    pub(crate) fn share_lineage(&self, a: Node, b: Node) -> bool {
        let is_lineage = |from, to| {
            self.graph.outbound(from).iter().any(|edge| {
                edge.to == to && engram_graph::converse(&edge.link.relation()).is_some()
            })
        };
        is_lineage(a, b) || is_lineage(b, a)
    }

    pub(crate) fn windows_overlap(&self, a: Node, b: Node) -> bool {
        self.summary(a).window.overlaps(self.summary(b).window)
    }

    pub(crate) fn first_body_line(&self, node: Node) -> usize {
        let engram = self.engram(node);
        engram
            .block_starts()
            .first()
            .map_or(1, |&start| engram.lines().line_of(start))
    }

    /// The line of the first of these frontmatter keys, or 1.
    pub(crate) fn line_of(&self, node: Node, keys: &[&str]) -> usize {
        keys.iter()
            .find_map(|key| self.engram(node).field(key))
            .map_or(1, |field| field.line)
    }

    /// How evidence names an engram: by path, or by address if it is in another domain.
    pub(crate) fn name(&self, node: Node) -> String {
        if self.graph.domain(node) == self.corpus.name {
            self.summary(node).path.clone()
        } else {
            self.graph.address(node).to_string()
        }
    }

    pub(crate) fn names(&self, nodes: &[Node]) -> String {
        let shown: Vec<_> = nodes.iter().take(3).map(|&node| self.name(node)).collect();
        match nodes.len() - shown.len() {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }
}

/// The standing of a note; none for a template, a listing, or a journal entry or state.
pub(crate) fn standing(summary: &Summary, keeps_journal: bool) -> Option<Standing> {
    let is_handover = keeps_journal && summary.is_handover();
    (!summary.is_template() && !summary.is_listing() && !is_handover)
        .then(|| summary.status.standing())
}

/// A finding before it is ranked.
pub(crate) struct Flag {
    pub(crate) subject: Subject,
    pub(crate) line: usize,
    pub(crate) evidence: String,
    pub(crate) action: String,
    /// What must change for an acknowledgement to lapse. It holds no line number and no age. It is the evidence unless
    /// set, and users' notes store its hash, so a rule that rewords its evidence must keep the old words here.
    pub(crate) essence: String,
    /// Orders the findings of one rule, worst first.
    pub(crate) severity: usize,
    /// Other engrams whose acknowledgement counts too.
    pub(crate) others: Vec<Node>,
    pub(crate) fixes: Vec<Fix>,
}

pub(crate) enum Subject {
    Engram(Node),
    File(String),
}

impl From<Node> for Subject {
    fn from(node: Node) -> Self {
        Self::Engram(node)
    }
}

impl Flag {
    pub(crate) fn new(
        subject: impl Into<Subject>,
        line: usize,
        evidence: String,
        action: impl Into<String>,
    ) -> Self {
        let (subject, action, essence) = (subject.into(), action.into(), evidence.clone());
        Self {
            subject,
            line,
            evidence,
            action,
            essence,
            severity: 0,
            others: Vec::new(),
            fixes: Vec::new(),
        }
    }

    pub(crate) fn essence(self, essence: impl ToString) -> Self {
        Self {
            essence: essence.to_string(),
            ..self
        }
    }

    pub(crate) fn severity(self, severity: usize) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn shared_with(self, others: &[Node]) -> Self {
        Self {
            others: others.to_vec(),
            ..self
        }
    }

    pub(crate) fn fixed_by(self, fixes: Vec<Fix>) -> Self {
        Self { fixes, ..self }
    }
}

pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", excerpt(text, 120))
}
