//! What people did with drafts, and the house rules that are mined from that.

use engram_learn::{
    Approval, Draft, HouseRule, RuleStatus,
    plumbing::{self, Happening, Process, short_id},
};
use engram_model::text::{excerpt, slug, squeeze};

use super::learner::{Learner, SHOWN_ID_LENGTH, check_storable, policy_with};
use crate::{
    Error, Verb,
    access::Attempt,
    domain::Domain,
    ledgers::{authorship::Authorship, following::page_approvals},
};

/// The most bytes of a draft, and of its final text.
const MAX_DRAFT_BYTES: usize = 1 << 20;
const MAX_KIND_BYTES: usize = 60;
const MAX_RULE_BYTES: usize = 500;

impl Learner<'_> {
    /// Records what a person did with a draft. The same draft and outcome count once a day.
    pub fn approve(&self, draft: &Draft) -> Result<Approval, Error> {
        self.caller.operate("approve", || {
            self.caller.access.require(Attempt::Decide, None)?;
            let domain = self.only_domain()?;
            policy_with(domain, Process::Corrections)?;
            let kind = slug(&draft.kind);
            let final_text = draft.approved.as_deref().unwrap_or_default();
            if !(1..=MAX_KIND_BYTES).contains(&kind.len()) || draft.text.trim().is_empty() {
                return Err(Error::invalid(
                    "give the draft's text, and a short name for its kind, such as email",
                ));
            }
            if draft.text.len().max(final_text.len()) > MAX_DRAFT_BYTES {
                return Err(Error::invalid(
                    "a draft and its final text can have 1 MiB each; record a part of it",
                ));
            }

            let today = self.caller.today();
            let id = short_id(&[&kind, &draft.text, final_text, &today.to_string()]);
            let approval = Approval::new(id, today, draft);
            let stored = format!("{}\n{}", approval.diff, approval.note);
            check_storable("the edit", &stored, MAX_DRAFT_BYTES)?;
            let approved = Happening::Approved {
                approval: approval.clone(),
            };
            self.append(domain, vec![approved])?;
            Ok(approval)
        })
    }

    /// Proposes a rule for each large enough group of like corrections.
    pub fn mine(&self) -> Result<Vec<HouseRule>, Error> {
        self.caller.operate("mine", || {
            let domain = self.only_domain()?;
            policy_with(domain, Process::Corrections)?;
            let _turn = self.take_turn(domain)?;
            self.append(domain, page_approvals(self.caller, domain)?)?;
            self.catch_up(domain)?;

            let record = self.record_of(domain)?;
            let texts = plumbing::texts_to_mine(&record);
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let space = self.embed(domain, &texts).unwrap_or_else(|error| {
                tracing::info!(kind = ?error.kind(), "corrections are compared by their words");
                None
            });
            let rules = plumbing::mine(&record, &space.unwrap_or_default());
            let proposals = rules
                .iter()
                .map(|rule| Happening::Proposed { rule: rule.clone() });
            self.append(domain, proposals.collect())?;
            Ok(rules)
        })
    }

    /// Records the corrections that people have made in their editors, if the actor may.
    pub(super) fn catch_up(&self, domain: &Domain) -> Result<(), Error> {
        if !self.dry_run
            && let Ok(permit) = self.caller.access.permit(Verb::Learn, domain)
            && let Some(authorship) = Authorship::open(self.caller, permit)?
        {
            authorship.catch_up()?;
        }
        Ok(())
    }

    /// Puts a proposal into words, once. It stays a proposal.
    pub fn word(&self, id: &str, text: &str) -> Result<(), Error> {
        self.caller.operate("word", || {
            let text = rule_text(text)?;
            let id = id.trim();
            let awaits_wording = |rule: &HouseRule| rule.id == id && rule.worded_by.is_none();
            for domain in self.learning_domains()? {
                if self
                    .record_of(domain)?
                    .unfiled_rules(RuleStatus::Proposed)
                    .any(awaits_wording)
                {
                    return self.append(
                        domain,
                        vec![Happening::Worded {
                            id: id.into(),
                            text,
                        }],
                    );
                }
            }
            Err(Error::Invalid(format!(
                "no proposal `{}` waits for its wording; the overview lists those that do",
                excerpt(id, SHOWN_ID_LENGTH)
            )))
        })
    }
}

/// Returns `text` as a rule is stored, on one line.
pub(super) fn rule_text(text: &str) -> Result<String, Error> {
    check_storable("the rule", text, MAX_RULE_BYTES)?;
    let text = squeeze(text);
    if text.is_empty() {
        return Err(Error::invalid("the rule is empty; give its text"));
    }
    Ok(text)
}
