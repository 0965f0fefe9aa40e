//! House rules as files of their domain: reading them, and a person's word on one.

use engram_learn::{
    HouseRule, RuleStatus,
    plumbing::{Happening, Process, RULES_FOLDER, Record, read_rule, rule_path, write_rule},
};
use engram_model::{Engram, Standing};
use engram_store::plumbing::disk;

use super::learner::Learner;
use crate::{Action, Error, Verb, Written, access::Attempt, domain::Domain, write::Subject};

impl Learner<'_> {
    /// Returns each accepted and proposed rule, with the name of its domain. It needs no index.
    pub fn rules(&self) -> Result<Vec<(String, HouseRule)>, Error> {
        let mut rules = Vec::new();
        for domain in self.learning_domains()? {
            if domain.policy().has(Process::Corrections) {
                let of_domain = standing_rules(domain, &self.record_of(domain)?);
                rules.extend(
                    of_domain
                        .into_iter()
                        .map(|rule| (domain.name.clone(), rule)),
                );
            }
        }
        Ok(rules)
    }

    /// Makes files of the accepted rules that an earlier release kept in a ledger, wherever the
    /// actor may decide on rules. Until then they are in force as they are.
    pub fn file_rules(&self) -> Result<Written, Error> {
        let mut written = Written::default();
        for domain in self.learning_domains()? {
            let access = &self.caller.access;
            if !access.may(Attempt::ChangeHouseRule(RULES_FOLDER), domain)
                || !access.may(Verb::Learn, domain)
            {
                continue;
            }
            let _turn = self.take_turn(domain)?;
            let rules = Vec::from_iter(
                self.record_of(domain)?
                    .unfiled_rules(RuleStatus::Accepted)
                    .cloned(),
            );
            if !rules.is_empty() {
                written =
                    self.write_rules(domain, &rules, "move the house rules into the domain")?;
            }
        }
        Ok(written)
    }

    /// Accepts `rule` in the words `text`, or with no text rejects or withdraws it.
    pub(super) fn rule_on(
        &self,
        domain: &Domain,
        mut rule: HouseRule,
        text: Option<String>,
    ) -> Result<Written, Error> {
        self.caller.access.require(Action::Curate, Some(domain))?;
        if let Some(text) = text {
            rule.text = text;
            return self.write_rules(domain, &[rule], "accept a house rule");
        }
        let written = self.writer().plan(Verb::Learn, Some(domain), |plan| {
            if let Some(node) = rule
                .path
                .as_ref()
                .and_then(|path| plan.graph().at(&domain.name, path))
            {
                plan.delete(node)?;
            }
            Ok(Subject::new(None, "withdraw a house rule"))
        })?;
        self.append(
            domain,
            vec![Happening::Ruled {
                id: rule.id,
                text: None,
            }],
        )?;
        Ok(written)
    }

    fn write_rules(
        &self,
        domain: &Domain,
        rules: &[HouseRule],
        reason: &str,
    ) -> Result<Written, Error> {
        let written = self.writer().plan(Verb::Learn, Some(domain), |plan| {
            let stamp = plan.signature().stamp();
            for rule in rules {
                let path = rule.path.clone().unwrap_or_else(|| rule_path(rule));
                write_rule(plan.edit_file(&domain.name, &path)?, rule, stamp.clone())?;
            }
            Ok(Subject::new(None, reason))
        })?;
        let new_files = rules.iter().filter(|rule| rule.path.is_none());
        let filed = new_files.map(|rule| Happening::Filed {
            id: rule.id.clone(),
            change: written.change.clone(),
        });
        self.append(domain, filed.collect())?;
        Ok(written)
    }
}

/// Whether `file` is a house rule. Where a domain takes corrections, one that a person has written
/// by hand needs no frontmatter.
pub(crate) fn holds_rule(domain: &Domain, file: &Engram) -> bool {
    let summary = file.summary();
    let is_plain = summary.kind.is_none() && !summary.is_listing() && summary.stem() != "README";
    summary.is_house_rule() || (is_plain && domain.policy().has(Process::Corrections))
}

/// Returns the rules in force, and then the proposals.
pub(super) fn standing_rules(domain: &Domain, record: &Record) -> Vec<HouseRule> {
    let mut files = disk::entries(&domain.folder.root().join(RULES_FOLDER));
    files.sort();
    let mut rules = Vec::new();
    for name in files.iter().filter_map(|file| file.file_name()?.to_str()) {
        let path = format!("{RULES_FOLDER}{name}");
        if domain.folder.would_list(&path)
            && let Ok(Some(file)) = domain.engram(&path)
            && holds_rule(domain, &file)
            && file.summary().status.standing() == Standing::Live
        {
            rules.push(read_rule(&file, &record.rules));
        }
    }
    for status in [RuleStatus::Accepted, RuleStatus::Proposed] {
        for rule in record.unfiled_rules(status) {
            if rules.iter().all(|filed| filed.id != rule.id) {
                rules.push(rule.clone());
            }
        }
    }
    rules
}
