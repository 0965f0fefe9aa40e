//! Applies the fixes of mechanical findings in memory, round after round, until none is left.

use std::collections::BTreeMap;

use engram_model::{ChangeSet, Engram, FileChange, text::count};
use foldhash::HashSet;

use crate::{
    corpus::Corpus,
    edit::{self, Edit, Fix},
    finding::Finding,
    sweep::Sweep,
};

/// The most rounds. One fix can uncover another, as when a respelled link turns out to owe a
/// converse.
const MAX_ROUNDS: usize = 10;

/// What the mechanical fixes come to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// All of the fixes, as one change.
    pub changes: ChangeSet,
    /// The findings that the change settles.
    pub findings: Vec<Finding>,
}

impl Sweep {
    /// Plans the fixes of every mechanical finding, for `actor`. `corpora` are left as the change
    /// leaves them.
    pub fn fix(&self, corpora: &mut [Corpus], actor: &str) -> Fixed {
        self.fix_beside(corpora, actor, &|_, _| false)
    }

    /// Like [`fix`](Self::fix), with `exists` as in [`run_beside`](Self::run_beside).
    pub fn fix_beside(
        &self,
        corpora: &mut [Corpus],
        actor: &str,
        exists: &(dyn Fn(&str, &str) -> bool + Sync),
    ) -> Fixed {
        let mut fixer = Fixer::new(corpora, &self.protected_paths);
        for _ in 0..MAX_ROUNDS {
            let report = self.run_where(fixer.corpora, exists, |rule| rule.can_fix);
            let mut due = fixer.due(report.findings);
            if let Some(max_fixes) = self.max_fixes {
                due.truncate(max_fixes - fixer.settled.len());
            }
            if due.is_empty() {
                break;
            }
            fixer.settle(due);
        }
        fixer.finish(actor)
    }
}

/// The state that lasts from one round to the next.
struct Fixer<'a> {
    /// The engrams of each are sorted by path.
    corpora: &'a mut [Corpus],
    protected_paths: HashSet<&'a str>,
    /// Each edited engram as it was before its first edit.
    originals: BTreeMap<Position, Engram>,
    /// The fixes of each finding so far. Fixes that fail to settle a finding are not repeated.
    tried: HashSet<Vec<Fix>>,
    settled: Vec<Finding>,
}

/// Where an engram is among the corpora.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    corpus: usize,
    engram: usize,
}

impl<'a> Fixer<'a> {
    fn new(corpora: &'a mut [Corpus], protected_paths: &'a [String]) -> Self {
        for corpus in corpora.iter_mut() {
            let engrams = &mut corpus.engrams;
            engrams.sort_by(|left, right| left.summary().path.cmp(&right.summary().path));
        }
        Self {
            corpora,
            protected_paths: protected_paths.iter().map(String::as_str).collect(),
            originals: BTreeMap::new(),
            tried: HashSet::default(),
            settled: Vec::new(),
        }
    }

    /// Keeps the findings that are to be fixed in this round.
    fn due(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| {
            finding.fixes.iter().any(|fix| self.may_apply(fix))
                && !self.tried.contains(&finding.fixes)
        });
        // What a misspelled link declares must be known before anything is concluded from links.
        let relinks = |finding: &Finding| matches!(finding.fixes[0].edit, Edit::Relink { .. });
        if findings.iter().any(relinks) {
            findings.retain(relinks);
        }
        findings
    }

    /// Applies the fixes of `findings`, and records each finding of which any fix went in.
    fn settle(&mut self, findings: Vec<Finding>) {
        let mut fixes_by_engram: BTreeMap<Position, Vec<&Fix>> = BTreeMap::new();
        for fix in findings.iter().flat_map(|finding| &finding.fixes) {
            if self.may_apply(fix)
                && let Some(position) = self.position_of(fix)
            {
                fixes_by_engram.entry(position).or_default().push(fix);
            }
        }
        let mut applied = HashSet::default();
        for (position, fixes) in fixes_by_engram {
            let engram = &mut self.corpora[position.corpus].engrams[position.engram];
            self.originals
                .entry(position)
                .or_insert_with(|| engram.clone());
            applied.extend(apply_what_fits(engram, fixes).into_iter().cloned());
        }
        for finding in findings {
            self.tried.insert(finding.fixes.clone());
            if finding.fixes.iter().any(|fix| applied.contains(fix)) {
                self.settled.push(finding);
            }
        }
    }

    fn may_apply(&self, fix: &Fix) -> bool {
        !self.protected_paths.contains(fix.path.as_str())
    }

    fn position_of(&self, fix: &Fix) -> Option<Position> {
        let corpus = self
            .corpora
            .iter()
            .position(|corpus| corpus.name == fix.domain)?;
        let engram = self.corpora[corpus]
            .engrams
            .binary_search_by(|engram| engram.summary().path.cmp(&fix.path))
            .ok()?;
        Some(Position { corpus, engram })
    }

    fn finish(self, actor: &str) -> Fixed {
        let reason = format!("fix {}", count(self.settled.len(), "mechanical finding"));
        let mut changes = ChangeSet::new(reason, actor);
        for (position, before) in &self.originals {
            let corpus = &self.corpora[position.corpus];
            let after = &corpus.engrams[position.engram];
            changes.push(FileChange::update(&corpus.name, before, after));
        }
        Fixed {
            changes,
            findings: self.settled,
        }
    }
}

/// Applies `fixes` to `engram`, and returns those that went in.
///
/// The relations go in last, all or none. The other fixes are tried one by one if they fail
/// together.
fn apply_what_fits<'a>(engram: &mut Engram, fixes: Vec<&'a Fix>) -> Vec<&'a Fix> {
    let (relations, mut applied): (Vec<_>, Vec<_>) = fixes
        .into_iter()
        .partition(|fix| matches!(fix.edit, Edit::AddRelation { .. }));
    if edit::apply(engram, &applied).is_err() {
        applied.retain(|fix| edit::apply(engram, &[fix]).is_ok());
    }
    if edit::apply(engram, &relations).is_ok() {
        applied.extend(relations);
    }
    applied
}
