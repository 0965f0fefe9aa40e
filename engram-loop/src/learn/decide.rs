//! What only a person decides: keep or revert, accept or reject, and what the canary holds back.

use engram_graph::{Node, Plan};
use engram_learn::{
    Approval, ChangeKind, Draft, Queued,
    plumbing::{Happening, Process},
};
use engram_model::{Checksum, Engram, Status, text::excerpt};

use super::{
    corrections::rule_text,
    learner::{Learner, SHOWN_ID_LENGTH},
    rules::standing_rules,
};
use crate::{Action, Error, Verb, Written, access::Attempt, domain::Domain, write::Subject};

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

/// How a queued change is settled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Settling {
    Keep,
    Revert,
    /// Keeps the change without asking, as the `auto_keep` setting allows.
    KeepUnasked,
}

impl Learner<'_> {
    /// Decides on the change or rule `id`, and returns what that did to the files. An agent is
    /// refused.
    pub fn decide(&self, id: &str, decision: &Decision) -> Result<Written, Error> {
        self.caller.operate("decide", || {
            self.caller.access.require(Attempt::Decide, None)?;
            let id = id.trim();
            for domain in self.deciding_domains()? {
                if let Some(written) = self.decide_in(domain, id, decision)? {
                    return Ok(written);
                }
            }
            Err(Error::NothingToDecide {
                what: match decision {
                    Decision::Keep | Decision::Revert => "change",
                    Decision::Accept(_) | Decision::Reject => "rule",
                },
                id: excerpt(id, SHOWN_ID_LENGTH),
            })
        })
    }

    /// Ends the canary's pause. With `apply` the next pass makes the changes that the canary held
    /// back, and else they are dropped.
    pub fn clear_canary(&self, apply: bool) -> Result<(), Error> {
        self.caller.operate("clear_canary", || {
            self.caller.access.require(Attempt::Decide, None)?;
            let domain = self.only_domain()?;
            self.caller
                .access
                .require(Action::Administer, Some(domain))?;
            let _turn = self.take_turn(domain)?;
            let Some(canary) = self.record_of(domain)?.canary else {
                let message = "the canary has not tripped, so there is nothing to clear";
                return Err(Error::invalid(message));
            };
            self.check_version("the canary's reason", Checksum::of(&canary.why))?;
            self.append(domain, vec![Happening::Cleared { apply }])
        })
    }

    /// Keeps or reverts a queued change, in the files and in the ledger.
    pub(super) fn settle(
        &self,
        domain: &Domain,
        change: &Queued,
        settling: Settling,
    ) -> Result<Written, Error> {
        let is_kept = settling != Settling::Revert;
        let is_draft = change.kind != ChangeKind::Demotion;
        let mut draft = None;
        if is_draft && !change.gone {
            draft = domain.engram(&change.path)?;
        }
        let written = self.writer().plan(Verb::Learn, Some(domain), |plan| {
            let graph = plan.graph();
            let mut address = None;
            if let Some(draft) = &draft
                && let Some(node) = graph.at(&domain.name, &change.path)
            {
                let is_untouched = Some(draft.summary().checksum) == change.checksum;
                settle_draft(plan, node, is_kept, is_untouched)?;
                address = Some(graph.address(node));
            } else if is_draft {
                let path = &change.path;
                plan.warn(format!(
                    "the draft is no longer at {path}, so no file is changed"
                ));
            }
            let verb = if is_kept { "keep" } else { "revert" };
            Ok(Subject::new(
                address,
                format!("{verb} {} {}", change.kind, change.id),
            ))
        })?;

        let mut happenings = vec![Happening::Decided {
            id: change.id.clone(),
            kept: is_kept,
            automatic: settling == Settling::KeepUnasked,
            change: written.change.clone(),
        }];
        if settling != Settling::KeepUnasked && domain.policy().has(Process::Corrections) {
            let correction = as_correction(change, draft.as_ref(), is_kept);
            let approval = Approval::new(change.id.clone(), self.caller.today(), &correction);
            happenings.push(Happening::Approved { approval });
        }
        self.append(domain, happenings)?;
        Ok(written)
    }

    /// Refuses to decide on `subject` if it is not the version that the person has seen.
    fn check_version(&self, subject: &str, found: Checksum) -> Result<(), Error> {
        match self.expect {
            Some(expected) if expected != found => Err(Error::Conflict {
                path: subject.to_owned(),
                expected,
                found,
            }),
            _ => Ok(()),
        }
    }

    /// Makes the decision, or returns `None` if nothing of that id waits in `domain`.
    fn decide_in(
        &self,
        domain: &Domain,
        id: &str,
        decision: &Decision,
    ) -> Result<Option<Written>, Error> {
        // A domain that the actor may only read is looked through too, for a refusal that says so.
        let mut _turn = None;
        if self.caller.access.may(Verb::Learn, domain) {
            _turn = self.take_turn(domain)?;
        }
        let record = self.record_of(domain)?;
        let mut changes = record.changes.iter();
        let is_meant = |change: &Queued| change.id == id || change.path == id;
        let change = changes.find(|change| is_meant(change) && change.kept.is_none());
        let rule = standing_rules(domain, &record)
            .into_iter()
            .find(|rule| rule.id == id);
        if let Some(rule) = &rule {
            self.check_version(&format!("the rule {}", rule.id), rule.version())?;
        }
        let written = match (decision, change, rule) {
            (Decision::Keep, Some(change), _) => self.settle(domain, change, Settling::Keep)?,
            (Decision::Revert, Some(change), _) => self.settle(domain, change, Settling::Revert)?,
            (Decision::Accept(None), _, Some(rule)) if rule.path.is_some() => Written::default(),
            (Decision::Accept(None), _, Some(rule)) => {
                let text = rule.text.clone();
                self.rule_on(domain, rule, Some(text))?
            }
            (Decision::Accept(Some(text)), _, Some(rule)) => {
                self.rule_on(domain, rule, Some(rule_text(text)?))?
            }
            (Decision::Reject, _, Some(rule)) => self.rule_on(domain, rule, None)?,
            _ => return Ok(None),
        };
        Ok(Some(written))
    }
}

/// Makes a draft stable, or takes it back. One that someone has edited or linked to is archived
/// and not deleted.
fn settle_draft(
    plan: &mut Plan<'_>,
    node: Node,
    is_kept: bool,
    is_untouched: bool,
) -> Result<(), Error> {
    let graph = plan.graph();
    if graph.summary(node).status.is_retired() {
        return Ok(());
    }
    if is_kept {
        plan.edit(node)?.set("status", "stable")?;
    } else if is_untouched && graph.inbound(node).is_empty() {
        plan.delete(node)?;
    } else {
        plan.retire(node, &Status::new("archived"), None)?;
    }
    Ok(())
}

/// Describes a person's decision on `change` as their correction of a draft. `on_disk` is the
/// draft's engram as the person has left it.
fn as_correction(change: &Queued, on_disk: Option<&Engram>, is_kept: bool) -> Draft {
    let mut draft = Draft::default();
    if change.kind == ChangeKind::Demotion {
        draft.kind = "demotion".into();
        draft.text = change.why.clone();
    } else {
        draft.kind = "lesson".into();
        draft.text = change.body.clone();
    }
    if is_kept {
        draft.approved = Some(match on_disk {
            Some(engram) => engram.body().trim_start().to_owned(),
            None => draft.text.clone(),
        });
    }
    draft
}
