//! From the name that someone gives an engram to that engram.

use engram_graph::{Graph, Node};
use engram_model::{Manifest, text::excerpt};

use crate::{Error, caller::Caller, domain::Domain};

/// How much of a name that was not found an error repeats.
const SHOWN_ID_LENGTH: usize = 200;
const MAX_SUGGESTIONS: usize = 3;
const MAX_RIVALS_SHOWN: usize = 20;

/// Returns the one engram that `id` names within `domains`, or within all. An `id` is an address, a
/// permalink, a path or a title. A path on disk will do too.
pub(crate) fn find(
    caller: &Caller,
    graph: &Graph<'_>,
    id: &str,
    domains: &[String],
) -> Result<Node, Error> {
    let selected = caller.select(domains)?;
    let mut found = graph.find_within(id, domains);
    if found.is_empty() {
        found.extend(
            selected
                .iter()
                .find_map(|domain| find_on_disk(graph, domain, id)),
        );
    }
    let id = excerpt(id, SHOWN_ID_LENGTH);
    match found[..] {
        [node] => Ok(node),
        [] if id.eq_ignore_ascii_case(Manifest::PATH) => Err(Error::invalid(
            "a manifest is no engram; open the file in an editor",
        )),
        [] => {
            let alike = graph.suggest(&id, MAX_SUGGESTIONS).into_iter();
            let nearest = alike.map(|node| graph.address(node).to_string()).collect();
            Err(Error::NotFound { id, nearest })
        }
        _ => {
            let describe =
                |&node: &Node| format!("{} ({})", graph.address(node), graph.summary(node).path);
            let rivals = found.iter().take(MAX_RIVALS_SHOWN).map(describe).collect();
            Err(Error::Ambiguous { id, rivals })
        }
    }
}

fn find_on_disk(graph: &Graph<'_>, domain: &Domain, file: &str) -> Option<Node> {
    let file = dunce::canonicalize(file).ok()?;
    let path = file.strip_prefix(domain.folder.root()).ok()?.to_str()?;
    graph.at(&domain.name, &path.replace('\\', "/"))
}
