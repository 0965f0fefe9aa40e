//! What the mechanical fixes change, and that they settle their findings.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::{corpora, findings_and_fixes, mechanical, sweep};

#[test]
fn unfinished_retirement_is_fixed_without_a_date() {
    let files = [
        ("old.md", "---\nstatus: stable\n---\n"),
        ("new.md", "- supersedes [[old]]\n- supersedes [[torn]]"),
        ("rival.md", "- supersedes [[torn]]"),
        ("torn.md", ""),
        (
            "later.md",
            "---\nvalid_from: 2027-01-01\n---\n- supersedes [[rival]]",
        ),
    ];
    insta::assert_snapshot!(findings_and_fixes("unfinished-retirement", &files));
}

#[test]
fn only_a_slip_is_respelled() {
    let files = [
        ("1.md", "# Cache policy"),
        ("2.md", "# Plan A"),
        ("3.md", "# Release 2031"),
        ("4.md", "# Café menu"),
        ("5.md", "# Deploy gates"),
        ("6.md", "# Deploys gates"),
        (
            "a.md",
            "[[Cache polcy|it]] [[cafemenu]]\n\
             [[Plan B]] [[Release 2032]] [[Deployz gates]] ![[a.png]] [[Gone]]\n",
        ),
        ("b.md", "[[Gone]] [[gone]]\n"),
    ];
    insta::assert_snapshot!(findings_and_fixes("unresolved-link", &files));
}

#[test]
fn a_missing_converse_is_added() {
    let files = [
        ("a.md", "# A\n- summarizes [[B]]\n"),
        ("b.md", "# B\n- needs [[A]]\n\nProse.\n"),
    ];
    insta::assert_snapshot!(findings_and_fixes("one-sided-relation", &files));
}

/// Generates a note that may have broken frontmatter, and whose links may be misspelled, broken or
/// inside a code fence.
fn tangled_note() -> impl Strategy<Value = String> {
    const FIELDS: &[&str] = &["", "status: superseded", "status: draft", "a: b: c"];
    const KINDS: &[&str] = &[
        "supersedes",
        "superseded_by",
        "derived_from",
        "summarizes",
        "```\n-",
    ];
    const TARGETS: &[&str] = &[
        "Alpine", "Bravery", "Charlie", "Alpime", "Bravrey", "Nothing",
    ];
    let link = (select(KINDS), select(TARGETS))
        .prop_map(|(kind, target)| format!("- {kind} [[{target}]]\n"));
    (select(FIELDS), vec(link, 0..3))
        .prop_map(|(field, links)| format!("---\n{field}\n---\n{}", links.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_fix_leaves_nothing_to_fix(notes in vec(tangled_note(), 3)) {
        let paths = ["Alpine.md", "Bravery.md", "Charlie.md"];
        let files: Vec<_> = paths.into_iter().zip(notes).collect();
        let mut corpora = corpora(&files);
        sweep().fix(&mut corpora, "test");
        prop_assert_eq!(mechanical(sweep().run(&corpora)), "");
        prop_assert_eq!(sweep().fix(&mut corpora, "test").changes.diff(), "");
    }
}
