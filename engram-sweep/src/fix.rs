//! Applies mechanical findings in memory, again and again, until none is left.

use std::collections::BTreeMap;

use engram_graph::Node;
use engram_model::{ChangeSet, EditError, Engram, FileChange};

use crate::{Corpus, Finding, Rule, Sweep, context::Context};

/// What the mechanical fixes come to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// All of them, as one change.
    pub changes: ChangeSet,
    /// The findings that it settles.
    pub findings: Vec<Finding>,
}

/// One edit of one engram. It names no span, so it stays valid after other fixes.
#[derive(Clone, Debug)]
pub(crate) struct Fix {
    domain: String,
    path: String,
    edit: Edit,
}

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Status(&'static str),
    AddRelation { kind: &'static str, link: String },
    Respell { old: String, new: String },
}

impl Fix {
    pub(crate) fn new(context: &Context<'_>, node: Node, edit: Edit) -> Self {
        Self {
            domain: context.graph.domain(node).to_owned(),
            path: context.summary(node).path.clone(),
            edit,
        }
    }

    /// Broken frontmatter or an old encoding can stand in the way; then the finding is a person's.
    pub(crate) fn is_possible(&self, context: &Context<'_>) -> bool {
        let Some(engram) = context
            .graph
            .at(&self.domain, &self.path)
            .map(|node| context.engram(node))
        else {
            return false;
        };
        let is_plain = engram.problems().is_empty() && !matches!(self.edit, Edit::Status(_));
        is_plain || self.edit.apply(&mut engram.clone()).is_ok()
    }
}

impl Edit {
    fn apply(&self, engram: &mut Engram) -> Result<(), EditError> {
        match self {
            Self::Status(status) => engram.set("status", *status),
            Self::AddRelation { kind, link } => engram.add_relations(&[(kind, link)]),
            Self::Respell { old, new } => {
                let links = engram
                    .summary()
                    .links
                    .iter()
                    .filter(|link| link.target == *old);
                engram.retarget(
                    &links
                        .map(|link| (link.clone(), new.clone()))
                        .collect::<Vec<_>>(),
                )
            }
        }
    }
}

/// One fix can uncover another, as when a respelled link turns out to owe a converse.
const ROUNDS: usize = 10;

impl Sweep {
    /// Plans the fixes of every mechanical finding, for `actor`. `corpora` are left as the change leaves them.
    pub fn fix(&self, corpora: &mut [Corpus], actor: &str) -> Fixed {
        self.fix_beside(corpora, actor, &|_, _| false)
    }

    #[doc(hidden)]
    pub fn fix_beside(
        &self,
        corpora: &mut [Corpus],
        actor: &str,
        exists: &(dyn Fn(&str, &str) -> bool + Sync),
    ) -> Fixed {
        let asked = |rule: &&Rule| {
            rule.can_fix
                && (self.rules.is_empty() || self.rules.iter().any(|named| named.name == rule.name))
        };
        let sweep = Self {
            rules: Rule::ALL.iter().copied().filter(asked).collect(),
            ..self.clone()
        };
        corpora.iter_mut().for_each(|corpus| {
            corpus
                .engrams
                .sort_by(|a, b| a.summary().path.cmp(&b.summary().path))
        });
        let mut originals: BTreeMap<(usize, usize), Engram> = BTreeMap::new();
        let mut findings: Vec<Finding> = Vec::new();
        let mut tried = std::collections::HashSet::new();
        for _ in (0..ROUNDS).take_while(|_| !sweep.rules.is_empty()) {
            let mut due = sweep.run_beside(corpora, exists).findings;
            due.retain(|finding| {
                !finding.fixes.is_empty() && !tried.contains(&format!("{:?}", finding.fixes))
            });
            due.retain(|finding| {
                !finding
                    .fixes
                    .iter()
                    .all(|fix| self.unfixed.contains(&fix.path))
            });
            // What a misspelled link declares must be known before anything is concluded from links.
            if due.iter().any(|finding| finding.rule == "unresolved-link") {
                due.retain(|finding| finding.rule == "unresolved-link");
            } else if due.is_empty() {
                break;
            }
            // Each edit parses its file anew, so the many relations that a hub may owe are added at once.
            let mut owed: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for finding in due.into_iter().take(
                self.max_fixes
                    .map_or(usize::MAX, |most| most - findings.len()),
            ) {
                tried.insert(format!("{:?}", finding.fixes));
                let mut applied = false;
                for fix in finding
                    .fixes
                    .iter()
                    .filter(|fix| !self.unfixed.contains(&fix.path))
                {
                    let Some(home) = corpora.iter().position(|corpus| corpus.name == fix.domain)
                    else {
                        continue;
                    };
                    let engrams = &mut corpora[home].engrams;
                    let Ok(at) =
                        engrams.binary_search_by(|engram| engram.summary().path.cmp(&fix.path))
                    else {
                        continue;
                    };
                    originals
                        .entry((home, at))
                        .or_insert_with(|| engrams[at].clone());
                    applied |= match &fix.edit {
                        Edit::AddRelation { kind, link } => {
                            owed.entry((home, at))
                                .or_default()
                                .push((*kind, link.clone()));
                            true
                        }
                        edit => edit.apply(&mut engrams[at]).is_ok(),
                    };
                }
                findings.extend(applied.then_some(finding));
            }
            for ((home, at), relations) in owed {
                let (corpus, relations) = (
                    &mut corpora[home],
                    relations.iter().map(|(kind, link)| (*kind, link.as_str())),
                );
                if corpus.engrams[at]
                    .add_relations(&relations.collect::<Vec<_>>())
                    .is_err()
                {
                    let place = (corpus.name.as_str(), &corpus.engrams[at].summary().path);
                    findings.retain(|f| {
                        f.rule != "one-sided-relation" || (f.address.domain(), &f.path) != place
                    });
                }
            }
        }
        let mut changes = ChangeSet::new(
            format!(
                "fix {}",
                engram_model::text::count(findings.len(), "mechanical finding")
            ),
            actor,
        );
        for ((home, at), before) in originals {
            changes.push(FileChange::update(
                &corpora[home].name,
                &before,
                &corpora[home].engrams[at],
            ));
        }
        Fixed { changes, findings }
    }
}
