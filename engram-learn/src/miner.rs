//! Proposes a house rule when several drafts were corrected alike.

use std::{cmp::Reverse, collections::BTreeSet};

use crate::{
    approval::{Approval, Reception},
    cluster::{INCOMPATIBLE, centre, group},
    house_rule::{Correction, HouseRule, RuleStatus},
    likeness::{Point, Space},
    names::short_id,
    record::Record,
};

/// A proposal takes this many drafts that were corrected alike.
const MIN_DRAFTS: usize = 5;
/// Two corrections are alike if their likeness is at least this.
/// Five wordings of one greeting lie just above it, and different courtesies below, with both the
/// default model and MiniLM.
const SAME_CORRECTION: f32 = 0.45;
/// The number of latest corrected drafts that are compared.
const MAX_DRAFTS: usize = 300;
/// The most corrections that a rule keeps as evidence, and the most notes that it is matched by.
const MAX_EVIDENCE: usize = 12;

/// Returns the rules to propose.
///
/// A correction that is like those behind an earlier rule, even a rejected one, gives no proposal.
pub fn mine(record: &Record, space: &Space) -> Vec<HouseRule> {
    let mut covered = Vec::new();
    for rule in &record.rules {
        for correction in covered_by(rule, record) {
            covered.push(Located::new(&rule.kind, &correction, space));
        }
    }

    // A note and the edits that it asked for say the same thing twice. So a draft with a note is
    // spent once any of its corrections is behind a rule.
    let mut spent_drafts = BTreeSet::new();
    let mut samples = Vec::new();
    for approval in latest_corrected(record) {
        for correction in corrections(approval) {
            let located = Located::new(&approval.kind, &correction, space);
            let is_covered = covered
                .iter()
                .any(|other| located.likeness(other) >= SAME_CORRECTION);
            if !is_covered {
                samples.push(Sample {
                    approval,
                    correction,
                    located,
                });
            } else if approval.has_note() {
                spent_drafts.insert(&approval.id);
            }
        }
    }

    let likeness =
        |first: usize, second: usize| samples[first].located.likeness(&samples[second].located);
    let mut groups = group(samples.len(), SAME_CORRECTION, likeness);
    groups.sort_by_key(|members| Reverse(members.len()));

    let mut rules = Vec::new();
    for mut members in groups {
        members.retain(|&member| !spent_drafts.contains(&samples[member].approval.id));
        let evidence: Vec<_> = members.iter().map(|&member| &samples[member]).collect();
        let drafts: BTreeSet<_> = evidence
            .iter()
            .map(|sample| sample.approval.id.clone())
            .collect();
        if drafts.len() < MIN_DRAFTS {
            continue;
        }
        for sample in &evidence {
            if sample.approval.has_note() {
                spent_drafts.insert(&sample.approval.id);
            }
        }
        let typical = &samples[centre(&members, likeness)];
        rules.push(proposal(typical, &evidence, drafts));
    }
    rules
}

/// Returns the texts whose vectors [`mine`] can use.
///
/// There are none while there are too few corrections, so that no model is loaded in vain.
pub fn texts_to_mine(record: &Record) -> Vec<String> {
    let mut compared: Vec<_> = latest_corrected(record)
        .into_iter()
        .flat_map(corrections)
        .collect();
    if compared.len() < MIN_DRAFTS {
        return Vec::new();
    }
    for rule in &record.rules {
        compared.extend(covered_by(rule, record));
    }
    compared
        .iter()
        .flat_map(Correction::texts)
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
        .collect()
}

/// A correction that no rule covers yet.
struct Sample<'a> {
    approval: &'a Approval,
    correction: Correction,
    located: Located<'a>,
}

/// A correction that is ready to be compared.
struct Located<'a> {
    /// The kind of draft.
    kind: &'a str,
    /// One point for each of [`Correction::texts`] that is not empty.
    points: [Option<Point<'a>>; 3],
}

impl<'a> Located<'a> {
    fn new(kind: &'a str, correction: &Correction, space: &'a Space) -> Self {
        let points = correction
            .texts()
            .map(|text| (!text.is_empty()).then(|| space.point(text)));
        Self { kind, points }
    }

    /// Returns the mean likeness of the parts that either correction has.
    ///
    /// Removed and added words are compared apart, so an edit is unlike its reverse.
    fn likeness(&self, other: &Self) -> f32 {
        if self.kind != other.kind {
            return INCOMPATIBLE;
        }
        let mut total = 0.0;
        let mut parts: f32 = 0.0;
        for (point, other_point) in self.points.iter().zip(&other.points) {
            if point.is_some() || other_point.is_some() {
                parts += 1.0;
            }
            if let (Some(point), Some(other_point)) = (point, other_point) {
                total += point.likeness(other_point);
            }
        }
        total / parts.max(1.0)
    }
}

fn proposal(typical: &Sample<'_>, evidence: &[&Sample<'_>], drafts: BTreeSet<String>) -> HouseRule {
    let mut id_parts: Vec<_> = drafts.iter().map(String::as_str).collect();
    id_parts.extend(typical.correction.texts());
    HouseRule {
        id: short_id(&id_parts),
        kind: typical.approval.kind.clone(),
        text: format!("As in {} corrections: {}", drafts.len(), typical.correction),
        worded_by: None,
        status: RuleStatus::Proposed,
        evidence: evidence
            .iter()
            .take(MAX_EVIDENCE)
            .map(|sample| sample.correction.clone())
            .collect(),
        approvals: drafts,
        path: None,
    }
}

/// Returns the latest drafts that were not kept as they were, oldest first.
fn latest_corrected(record: &Record) -> Vec<&Approval> {
    let mut approvals: Vec<_> = record
        .approvals
        .values()
        .filter(|approval| approval.reception != Reception::Kept)
        .collect();
    approvals.sort_by_key(|approval| approval.day);
    approvals.drain(..approvals.len().saturating_sub(MAX_DRAFTS));
    approvals
}

/// Returns the note of an approval, if it has one, and then each of its edits.
fn corrections(approval: &Approval) -> Vec<Correction> {
    let mut corrections = Vec::new();
    if approval.has_note() {
        corrections.push(Correction {
            note: approval.note.clone(),
            ..Correction::default()
        });
    }
    for [removed, added] in &approval.edits {
        corrections.push(Correction {
            removed: removed.clone(),
            added: added.clone(),
            note: String::new(),
        });
    }
    corrections
}

/// Returns the corrections that a rule has dealt with: its evidence, and all the corrections of
/// its drafts that have a note.
fn covered_by(rule: &HouseRule, record: &Record) -> Vec<Correction> {
    let mut covered: Vec<_> = rule
        .approvals
        .iter()
        .filter_map(|id| record.approvals.get(id))
        .filter(|approval| approval.has_note())
        .take(MAX_EVIDENCE)
        .flat_map(corrections)
        .collect();
    covered.extend_from_slice(&rule.evidence);
    covered
}

#[cfg(test)]
mod tests {
    use crate::{
        HouseRule,
        plumbing::{Happening, Record, Space, mine, texts_to_mine},
        testing::{apply, approval},
    };

    const FORMAL: &str = "The invoice is attached. Kind regards";
    const CASUAL: &str = "The invoice is attached. Cheers";

    fn correct(record: &mut Record, count: usize, kind: &str, text: &str, approved: &str) {
        for _ in 0..count {
            let id = record.approvals.len().to_string();
            let approval = approval(&id, kind, text, Some(approved));
            apply(record, Happening::Approved { approval });
        }
    }

    fn casual_emails(count: usize) -> Record {
        let mut record = Record::default();
        correct(&mut record, count, "email", FORMAL, CASUAL);
        record
    }

    fn proposals(record: &Record) -> Vec<HouseRule> {
        mine(record, &Space::default())
    }

    #[test]
    fn five_like_corrections_give_a_proposal_that_quotes_one() {
        let rules = proposals(&casual_emails(5));
        assert_eq!(rules.len(), 1);
        assert_eq!(
            rules[0].text,
            r#"As in 5 corrections: write "Cheers" in place of "Kind regards""#
        );
    }

    #[test]
    fn four_corrections_are_too_few() {
        assert_eq!(proposals(&casual_emails(4)).len(), 0);
        assert_eq!(texts_to_mine(&casual_emails(4)), Vec::<String>::new());
    }

    #[test]
    fn corrections_of_different_kinds_do_not_add_up() {
        let mut record = casual_emails(4);
        correct(&mut record, 4, "memo", FORMAL, CASUAL);
        assert_eq!(proposals(&record).len(), 0);
    }

    #[test]
    fn an_edit_is_unlike_its_reverse() {
        let mut record = casual_emails(4);
        correct(&mut record, 4, "email", CASUAL, FORMAL);
        assert_eq!(proposals(&record).len(), 0);
    }

    #[test]
    fn a_rejected_rule_is_not_proposed_again() {
        let mut record = casual_emails(5);
        let rule = proposals(&record).remove(0);
        let id = rule.id.clone();
        apply(&mut record, Happening::Proposed { rule });
        apply(&mut record, Happening::Ruled { id, text: None });
        correct(&mut record, 5, "email", FORMAL, CASUAL);
        assert_eq!(proposals(&record).len(), 0);
    }
}
