//! From like corrections to one proposed rule.

use std::collections::{BTreeSet, HashSet};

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
    /// The corrections behind it: the words that went, those that came, and the note.
    pub evidence: Vec<[String; 3]>,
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

impl HouseRule {
    /// Each correction behind it, as a line.
    pub fn corrections(&self) -> impl Iterator<Item = String> {
        self.evidence.iter().map(describe)
    }
}

fn describe(correction: &[String; 3]) -> String {
    let [gone, come, note] = correction.each_ref().map(|text| excerpt(text, 120));
    match (&*gone, &*come) {
        ("", "") => note,
        ("", _) => format!("add \"{come}\""),
        (_, "") => format!("leave out \"{gone}\""),
        _ => format!("write \"{come}\" in place of \"{gone}\""),
    }
}

/// Each edit and each note of the latest corrections that no rule rests on.
fn corrections(record: &Record) -> Vec<(&Approval, [String; 3])> {
    let used: HashSet<_> = record.rules.iter().flat_map(|rule| &rule.approvals).collect();
    let mut open: Vec<_> = record
        .approvals
        .values()
        .filter(|own| own.reception != Reception::Kept && !used.contains(&own.id))
        .collect();
    open.sort_by_key(|approval| approval.day);
    let latest = open[open.len().saturating_sub(LATEST)..].iter();
    let each = latest.flat_map(|&approval| {
        let edits = approval.edits.iter().cloned().map(|[gone, come]| [gone, come, String::new()]);
        let note = (!approval.note.is_empty()).then(|| [String::new(), String::new(), approval.note.clone()]);
        note.into_iter().chain(edits).map(move |correction| (approval, correction))
    });
    each.collect()
}

/// The texts whose vectors [`mine`] wants. There are none while too few corrections wait.
#[doc(hidden)]
pub fn texts_to_mine(record: &Record) -> Vec<String> {
    let open = corrections(record);
    if open.len() < ENOUGH {
        return Vec::new();
    }
    let known = record.rules.iter().flat_map(|rule| rule.evidence.clone());
    open.into_iter().map(|(_, own)| own).chain(known).flatten().filter(|text| !text.is_empty()).collect()
}

/// What went and what came are compared apart, so an edit is unlike its reverse.
fn likeness(a: &[Option<Point<'_>>; 3], b: &[Option<Point<'_>>; 3]) -> f32 {
    let sides = a.iter().zip(b).filter(|(a, b)| a.is_some() || b.is_some());
    let each = sides.map(|(a, b)| a.as_ref().zip(b.as_ref()).map_or(0.0, |(a, b)| a.likeness(b)));
    let (sum, count) = each.fold((0.0, 0.0), |(sum, count), one| (sum + one, count + 1.0));
    sum / f32::max(count, 1.0)
}

/// The new proposals. A correction that is like those behind an earlier one, even a rejected one, gives none.
#[doc(hidden)]
pub fn mine(record: &Record, space: &Space) -> Vec<HouseRule> {
    let place = |own: &[String; 3]| own.each_ref().map(|text| (!text.is_empty()).then(|| space.point(text)));
    let known: Vec<_> = record
        .rules
        .iter()
        .map(|rule| (&rule.kind, rule.evidence.iter().map(place).collect::<Vec<_>>()))
        .collect();
    let mut open: Vec<_> =
        corrections(record).into_iter().map(|(approval, own)| (approval, place(&own), own)).collect();
    let covered = open.iter().filter(|(approval, point, _)| {
        known.iter().any(|(kind, points)| {
            **kind == approval.kind && points.iter().any(|other| likeness(point, other) >= ALIKE)
        })
    });
    // A note and an edit of one approval say the same thing twice.
    let covered: HashSet<_> = covered
        .map(|(approval, _, own)| (approval.id.clone(), approval.note.is_empty().then(|| own.clone())))
        .collect();
    open.retain(|(approval, _, own)| {
        !covered.contains(&(approval.id.clone(), approval.note.is_empty().then(|| own.clone())))
    });
    let alike = |a: usize, b: usize| {
        if open[a].0.kind == open[b].0.kind { likeness(&open[a].1, &open[b].1) } else { -1.0 }
    };
    let mut groups = group(open.len(), ALIKE, alike);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let (mut rules, mut used) = (Vec::new(), BTreeSet::new());
    for mut group in groups {
        group.retain(|&at| !used.contains(&open[at].0.id));
        let approvals: BTreeSet<_> = group.iter().map(|&at| open[at].0.id.clone()).collect();
        if approvals.len() >= ENOUGH {
            let (approval, _, typical) = &open[centre(&group, alike)];
            used.extend(approvals.clone());
            rules.push(HouseRule {
                id: short_id(&approvals.iter().map(String::as_str).collect::<Vec<_>>()),
                kind: approval.kind.clone(),
                text: format!("As in {} corrections: {}", approvals.len(), describe(typical)),
                worded_by: None,
                status: RuleStatus::Proposed,
                evidence: group.iter().take(12).map(|&at| open[at].2.clone()).collect(),
                approvals,
            });
        }
    }
    rules
}
