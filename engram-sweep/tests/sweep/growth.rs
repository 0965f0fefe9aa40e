//! Findings on the shapes of knowledge that invite a cost of the square of their size.

use engram_sweep::{Corpus, Finding};

use crate::{corpora, mechanical, sweep_with};

const MANY: usize = 2000;

/// Returns a domain with `hub.md`, and with `MANY` notes that `text` makes from their numbers.
fn hub_and_notes(hub: &str, text: impl Fn(usize) -> String) -> [Corpus; 1] {
    let mut files = vec![("hub.md".to_owned(), hub.to_owned())];
    files.extend((0..MANY).map(|number| (format!("{number:04}.md"), text(number))));
    corpora(&files)
}

fn findings(rule: &str, corpora: &[Corpus]) -> Vec<Finding> {
    sweep_with(rule).run(corpora).findings
}

fn evidence(rule: &str, corpora: &[Corpus]) -> Vec<String> {
    let findings = findings(rule, corpora).into_iter();
    findings.map(|finding| finding.evidence).collect()
}

/// Fixes the findings of `rule`, which must leave none to fix, and returns how many there were.
fn fix_all(rule: &str, corpora: &mut [Corpus]) -> usize {
    let fixed = sweep_with(rule).fix(corpora, "test");
    assert_eq!(mechanical(sweep_with(rule).run(corpora)), "");
    fixed.findings.len()
}

#[test]
fn each_link_to_a_retired_hub_is_pointed_at_its_successor() {
    let hub = "---\nstatus: superseded\n---\n- superseded_by [[0000]]\n";
    let findings = findings("link-to-retired", &hub_and_notes(hub, |_| "[[hub]]".into()));
    assert_eq!(findings.len(), MANY - 1);
    for finding in findings {
        assert_eq!(
            finding.action,
            "Check whether 0000.md applies here, and link that instead"
        );
    }
}

#[test]
fn one_note_may_link_to_thousands_of_retired_ones() {
    let hub: String = (0..MANY)
        .map(|number| format!("- [[{number:04}]]\n"))
        .collect();
    let corpora = hub_and_notes(&hub, |_| "---\nstatus: archived\n---\n".into());
    assert_eq!(findings("link-to-retired", &corpora).len(), MANY);
}

#[test]
fn only_a_link_from_outside_the_folders_of_a_shared_name_is_ambiguous() {
    let mut files = vec![("outside.md".to_owned(), "[[index]]")];
    for number in 0..MANY {
        files.push((format!("{number:04}/index.md"), ""));
        files.push((format!("{number:04}/note.md"), "[[index]]"));
    }
    assert_eq!(
        evidence("ambiguous-link", &corpora(&files)),
        ["[[index]] fits 0000/index.md, 0001/index.md, 0002/index.md and 7 more"]
    );
}

#[test]
fn thousands_of_equal_titles_make_one_short_finding() {
    assert_eq!(
        evidence(
            "duplicate-title",
            &hub_and_notes("", |_| "---\ntitle: Same\n---\n".into())
        ),
        ["its title \"Same\" is also that of 0000.md, 0001.md, 0002.md and 1996 more"]
    );
}

#[test]
fn thousands_of_copies_make_one_short_finding() {
    let text = "The kiln needs nine hours to reach cone six with open vents.";
    assert_eq!(
        evidence("near-duplicate", &hub_and_notes("", |_| text.into())),
        ["100% of its wording is that of 0000.md, 0002.md, 0003.md and 1996 more"]
    );
}

#[test]
fn a_long_cycle_makes_one_short_finding() {
    let corpora = hub_and_notes("", |number| {
        format!("- supersedes [[{:04}]]", (number + 1) % MANY)
    });
    assert_eq!(
        evidence("supersession-cycle", &corpora),
        ["0000.md, 0001.md, 0002.md and 1997 more supersede each other"]
    );
}

#[test]
fn an_heir_of_thousands_must_reword_each_lesson() {
    let mut hub = String::new();
    for number in 0..MANY {
        hub += &format!("- supersedes [[{number:04}]]\n");
        if number != 7 {
            hub += &format!("- [fact] Always vent kiln {number}\n");
        }
    }
    let lesson = |number| format!("---\nstatus: superseded\n---\n- [lesson] Vent kiln {number}");
    assert_eq!(
        evidence("lost-observations", &hub_and_notes(&hub, lesson)),
        ["no live engram carries 1 observation of it, such as \"Vent kiln 7\""]
    );
}

#[test]
fn a_hub_with_broken_frontmatter_gets_every_converse_that_it_owes() {
    let mut corpora = hub_and_notes("---\na: b: c\n---\n", |_| "- summarizes [[hub]]".into());
    assert_eq!(fix_all("one-sided-relation", &mut corpora), MANY);
}

#[test]
fn thousands_of_slips_in_one_note_are_all_respelled() {
    let hub: String = (0..MANY)
        .map(|number| format!("- [[Firng {number}]]\n"))
        .collect();
    // With fewer working links, the domain would count as misread.
    let note = |number| format!("# Firing {number}\n{}", "[[hub]] ".repeat(10));
    let mut corpora = hub_and_notes(&hub, note);
    assert_eq!(fix_all("unresolved-link", &mut corpora), MANY);
}
