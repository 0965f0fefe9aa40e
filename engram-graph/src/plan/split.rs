//! Plans the move of some bullets and sections into an engram of their own.

use std::ops::Range;

use engram_model::{
    Address, Engram, Status,
    text::{slug, split_lines},
};
use foldhash::HashSet;

use super::{
    Place, Plan, PlanError,
    create::NewEngram,
    part::{Part, outer_spans, unindented},
};
use crate::node::Node;

impl Plan<'_> {
    /// Moves `parts` of `source` into a new engram, and links the two. Returns the new address.
    pub fn split(
        &mut self,
        source: Node,
        title: &str,
        parts: &[Part],
    ) -> Result<Address, PlanError> {
        let engram = self.edit(source)?;
        let spans = outer_spans(engram, parts)?;
        if spans.is_empty() {
            return Err(PlanError::Nothing(
                "nothing to split off; name at least one line or section",
            ));
        }
        let moved_anchors = anchors_within(engram, &spans);
        let moved_text = copy_out(engram, &spans);
        cut_out(engram, spans)?;
        self.warn_of_moved_anchors(source, &moved_anchors);

        // The empty frontmatter keeps a leading rule in the moved text from being read as one.
        let new = NewEngram::new(title, format!("---\n---\n{moved_text}"));
        let place = self.create_beside(source, &new)?;
        self.inherit_lifecycle(source, &place)?;
        self.relate(&self.place(source), "split_into", &place)?;
        Ok(self.address_of(&place))
    }

    fn warn_of_moved_anchors(&mut self, source: Node, moved_anchors: &HashSet<String>) {
        for edge in self.graph.inbound(source) {
            if let Some(anchor) = &edge.link.anchor
                && moved_anchors.contains(&slug(anchor))
            {
                let path = &self.graph.summary(edge.from).path;
                let line = edge.link.line;
                self.warn(format!("{path}:{line} links to a heading that moves"));
            }
        }
    }

    /// Gives the engram at `place` the start and the tentative status of `source`. An end or a
    /// retirement only earns a warning, since a part is often split off because it still holds.
    fn inherit_lifecycle(&mut self, source: Node, place: &Place) -> Result<(), PlanError> {
        let summary = self.graph.summary(source);
        if let Some(from) = summary.window.valid_from {
            self.edit_at(place)?.set("valid_from", from)?;
        }
        if let Some(to) = summary.window.valid_to {
            self.warn(format!(
                "{} ends on {to}; the new engram has no end, so set valid_to if it shares that",
                summary.path
            ));
        }
        if summary.status.is_retired() {
            self.warn(format!(
                "{} is {}; the new engram is live, so retire it unless it still holds",
                summary.path, summary.status
            ));
        } else if Status::TENTATIVE.contains(&summary.status.as_str()) {
            self.edit_at(place)?
                .set("status", summary.status.as_str())?;
        }
        Ok(())
    }
}

/// Returns the slugs of the headings within `spans`, which are sorted and do not overlap.
fn anchors_within(engram: &Engram, spans: &[Range<usize>]) -> HashSet<String> {
    let mut anchors = HashSet::default();
    for heading in engram.headings() {
        let start = heading.span.start;
        let next = spans.partition_point(|span| span.end <= start);
        if spans.get(next).is_some_and(|span| span.contains(&start)) {
            anchors.insert(slug(&heading.text));
        }
    }
    anchors
}

/// Returns the text of `spans`, followed by copies of the definitions that it uses.
fn copy_out(engram: &Engram, spans: &[Range<usize>]) -> String {
    let text: String = spans.iter().map(|span| unindented(engram, span)).collect();
    let needed: String = definitions(engram.text())
        .filter(|definition| text.contains(definition.label))
        .filter(|definition| !text.contains(definition.line.trim_end()))
        .map(|definition| definition.line)
        .collect();
    if needed.is_empty() {
        text
    } else {
        format!("{text}\n{needed}")
    }
}

/// Removes `spans`. The engram keeps its title, and its definitions, which the rest may use.
fn cut_out(engram: &mut Engram, spans: Vec<Range<usize>>) -> Result<(), PlanError> {
    let title = engram.summary().title.clone();
    let mut edits = Vec::new();
    for span in spans {
        let kept = definitions(&engram.text()[span.clone()]).map(|definition| definition.line);
        edits.push((span, kept.collect()));
    }
    engram.splice(edits)?;
    if engram.summary().title != title {
        engram.set("title", title)?;
    }
    Ok(())
}

/// A line `[label]: …`, which defines a reference link or a footnote.
struct Definition<'a> {
    /// The label with its brackets.
    label: &'a str,
    line: &'a str,
}

fn definitions(text: &str) -> impl Iterator<Item = Definition<'_>> {
    split_lines(text).filter_map(|line| {
        if !line.starts_with('[') {
            return None;
        }
        let (label, rest) = line.split_at(line.find(']')? + 1);
        rest.starts_with(": ").then_some(Definition { label, line })
    })
}
