//! Recognises a rename in two versions of a file.

use engram_model::text::decode;
use foldhash::HashSet;

use crate::{
    definition::{Rank, sites},
    source::Source,
    terms::{is_token_char, tokens},
};

/// The share of their tokens that two definitions must have in common to be one under two names.
const MIN_LIKENESS: f32 = 0.6;
/// A definition or a line with fewer tokens than this is like too many others.
const MIN_TOKENS: usize = 4;
/// With more new tokens than this, the file was rewritten and nothing was merely renamed.
const MAX_NEW_TOKENS: usize = 500;

/// Returns what has taken the place of `name` between two versions of the file at `path`.
pub fn new_name(name: &str, path: &str, before: &[u8], after: &[u8]) -> Option<String> {
    let before = Source::new(path, decode(before));
    let after = Source::new(path, decode(after));
    let site = sites(&before, name).max_by_key(|site| (site.rank, usize::MAX - site.line))?;
    let line = before.line(site.line);
    // A short line that only uses a name, such as an import, is like many others.
    let is_telling =
        site.rank > Rank::Used || line.contains(['"', '\'']) || tokens(line).count() > MIN_TOKENS;
    if let Some(found) = in_same_line(name, line, &before, &after).filter(|_| is_telling) {
        return Some(found);
    }

    let old_tokens: HashSet<&str> = tokens(&before.code).collect();
    let mut new_tokens: Vec<&str> = tokens(&after.code).collect();
    new_tokens.retain(|token| !old_tokens.contains(token));
    new_tokens.sort_unstable();
    new_tokens.dedup();
    if site.rank != Rank::Defined || new_tokens.len() > MAX_NEW_TOKENS {
        return None;
    }
    let mut best = None;
    let mut best_likeness = MIN_LIKENESS;
    for candidate in new_tokens {
        for new_site in sites(&after, candidate).filter(|site| site.rank == Rank::Defined) {
            let likeness = likeness((site.body(), name), (new_site.body(), candidate));
            if likeness >= best_likeness {
                best = Some(candidate.to_owned());
                best_likeness = likeness;
            }
        }
    }
    best
}

/// Looks for the one new line that is `line` with another word in place of `name`.
fn in_same_line(name: &str, line: &str, before: &Source, after: &Source) -> Option<String> {
    let (start, end) = line.split_once(name)?;
    if !start.contains(is_token_char) && !end.contains(is_token_char) {
        return None;
    }
    let is_part =
        |character| is_token_char(character) || character == '-' || name.contains(character);
    let mut found = (0..after.line_count()).filter_map(|number| {
        let middle = after.line(number).strip_prefix(start)?.strip_suffix(end)?;
        let is_new = middle.chars().all(is_part) && sites(before, middle).next().is_none();
        (is_new && !middle.is_empty()).then_some(middle)
    });
    let first = found.next()?;
    found.all(|other| other == first).then(|| first.to_owned())
}

/// Returns the Jaccard index of the tokens of two definitions, each given with its own name.
fn likeness(first: (&str, &str), second: (&str, &str)) -> f32 {
    let [first, second] = [first, second].map(|(body, name)| {
        tokens(body)
            .filter(|token| *token != name)
            .collect::<HashSet<_>>()
    });
    let all = first.union(&second).count();
    if all < MIN_TOKENS {
        return 0.0;
    }
    first.intersection(&second).count() as f32 / all as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed(name: &str, before: &str, after: &str) -> Option<String> {
        new_name(name, "a.py", before.as_bytes(), after.as_bytes())
    }

    #[test]
    fn a_flag_is_followed_within_its_line() {
        let found = renamed(
            "--hot",
            "add('--hot')\nadd('--wet')",
            "add('--wet')\nadd('--very-hot')",
        );
        assert_eq!(found.as_deref(), Some("--very-hot"));
    }

    #[test]
    fn a_function_with_a_new_signature_is_followed_by_its_body() {
        let body = "    heat(cone)\n    wait(hours)\n    cool(rate)\n";
        let before = format!("def fire(cone):\n{body}");
        let after = format!("def glaze(pot):\n    dip(pot)\ndef bake(cone, hours):\n{body}");
        assert_eq!(renamed("fire", &before, &after).as_deref(), Some("bake"));
    }

    #[test]
    fn a_removal_is_no_rename() {
        let before = "def fire(cone):\n    heat(cone)\ndef vent(cone):\n    pass\n";
        assert_eq!(renamed("fire", before, "def vent(cone):\n    pass\n"), None);
    }
}
