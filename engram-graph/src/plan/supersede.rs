//! Plans the end of an engram, with or without a successor.

use engram_model::{
    Address, Date, Engram, Pin, Status,
    text::{excerpt, fold},
};
use foldhash::HashSet;

use super::{
    Place, Plan, PlanError,
    create::NewEngram,
    part::{Part, outer_spans, unindented},
};
use crate::{node::Node, relation::SUPERSEDED_BY};

/// A warning quotes this many characters of a lesson.
const QUOTED_LESSON_CHARS: usize = 80;

/// What takes the place of a superseded engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Successor {
    /// An engram to be written.
    New(NewEngram),
    /// One that is there already.
    Existing(Node),
}

impl Plan<'_> {
    /// Ends `old` on the day before `on`, starts its successor on that day, links the two, and
    /// copies the `keep` bullets forward. Returns the successor's address.
    ///
    /// A new successor with the title of `old` takes its file, and `old` gets a dated name.
    pub fn supersede(
        &mut self,
        old: Node,
        successor: &Successor,
        on: Date,
        keep: &[Part],
    ) -> Result<Address, PlanError> {
        self.refuse_second_successor(old, successor)?;
        let engram = self.edit(old)?;
        let spans = outer_spans(engram, keep)?;
        let kept = spans.iter().map(|span| unindented(engram, span)).collect();

        let mut former = self.place(old);
        let heir = match successor {
            Successor::New(new) if fold(&new.title) == fold(&self.graph.summary(old).title) => {
                // A window that can't be closed is refused under the name that the user knows.
                let mut ended = self.edit(old)?.clone();
                ended.set("valid_to", on.plus_days(-1))?;
                refuse_inverted(&ended)?;
                let aside = self.take_over(old, new, on.plus_days(-1))?;
                std::mem::replace(&mut former, aside)
            }
            Successor::New(new) => self.create_beside(old, new)?,
            Successor::Existing(node) => {
                self.refuse_cycle(old, *node)?;
                self.place(*node)
            }
        };
        self.open_window(&heir, successor, on)?;
        self.carry_forward(old, kept, &heir)?;
        if !self.restate_as_superseded(&former, &heir, on)? {
            self.retire_at(&former, &Status::new("superseded"), Some(on))?;
        }
        self.warn_of_lessons_left(&former, &heir)?;
        self.relate(&former, SUPERSEDED_BY, &heir)?;
        Ok(self.address_of(&heir))
    }

    /// Sets a retired status. With `on`, the window closes the day before, unless it closed
    /// earlier.
    pub fn retire(
        &mut self,
        node: Node,
        status: &Status,
        on: Option<Date>,
    ) -> Result<(), PlanError> {
        self.retire_at(&self.place(node), status, on)
    }

    fn retire_at(
        &mut self,
        place: &Place,
        status: &Status,
        on: Option<Date>,
    ) -> Result<(), PlanError> {
        let engram = self.edit_at(place)?;
        engram.set("status", status.as_str())?;
        if engram.summary().traits.pin == Some(Pin::Changed) {
            engram.unset(Pin::FIELD)?;
            self.warn("its pin is removed, and passes to no successor; `engram pin` sets one");
        }
        let engram = self.edit_at(place)?;
        let Some(on) = on else {
            return Ok(());
        };
        let last_day = on.plus_days(-1);
        let valid_to = engram.summary().window.valid_to;
        if valid_to.is_none_or(|valid_to| last_day < valid_to) {
            engram.set("valid_to", last_day)?;
            refuse_inverted(engram)?;
        }
        Ok(())
    }

    /// Has a decision record say in its own words that `heir` supersedes it, which ends it on the
    /// day before `on`. Returns false if `old` is no such record, or `heir` starts on another day.
    fn restate_as_superseded(
        &mut self,
        old: &Place,
        heir: &Place,
        on: Date,
    ) -> Result<bool, PlanError> {
        if !self.edit_at(old)?.summary().traits.is_decision {
            return Ok(false);
        }
        let graph = self.preview();
        let (Some(from), Some(to)) = (old.node_in(&graph), heir.node_in(&graph)) else {
            return Ok(false);
        };
        let status = format!("superseded by {}", graph.link_text(from, to));
        let ends_then = graph.summary(to).window.valid_from == Some(on)
            && graph.summary(from).window.covers(on.plus_days(-1));
        Ok(self.edit_at(old)?.restate_status(&status) && ends_then)
    }

    fn refuse_second_successor(&self, old: Node, successor: &Successor) -> Result<(), PlanError> {
        let summary = self.graph.summary(old);
        if !summary.status.is_superseded() {
            return Ok(());
        }
        for known in self.graph.successors(old) {
            if !matches!(successor, Successor::Existing(node) if *node == known) {
                return Err(PlanError::AlreadySuperseded {
                    path: summary.path.clone(),
                    successor: self.graph.address(known).to_string(),
                });
            }
        }
        Ok(())
    }

    /// Refuses a successor from which a chain of supersessions leads to `old`.
    fn refuse_cycle(&self, old: Node, successor: Node) -> Result<(), PlanError> {
        let mut pending = vec![successor];
        let mut seen = HashSet::default();
        while let Some(node) = pending.pop() {
            if node == old {
                return Err(PlanError::Cycle(self.graph.summary(successor).path.clone()));
            }
            if seen.insert(node) {
                pending.extend(self.graph.successors(node));
            }
        }
        Ok(())
    }

    /// Opens the window of the successor at `place` on the day `on`. A start that its writer gave is
    /// a claim of its own, and stays.
    fn open_window(
        &mut self,
        place: &Place,
        successor: &Successor,
        on: Date,
    ) -> Result<(), PlanError> {
        let engram = self.edit_at(place)?;
        match engram.summary().window.valid_from {
            None => engram.set("valid_from", on)?,
            Some(from) if from != on && matches!(successor, Successor::Existing(_)) => {
                self.warn(format!("the successor keeps its own valid_from, {from}"));
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Appends to `heir` those of the `kept` texts that it lacks, and checks the result.
    fn carry_forward(
        &mut self,
        old: Node,
        kept: Vec<String>,
        heir: &Place,
    ) -> Result<(), PlanError> {
        let graph = self.graph;
        let engram = self.edit_at(heir)?;
        let present: HashSet<_> = engram
            .bullets()
            .map(|(span, _)| fold(&engram.text()[span]))
            .collect();
        let added: String = kept
            .into_iter()
            .filter(|text| !present.contains(&fold(text)))
            .collect();
        if !added.is_empty() {
            engram.append(&added)?;
        }
        refuse_inverted(engram)?;

        let is_elsewhere = heir.domain != graph.domain(old)
            || engram.summary().folder() != graph.summary(old).folder();
        if engram.summary().status.is_retired() {
            self.warn("the successor is retired too, so neither of the two is current");
        }
        if is_elsewhere && (added.contains("[[") || added.contains("](")) {
            self.warn(
                "the kept lines hold links and now stand in another folder; check where those lead",
            );
        }
        Ok(())
    }

    fn warn_of_lessons_left(&mut self, old: &Place, heir: &Place) -> Result<(), PlanError> {
        let inherited = self.edit_at(heir)?.observations().iter();
        let inherited: HashSet<_> = inherited
            .map(|observation| fold(&observation.text))
            .collect();
        let mut lessons = Vec::new();
        for observation in self.edit_at(old)?.observations() {
            let is_lesson = fold(&observation.category) == "lesson";
            if is_lesson && !inherited.contains(&fold(&observation.text)) {
                lessons.push(excerpt(&observation.text, QUOTED_LESSON_CHARS));
            }
        }
        for lesson in lessons {
            self.warn(format!(
                "a lesson stays behind: \"{lesson}\"; append it to the successor if it still holds"
            ));
        }
        Ok(())
    }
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
