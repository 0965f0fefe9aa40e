//! Approvals, and the rules that are mined from them.

use std::collections::HashSet;

use engram_learn::{
    Approval, Draft, HouseRule, RuleStatus,
    plumbing::{self, Happening, Process, short_id},
};
use engram_model::text::{excerpt, slug, squeeze};

use super::{Learner, storable};
use crate::{Error, Memory, domain::Domain};

/// The most bytes of a draft or its final text.
const MOST: usize = 1 << 20;

impl Learner<'_> {
    /// Records what a person did with a draft. The same draft and outcome count once a day.
    pub fn approve(&self, draft: &Draft) -> Result<Approval, Error> {
        self.must_be_person()?;
        let (domain, today) = (self.only()?, self.memory.today());
        domain.policy_for(Process::Corrections)?;
        let approved = draft.approved.as_deref().unwrap_or_default();
        if !(1..=60).contains(&slug(&draft.kind).len()) || draft.text.trim().is_empty() {
            return Err(Error::Invalid(
                "give the draft's text, and a short name for its kind, such as email".into(),
            ));
        } else if draft.text.len().max(approved.len()) > MOST {
            return Err(Error::Invalid(
                "a draft and its final text can have 1 MiB each; record a part of it".into(),
            ));
        }
        let approval = Approval::new(
            short_id(&[
                &slug(&draft.kind),
                &draft.text,
                approved,
                &today.to_string(),
            ]),
            today,
            draft,
        );
        storable(
            "the edit",
            &format!("{}\n{}", approval.diff, approval.note),
            MOST,
        )?;
        self.record(
            domain,
            vec![Happening::Approved {
                approval: approval.clone(),
            }],
        )
        .map(|()| approval)
    }

    /// Proposes a rule for each large enough group of like corrections.
    pub fn mine(&self) -> Result<Vec<HouseRule>, Error> {
        let domain = self.only()?;
        domain.policy_for(Process::Corrections)?;
        let _turn = self.turn(domain)?;
        self.record(domain, self.memory.reflection_approvals(domain)?)?;
        let (record, mut space) = (self.memory.ledgers(domain).record()?, None);
        let texts = plumbing::texts_to_mine(&record);
        let embedded = self.embed(
            &mut space,
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        let rules = plumbing::mine(
            &record,
            &space.filter(|_| embedded.is_ok()).unwrap_or_default(),
        );
        self.record(
            domain,
            rules
                .iter()
                .map(|rule| Happening::Proposed { rule: rule.clone() })
                .collect(),
        )?;
        Ok(rules)
    }

    /// Puts a proposal into words, once. It stays a proposal.
    pub fn word(&self, id: &str, text: &str) -> Result<(), Error> {
        let text = rule_text(text)?;
        for domain in self.learning()? {
            let is_open = |rule: &HouseRule| {
                rule.id == id.trim()
                    && rule.status == RuleStatus::Proposed
                    && rule.worded_by.is_none()
            };
            if self
                .memory
                .ledgers(domain)
                .record()?
                .rules
                .iter()
                .any(is_open)
            {
                return self.record(
                    domain,
                    vec![Happening::Worded {
                        id: id.trim().into(),
                        text,
                    }],
                );
            }
        }
        Err(Error::Invalid(format!(
            "no proposal `{}` waits for its wording; the overview lists those that do",
            excerpt(id, 40)
        )))
    }

    /// Each domain's name with each of its accepted and proposed rules. It reads only the ledgers.
    pub fn rules(&self) -> Result<Vec<(String, HouseRule)>, Error> {
        let mut all = Vec::new();
        for domain in self
            .learning()?
            .into_iter()
            .filter(|domain| domain.policy().has(Process::Corrections))
        {
            let rules = self.memory.ledgers(domain).record()?.rules.into_iter();
            all.extend(
                rules
                    .filter(|rule| rule.status != RuleStatus::Rejected)
                    .map(|rule| (domain.name.clone(), rule)),
            );
        }
        Ok(all)
    }
}

pub(super) fn rule_text(text: &str) -> Result<String, Error> {
    storable("the rule", text, 500)?;
    Some(squeeze(text))
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::Invalid("the rule is empty; give its text".into()))
}

impl Memory {
    /// What people's edits to pages say and the ledger does not have yet. On a page that someone has edited, the
    /// sections that they left alone count as kept.
    pub(super) fn reflection_approvals(&self, domain: &Domain) -> Result<Vec<Happening>, Error> {
        if !domain.manifest().0.is_on("reflection") || !domain.policy().has(Process::Corrections) {
            return Ok(Vec::new());
        }
        let drafts = domain.reflections()?.drafts();
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let known = self.ledgers(domain).record()?.approvals;
        let outcomes: HashSet<_> = known
            .values()
            .filter_map(|approval| approval.outcome)
            .collect();
        let approval = |(text, approved): (String, Option<String>)| {
            let id = short_id(&["reflection", &squeeze(&text)]);
            // Once an edit is settled, the person's text stands where the agent's stood. It is no new draft.
            let is_new = match known.get(&id) {
                Some(old) => old.outcome != approved.as_deref().map(Approval::mark),
                None => !outcomes.contains(&Approval::mark(&text)),
            };
            let mut draft = Draft::default();
            (draft.kind, draft.text, draft.approved) = ("reflection".into(), text, approved);
            is_new.then(|| Happening::Approved {
                approval: Approval::new(id, self.today(), &draft),
            })
        };
        Ok(drafts.into_iter().filter_map(approval).collect())
    }

    /// Records people's edits before a change to the pages settles them.
    pub(crate) fn note_reflection_edits(&self, domain: &Domain) -> Result<(), Error> {
        let approvals = self.reflection_approvals(domain)?;
        if approvals.is_empty() {
            Ok(())
        } else {
            self.note(domain, approvals)
        }
    }
}
