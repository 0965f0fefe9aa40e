//! The list of rules. A rule is one file, with its check, its fix and its explanation.

pub(crate) mod meaning;
mod redundancy;
mod structural;
pub(crate) mod temporal;
pub(crate) mod usage;

use engram_model::text::slug;

use crate::rule::Rule;

impl Rule {
    /// Every rule.
    pub const ALL: &[&Self] = &[
        &temporal::expired_window::RULE,
        &temporal::review_overdue::RULE,
        &temporal::long_unverified::RULE,
        &temporal::unfinished_retirement::RULE,
        &temporal::missing_successor::RULE,
        &temporal::lost_observations::RULE,
        &temporal::code_drift::RULE,
        &temporal::hypothesis_overdue::RULE,
        &structural::unresolved_link::RULE,
        &structural::ambiguous_link::RULE,
        &structural::unportable_link::RULE,
        &structural::broken_anchor::RULE,
        &structural::one_sided_relation::RULE,
        &structural::link_to_retired::RULE,
        &structural::supersession_cycle::RULE,
        &structural::orphan::RULE,
        &structural::oversized::RULE,
        &structural::malformed::RULE,
        &structural::unconfirmed_pin::RULE,
        &structural::state_over_budget::RULE,
        &structural::state_unmarked::RULE,
        &structural::state_undated::RULE,
        &structural::ledger_row::RULE,
        &structural::ledger_balance::RULE,
        &redundancy::near_duplicate::RULE,
        &redundancy::duplicate_title::RULE,
        &redundancy::tag_drift::RULE,
        &redundancy::conflict_copy::RULE,
        &redundancy::merge_conflict::RULE,
        &meaning::semantic_twin::RULE,
        &meaning::possible_contradiction::RULE,
        &usage::contradicted::RULE,
        &usage::missed_review::RULE,
    ];

    /// The rule whose facts come from the code that a domain describes.
    #[doc(hidden)]
    pub const CODE_DRIFT: &Self = &temporal::code_drift::RULE;

    /// Returns the rule with this name, in any letter case, with `-` or `_`.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = slug(name);
        Self::ALL.iter().copied().find(|rule| rule.name == name)
    }
}
