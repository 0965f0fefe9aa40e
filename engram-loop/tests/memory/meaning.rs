use std::{
    fs,
    sync::{Arc, Mutex},
};

use engram_loop::{Embedder, IndexError, Memory, Role, Search, SearchMode, Thresholds};

use crate::{World, paths};

/// Records the passages that it is given, and fails once it has had `limit`.
struct Counting {
    id: &'static str,
    seen: Mutex<Vec<String>>,
    limit: usize,
}

impl Embedder for Counting {
    fn id(&self) -> &str {
        self.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let mut seen = self.seen.lock().unwrap();
        if role == Role::Passage && seen.len() >= self.limit {
            return Err(IndexError::model(self.id, "interrupted"));
        }
        seen.extend(
            texts
                .iter()
                .filter(|_| role == Role::Passage)
                .map(|&text| text.to_owned()),
        );
        Ok(texts
            .iter()
            .map(|text| vec![1.0, text.len() as f32 / 1000.0])
            .collect())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        Some(Thresholds::from_unrelated(0.0))
    }
}

fn counting(world: &World, id: &'static str, limit: usize) -> (Memory, Arc<Counting>) {
    let (mut options, embedder) = (
        world.options(),
        Arc::new(Counting {
            id,
            seen: Mutex::default(),
            limit,
        }),
    );
    options.embedder = Some(embedder.clone());
    (Memory::open(options).unwrap(), embedder)
}

fn embedded(world: &World, id: &'static str, limit: usize) -> Vec<String> {
    let (memory, embedder) = counting(world, id, limit);
    _ = memory.sync(&[], false);
    embedder.seen.lock().unwrap().clone()
}

#[test]
fn f3_only_what_changed_is_embedded() {
    let section =
        |name: &str| format!("## {name}\n{}\n", format!("{name} takes time. ").repeat(25));
    let text = format!(
        "# Pots\n{}{}{}",
        section("Mixing"),
        section("Drying"),
        section("Firing")
    );
    let world = World::new(&[("a.md", &text)]);
    let count = |id| embedded(&world, id, usize::MAX).len();
    assert_eq!([count("one"), count("one")], [3, 0]);
    fs::rename(world.path("a.md"), world.path("b.md")).unwrap();
    assert_eq!(count("one"), 0);
    world.put("b.md", &text.replacen("Drying takes", "Drying needs", 1));
    assert_eq!([count("one"), count("two")], [1, 3]);
    world.put(
        "long.md",
        &("plain filler line\n".repeat(3000) + "The spare key is under the zircon jar."),
    );
    assert!(
        embedded(&world, "one", usize::MAX)
            .iter()
            .any(|passage| passage.ends_with("zircon jar."))
    );
}

#[test]
fn a_large_backlog_is_left_to_sync_which_resumes() {
    let world = World::new(&[]);
    (0..400).for_each(|n| {
        world.put(
            &format!("{n}.md"),
            &format!("note {n} {}", "word ".repeat(90)),
        )
    });
    let (memory, embedder) = counting(&world, "one", usize::MAX);
    let found = memory.search(&Search::new("note 7")).unwrap();
    assert!(
        found.mode == SearchMode::Text
            && found.notices[0].contains("engram sync")
            && embedder.seen.lock().unwrap().is_empty()
    );
    let first = embedded(&world, "one", 1).len();
    assert_eq!(paths(&memory, &Search::new("399"))[0], "399.md");
    assert_eq!(
        (first > 0, first + embedded(&world, "one", usize::MAX).len()),
        (true, 400)
    );
}

#[cfg(feature = "models")]
mod real_model {
    use engram_loop::{Evolve, NewEngram, Search, SearchMode};

    use crate::{World, paths};

    #[test]
    fn a_question_with_no_shared_word_finds_its_answer() {
        let world = World::new(&[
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
        ]);
        let (memory, mut search) = (
            world.open_with_model(),
            Search::new("why are old pictures blank"),
        );
        assert!(world.find(&search.query).is_empty());
        assert_eq!(memory.search(&search).unwrap().mode, SearchMode::Hybrid);
        assert_eq!(paths(&memory, &search)[0], "thumbs.md");
        (search.rerank, search.explain) = (true, true);
        assert!(
            memory.search(&search).unwrap().hits[0]
                .explain
                .unwrap()
                .rerank
                .is_some()
        );
    }

    #[test]
    fn s7_filters_apply_before_the_cut() {
        let world = World::new(&[(
            "other/s.md",
            "---\ntags: [rare]\n---\nOne remark on glaze among other words.",
        )]);
        (0..300).for_each(|n| world.put(&format!("{n}.md"), &format!("glaze glaze glaze {n}")));
        let memory = world.open_with_model();
        for mode in [SearchMode::Text, SearchMode::Semantic, SearchMode::Hybrid] {
            let mut search = Search::new("glaze");
            (search.mode, search.limit, search.tags) = (mode, 1, vec!["rare".into()]);
            assert_eq!(paths(&memory, &search), ["s.md"]);
            (search.tags, search.domains) = (Vec::new(), vec!["other".into()]);
            assert_eq!(
                (
                    paths(&memory, &search),
                    memory.search(&search).unwrap().mode
                ),
                (vec!["s.md".to_owned()], mode)
            );
        }
    }

    #[test]
    fn a_second_capture_is_named_and_then_found_as_a_twin() {
        let world = World::new(&[
            (
                "a.md",
                "# Nightly database backup\n- [fact] The database is backed up every night and kept for a month",
            ),
            (
                "b.md",
                "# Deploys\n- [convention] There are no deploys on Friday afternoons",
            ),
        ]);
        let memory = world.open_with_model();
        memory.sync(&[], false).unwrap();
        let again = NewEngram::new(
            "Database backups at night",
            "- [fact] Each night we back up the database, and keep it one month",
        );
        let similar = memory.writer().write("kb", &again).unwrap().similar;
        assert_eq!(
            similar.iter().map(|other| &*other.path).collect::<Vec<_>>(),
            ["a.md"]
        );
        let findings = memory.evolve(&Evolve::default()).unwrap().report.findings;
        assert_eq!(
            findings
                .iter()
                .map(|finding| finding.rule)
                .collect::<Vec<_>>(),
            ["semantic-twin"]
        );
    }

    #[test]
    fn contradictions_need_one_subject_and_overlapping_windows() {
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
        assert!(
            world.open().evolve(&Evolve::default()).unwrap().notices[0]
                .contains("models.contradiction")
        );
        engram_loop::Config::update(&world.options().home, false, |config| {
            config.set("models.contradiction", "true")
        })
        .unwrap();
        let mut findings = world
            .open_with_model()
            .evolve(&Evolve::default())
            .unwrap()
            .report
            .findings;
        findings.retain(|finding| finding.rule == "possible-contradiction");
        assert!(
            findings.len() == 1
                && findings[0].path == "c.md"
                && findings[0].evidence.contains("a.md:1"),
            "{findings:?}"
        );
    }
}
