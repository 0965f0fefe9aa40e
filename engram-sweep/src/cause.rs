//! Makes one finding of many that have the same cause.

use std::collections::BTreeMap;

use engram_graph::Node;
use engram_model::text::count;

use crate::flag::{Flag, Subject};

/// This many flags with one cause become one finding.
pub(crate) const MIN_GATHERED: usize = 4;

/// What a flag may have in common with others of its rule.
#[derive(Clone)]
pub(crate) struct Cause {
    /// The same for all flags with this cause. It goes into the scope of an acknowledgement.
    key: String,
    /// What was seen, in words that hold for all of them.
    evidence: String,
    /// What to do about all of them, if that is more than each flag says.
    action: Option<&'static str>,
}

/// Flags that have one cause, and the flag that stands for them.
pub(crate) struct Group {
    pub(crate) whole: Flag,
    pub(crate) members: Vec<Flag>,
}

impl Cause {
    pub(crate) fn new(key: impl ToString, evidence: impl Into<String>) -> Self {
        Self {
            key: key.to_string(),
            evidence: evidence.into(),
            action: None,
        }
    }

    pub(crate) fn with_action(mut self, action: &'static str) -> Self {
        self.action = Some(action);
        self
    }
}

/// Takes those that have a common cause out of `flags`, and returns them in groups.
pub(crate) fn take_groups(flags: &mut Vec<Flag>) -> Vec<Group> {
    let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
    for cause in flags.iter().filter_map(|flag| flag.cause.as_ref()) {
        *sizes.entry(cause.key.clone()).or_default() += 1;
    }
    let mut by_cause: BTreeMap<String, Vec<Flag>> = BTreeMap::new();
    for flag in std::mem::take(flags) {
        match &flag.cause {
            Some(cause) if sizes[&cause.key] >= MIN_GATHERED => {
                by_cause.entry(cause.key.clone()).or_default().push(flag);
            }
            _ => flags.push(flag),
        }
    }
    let groups = by_cause.into_values().filter_map(|members| {
        let whole = gather(&members)?;
        Some(Group { whole, members })
    });
    groups.collect()
}

/// Returns the flag that stands for `members`. It is raised where the first of them is.
fn gather(members: &[Flag]) -> Option<Flag> {
    let first = members.first()?;
    let cause = first.cause.as_ref()?;
    let mut subjects: Vec<Node> = Vec::new();
    for member in members {
        if let Subject::Engram(node) = member.subject {
            subjects.push(node);
        }
    }
    subjects.sort_unstable();
    subjects.dedup();

    let evidence = format!(
        "{} ({}); for example, {}",
        cause.evidence,
        count(members.len(), "case"),
        first.evidence
    );
    let action = cause.action.map_or(first.action.clone(), Into::into);
    let mut scopes: Vec<String> = members.iter().map(Flag::scope).collect();
    scopes.sort_unstable();
    let mut whole = Flag::new(first.subject.clone(), first.line, evidence, action)
        .with_essence(format!("{} {}", cause.key, scopes.concat()))
        .with_severity(members.iter().map(|member| member.severity).sum())
        .shared_with(&subjects);
    whole.count = members.len();
    if members.iter().all(|member| !member.fixes.is_empty()) {
        let fixes = members.iter().flat_map(|member| &member.fixes);
        whole.fixes = fixes.cloned().collect();
    }
    Some(whole)
}
