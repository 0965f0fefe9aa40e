//! What each rule finds in a small folder, and what it leaves alone.

use crate::{describe, findings_and_fixes, report};

#[test]
fn temporal_rules_find_what_time_has_overtaken() {
    let files = [
        ("expired.md", "---\nvalid_to: 2026-06-09\n---\n"),
        ("last-day.md", "---\nvalid_to: 2026-06-10\n---\n"),
        (
            "draft.md",
            "---\nvalid_to: 2020-01-01\nstatus: Draft\n---\n[[Nowhere]]",
        ),
        (
            "Templates/t.md",
            "---\nvalid_to: {{date}}\n---\n[[Nowhere]]",
        ),
        ("due.md", "---\nstale_after: 2026-06-10\nsalience: 9\n---\n"),
        (
            "checked.md",
            "---\nstale_after: 2026-06-01\nverified: { by: a, at: 2026-06-02 }\n---\n",
        ),
        ("aged.md", "---\nrecorded_at: 2025-12-11\n---\n"),
        ("not-yet.md", "---\nrecorded_at: 2025-12-12\n---\n"),
        ("heirless.md", "---\nstatus: superseded\n---\n"),
        (
            "archive.md",
            "---\nstatus: archived\n---\n- [fact] Only here\n",
        ),
        (
            "old.md",
            "---\nstatus: superseded\n---\n- [fact] Gone\n- [lesson] Vent first\n\
             - [lesson] Dry slowly\n- superseded_by [[new]]\n",
        ),
        ("new.md", "- [lesson] Dry slowly.\n- supersedes [[old]]\n"),
    ];
    insta::assert_snapshot!(describe(&report(&files)));
}

#[test]
fn structural_rules_find_faults_of_links_size_and_form() {
    let big = "word ".repeat(2100);
    let files = [
        ("a.md", "[[plan]]\n- depends_on [[gone]]\n"),
        ("b.md", "This replaced [[gone]]."),
        ("gone.md", "---\nstatus: deprecated\n---\n"),
        ("x/plan.md", "[[a]]"),
        ("y/plan.md", "[[a]]"),
        ("c.md", "- supersedes [[d]]"),
        ("d.md", "- supersedes [[c]]"),
        ("alone.md", &big),
        ("young.md", "---\nrecorded_at: 2026-06-01\n---\n"),
        (
            "bad.md",
            "---\ntitle: Kiln: first\nvalid_from: 2027\nvalid_to: 2026\n\
             permalink: a\n---\n[[a]]",
        ),
        ("MANIFEST.md", "---\nrules: { orfan: off }\n---\n"),
    ];
    insta::assert_snapshot!(describe(&report(&files)));
}

#[test]
fn redundancy_rules_find_copies_and_leave_forms_alone() {
    let text = "The kiln needs nine hours to reach cone six, \
                and the vents must stay open for the first two of them.";
    let checklist: String = (0..12)
        .map(|step| format!("- Step {step}: tick this box before you sign off\n"))
        .collect();
    let form = |remark: &str| format!("{checklist}\n- {remark}\n");
    let files = [
        (
            "a.md",
            format!("---\ntitle: Kiln Notes\ntags: [glaze-test]\n---\n{text}"),
        ),
        (
            "b.md",
            format!(
                "---\ntitle: kiln-note\ntags: [glaze-test]\n---\n{}",
                text.replace("nine", "ten")
            ),
        ),
        (
            "c.md",
            "---\ntitle: C tips\n---\n- [fact] x #GlazeTests".into(),
        ),
        ("d.md", "---\ntitle: C++ tips\n---\n".into()),
        ("f1.md", form("The wheel bearing was replaced")),
        ("f2.md", form("Slip buckets got new lids today")),
        ("f3.md", form("A shelf cracked in the firing")),
    ];
    insta::assert_snapshot!(describe(&report(&files)));
}

#[test]
fn orphan_is_quiet_where_notes_hardly_link() {
    let files = [
        ("a.md", "[[b]]"),
        ("b.md", ""),
        ("c.md", ""),
        ("d.md", ""),
        ("e.md", ""),
    ];
    assert_eq!(findings_and_fixes("orphan", &files), "");
}

#[test]
fn the_state_has_rules_of_its_own_and_the_journal_none() {
    let state = "- [stated ana] One\n  - detail\n- Two\n- [fact] [observed] Three\n\
                 - [observed 2026-06-01 09:00] Four\n";
    let files = [
        ("MANIFEST.md", "---\njournal: on\nstate_budget: 50\n---\n"),
        ("STATE.md", state),
        ("journal/2026-06-01.md", "[[Nowhere]]"),
    ];
    let findings = report(&files).findings;
    let found: Vec<_> = findings
        .iter()
        .map(|finding| (finding.rule, finding.line))
        .collect();
    assert_eq!(
        found,
        [
            ("state-over-budget", 1),
            ("state-unmarked", 3),
            ("state-undated", 4)
        ]
    );
}
