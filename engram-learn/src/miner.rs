//! From like corrections to one proposed rule.

use std::{collections::BTreeSet, fmt};

use engram_model::text::excerpt;
use serde::{Deserialize, Serialize};

use crate::{
    Approval, Reception,
    likeness::{Point, Space, centre, group},
    plumbing::short_id,
    record::Record,
};

/// So many drafts must have been corrected alike.
const ENOUGH: usize = 5;
const ALIKE: f32 = 0.5;
/// So many of the latest corrections are compared.
const LATEST: usize = 300;

/// A rule for drafts of one kind. It binds only once a person has accepted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HouseRule {
    /// Its id.
    pub id: String,
    /// The kind of draft.
    pub kind: String,
    /// The rule. Until someone words it, this quotes the most typical correction.
    pub text: String,
    /// Who worded it.
    pub worded_by: Option<String>,
    /// How it stands.
    pub status: RuleStatus,
    /// Up to twelve of the corrections behind it.
    pub evidence: Vec<Correction>,
    pub(crate) approvals: BTreeSet<String>,
}

/// How a [`HouseRule`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStatus {
    /// It waits for a person.
    Proposed,
    /// A person accepted or rewrote it.
    Accepted,
    /// A person rejected it, and it is not proposed again.
    Rejected,
}

/// One edit of a draft, or what a person said of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The words that went.
    pub removed: String,
    /// The words that came.
    pub added: String,
    /// The request or reason, where there are neither.
    pub note: String,
}

impl Correction {
    fn texts(&self) -> [&str; 3] {
        [&self.removed, &self.added, &self.note]
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self
            .texts()
            .map(|text| excerpt(text, 120))
            .each_ref()
            .map(String::as_str)
        {
            ["", "", note] => f.write_str(note),
            ["", added, _] => write!(f, "add \"{added}\""),
            [removed, "", _] => write!(f, "leave out \"{removed}\""),
            [removed, added, _] => write!(f, "write \"{added}\" in place of \"{removed}\""),
        }
    }
}

impl Approval {
    fn corrections(&self) -> impl Iterator<Item = Correction> {
        let note = (!self.note.is_empty()).then(|| Correction {
            note: self.note.clone(),
            ..Correction::default()
        });
        note.into_iter().chain(
            self.edits
                .iter()
                .cloned()
                .map(|[removed, added]| Correction {
                    removed,
                    added,
                    note: String::new(),
                }),
        )
    }
}

/// Each edit and each note of the latest drafts that were not kept.
fn latest(record: &Record) -> Vec<(&Approval, Correction)> {
    let mut all: Vec<_> = record
        .approvals
        .values()
        .filter(|own| own.reception != Reception::Kept)
        .collect();
    all.sort_by_key(|approval| approval.day);
    all[all.len().saturating_sub(LATEST)..]
        .iter()
        .flat_map(|&approval| approval.corrections().map(move |own| (approval, own)))
        .collect()
}

/// What a rule has dealt with. A note and the edits that it asked for say the same thing twice, so they go together.
fn covered(record: &Record, rule: &HouseRule) -> Vec<Correction> {
    let noted = rule
        .approvals
        .iter()
        .filter_map(|id| record.approvals.get(id))
        .filter(|own| !own.note.is_empty())
        .take(12);
    noted
        .flat_map(Approval::corrections)
        .chain(rule.evidence.clone())
        .collect()
}

/// The texts whose vectors [`mine`] wants. There are none while there are too few corrections.
#[doc(hidden)]
pub fn texts_to_mine(record: &Record) -> Vec<String> {
    let open = latest(record);
    if open.len() < ENOUGH {
        return Vec::new();
    }
    let all = open
        .into_iter()
        .map(|(_, own)| own)
        .chain(record.rules.iter().flat_map(|rule| covered(record, rule)));
    all.flat_map(|own| [own.removed, own.added, own.note])
        .filter(|text| !text.is_empty())
        .collect()
}

/// What went and what came are compared apart, so an edit is unlike its reverse.
fn likeness(a: &[Option<Point<'_>>; 3], b: &[Option<Point<'_>>; 3]) -> f32 {
    let sides = a.iter().zip(b).filter(|(a, b)| a.is_some() || b.is_some());
    let each = sides.map(|(a, b)| {
        a.as_ref()
            .zip(b.as_ref())
            .map_or(0.0, |(a, b)| a.likeness(b))
    });
    let (sum, count) = each.fold((0.0, 0.0), |(sum, count), one| (sum + one, count + 1.0));
    sum / f32::max(count, 1.0)
}

/// The new proposals. A correction that is like those behind an earlier one, even a rejected one, gives none.
#[doc(hidden)]
pub fn mine(record: &Record, space: &Space) -> Vec<HouseRule> {
    let place = |own: &Correction| {
        own.texts()
            .map(|text| (!text.is_empty()).then(|| space.point(text)))
    };
    let known: Vec<_> = record
        .rules
        .iter()
        .flat_map(|rule| {
            covered(record, rule)
                .into_iter()
                .map(move |own| (&rule.kind, place(&own)))
        })
        .collect();
    let mut open: Vec<_> = latest(record)
        .into_iter()
        .map(|(approval, own)| (approval, place(&own), own))
        .collect();
    let mut used = BTreeSet::new();
    open.retain(|(approval, point, _)| {
        let is_known = known
            .iter()
            .any(|(kind, other)| **kind == approval.kind && likeness(point, other) >= ALIKE);
        used.extend((is_known && !approval.note.is_empty()).then_some(&approval.id));
        !is_known
    });
    let alike = |a: usize, b: usize| {
        if open[a].0.kind == open[b].0.kind {
            likeness(&open[a].1, &open[b].1)
        } else {
            -1.0
        }
    };
    let mut groups = group(open.len(), ALIKE, alike);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut rules = Vec::new();
    for mut group in groups {
        group.retain(|&at| !used.contains(&open[at].0.id));
        let approvals: BTreeSet<_> = group.iter().map(|&at| open[at].0.id.clone()).collect();
        if approvals.len() >= ENOUGH {
            let (approval, _, typical) = &open[centre(&group, alike)];
            used.extend(
                group
                    .iter()
                    .map(|&at| open[at].0)
                    .filter(|own| !own.note.is_empty())
                    .map(|own| &own.id),
            );
            rules.push(HouseRule {
                id: short_id(
                    &approvals
                        .iter()
                        .map(String::as_str)
                        .chain(typical.texts())
                        .collect::<Vec<_>>(),
                ),
                kind: approval.kind.clone(),
                text: format!("As in {} corrections: {typical}", approvals.len()),
                worded_by: None,
                status: RuleStatus::Proposed,
                evidence: group
                    .iter()
                    .take(12)
                    .map(|&at| open[at].2.clone())
                    .collect(),
                approvals,
            });
        }
    }
    rules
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
