//! Each rule on a small folder: what it finds, what it leaves alone, and that its fix clears it.

use engram_model::{Engram, Manifest};
use engram_sweep::{Class, Corpus, Report, Rule, Sweep};
use proptest::{prelude::*, test_runner::RngSeed};

fn corpora(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> [Corpus; 1] {
    let (manifest, notes): (Vec<_>, Vec<_>) = files
        .iter()
        .partition(|(path, _)| path.as_ref() == Manifest::PATH);
    let manifest = Manifest::parse(
        manifest
            .first()
            .map_or("", |(_, text)| text.as_ref())
            .as_bytes(),
    );
    [Corpus::new(
        "kb",
        manifest,
        notes
            .iter()
            .map(|(path, text)| Engram::parse(path.as_ref(), text.as_ref().as_bytes()))
            .collect(),
    )]
}

fn sweep() -> Sweep {
    Sweep::new("2026-06-10".parse().unwrap())
}

/// Users' notes store the scope in `evolve_ack`, so a snapshot's scopes must never change.
fn lines(report: &Report) -> String {
    report
        .findings
        .iter()
        .map(|f| {
            format!(
                "{}:{} {} {} {:?}: {}\n",
                f.path, f.line, f.rule, f.scope, f.class, f.evidence
            )
        })
        .collect()
}

/// The findings of `rule` and the diff of their fixes, which must leave no mechanical finding.
fn run(rule: &str, files: &[(&str, &str)]) -> String {
    let (mut corpora, mut sweep) = (corpora(files), sweep());
    sweep.rules = vec![Rule::named(rule).unwrap()];
    let found = lines(&sweep.run(&corpora));
    let diff = sweep.fix(&mut corpora, "test").changes.diff();
    assert!(
        sweep
            .run(&corpora)
            .findings
            .iter()
            .all(|finding| finding.class == Class::Judgment)
    );
    found + &diff
}

#[test]
fn temporal_rules() {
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
            "---\nstatus: superseded\n---\n- [fact] Gone\n- [lesson] Vent first\n- [lesson] Dry slowly\n- superseded_by [[new]]\n",
        ),
        ("new.md", "- [lesson] Dry slowly.\n- supersedes [[old]]\n"),
    ];
    insta::assert_snapshot!(lines(&sweep().run(&corpora(&files))));
}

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
    insta::assert_snapshot!(run("unfinished-retirement", &files));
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
            "[[Cache polcy|it]] [[cafemenu]]\n[[Plan B]] [[Release 2032]] [[Deployz gates]] ![[a.png]] [[Gone]]\n",
        ),
        ("b.md", "[[Gone]] [[gone]]\n"),
    ];
    insta::assert_snapshot!(run("unresolved-link", &files));
}

#[test]
fn a_missing_converse_is_added() {
    let files = [
        ("a.md", "# A\n- summarizes [[B]]\n"),
        ("b.md", "# B\n- needs [[A]]\n\nProse.\n"),
    ];
    insta::assert_snapshot!(run("one-sided-relation", &files));
}

#[test]
fn structural_rules() {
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
            "---\ntitle: Kiln: first\nvalid_from: 2027\nvalid_to: 2026\npermalink: a\n---\n[[a]]",
        ),
        ("MANIFEST.md", "---\nrules: { orfan: off }\n---\n"),
    ];
    insta::assert_snapshot!(lines(&sweep().run(&corpora(&files))));
}

#[test]
fn orphan_is_quiet_where_notes_hardly_link() {
    assert_eq!(
        run(
            "orphan",
            &[
                ("a.md", "[[b]]"),
                ("b.md", ""),
                ("c.md", ""),
                ("d.md", ""),
                ("e.md", "")
            ]
        ),
        ""
    );
}

#[test]
fn redundancy_rules() {
    let text = "The kiln needs nine hours to reach cone six, and the vents must stay open for the first two of them.";
    let form = |own: &str| {
        format!(
            "{}\n- {own}\n",
            (0..12)
                .map(|n| format!("- Step {n}: tick this box before you sign off\n"))
                .collect::<String>()
        )
    };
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
    insta::assert_snapshot!(lines(&sweep().run(&corpora(&files))));
}

#[test]
fn noisy_rules_show_the_worst_and_count_the_rest() {
    let files: Vec<_> = (1..=9)
        .map(|day| {
            (
                format!("{day}.md"),
                format!("---\nrecorded_at: 2020-01-0{day}\n---\n"),
            )
        })
        .collect();
    let report = sweep().run(&corpora(&files));
    assert_eq!(
        (
            report.findings.len(),
            &*report.findings[0].path,
            report.omitted[0].count
        ),
        (5, "1.md", 4)
    );
}

#[test]
fn an_ack_holds_until_the_evidence_changes() {
    let report = |head: String| sweep().run(&corpora(&[("a.md", format!("---\n{head}\n---\n"))]));
    let scope = report("valid_to: 2026-01-01".into()).findings[0]
        .scope
        .clone();
    let ack = format!("evolve_ack: [{{ rule: expired-window, scope: \"{scope}\" }}]");
    assert_eq!(
        report(format!("{ack}\nvalid_to: 2026-01-01")).acknowledged,
        1
    );
    assert_eq!(
        report(format!("{ack}\nvalid_to: 2026-01-02"))
            .findings
            .len(),
        1
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixes_settle(notes in prop::collection::vec((
        prop::sample::select(&["", "status: superseded", "status: draft", "a: b: c"][..]),
        prop::collection::vec((
            prop::sample::select(&["supersedes", "superseded_by", "derived_from", "summarizes", "```\n-"][..]),
            prop::sample::select(&["Alpine", "Bravery", "Charlie", "Alpime", "Bravrey", "Nothing"][..]),
        ), 0..3),
    ), 3)) {
        let file = |(title, (head, links)): (&str, &(_, Vec<_>))| {
            let links: String = links.iter().map(|(kind, to)| format!("- {kind} [[{to}]]\n")).collect();
            (format!("{title}.md"), format!("---\n{head}\n---\n{links}"))
        };
        let mut corpora = corpora(&["Alpine", "Bravery", "Charlie"].into_iter().zip(&notes).map(file).collect::<Vec<_>>());
        sweep().fix(&mut corpora, "test");
        let report = sweep().run(&corpora);
        prop_assert!(report.findings.iter().all(|finding| finding.class == Class::Judgment), "{}", lines(&report));
        prop_assert!(sweep().fix(&mut corpora, "test").changes.is_empty());
    }
}

#[test]
fn the_state_has_rules_of_its_own_and_the_journal_none() {
    let files = [
        ("MANIFEST.md", "---\njournal: on\nstate_budget: 50\n---\n"),
        (
            "STATE.md",
            "- [stated ana] One\n  - detail\n- Two\n- [fact] [observed] Three\n- [observed 2026-06-01 09:00] Four\n",
        ),
        ("journal/2026-06-01.md", "[[Nowhere]]"),
    ];
    let found: Vec<_> = sweep()
        .run(&corpora(&files))
        .findings
        .iter()
        .map(|f| (f.rule, f.line))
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
