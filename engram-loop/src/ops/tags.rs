//! Counts the tags in use.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use crate::{Error, caller::Caller};

/// A tag and its use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TagCount {
    /// The tag as written.
    pub tag: String,
    /// How many engrams have it, in their frontmatter or their text.
    pub count: usize,
}

pub(crate) fn tags(caller: &Caller, domains: &[String]) -> Result<Vec<TagCount>, Error> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for domain in caller.select(domains)? {
        for engram in caller.engrams(domain)?.iter() {
            for tag in engram.all_tags() {
                *counts.entry(tag).or_default() += 1;
            }
        }
    }
    let mut tags: Vec<_> = counts
        .into_iter()
        .map(|(tag, count)| TagCount { tag, count })
        .collect();
    tags.sort_by_key(|tag| Reverse(tag.count));
    Ok(tags)
}
