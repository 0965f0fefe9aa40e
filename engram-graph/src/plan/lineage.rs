//! Supersede and split: the changes that hand knowledge from one engram to another.

use std::ops::Range;

use engram_model::{
    Address, Date, Engram, Status,
    text::{excerpt, fold, slug, split_lines},
};

use super::{NewEngram, Place, Plan, PlanError};
use crate::Node;

/// What takes the place of a superseded engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Successor {
    /// An engram to be written.
    New(NewEngram),
    /// One that is there already.
    Existing(Node),
}

/// A piece of an engram.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The bullet on this line, with what is nested under it.
    Line(usize),
    /// The one bullet that holds this text.
    Text(String),
    /// The section with this heading.
    Section(String),
}

impl Part {
    /// A line number if `text` is one, and otherwise text to look for.
    pub fn bullet(text: &str) -> Self {
        text.trim()
            .parse()
            .map_or_else(|_| Self::Text(text.to_owned()), Self::Line)
    }

    /// Its lines in `engram`.
    #[doc(hidden)]
    pub fn span(&self, engram: &Engram) -> Result<Range<usize>, PlanError> {
        let (given, found): (String, Vec<_>) = match self {
            Self::Section(heading) => return Ok(engram.section(heading)?.1),
            Self::Line(line) => {
                let at = engram.lines().start(*line);
                let innermost = engram
                    .bullets()
                    .rfind(|(span, _)| *line > 0 && span.contains(&at));
                (
                    line.to_string(),
                    innermost.map(|(span, _)| span).into_iter().collect(),
                )
            }
            Self::Text(text) => {
                let wanted = fold(text.trim().trim_start_matches(['-', '*', '+']));
                let matching = |exact: bool| -> Vec<_> {
                    let fits = |own: String| {
                        if exact {
                            own == wanted
                        } else {
                            own.contains(&wanted)
                        }
                    };
                    engram
                        .bullets()
                        .filter(|(_, own)| fits(fold(own)))
                        .map(|(span, _)| span)
                        .collect()
                };
                (
                    excerpt(text, 60),
                    Some(matching(true))
                        .filter(|exact| !exact.is_empty())
                        .unwrap_or_else(|| matching(false)),
                )
            }
        };
        match &found[..] {
            [span] => Ok(span.clone()),
            _ => Err(PlanError::NoSuchBullet {
                given,
                found: found.len(),
            }),
        }
    }
}

impl Plan<'_> {
    /// Ends `old` on the day before `on`, starts its successor on that day, links the two, and
    /// copies the `keep` bullets forward. Gives the successor's address.
    pub fn supersede(
        &mut self,
        old: Node,
        successor: &Successor,
        on: Date,
        keep: &[Part],
    ) -> Result<Address, PlanError> {
        let graph = self.graph;
        let existing = if let Successor::Existing(node) = successor {
            Some(*node)
        } else {
            None
        };
        if let Some(&other) = graph
            .successors(old)
            .iter()
            .find(|&&other| Some(other) != existing)
            && graph.summary(old).status.is_superseded()
        {
            let successor = graph.address(other).to_string();
            return Err(PlanError::AlreadySuperseded {
                path: graph.summary(old).path.clone(),
                successor,
            });
        }
        let (_, kept) = gather(self.edit(old)?, keep)?;
        let new = match successor {
            Successor::New(new) => {
                let place = self.create_beside(old, new)?;
                if self.edit_at(&place)?.summary().window.valid_from.is_none() {
                    self.edit_at(&place)?.set("valid_from", on)?;
                }
                place
            }
            Successor::Existing(node) => {
                self.refuse_cycle(old, *node)?;
                let engram = self.edit(*node)?;
                // A start that its writer gave is a claim of its own, and stays.
                match engram.summary().window.valid_from {
                    None => engram.set("valid_from", on)?,
                    Some(from) if from != on => {
                        self.warn(format!("the successor keeps its own valid_from, {from}"))
                    }
                    Some(_) => {}
                }
                self.place(*node)
            }
        };
        let heir = self.edit_at(&new)?;
        let known: Vec<_> = heir
            .bullets()
            .map(|(span, _)| fold(&heir.text()[span]))
            .collect();
        let fresh: String = kept
            .into_iter()
            .filter(|bullet| !known.contains(&fold(bullet)))
            .collect();
        if !fresh.is_empty() {
            heir.append(&fresh)?;
        }
        refuse_inverted(heir)?;
        let known: Vec<_> = heir
            .observations()
            .iter()
            .map(|observation| fold(&observation.text))
            .collect();
        let (is_retired, folder) = (
            heir.summary().status.is_retired(),
            heir.summary().folder().to_owned(),
        );
        if is_retired {
            self.warn("the successor is retired too, so neither of the two is current");
        }
        let is_elsewhere = (&*new.0, &*folder) != (graph.domain(old), graph.summary(old).folder());
        if is_elsewhere && (fresh.contains("[[") || fresh.contains("](")) {
            self.warn(
                "the kept lines hold links and now stand in another folder; check where those lead",
            );
        }
        self.retire(old, &Status::new("superseded"), Some(on))?;
        let lessons = self
            .edit(old)?
            .observations()
            .iter()
            .filter(|o| fold(&o.category) == "lesson" && !known.contains(&fold(&o.text)));
        for line in lessons
            .map(|lesson| excerpt(&lesson.text, 80))
            .collect::<Vec<_>>()
        {
            self.warn(format!(
                "a lesson stays behind: \"{line}\"; append it to the successor if it still holds"
            ));
        }
        self.relate(&self.place(old), "superseded_by", &new, "supersedes")?;
        Ok(self.address_of(&new))
    }

    /// Sets a retired status. With `on`, the window closes the day before, unless it closed earlier.
    pub fn retire(
        &mut self,
        node: Node,
        status: &Status,
        on: Option<Date>,
    ) -> Result<(), PlanError> {
        let engram = self.edit(node)?;
        engram.set("status", status.as_str())?;
        if let Some(last) = on.map(|on| on.plus_days(-1))
            && engram.summary().window.valid_to.is_none_or(|to| last < to)
        {
            engram.set("valid_to", last)?;
            refuse_inverted(engram)?;
        }
        Ok(())
    }

    /// Moves `parts` of `source` into a new engram, and links the two. Gives the new address.
    pub fn split(
        &mut self,
        source: Node,
        title: &str,
        parts: &[Part],
    ) -> Result<Address, PlanError> {
        let engram = self.edit(source)?;
        let (spans, texts) = gather(engram, parts)?;
        if spans.is_empty() {
            return Err(PlanError::Nothing(
                "nothing to split off; name at least one line or section",
            ));
        }
        let (old_title, whole) = (engram.summary().title.clone(), engram.text().to_owned());
        let gone: Vec<_> = engram
            .headings()
            .iter()
            .filter(|h| spans.iter().any(|span| span.contains(&h.span.start)))
            .map(|h| slug(&h.text))
            .collect();
        // Reference and footnote definitions stay, and go along as copies where they are used.
        engram.splice(
            spans
                .into_iter()
                .map(|span| {
                    (
                        span.clone(),
                        definitions(&whole[span]).map(|(_, line)| line).collect(),
                    )
                })
                .collect(),
        )?;
        if engram.summary().title != old_title {
            engram.set("title", old_title)?;
        }
        let mut moved = texts.concat();
        let needed: String = definitions(&whole)
            .filter(|(label, line)| moved.contains(label) && !moved.contains(line.trim_end()))
            .map(|(_, line)| line)
            .collect();
        if !needed.is_empty() {
            moved += &format!("\n{needed}");
        }
        for edge in self.graph.inbound(source).iter().filter(|edge| {
            edge.link
                .anchor
                .as_ref()
                .is_some_and(|anchor| gone.contains(&slug(anchor)))
        }) {
            self.warn(format!(
                "{}:{} links to a heading that moves",
                self.graph.summary(edge.from).path,
                edge.link.line
            ));
        }
        let new =
            self.create_beside(source, &NewEngram::new(title, format!("---\n---\n{moved}")))?;
        let summary = self.graph.summary(source);
        if let Some(from) = summary.window.valid_from {
            self.edit_at(&new)?.set("valid_from", from)?;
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
            self.edit_at(&new)?.set("status", summary.status.as_str())?;
        }
        self.relate(&self.place(source), "split_into", &new, "derived_from")?;
        Ok(self.address_of(&new))
    }

    /// Creates an engram in the folder of `sibling`, with its type, tags and salience as defaults.
    fn create_beside(&mut self, sibling: Node, new: &NewEngram) -> Result<Place, PlanError> {
        let (domain, summary) = (self.graph.domain(sibling), self.graph.summary(sibling));
        self.claim_title(domain, new.title.trim(), None, None)?;
        let mut new = new.clone();
        new.folder
            .get_or_insert_with(|| summary.folder().to_owned());
        if new.tags.is_empty() {
            new.tags.clone_from(&summary.tags);
        }
        let source = self.edit(sibling)?;
        let inherited = ["type", "salience"]
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), source.field(key)?.value.clone())));
        new.fields.splice(0..0, inherited.collect::<Vec<_>>());
        let place = self.create_at(domain, &new)?;
        self.draft(&place)?.modelled_on = Some(summary.path.clone());
        Ok(place)
    }

    fn refuse_cycle(&self, old: Node, new: Node) -> Result<(), PlanError> {
        let (mut open, mut seen) = (vec![new], std::collections::BTreeSet::new());
        while let Some(node) = open.pop() {
            if node == old {
                return Err(PlanError::Cycle(self.graph.summary(new).path.clone()));
            } else if seen.insert(node) {
                open.extend(self.graph.related(node, "superseded_by"));
            }
        }
        Ok(())
    }

    /// Writes `forth` in `a` and `back` in `b`, where they are not there yet.
    fn relate(&mut self, a: &Place, forth: &str, b: &Place, back: &str) -> Result<(), PlanError> {
        let ends = [(a, forth, b), (b, back, a)];
        let texts = self.preview(|graph| {
            ends.map(|(from, relation, to)| {
                let (from, to) = (graph.at(&from.0, &from.1)?, graph.at(&to.0, &to.1)?);
                let mut links = graph
                    .summary(from)
                    .links
                    .iter()
                    .filter(|link| link.relation() == relation);
                (!links.any(|link| graph.resolve(from, link).node() == Some(to)))
                    .then(|| graph.link_text(from, to))
            })
        });
        for ((from, relation, _), text) in ends.into_iter().zip(texts) {
            if let Some(text) = text {
                self.edit_at(from)?.add_relations(&[(relation, &text)])?;
            }
        }
        Ok(())
    }
}

/// Each `[label]: …` line of `text`, after its bracketed label.
fn definitions(text: &str) -> impl Iterator<Item = (&str, &str)> {
    split_lines(text)
        .filter(|line| line.starts_with('['))
        .filter_map(|line| {
            Some((
                &line[..line
                    .find(']')
                    .filter(|&end| line[end..].starts_with("]: "))?
                    + 1],
                line,
            ))
        })
}

fn refuse_inverted(engram: &Engram) -> Result<(), PlanError> {
    let summary = engram.summary();
    match (summary.window.valid_from, summary.window.valid_to) {
        (Some(from), Some(to)) if to < from => Err(PlanError::Inverted {
            path: summary.path.clone(),
            from,
            to,
        }),
        _ => Ok(()),
    }
}

/// The spans of `parts` in the order of the file, each once, and their texts moved to the margin.
fn gather(engram: &Engram, parts: &[Part]) -> Result<(Vec<Range<usize>>, Vec<String>), PlanError> {
    let mut spans = parts
        .iter()
        .map(|part| part.span(engram))
        .collect::<Result<Vec<_>, _>>()?;
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    spans.dedup_by(|inner, outer| inner.start < outer.end);
    let text = |span: &Range<usize>| {
        let text = &engram.text()[span.clone()];
        let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
        let line = |line: &str| {
            format!(
                "{}\n",
                line.strip_prefix(indent)
                    .unwrap_or(line)
                    .trim_end_matches(['\r', '\n'])
            )
        };
        split_lines(text).map(line).collect()
    };
    let texts = spans.iter().map(text).collect();
    Ok((spans, texts))
}
