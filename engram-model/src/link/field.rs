//! Finds the links in a frontmatter value.

use super::{
    syntax::{Found, MAX_LINK_BYTES, scan},
    types::{Link, LinkForm},
};
use crate::{
    date::Date,
    dialect::Dialect,
    frontmatter::Field,
    text::{Lines, strip_md},
};

/// How far past the previous link the source of the next is sought. Without a bound, a long value
/// whose links are all escaped would take quadratic time.
const MAX_SEARCH_BYTES: usize = 8 * MAX_LINK_BYTES;

/// Adds the links to notes in `field` to `links`, with its key as their type.
pub(crate) fn find_in_field(
    field: &Field,
    text: &str,
    lines: &Lines,
    dialect: Dialect,
    links: &mut Vec<Link>,
) {
    if !can_hold_links(field) {
        return;
    }
    let mut unsearched = field.place.map_or(0..0, |place| place.after_colon());
    for scalar in field.value.scalars() {
        let mut all_found = scan(scalar, 0, &[], dialect);
        if dialect == Dialect::Logseq && field.key == "tags" && all_found.is_empty() {
            let name = scalar.trim_start_matches('#');
            let span = scalar.len() - name.len()..scalar.len();
            let link = Some(Link::new(LinkForm::Tag, name.to_owned(), span));
            all_found.push(Found {
                whole: 0..scalar.len(),
                link,
            });
        }
        for Found { whole, link } in all_found {
            let Some(mut link) = link else {
                continue;
            };
            if link.is_url() && strip_md(&link.target).is_none() {
                continue;
            }
            link.kind.clone_from(&field.key);

            // The link's span counts from the start of the scalar. To place it in the file, look
            // for the same characters there, which fails if YAML escapes any of them.
            let search_end = unsearched.end.min(unsearched.start + MAX_SEARCH_BYTES);
            let nearby = &text[unsearched.start..text.floor_char_boundary(search_end)];
            if let Some(offset) = nearby.find(&scalar[whole.clone()]) {
                let start = unsearched.start + offset;
                let target_start = start + link.span.start - whole.start;
                link.span = target_start..target_start + link.span.len();
                link.line = lines.line_of(start);
                unsearched.start = start + whole.len();
            } else {
                link.span = 0..0;
                link.line = field.line;
            }
            links.push(link);
        }
    }
}

/// Titles, aliases and records of findings only quote links, and `[[2026-06-01]]` is a way to write a date.
fn can_hold_links(field: &Field) -> bool {
    let is_date = field
        .value
        .as_str()
        .is_some_and(|value| value.starts_with("[[") && value.parse::<Date>().is_ok());
    !is_date
        && !matches!(
            field.key.as_str(),
            "title" | "alias" | "evolve_ack" | "merge_conflicts"
        )
}
