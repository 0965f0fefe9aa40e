//! The part of the briefing that lists titles, so that an agent knows what there is to ask for.

use engram_loop::{Memory, Route};
use engram_model::text::excerpt;

use crate::{hook::quoted, log::tolerate};

/// The most bytes of all titles together.
pub(super) const BUDGET: usize = 3000;
/// The most domains whose titles are listed.
const MAX_DOMAINS: usize = 6;
/// More titles than this never fit.
const MAX_TITLES: usize = 200;
/// The most characters of a title or of a domain's name.
const MAX_TITLE_CHARS: usize = 100;
/// The bytes that a list's heading takes beside the domain's name.
const HEADING_RESERVE: usize = 80;

/// Lists the titles of the first domains in at most `budget` bytes. What a small domain leaves of
/// its share goes to the larger ones.
pub(super) fn titles(memory: &Memory, routes: &[Route], budget: usize) -> String {
    let mut domains = Vec::new();
    for route in routes.iter().take(MAX_DOMAINS) {
        let listed = tolerate(
            memory.useful_titles(&route.name, MAX_TITLES),
            "the briefing lists no titles",
        );
        domains.extend(listed.map(|(total, titles)| (&route.name, total, titles)));
    }
    domains.sort_by_key(|&(_, total, _)| total);

    let mut text = String::new();
    for (position, (name, total, titles)) in domains.iter().enumerate() {
        let share = budget.saturating_sub(text.len()) / (domains.len() - position);
        text += &list(&excerpt(name, MAX_TITLE_CHARS), *total, titles, share);
    }
    text
}

fn list(name: &str, total: usize, titles: &[(String, bool)], budget: usize) -> String {
    let mut room = budget.saturating_sub(HEADING_RESERVE + name.len());
    let mut shown = Vec::new();
    for (title, is_contradicted) in titles {
        let mut title = quoted(title, MAX_TITLE_CHARS);
        if *is_contradicted {
            title += " (contradicted)";
        }
        let Some(rest) = room.checked_sub(title.len() + 1) else {
            break;
        };
        room = rest;
        shown.push(title);
    }
    let heading = match shown.len() {
        0 => return String::new(),
        count if count == total => format!("Titles in {name}"),
        count => format!("The {count} most useful of {total} titles in {name}"),
    };
    format!("\n{heading}:\n{}\n", shown.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    const FILES: [(&str, &str); 4] = [
        ("clay.md", "# Clay"),
        ("glaze.md", "# Glaze"),
        ("kiln.md", "---\nsalience: 9\n---\n# Kiln"),
        ("old.md", "---\nstatus: archived\n---\n# Old"),
    ];

    fn titles_within(budget: usize) -> String {
        let fixture = Fixture::new(&FILES);
        let memory = fixture.memory();
        titles(&memory, &memory.routes(), budget)
    }

    #[test]
    fn a_small_domain_has_all_its_current_titles_listed() {
        assert_eq!(
            titles_within(BUDGET),
            "\nTitles in kb:\n\"Kiln\"\n\"Clay\"\n\"Glaze\"\n"
        );
    }

    #[test]
    fn a_large_domain_has_its_most_useful_titles_listed() {
        let text = titles_within(HEADING_RESERVE + 12);

        assert_eq!(text, "\nThe 1 most useful of 3 titles in kb:\n\"Kiln\"\n");
    }
}
