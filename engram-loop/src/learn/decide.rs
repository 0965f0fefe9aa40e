//! What only a person decides: keep or revert, accept or reject, and what the canary holds.

use engram_learn::{
    Approval, ChangeKind, Draft, Queued, RuleStatus,
    plumbing::{Happening, Process},
};
use engram_model::{Manifest, Status, Value, text::excerpt};

use super::{Learner, corrections::rule_text};
use crate::{Error, Verb, Writer, Written, domain::Domain};

pub(crate) const HOW_TO_CLEAR: &str = "`engram learn consolidate --dry-run` shows that pass, and `engram learn clear apply` or `clear discard` ends the pause";

/// A person's word on a queued change or a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Keeps a change. A draft becomes stable.
    Keep,
    /// Reverts a change.
    Revert,
    /// Makes a proposal a house rule, in these words if there are any.
    Accept(Option<String>),
    /// Rejects a proposal, or withdraws a house rule.
    Reject,
}

impl Learner<'_> {
    /// Decides on the change or rule `id`, and gives what that did to the files. An agent is refused.
    pub fn decide(&self, id: &str, decision: &Decision) -> Result<Written, Error> {
        self.must_be_person()?;
        let (id, is_on_change) = (
            id.trim(),
            matches!(decision, Decision::Keep | Decision::Revert),
        );
        for domain in self.learning()? {
            let _turn = self
                .memory
                .scope
                .writes(&domain.name)
                .then(|| self.turn(domain))
                .transpose()?;
            let record = self.memory.ledgers(domain).record()?;
            if let Some(change) = record
                .changes
                .iter()
                .find(|own| is_on_change && own.id == id && own.kept.is_none())
            {
                return self.settle(domain, change, *decision == Decision::Keep, false);
            } else if let Some(rule) = record
                .rules
                .iter()
                .find(|own| !is_on_change && own.id == id && own.status != RuleStatus::Rejected)
            {
                let text = match decision {
                    Decision::Accept(text) => {
                        Some(text.as_deref().map_or(Ok(rule.text.clone()), rule_text)?)
                    }
                    _ => None,
                };
                self.record(
                    domain,
                    vec![Happening::Ruled {
                        id: id.into(),
                        text,
                    }],
                )?;
                return Ok(Written {
                    dry_run: self.dry_run,
                    ..Written::default()
                });
            }
        }
        let what = if is_on_change { "change" } else { "rule" };
        Err(Error::Invalid(format!(
            "no {what} `{}` waits for a decision; `engram learn` lists those that do",
            excerpt(id, 40)
        )))
    }

    /// Ends the canary's pause. With `apply` the next pass makes the changes that it held back, and else they are dropped.
    pub fn clear_canary(&self, apply: bool) -> Result<(), Error> {
        self.must_be_person()?;
        let domain = self.only()?;
        let _turn = self.turn(domain)?;
        self.canary(domain)?.ok_or_else(|| {
            Error::Invalid("the canary has not tripped, so there is nothing to clear".into())
        })?;
        self.record(domain, vec![Happening::Cleared { apply }])
    }

    /// Why the canary has paused the loop, and what to do.
    pub(crate) fn canary(&self, domain: &Domain) -> Result<Option<String>, Error> {
        Ok(self
            .memory
            .ledgers(domain)
            .record()?
            .canary
            .map(|canary| format!("{}; {HOW_TO_CLEAR}", canary.why)))
    }

    pub(super) fn settle(
        &self,
        domain: &Domain,
        change: &Queued,
        kept: bool,
        automatic: bool,
    ) -> Result<Written, Error> {
        let is_draft = change.kind != ChangeKind::Demotion;
        let now = if is_draft && !change.gone {
            domain.folder.engram(&change.path)?
        } else {
            None
        };
        let is_untouched = now
            .as_ref()
            .is_some_and(|own| Some(own.summary().checksum) == change.checksum);
        let written = Writer {
            dry_run: self.dry_run,
            ..self.memory.writer()
        }
        .plan(Verb::Learn, |plan| {
            let node = plan
                .graph()
                .at(&domain.name, &change.path)
                .filter(|_| now.is_some());
            match node.map(|node| (node, plan.graph().summary(node))) {
                Some((_, summary)) if summary.status.is_retired() => {}
                Some((node, _)) if kept => plan.edit(node)?.set("status", "stable")?,
                Some((node, _)) if is_untouched && plan.graph().inbound(node).is_empty() => {
                    plan.delete(node)?
                }
                Some((node, _)) => plan.retire(node, &Status::new("archived"), None)?,
                None if is_draft => plan.warn(format!(
                    "the draft is no longer at {}, so no file is changed",
                    change.path
                )),
                None => {}
            }
            let verb = if kept { "keep" } else { "revert" };
            Ok((
                node.map(|node| plan.graph().address(node)),
                format!("{verb} {} {}", change.kind, change.id),
            ))
        })?;
        let mut events = vec![Happening::Decided {
            id: change.id.clone(),
            kept,
            automatic,
            change: written.change.clone(),
        }];
        if !automatic && domain.policy().has(Process::Corrections) {
            let mut draft = Draft::default();
            (draft.kind, draft.text) = if is_draft {
                ("lesson".into(), change.body.clone())
            } else {
                ("demotion".into(), change.why.clone())
            };
            draft.approved = kept
                .then(|| now.map_or(draft.text.clone(), |own| own.body().trim_start().to_owned()));
            events.push(Happening::Approved {
                approval: Approval::new(change.id.clone(), self.memory.today(), &draft),
            });
        }
        self.record(domain, events).map(|()| written)
    }
}

impl Writer<'_> {
    /// Switches all four learning processes on.
    pub fn start_learning(&self, domain: Option<&str>) -> Result<Written, Error> {
        let domain = &self.memory.named_or_only(domain)?.name;
        self.plan(Verb::Configure, |plan| {
            plan.edit_file(domain, Manifest::PATH)?
                .set("learn", Value::Literal("on".into()))?;
            Ok((None, "switch learning on".into()))
        })
    }
}
