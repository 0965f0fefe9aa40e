//! Superseding and splitting.

use engram_graph::{NewEngram, Part, PlanError, Successor};

use crate::{Changed, Files, TODAY, assert_contains, assert_ends_with, day};

/// Supersedes `a/k/old.md`, which holds `old`, by a new engram that holds `new`.
fn supersede_by_new(old: &str, new: &str, keep: Part) -> Changed {
    let successor = Successor::New(NewEngram::new("New", new));
    let changed = Files::new(&[("a/k/old.md", old)]).plan(|plan| {
        let old = plan.graph().find("old")[0];
        plan.supersede(old, &successor, day("2026-07-01"), &[keep])
    });
    changed.unwrap()
}

/// Supersedes `a/old.md`, which holds `old`, by itself or by the empty `a/new.md`.
fn supersede_by_existing(old: &str, successor: &str) -> Result<Changed, PlanError> {
    Files::new(&[("a/old.md", old), ("a/new.md", "")]).plan(|plan| {
        let old = plan.graph().find("old")[0];
        let successor = Successor::Existing(plan.graph().find(successor)[0]);
        plan.supersede(old, &successor, day(TODAY), &[])
    })
}

/// Splits `parts` off `a/big.md`, which holds `source`, into `a/small.md`.
fn split(source: &str, parts: &[Part]) -> Changed {
    Files::new(&[("a/big.md", source)])
        .plan(|plan| plan.split(plan.graph().find("big")[0], "Small", parts))
        .unwrap()
}

#[test]
fn supersede_links_both_ways_and_meets_at_one_day() {
    let old = "---\ntitle: Old\ntags: [kiln]\n---\n\
               - [fact] Cone six\n- [lesson] Vent first\n  always\n";
    let changed = supersede_by_new(old, "- [fact] Cone ten", Part::bullet("vent first"));
    assert_eq!(
        changed["a/k/old.md"],
        "---\ntitle: Old\ntags: [kiln]\nstatus: superseded\nvalid_to: 2026-06-30\n---\n\
         - [fact] Cone six\n- [lesson] Vent first\n  always\n- superseded_by [[New]]\n"
    );
    assert_eq!(
        changed["a/k/new.md"],
        "---\ntype: engram\ntitle: New\ntags: [kiln]\nstatus: stable\nrecorded_at: 2026-06-10\n\
         generated: { by: human:test, at: 2026-06-10T09:00:00Z }\nvalid_from: 2026-07-01\n---\n\n\
         - [fact] Cone ten\n- [lesson] Vent first\n  always\n- supersedes [[Old]]\n"
    );
}

#[test]
fn supersede_never_extends_a_window() {
    let changed = supersede_by_existing("---\nvalid_to: 2026-01-31\n---\n", "new").unwrap();
    assert_contains(&changed["a/old.md"], "valid_to: 2026-01-31");
}

#[test]
fn supersede_never_inverts_a_window() {
    let result = supersede_by_existing("---\nvalid_from: 2026-06-10\n---\n", "new");
    assert!(
        matches!(result, Err(PlanError::Inverted { .. })),
        "{result:?}"
    );
}

#[test]
fn an_engram_cannot_supersede_itself() {
    let result = supersede_by_existing("", "old");
    assert!(matches!(result, Err(PlanError::Cycle(_))), "{result:?}");
}

#[test]
fn an_engram_cannot_supersede_its_successor() {
    let result = supersede_by_existing("- supersedes [[new]]", "new");
    assert!(matches!(result, Err(PlanError::Cycle(_))), "{result:?}");
}

#[test]
fn a_kept_line_is_carried_beside_a_longer_one() {
    let old = "- [lesson] dry pots\n<!-- open";
    let changed = supersede_by_new(old, "- [lesson] dry pots slowly", Part::Line(1));
    assert_contains(&changed["a/k/new.md"], "- [lesson] dry pots\n");
}

#[test]
fn a_relation_goes_before_a_comment_that_is_never_closed() {
    let changed = supersede_by_new("- [lesson] dry pots\n<!-- open", "", Part::Line(1));
    assert_ends_with(&changed["a/k/old.md"], "[[New]]\n\n<!-- open");
}

#[test]
fn split_moves_bullets_and_sections() {
    let source = "- [a] one\n  - [b] nested\n- [c] two\n\n## Glaze\nblue\n\n## Fire\nhot\n";
    let changed = split(source, &[Part::Section("Glaze".into()), Part::Line(2)]);
    assert_eq!(
        changed["a/big.md"],
        "- [a] one\n- [c] two\n\n## Fire\nhot\n\n- split_into [[Small]]\n"
    );
    assert_ends_with(
        &changed["a/small.md"],
        "---\n\n- [b] nested\n## Glaze\nblue\n\n- derived_from [[big]]\n",
    );
}

const WITH_DEFINITIONS: &str = "# Big\n- a[^1]\n# Two\nsee [r][x]\n\n[^1]: why it is\n[x]: t.md\n";

#[test]
fn a_split_keeps_the_title_when_its_heading_moves() {
    let changed = split(WITH_DEFINITIONS, &[Part::Section("Big".into())]);
    let source = &changed["a/big.md"];
    assert!(source.starts_with("---\ntitle: Big\n"), "{source:?}");
}

#[test]
fn a_split_copies_the_definitions_that_the_part_uses() {
    let changed = split(WITH_DEFINITIONS, &[Part::Section("Big".into())]);
    assert_contains(&changed["a/small.md"], "[^1]: why");
}

#[test]
fn a_split_leaves_the_definitions_in_the_source() {
    let changed = split(WITH_DEFINITIONS, &[Part::Section("Two".into())]);
    assert_contains(&changed["a/big.md"], "[^1]: why");
}
