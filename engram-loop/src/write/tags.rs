use std::collections::BTreeMap;

use engram_model::{
    ChangeSet, FileChange, Manifest,
    text::{fold, is_word_char},
};
use serde::Serialize;

use super::{Writer, Written, commit::Planned};
use crate::{Error, Evolve, Memory, Verb};

/// A tag and its use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TagCount {
    /// The tag as written.
    pub tag: String,
    /// How many engrams have it, in their frontmatter or on an observation.
    pub count: usize,
}

impl Memory {
    /// The tags of the named domains, or of all, the most used first.
    pub fn tags(&self, domains: &[String]) -> Result<Vec<TagCount>, Error> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for domain in self.select(domains)? {
            let engrams = domain.folder.read_all(&mut domain.scan()?.1);
            engrams
                .iter()
                .flat_map(|engram| engram.all_tags())
                .for_each(|tag| *counts.entry(tag).or_default() += 1);
        }
        let mut tags: Vec<_> = counts
            .into_iter()
            .map(|(tag, count)| TagCount { tag, count })
            .collect();
        tags.sort_by_key(|tag| std::cmp::Reverse(tag.count));
        Ok(tags)
    }
}

impl Writer<'_> {
    /// Respells `old` as `new` everywhere, and records the alias in the manifest of each domain that had it.
    pub fn merge_tags(&self, old: &str, new: &str) -> Result<Written, Error> {
        let [old, new] = [old, new].map(|tag| tag.trim().trim_start_matches('#'));
        if old == new
            || !new.contains(char::is_alphabetic)
            || new.contains(|c| !is_word_char(c) && !"-_/".contains(c))
        {
            return Err(Error::Invalid(format!(
                "`{new}` can't replace `{old}`; give another tag, of letters, digits, `-`, `_` and `/`"
            )));
        }
        let names = self
            .memory
            .sweep(&Evolve {
                domains: self.domains.clone(),
                ..Evolve::default()
            })?
            .domains;
        self.commit(Verb::MergeTags, || {
            let mut planned = Planned {
                changes: ChangeSet::new(
                    format!("merge the tag {old} into {new}"),
                    &self.memory.scope.actor,
                ),
                ..Planned::default()
            };
            for corpus in self
                .memory
                .corpora(&[])?
                .0
                .iter()
                .filter(|corpus| names.contains(&corpus.name))
            {
                let before = planned.changes.files().len();
                for engram in corpus
                    .engrams
                    .iter()
                    .filter(|engram| engram.all_tags().iter().any(|tag| fold(tag) == fold(old)))
                {
                    let mut edited = engram.clone();
                    match edited.rename_tag(old, new) {
                        Ok(()) => {
                            planned
                                .changes
                                .push(FileChange::update(&corpus.name, engram, &edited))
                        }
                        Err(why) => planned.written.warnings.push(format!(
                            "{} keeps the old tag: {why}",
                            engram.summary().path
                        )),
                    }
                }
                if planned.changes.files().len() > before {
                    let on_disk = self
                        .memory
                        .domain(&corpus.name)?
                        .folder
                        .read(Manifest::PATH)?;
                    let manifest = Manifest::parse(on_disk.as_deref().unwrap_or_default())
                        .with_tag_alias(old, new)?;
                    planned.changes.push(FileChange::new(
                        &corpus.name,
                        Manifest::PATH,
                        on_disk,
                        Some(manifest.to_bytes()),
                    ));
                }
            }
            if planned.changes.is_empty() && planned.written.warnings.is_empty() {
                return Err(Error::Invalid(format!(
                    "no engram has the tag `{old}`; `engram tags list` shows the tags"
                )));
            }
            Ok(planned)
        })
    }
}
