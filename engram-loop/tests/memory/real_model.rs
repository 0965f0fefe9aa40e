//! Search and the rules of meaning, with the real models.

use engram_loop::{Config, Evolve, NewEngram, Search, SearchMode};

use crate::world::{World, assert_contains, finding_rules, paths};

const QUESTION: &str = "why are old pictures blank";

fn operations() -> World {
    World::new(&[
        (
            "thumbs.md",
            "# Thumbnail expiry\n- [gotcha] Thumbnails expire from the CDN after 7 days",
        ),
        (
            "deploy.md",
            "# Deploys\n- [convention] No deploys on Fridays",
        ),
        (
            "backup.md",
            "# Backups\n- [fact] The database is dumped nightly",
        ),
    ])
}

#[test]
fn a_question_with_no_shared_word_finds_its_answer() {
    let world = operations();
    assert_eq!(world.find(QUESTION).len(), 0);

    let found = world
        .open_with_model()
        .search(&Search::new(QUESTION))
        .unwrap();

    assert_eq!(found.mode, SearchMode::Hybrid);
    assert_eq!(found.hits[0].path, "thumbs.md");
}

#[test]
fn a_reranked_hit_has_the_rerankers_score() {
    let world = operations();
    let mut search = Search::new(QUESTION);
    search.rerank = true;
    search.explain = true;

    let found = world.open_with_model().search(&search).unwrap();

    assert!(found.hits[0].explain.unwrap().rerank.is_some());
}

#[test]
fn filters_apply_before_the_cut_in_every_mode() {
    let rare = "---\ntags: [rare]\n---\nOne remark on glaze among other words.";
    let world = World::new(&[("other/rare.md", rare)]);
    for number in 0..300 {
        world.put(
            &format!("{number}.md"),
            &format!("glaze glaze glaze {number}"),
        );
    }
    let memory = world.open_with_model();

    for mode in [SearchMode::Text, SearchMode::Semantic, SearchMode::Hybrid] {
        let mut by_tag = Search::new("glaze");
        by_tag.mode = mode;
        by_tag.limit = 1;
        let mut by_domain = by_tag.clone();
        by_tag.tags = vec!["rare".into()];
        by_domain.domains = vec!["other".into()];

        assert_eq!(paths(&memory, &by_tag), ["rare.md"], "{mode}");
        assert_eq!(paths(&memory, &by_domain), ["rare.md"], "{mode}");
        assert_eq!(memory.search(&by_domain).unwrap().mode, mode);
    }
}

#[test]
fn a_second_capture_is_named_and_then_found_as_a_twin() {
    let backup = "# Nightly database backup\n\
                  - [fact] The database is backed up every night and kept for a month";
    let deploys = "# Deploys\n- [convention] There are no deploys on Friday afternoons";
    let world = World::new(&[("a.md", backup), ("b.md", deploys)]);
    let memory = world.open_with_model();
    memory.sync(&[], false).unwrap();
    let again = NewEngram::new(
        "Database backups at night",
        "- [fact] Each night we back up the database, and keep it one month",
    );

    let written = memory.writer().write("kb", &again).unwrap();

    let similar: Vec<_> = written.similar.iter().map(|other| &other.path).collect();
    assert_eq!(similar, ["a.md"]);
    assert_eq!(finding_rules(&memory), ["semantic-twin"]);
}

#[test]
#[ignore = "downloads a large model"]
fn a_contradiction_needs_one_subject_and_overlapping_windows() {
    let world = World::new(&[
        (
            "MANIFEST.md",
            "---\nrules: { possible-contradiction: warning }\n---\n",
        ),
        ("a.md", "- [fact] The API listens on port 8080"),
        ("b.md", "- [fact] The admin console listens on port 9090"),
        (
            "c.md",
            "---\nvalid_from: 2026-01-01\n---\n- [fact] The API listens on port 3000",
        ),
        (
            "d.md",
            "---\nvalid_from: 2026-01-01\n---\n- [fact] Backups run daily",
        ),
        (
            "e.md",
            "---\nvalid_to: 2025-12-31\n---\n- [fact] Backups run monthly",
        ),
    ]);
    let without_model = world.open().evolve(&Evolve::default()).unwrap();
    assert_contains(&without_model.notices[0], "models.contradiction");
    let allow_download = |config: &mut Config| config.set("models.contradiction", "true");
    Config::update(&world.options().home, false, allow_download).unwrap();

    let evolved = world.open_with_model().evolve(&Evolve::default()).unwrap();

    let mut findings = evolved.report.findings;
    findings.retain(|finding| finding.rule == "possible-contradiction");
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert_eq!(findings[0].path, "c.md");
    assert_contains(&findings[0].evidence, "a.md:1");
}

#[test]
#[ignore = "downloads a large model"]
fn consolidation_contests_a_lesson_that_only_the_model_sees_as_a_contradiction() {
    let conflicts_with = |rules: &str| {
        let manifest = format!("---\nlearn: on\njournal: on\n{rules}---\n");
        let known =
            "- [fact] Every merge to main ships the storefront to production automatically.";
        let world = World::new(&[("MANIFEST.md", &manifest), ("releases.md", known)]);
        let allow_download = |config: &mut Config| config.set("models.contradiction", "true");
        Config::update(&world.options().home, false, allow_download).unwrap();
        world.journal_lesson(
            0,
            "Storefront production releases happen only when someone triggers them by hand.",
        );
        let mut pass = world.open_with_model().learner().consolidate().unwrap();
        pass.candidates.remove(0).conflicts
    };

    assert_eq!(conflicts_with(""), [""; 0]);
    let conflicts = conflicts_with("rules: { possible-contradiction: warning }\n");
    assert_contains(&conflicts[0], "releases.md: Every merge");
}
