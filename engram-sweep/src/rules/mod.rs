//! The registry. A rule is one file: its check, its fix and its explanation.

pub(crate) mod meaning;
mod redundancy;
mod structural;
mod temporal;
mod usage;

use std::fmt;

use engram_model::{Level, Manifest, text::slug};
use serde::Serialize;

use crate::context::{Context, Flag};

/// One kind of decay that the sweep looks for.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// Its name, as in `--rule` and in a manifest's `rules`.
    pub name: &'static str,
    /// Its family.
    pub family: Family,
    /// When it fires, in one line.
    pub summary: &'static str,
    /// Why that matters, what it leaves alone, and what to do.
    pub explanation: &'static str,
    /// Its level in a domain that sets none.
    pub default_level: Level,
    /// Whether some of its findings are mechanical.
    pub can_fix: bool,
    #[serde(skip)]
    pub(crate) weight: u32,
    /// Lists only this many findings a domain, and counts the rest.
    #[serde(skip)]
    pub(crate) shown: Option<usize>,
    #[serde(skip)]
    pub(crate) check: fn(&Context<'_>) -> Vec<Flag>,
}

/// A group of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    /// What time has done.
    Temporal,
    /// Links, size and form.
    Structural,
    /// The same thing twice.
    Redundancy,
    /// What only a model can see.
    Meaning,
    /// What feedback and reviews have shown.
    Usage,
}

/// The values that most rules share.
const USUAL: Rule = Rule {
    name: "",
    family: Family::Structural,
    summary: "",
    explanation: "",
    default_level: Level::Warning,
    can_fix: false,
    weight: 0,
    shown: None,
    check: |_| Vec::new(),
};

impl Rule {
    /// Every rule.
    pub const ALL: &[&Self] = &[
        &temporal::expired_window::RULE,
        &temporal::review_overdue::RULE,
        &temporal::long_unverified::RULE,
        &temporal::unfinished_retirement::RULE,
        &temporal::missing_successor::RULE,
        &temporal::lost_observations::RULE,
        &structural::unresolved_link::RULE,
        &structural::ambiguous_link::RULE,
        &structural::one_sided_relation::RULE,
        &structural::link_to_retired::RULE,
        &structural::supersession_cycle::RULE,
        &structural::orphan::RULE,
        &structural::oversized::RULE,
        &structural::malformed::RULE,
        &structural::state_over_budget::RULE,
        &structural::state_unmarked::RULE,
        &structural::state_undated::RULE,
        &redundancy::near_duplicate::RULE,
        &redundancy::duplicate_title::RULE,
        &redundancy::tag_drift::RULE,
        &redundancy::conflict_copy::RULE,
        &meaning::semantic_twin::RULE,
        &meaning::possible_contradiction::RULE,
        &usage::contradicted::RULE,
        &usage::missed_review::RULE,
    ];

    /// The rule with this name, in any letter case, with `-` or `_`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|rule| rule.name == slug(name))
    }

    /// Its level in the domain of `manifest`.
    pub fn level(&self, manifest: &Manifest) -> Level {
        manifest.level(self.name).unwrap_or(self.default_level)
    }
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[
        Self::Temporal,
        Self::Structural,
        Self::Redundancy,
        Self::Meaning,
        Self::Usage,
    ];

    /// The family with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|family| family.to_string() == slug(name))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
