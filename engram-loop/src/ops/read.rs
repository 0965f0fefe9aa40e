//! Reads one engram, with its links resolved.

use std::{collections::HashMap, ops::Range};

use engram_code::Drift;
use engram_graph::{Graph, Node, Target};
use engram_learn::Strength;
use engram_model::{
    Address, Checksum, Conventions, Date, Engram, Link, Observation, Pin, Problem, Status,
    pasted_data,
};
use serde::Serialize;

use super::find::find;
use crate::{
    Error,
    caller::Caller,
    code,
    ledgers::{
        authorship,
        usage::{Doubts, Strengths},
    },
};

/// What stands in place of a file that was pasted into a note as a `data:` URL.
pub(crate) const LEFT_OUT_DATA: &str = "…left-out…";

/// Which part of an engram to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excerpt {
    /// The whole file.
    #[default]
    Whole,
    /// The section with this heading.
    Section(String),
    /// From the first of these lines to the second, counted from 1.
    Lines(usize, usize),
}

/// An engram, read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// The engram's status.
    pub status: Status,
    /// The tags in its frontmatter.
    pub tags: Vec<String>,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
    /// Whether it holds today.
    pub current: bool,
    /// The engram that has replaced it.
    pub superseded_by: Option<Address>,
    /// Whether it holds two versions of something, from a merge that nobody has settled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_conflict: bool,
    /// The signs that the code has changed under it, unless someone has acknowledged them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<Drift>,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The version of the whole file, for a later edit to expect.
    pub checksum: Checksum,
    /// The text that was asked for. A file that is pasted into it as a `data:` URL is left out,
    /// unless lines were asked for.
    pub content: String,
    /// The line on which `content` starts.
    pub first_line: usize,
    /// The observations in `content`.
    pub observations: Vec<Observation>,
    /// The links in `content`.
    pub links: Vec<LinkView>,
    /// What could not be read as meant.
    pub problems: Vec<Problem>,
    /// What the reader should know of the domain, such as that a change to it was interrupted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// What use has shown, if feedback applies to the engram.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<Strength>,
    /// The text with its pasted files, if `content` lacks any.
    #[serde(skip)]
    whole_content: Option<String>,
    #[serde(skip)]
    conventions: Conventions,
}

/// A link, and what it points at.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LinkView {
    /// The relation, or `links_to`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The target as written.
    pub target: String,
    /// What follows `#` in the target.
    pub anchor: Option<String>,
    /// The text that is shown in the target's place.
    pub label: Option<String>,
    /// The remark after a relation.
    pub context: Option<String>,
    /// The engram that the link points at.
    pub resolved: Option<Address>,
    /// Whether it points at nothing, rather than at an attachment or outside the open domains.
    pub broken: bool,
    /// The link's line.
    pub line: usize,
}

impl Reading {
    /// Returns the text that was asked for with its pasted files, parsed in the domain's dialect.
    pub fn parsed(&self) -> Engram {
        let text = self.whole_content.as_ref().unwrap_or(&self.content);
        Engram::parse_as(&self.path, text.as_bytes(), &self.conventions)
    }

    /// Returns a function that says which engram a link in `content` leads to, given the link's
    /// URL as a markdown renderer sees it.
    pub fn destinations<'a>(&'a self) -> impl Fn(&str) -> Option<&'a Address> {
        let mut by_target = HashMap::new();
        for link in &self.links {
            by_target.entry(link.target.as_str()).or_insert(link);
        }
        move |url| {
            let without_anchor = url.split('#').next().unwrap_or_default().trim();
            let link = by_target
                .get(without_anchor)
                .or_else(|| by_target.get(url))?;
            link.resolved.as_ref()
        }
    }
}

pub(crate) fn read(
    caller: &Caller,
    id: &str,
    domains: &[String],
    excerpt: &Excerpt,
) -> Result<Reading, Error> {
    caller.with_graph(|graph| {
        let node = find(caller, graph, id, domains)?;
        let domain = caller.domain(graph.domain(node))?;
        let path = &graph.summary(node).path;
        let Some(engram) = domain.engram(path)? else {
            return Err(Error::NotFound {
                id: path.clone(),
                nearest: Vec::new(),
            });
        };
        let summary = engram.summary();
        let span = span_of(&engram, excerpt)?;
        let first_line = engram.lines().line_of(span.start);
        let shown_lines = first_line..=engram.lines().line_of(span.end.saturating_sub(1));
        let links = summary.links.iter();
        let observations = engram.observations().iter();
        let successors = graph.successors(node);
        let text = &engram.text()[span];
        let shortened =
            without_pasted_data(text).filter(|_| !matches!(excerpt, Excerpt::Lines(..)));
        if *excerpt == Excerpt::Whole {
            authorship::note_seen(caller, domain, &engram);
        }
        let mut marks = code::marks(caller, domain, &[summary], code::MARK_TIMEOUT);
        Ok(Reading {
            address: graph.address(node),
            path: summary.path.clone(),
            title: graph.title(node).to_owned(),
            status: summary.status.clone(),
            tags: summary.tags.clone(),
            valid_from: summary.window.valid_from,
            valid_to: summary.window.valid_to.or(graph.window(node).valid_to),
            current: summary.is_current(caller.today()),
            superseded_by: successors
                .first()
                .map(|&successor| graph.address(successor)),
            has_conflict: summary.has_conflict,
            is_contradicted: Doubts::new(caller).is_contradicted(&domain.name, path),
            drift: marks.remove(&summary.checksum).unwrap_or_default(),
            notices: domain
                .interruption_notice()
                .into_iter()
                .chain(pin_notice(&engram))
                .collect(),
            checksum: summary.checksum,
            whole_content: shortened.is_some().then(|| text.to_owned()),
            content: shortened.unwrap_or_else(|| text.to_owned()),
            conventions: engram.conventions().clone(),
            first_line,
            observations: observations
                .filter(|observation| shown_lines.contains(&observation.line))
                .cloned()
                .collect(),
            links: links
                .filter(|link| shown_lines.contains(&link.line))
                .map(|link| resolve(graph, node, link))
                .collect(),
            problems: engram.problems().to_vec(),
            strength: Strengths::of(caller, domain).get(summary),
        })
    })
}

/// Says so if the engram looks pinned, and is not.
fn pin_notice(engram: &Engram) -> Option<String> {
    let is_changed = engram.summary().traits.pin == Some(Pin::Changed);
    is_changed.then(|| "it has changed since a person pinned it, so the pin is not in force".into())
}

/// Returns `text` with a mark in place of each pasted file, or `None` if it has none.
fn without_pasted_data(text: &str) -> Option<String> {
    let mut shortened = String::new();
    let mut copied_to = 0;
    for span in pasted_data(text) {
        shortened += &text[copied_to..span.start];
        shortened += LEFT_OUT_DATA;
        copied_to = span.end;
    }
    (copied_to > 0).then(|| shortened + &text[copied_to..])
}

/// Returns the bytes of `engram` that `excerpt` asks for.
fn span_of(engram: &Engram, excerpt: &Excerpt) -> Result<Range<usize>, Error> {
    match excerpt {
        Excerpt::Whole => Ok(0..engram.text().len()),
        Excerpt::Section(heading) => {
            let (_, span) = engram.section(heading)?;
            Ok(span)
        }
        &Excerpt::Lines(first, last) => {
            let lines = engram.lines();
            if !(1..=last.min(lines.count().max(1))).contains(&first) {
                return Err(Error::Invalid(format!(
                    "{} has the lines 1-{}; give a range among them",
                    engram.summary().path,
                    lines.count()
                )));
            }
            Ok(lines.span(first, last))
        }
    }
}

fn resolve(graph: &Graph<'_>, from: Node, link: &Link) -> LinkView {
    let target = graph.resolve(from, link);
    let destination = match target {
        Target::Own => Some(from),
        _ => target.node(),
    };
    LinkView {
        kind: link.kind.clone(),
        target: link.target.clone(),
        anchor: link.anchor.clone(),
        label: link.label.clone(),
        context: link.context.clone(),
        resolved: destination.map(|node| graph.address(node)),
        broken: target == Target::Missing,
        line: link.line,
    }
}
