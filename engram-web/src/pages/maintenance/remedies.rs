//! Says which changes to an engram can settle each kind of finding.

/// A change that is offered beside a finding.
pub(super) struct Remedy {
    /// The `action` of the change's form.
    pub(super) action: &'static str,
    pub(super) label: &'static str,
    /// The key that chooses it while its finding has the focus.
    pub(super) key: &'static str,
    /// Whether it opens a form, and does not act at once.
    pub(super) has_form: bool,
}

const VERIFY: Remedy = Remedy {
    action: "verify",
    label: "It still holds",
    key: "v",
    has_form: false,
};
const PIN: Remedy = Remedy {
    action: "pin",
    label: "Pin it",
    key: "p",
    has_form: false,
};
const UNPIN: Remedy = Remedy {
    action: "unpin",
    label: "Do not pin it",
    key: "u",
    has_form: false,
};
const EDIT: Remedy = Remedy {
    action: "edit",
    label: "Edit",
    key: "e",
    has_form: true,
};
const SUPERSEDE: Remedy = Remedy {
    action: "supersede",
    label: "Supersede",
    key: "s",
    has_form: true,
};
const RETIRE: Remedy = Remedy {
    action: "retire",
    label: "Retire",
    key: "r",
    has_form: true,
};
const SPLIT: Remedy = Remedy {
    action: "split",
    label: "Split",
    key: "s",
    has_form: true,
};
const MOVE: Remedy = Remedy {
    action: "move",
    label: "Rename",
    key: "m",
    has_form: true,
};
const DELETE: Remedy = Remedy {
    action: "delete",
    label: "Delete",
    key: "x",
    has_form: true,
};

/// The remedies of each rule that has others than an edit, the likeliest first.
const BY_RULE: &[(&[&str], &[Remedy])] = &[
    (
        &[
            "review-overdue",
            "long-unverified",
            "code-drift",
            "contradicted",
            "missed-review",
        ],
        &[VERIFY, EDIT, SUPERSEDE, RETIRE],
    ),
    (
        &[
            "expired-window",
            "missing-successor",
            "unfinished-retirement",
            "possible-contradiction",
        ],
        &[SUPERSEDE, RETIRE, EDIT],
    ),
    (
        &["near-duplicate", "semantic-twin"],
        &[SUPERSEDE, EDIT, DELETE],
    ),
    (&["duplicate-title"], &[MOVE, SUPERSEDE, EDIT]),
    (&["oversized", "lost-observations"], &[SPLIT, EDIT]),
    (&["unconfirmed-pin"], &[PIN, UNPIN, EDIT]),
    (&["orphan"], &[EDIT, RETIRE, DELETE]),
];

pub(super) fn remedies_for(rule: &str) -> &'static [Remedy] {
    let entry = BY_RULE.iter().find(|(rules, _)| rules.contains(&rule));
    entry.map_or(&[EDIT], |(_, remedies)| remedies)
}

#[cfg(test)]
mod tests {
    use engram_loop::Rule;

    use super::BY_RULE;

    #[test]
    fn every_rule_that_has_remedies_exists() {
        for name in BY_RULE.iter().flat_map(|(rules, _)| *rules) {
            assert!(Rule::named(name).is_some(), "{name}");
        }
    }
}
