//! The relations that record lineage.

/// The relation from a newer engram to the one that it replaces.
pub(crate) const SUPERSEDES: &str = "supersedes";
/// The relation from an older engram to the one that replaces it.
pub(crate) const SUPERSEDED_BY: &str = "superseded_by";

/// The pairs of relations that owe each other a converse.
const CONVERSES: [(&str, &str); 3] = [
    (SUPERSEDES, SUPERSEDED_BY),
    ("summarizes", "summarized_by"),
    ("derived_from", "split_into"),
];

/// Returns the relation that the target of `relation` owes in return, if any.
pub fn converse(relation: &str) -> Option<&'static str> {
    for (forth, back) in CONVERSES {
        if relation == forth {
            return Some(back);
        }
        if relation == back {
            return Some(forth);
        }
    }
    None
}
