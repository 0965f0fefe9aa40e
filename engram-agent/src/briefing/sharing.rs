//! The lines of a briefing on what is shared through git. They are for this machine's own agent.

use std::path::Path;

use engram_loop::Memory;
use engram_model::text::{count, excerpt};

use super::MAX_NAME_CHARS;

/// The lines share the little room between the briefing's budget and the harnesses' limit.
const MAX_LINES: usize = 2;

/// Names the domains in the `project`'s checkout that are not registered, and those in which the
/// team's changes wait.
#[doc(hidden)]
pub fn sharing_lines(memory: &Memory, project: &Path) -> String {
    let mut sentences = memory.unregistered_domains(project);
    let waiting = memory.roots().filter_map(|(name, _)| {
        let unshared = memory
            .unshared(name)
            .filter(|unshared| unshared.incoming > 0)?;
        Some(format!(
            "the team has changed {} in {}; `engram share` brings that in",
            count(unshared.incoming, "note"),
            excerpt(name, MAX_NAME_CHARS)
        ))
    });
    sentences.extend(waiting.take(MAX_LINES));
    sentences.truncate(MAX_LINES);
    sentences
        .iter()
        .map(|sentence| format!("Sharing: {sentence}.\n"))
        .collect()
}
