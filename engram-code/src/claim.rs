//! Divides an engram into claims, each of which has a baseline of its own.

use std::ops::Range;

use engram_model::{Checksum, Engram};

use crate::{
    file_kind::is_config,
    mention::{Mention, add_mentions, mentions},
    sentence::Sentences,
};

/// The frontmatter field that adds anchors.
const CODE_FIELD: &str = "code";
/// The key that every file has.
const ANY_PATH: &str = "any path";
/// The key of the files that may state a release.
const ANY_CONFIG: &str = "any config";
/// A sentence with more mentions is a listing or a pasted log. Only its first ones count.
const MAX_MENTIONS: usize = 40;
/// How many mentions a claim takes from each of the title, its heading and the text before it.
const MAX_CONTEXT_MENTIONS: usize = 8;

/// One sentence or line of code of an engram, or one entry of its `code` field.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// Stays the same until the claim is reworded or its engram is verified. It does not depend on
    /// the engram's path, title, tags or links.
    pub fingerprint: Checksum,
    pub(crate) text: String,
    /// Whether it is in a code block, whose words are no statement.
    pub(crate) is_listing: bool,
    /// What it names, followed by what only the title names.
    pub(crate) mentions: Vec<Mention>,
    /// What else it may be about, as in "It waits for 30 seconds". Other claims name these.
    pub(crate) context: Vec<Mention>,
}

/// Returns those claims of `engram` that may be about code.
pub fn claims(engram: &Engram) -> Vec<Claim> {
    let mut reader = Reader {
        verifications: verifications(engram),
        claims: Vec::new(),
    };
    let mut subjects = Vec::new();
    if let Some(field) = engram.field(CODE_FIELD) {
        let scalars = field.value.scalars().into_iter();
        for entry in scalars.flat_map(|scalar| scalar.split(", ")) {
            let mut named = vec![Mention::Path(entry.trim().to_owned())];
            add_mentions(entry, true, &mut named);
            subjects.extend(named.iter().cloned());
            reader.add(field.line, entry, named, &[]);
        }
    }
    let mut in_title = mentions(&engram.summary().title);
    in_title.truncate(MAX_CONTEXT_MENTIONS);
    subjects.splice(..0, in_title.iter().cloned());
    reader.read_body(engram, &subjects);

    // A title has no baseline, since a move changes it. The first claim stands in for it.
    let mut claims = reader.claims;
    in_title.retain(|mention| !claims.iter().any(|claim| claim.mentions.contains(mention)));
    if let Some(first) = claims.first_mut() {
        first.mentions.append(&mut in_title);
    }
    claims
}

struct Reader {
    verifications: String,
    claims: Vec<Claim>,
}

impl Reader {
    fn read_body(&mut self, engram: &Engram, subjects: &[Mention]) {
        let sentences = Sentences::of(engram);
        let mut in_heading = Vec::new();
        let mut in_outer_bullet = Vec::new();
        for span in blocks(engram) {
            let block = &engram.text()[span.clone()];
            let is_heading =
                block.starts_with('#') && block.trim_start_matches('#').starts_with(' ');
            let is_listing = ["```", "~~~"]
                .iter()
                .any(|fence| block.trim_start().starts_with(fence));
            let is_nested = block.starts_with([' ', '\t']);
            if !is_nested {
                in_outer_bullet.clear();
            }
            if is_heading {
                in_heading.clear();
            }
            if block.starts_with("# ") {
                continue;
            }
            let mut in_block = Vec::new();
            for (line, text) in sentences.within(span, is_listing) {
                let named = mentions(&text);
                let context = [subjects, &in_heading, &in_outer_bullet, &in_block];
                if let Some(claim) = self.add(line, &text, named.clone(), &context) {
                    claim.is_listing = is_listing;
                }
                // The nearest come first, since only some are passed on.
                in_block.splice(..0, named);
                in_block.truncate(MAX_CONTEXT_MENTIONS);
            }
            if is_heading {
                in_heading = in_block;
            } else if !is_nested {
                in_outer_bullet = in_block;
            }
        }
    }

    /// Adds a claim unless it is about no code, and returns it.
    fn add(
        &mut self,
        line: usize,
        text: &str,
        mut mentions: Vec<Mention>,
        context: &[&[Mention]],
    ) -> Option<&mut Claim> {
        mentions.truncate(MAX_MENTIONS);
        let context = context
            .iter()
            .flat_map(|named| named.iter().take(MAX_CONTEXT_MENTIONS));
        let context: Vec<Mention> = context.cloned().collect();
        if mentions.is_empty() && context.is_empty() {
            return None;
        }
        self.claims.push(Claim {
            line,
            fingerprint: Checksum::of(format!("{}\n{text}", self.verifications)),
            text: text.to_owned(),
            is_listing: false,
            mentions,
            context,
        });
        self.claims.last_mut()
    }
}

fn blocks(engram: &Engram) -> impl Iterator<Item = Range<usize>> {
    let starts = engram.block_starts();
    let ends = starts.iter().copied().skip(1).chain([engram.text().len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end)
}

/// Returns a text that changes when someone verifies the engram.
fn verifications(engram: &Engram) -> String {
    let fields = ["verified", "last_verified"].map(|key| engram.field(key));
    fields
        .iter()
        .flatten()
        .map(|field| field.value.to_string())
        .collect()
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

    /// Returns what the claim names, and its context.
    pub(crate) fn topics(&self) -> Vec<&Mention> {
        let mut topics = Vec::new();
        for mention in self.mentions.iter().chain(&self.context) {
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
    fn a_sentence_that_is_added_leaves_the_others_as_they_were() {
        let before = fingerprints("a.md", "`fire` is slow\n");
        for after in [
            "`fire` is slow. See [[Vents]].\n",
            "`fire` is slow\nAsk first\n",
        ] {
            assert_eq!(fingerprints("a.md", after)[0], before[0], "{after}");
        }
    }

    #[test]
    fn a_verification_changes_every_fingerprint() {
        let body = "- `fire` is slow\n";
        let verified = format!("---\nverified: {{ by: a, at: 2026-01-01 }}\n---\n{body}");
        assert_ne!(fingerprints("a.md", body), fingerprints("a.md", &verified));
    }

    #[test]
    fn a_correction_changes_only_its_own_fingerprint() {
        let before = fingerprints("a.md", "`fire` is slow.\n`vent` is loud.\n");
        let after = fingerprints("a.md", "`fire` is slow.\n`vent` is quiet.\n");
        assert_eq!(before[0], after[0]);
        assert_ne!(before[1], after[1]);
    }
}
