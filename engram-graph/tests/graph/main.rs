//! Link resolution and the plans that span engrams.

mod creating;
mod finding;
mod growth;
mod lineage;
mod relocating;
mod resolving;

use std::collections::BTreeMap;

use engram_graph::{Graph, Node, Plan, PlanError, Signature};
use engram_model::{Address, Date, Engram};

/// The day on which every plan is made.
const TODAY: &str = "2026-06-10";
/// Stands for the text of a deleted file.
const DELETED: &str = "-";

/// The new text of each changed file, by `domain/path`.
type Changed = BTreeMap<String, String>;

/// The files of the domains `a` and `b`, by `domain/path`.
struct Files(BTreeMap<String, Engram>);

impl Files {
    fn new(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let mut engrams = BTreeMap::new();
        for (name, text) in files {
            let name = name.as_ref();
            let (_, path) = name.split_once('/').unwrap();
            engrams.insert(
                name.to_owned(),
                Engram::parse(path, text.as_ref().as_bytes()),
            );
        }
        Self(engrams)
    }

    fn graph(&self) -> Graph<'_> {
        Graph::new(["a", "b"].map(|domain| {
            let prefix = format!("{domain}/");
            let files = self.0.iter().filter(|(name, _)| name.starts_with(&prefix));
            (domain, files.map(|(_, engram)| engram.summary()).collect())
        }))
    }

    /// Returns what the plan that `make` builds would change.
    fn plan(
        &self,
        make: impl FnOnce(&mut Plan<'_>) -> Result<Address, PlanError>,
    ) -> Result<Changed, PlanError> {
        let graph = self.graph();
        let signature = Signature::new("human:test", day(TODAY), "2026-06-10T09:00:00Z");
        let load = |domain: &str, path: &str| {
            Ok(self
                .0
                .get(&format!("{domain}/{path}"))
                .map(Engram::to_bytes))
        };
        let mut plan = Plan::new(&graph, &signature, &load);
        make(&mut plan)?;
        let (changes, _) = plan.finish("test");
        let mut changed = Changed::new();
        for file in changes.files() {
            let text = match &file.after {
                Some(bytes) => String::from_utf8(bytes.clone()).unwrap(),
                None => DELETED.to_owned(),
            };
            changed.insert(format!("{}/{}", file.domain, file.path), text);
        }
        Ok(changed)
    }
}

fn day(text: &str) -> Date {
    text.parse().unwrap()
}

/// Returns the `domain/path` of `node`.
fn name(graph: &Graph<'_>, node: Node) -> String {
    format!("{}/{}", graph.domain(node), graph.summary(node).path)
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} does not contain {part:?}");
}

#[track_caller]
fn assert_ends_with(text: &str, end: &str) {
    assert!(text.ends_with(end), "{text:?} does not end with {end:?}");
}
