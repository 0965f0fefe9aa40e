//! Tells when so many links of a domain lead nowhere that the fault is probably not in the links.

use std::slice;

use engram_graph::Node;
use engram_model::{Dialect, Link, text::split_path};

use super::broken_links::BrokenLinks;
use crate::{
    cause::{Cause, MIN_GATHERED},
    context::Context,
};

/// A domain is in doubt if more than one of this many links leads nowhere.
const MIN_LINKS_PER_BROKEN_LINK: usize = 10;
/// A share of fewer links than this says little.
const MIN_LINKS: usize = 20;
/// Even so, this many missing targets are no accident.
const MANY_TARGETS: usize = 8;
/// The likely cause is judged from this many of the missing targets.
const SAMPLE_SIZE: usize = 200;

/// Returns what is probably wrong, if over a tenth of the domain's links are `broken`. A few
/// missing targets prove nothing, however small the domain is.
pub(super) fn suspicion(context: &Context<'_>, broken: &BrokenLinks<'_>) -> Option<Cause> {
    let broken_count: usize = broken.values().map(Vec::len).sum();
    let holders = context.settled();
    let total: usize = holders.map(|node| context.summary(node).links.len()).sum();
    let is_telling =
        broken.len() >= MANY_TARGETS || (broken.len() >= MIN_GATHERED && total >= MIN_LINKS);
    if !is_telling || broken_count * MIN_LINKS_PER_BROKEN_LINK <= total {
        return None;
    }
    let examples = broken.values().step_by(broken.len().div_ceil(SAMPLE_SIZE));
    let sample: Vec<_> = examples
        .map(|links| (links[0].holder, links[0].link))
        .collect();
    let (likely_cause, action) = likely_cause(context, &sample);
    let evidence = format!(
        "{broken_count} of the {total} links in this domain point at nothing, so no link is fixed \
         mechanically; probably {likely_cause}"
    );
    Some(Cause::new("misread", evidence).with_action(action))
}

/// Returns what most links of the `sample` suggest, and what to do about it.
fn likely_cause(context: &Context<'_>, sample: &[(Node, &Link)]) -> (&'static str, &'static str) {
    let most = |test: &dyn Fn(Node, &Link) -> bool| {
        let passing = sample.iter().filter(|(holder, link)| test(*holder, link));
        passing.count() * 2 > sample.len()
    };
    let domains = slice::from_ref(&context.corpus.name);
    let is_a_name = |name: &str| !context.graph.find_within(name, domains).is_empty();
    let has_no_dialect = |holder| context.summary(holder).traits.dialect == Dialect::Markdown;
    let is_in_outline = |holder| context.engram(holder).body().trim_start().starts_with("- ");

    if most(&|_, link| !link.is_url() && link.label.as_deref().is_some_and(is_a_name)) {
        (
            "its links have the label first, as Dendron writes them",
            "Put `dialect: dendron` in the frontmatter of MANIFEST.md",
        )
    } else if most(&|_, link| link.target.contains('/') && is_a_name(split_path(&link.target).1)) {
        (
            "its paths start from another folder than the domain's, or its folders were renamed",
            "Open the folder that its tool opens, or set `dialect` in MANIFEST.md",
        )
    } else if most(&|_, link| link.is_url()) {
        (
            "it is a part of a site or repository, and links to the rest",
            "Open the whole of it, or set `dialect` in MANIFEST.md",
        )
    } else if most(&|holder, _| has_no_dialect(holder) && is_in_outline(holder)) {
        (
            "it is a Logseq graph, where a page needs no file",
            "Put `dialect: logseq` in the frontmatter of MANIFEST.md",
        )
    } else {
        (
            "its links serve as tags for notes that were never written, or it is a part of a \
             larger vault",
            "Open the whole vault, or acknowledge this if the links are meant so",
        )
    }
}
