//! Link resolution and the plans that span engrams.

mod planning;
mod resolving;

use engram_graph::Graph;
use engram_model::Engram;

/// Files named `domain/path`.
struct Files(Vec<(String, Engram)>);

impl Files {
    fn new(files: &[(&str, &str)]) -> Self {
        let parse = |(name, text): &(&str, &str)| {
            let (domain, path) = name.split_once('/').unwrap();
            (domain.to_owned(), Engram::parse(path, text.as_bytes()))
        };
        Self(files.iter().map(parse).collect())
    }

    fn graph(&self) -> Graph<'_> {
        Graph::new(["a", "b"].map(|name| {
            (
                name,
                self.0
                    .iter()
                    .filter(|(d, _)| d == name)
                    .map(|(_, e)| e.summary())
                    .collect(),
            )
        }))
    }
}
