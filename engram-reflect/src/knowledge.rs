use std::collections::HashMap;

use engram_graph::{Graph, Node};
use engram_model::{Checksum, Date, Engram, text::squeeze};

use crate::{ReflectError, page::Source};

/// The engrams of the pages' own domain, which are the only sources that they can have.
pub struct Knowledge<'a> {
    pub(crate) graph: Graph<'a>,
    pub(crate) today: Date,
    /// By node.
    says: Vec<Checksum>,
    /// Finds an engram that has moved, where no other says the same.
    by_content: HashMap<Checksum, Option<Node>>,
}

impl<'a> Knowledge<'a> {
    /// The engrams of `domain`, on the day `today`.
    pub fn new(domain: &'a str, engrams: &'a [Engram], today: Date) -> Self {
        let graph = Graph::new([(domain, engrams.iter().map(Engram::summary).collect())]);
        let mut sorted: Vec<_> = engrams.iter().collect();
        sorted.sort_by_key(|engram| &engram.summary().path);
        // Body, status and window are what an engram says; a `verified` stamp is not.
        let say = |engram: &Engram| {
            Checksum::of(format!(
                "{} {:?} {}",
                engram.summary().status,
                [
                    engram.summary().window.valid_from,
                    engram.summary().window.valid_to
                ]
                .map(|day| day.map(Date::day_number).unwrap_or(i32::MIN)),
                squeeze(engram.body())
            ))
        };
        let (says, mut by_content): (Vec<_>, _) =
            (sorted.into_iter().map(say).collect(), HashMap::new());
        graph.nodes().for_each(|node| {
            _ = by_content
                .entry(says[node.index()])
                .and_modify(|only| *only = None)
                .or_insert(Some(node))
        });
        Self {
            graph,
            today,
            says,
            by_content,
        }
    }

    pub(crate) fn checksum(&self, node: Node) -> Checksum {
        self.says[node.index()]
    }

    pub(crate) fn source(&self, node: Node) -> Source {
        Source {
            engram: self.graph.summary(node).path.clone(),
            checksum: Some(self.checksum(node)),
        }
    }

    pub(crate) fn named(&self, id: &str) -> Result<Source, ReflectError> {
        match self.graph.find(id)[..] {
            [node] => Ok(self.source(node)),
            _ => Err(ReflectError::NotFound(format!(
                "a single engram `{id}` in the page's own domain was"
            ))),
        }
    }

    /// The engram that holds in place of `node` today, or `node` itself.
    pub(crate) fn heir(&self, node: Node) -> Node {
        let line = std::iter::successors(Some(node), |&node| {
            self.graph.successors(node).first().copied()
        });
        line.take(100)
            .find(|&node| self.graph.summary(node).is_current(self.today))
            .unwrap_or(node)
    }

    pub(crate) fn locate(&self, source: &Source) -> Option<Node> {
        self.graph
            .find(&source.engram)
            .first()
            .copied()
            .or_else(|| *self.by_content.get(&source.checksum?)?)
    }
}
