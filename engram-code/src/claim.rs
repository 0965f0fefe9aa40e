//! Divides an engram into claims, each of which has a baseline of its own.

use std::{ops::Range, sync::Arc};

use engram_model::{Checksum, Engram, LinkForm, text::squeeze};

use crate::{
    file_kind::is_config,
    mention::{Mention, add_mentions, mentions},
};

/// The frontmatter field that adds anchors.
const CODE_FIELD: &str = "code";
/// The key that every file has.
const ANY_PATH: &str = "any path";
/// The key of the files that may state a release.
const ANY_CONFIG: &str = "any config";
/// A block with more mentions is a listing or a pasted log. Only its first ones count.
const MAX_MENTIONS: usize = 40;
/// How much of a block is read.
const MAX_CLAIM_BYTES: usize = 4000;

/// One paragraph, bullet, row or code block of an engram, or one entry of its `code` field.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// Stays the same until the claim is reworded or its engram is verified. It does not depend on
    /// the engram's path, title, tags or links.
    pub fingerprint: Checksum,
    pub(crate) text: String,
    /// Whether it is a code block, whose words are no statement.
    pub(crate) is_listing: bool,
    pub(crate) mentions: Vec<Mention>,
    /// What the title and the `code` field name. Each claim of the engram is about these too.
    pub(crate) subjects: Arc<[Mention]>,
}

/// Returns those claims of `engram` that may be about code.
pub fn claims(engram: &Engram) -> Vec<Claim> {
    let renewal = renewal(engram);
    let mut subjects = mentions(&engram.summary().title);
    let mut claims = Vec::new();
    let mut add = |line: usize, text: String, mut mentions: Vec<Mention>| {
        mentions.truncate(MAX_MENTIONS);
        claims.push(Claim {
            line,
            fingerprint: Checksum::of(format!("{renewal}\n{text}")),
            is_listing: text.starts_with("```") || text.starts_with("~~~"),
            text,
            mentions,
            subjects: Arc::default(),
        });
    };

    if let Some(field) = engram.field(CODE_FIELD) {
        let scalars = field.value.scalars().into_iter();
        for entry in scalars.flat_map(|scalar| scalar.split(", ")) {
            let mut named = Vec::new();
            add_mentions(entry, true, &mut named);
            named.push(Mention::Path(entry.trim().to_owned()));
            subjects.extend(named.iter().cloned());
            // Two engrams that list one file say different things about it.
            let stamp = stamp(engram, "generated");
            add(field.line, format!("{entry} {stamp}"), named);
        }
    }
    let asides = asides(engram);
    let starts = engram.block_starts();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied();
        let text = statement(engram, start..end.unwrap_or(engram.text().len()), &asides);
        let named = mentions(&text.replace("```", ""));
        let is_heading = text.starts_with('#');
        if !is_heading && (!named.is_empty() || !subjects.is_empty()) {
            add(engram.lines().line_of(start), text, named);
        }
    }

    subjects.truncate(MAX_MENTIONS);
    let subjects: Arc<[Mention]> = subjects.into();
    for claim in &mut claims {
        claim.subjects = Arc::clone(&subjects);
    }
    claims
}

impl Claim {
    /// Returns the keys of which a changed file must have one to bear on the claim. A file's keys
    /// are its tokens, and [`keys_of_path`].
    pub fn keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for mention in self.topics() {
            match mention {
                Mention::Name(name) => keys.extend(name.keys()),
                Mention::Path(pattern) if pattern.contains('*') => keys.push(ANY_PATH),
                Mention::Path(path) => keys.extend(path.split('/').rfind(|name| !name.is_empty())),
                Mention::Version(_) => keys.push(ANY_CONFIG),
            }
        }
        keys
    }

    /// Returns the tokens by which the claim points at the files that define a common name.
    pub fn owners(&self) -> impl Iterator<Item = &str> {
        self.topics()
            .into_iter()
            .filter_map(|mention| match mention {
                Mention::Name(name) => name.owner.as_deref(),
                Mention::Path(_) | Mention::Version(_) => None,
            })
    }

    /// Returns what the claim is about: what it names, and the subjects of its engram.
    pub(crate) fn topics(&self) -> Vec<&Mention> {
        let mut topics = Vec::new();
        for mention in self.mentions.iter().chain(&*self.subjects) {
            if !topics.contains(&mention) {
                topics.push(mention);
            }
        }
        topics
    }
}

/// Returns the keys that a file has by its path. See [`Claim::keys`].
pub fn keys_of_path(path: &str) -> impl Iterator<Item = &str> {
    let kinds = [Some(ANY_PATH), is_config(path).then_some(ANY_CONFIG)];
    path.split('/').chain(kinds.into_iter().flatten())
}

/// Returns a text that changes when someone vouches for all of the engram's claims. A successor
/// vouches for the lines that it keeps.
fn renewal(engram: &Engram) -> String {
    let mut renewal = stamp(engram, "verified") + &stamp(engram, "last_verified");
    let mut links = engram.summary().links.iter();
    if links.any(|link| link.is_typed() && link.relation() == "supersedes") {
        renewal += &stamp(engram, "generated");
    }
    renewal
}

fn stamp(engram: &Engram, key: &str) -> String {
    let field = engram.field(key);
    field
        .map(|field| field.value.to_string())
        .unwrap_or_default()
}

/// Returns the spans of the links to other notes, in order. They change when those notes move.
fn asides(engram: &Engram) -> Vec<Range<usize>> {
    let text = engram.text();
    let mut spans = Vec::new();
    for link in &engram.summary().links {
        let mut span = link.span.clone();
        if matches!(link.form, LinkForm::Wiki | LinkForm::Embed) {
            // A repair may also add a label, or correct the heading.
            span.end += text[span.end..].find("]]").unwrap_or_default();
        }
        spans.push(span);
    }
    spans.sort_by_key(|span| span.start);
    spans
}

/// Returns the words of the block at `span`, without its links, its tags and its list marker.
fn statement(engram: &Engram, span: Range<usize>, asides: &[Range<usize>]) -> String {
    let text = engram.text();
    let end = text.floor_char_boundary(span.end.min(span.start + MAX_CLAIM_BYTES));
    let mut kept = String::new();
    let mut position = span.start;
    let first_aside = asides.partition_point(|aside| aside.start < span.start);
    for aside in asides[first_aside..]
        .iter()
        .take_while(|aside| aside.end <= end)
    {
        kept += text.get(position..aside.start).unwrap_or_default();
        position = position.max(aside.end);
    }
    kept += &text[position..end];

    let is_tag = |word: &&str| {
        word.strip_prefix('#')
            .is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    let is_marker = |word: &&str| {
        let number = word.trim_end_matches(['.', ')']);
        matches!(*word, "-" | "*" | "+" | ">") || (number != *word && number.parse::<u32>().is_ok())
    };
    let is_category = |word: &&str| word.starts_with('[') && word.ends_with(']');
    let words = kept.split_whitespace().filter(|word| !is_tag(word));
    let words: Vec<&str> = words
        .skip_while(|word| is_marker(word) || is_category(word))
        .collect();
    let is_relation = matches!(words[..], [_, "[[]]"]);
    if is_relation {
        return String::new();
    }
    squeeze(&words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprints(path: &str, text: &str) -> Vec<Checksum> {
        let claims = claims(&Engram::parse(path, text.as_bytes()));
        claims.iter().map(|claim| claim.fingerprint).collect()
    }

    #[test]
    fn a_move_a_tag_or_a_mended_link_keeps_the_fingerprint() {
        let before = "# Kiln\n- [fact] `fire` is slow, see [[Old]] and [this](old.md)\n";
        let after = "---\ntags: [a]\n---\r\n# Oven\r\n\r\n\
                     * [gotcha] `fire` is slow,\r\n  see [[New|Old]] and [this](a/new.md) #heat\r\n";
        assert_eq!(fingerprints("a.md", before).len(), 1);
        assert_eq!(fingerprints("a.md", before), fingerprints("b/c.md", after));
    }

    #[test]
    fn a_verification_changes_every_fingerprint() {
        let body = "- `fire` is slow\n";
        let verified = format!("---\nverified: {{ by: a, at: 2026-01-01 }}\n---\n{body}");
        assert_ne!(fingerprints("a.md", body), fingerprints("a.md", &verified));
    }

    #[test]
    fn a_correction_changes_only_its_own_fingerprint() {
        let before = fingerprints("a.md", "- `fire` is slow\n- `vent` is loud\n");
        let after = fingerprints("a.md", "- `fire` is slow\n- `vent` is quiet\n");
        assert_eq!(before[0], after[0]);
        assert_ne!(before[1], after[1]);
    }
}
